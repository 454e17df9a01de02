"""A generalised linear model's errors, and its table of coefficients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.uncertainty import critical_value, two_sided_p
from shortlist.inference.errors import LikelihoodErrors, is_crowded
from shortlist.inference.sandwich import Influence
from shortlist.kinds.glm.bands import GlmBands
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.overdispersion import CLEAR_RATIO, clear_overdispersion, growing_dispersion
from shortlist.kinds.glm.profile import Profile
from shortlist.kinds.glm.spread import Spread, changing_spread
from shortlist.runtime.lazy import lazy

SMALL_SAMPLE = 20  # rows for each coefficient, under which θ is too large and too little known


@dataclass(eq=False)
class GlmErrors(LikelihoodErrors[GlmFit]):
    adapts: bool = True  # to how the data vary; otherwise all is as in R

    @classmethod
    def of(cls, fit: GlmFit, robust: bool | None, searched: bool) -> "GlmErrors":
        """By default, classical unless the data clearly contradict the model's variance."""
        if robust is not None or fit.design.sampling.is_complex:
            return cls(fit, bool(robust), adapts=robust is not False)
        errors, family = cls(fit, c_hat=clear_overdispersion(fit)), fit.family
        small = family.discrete and family.extra_parameters > 0
        small &= fit.design.observations < SMALL_SAMPLE * fit.rank
        errors.robust = (searched and (family.least_squares or small)) or errors.spread is not None
        if searched and not errors.robust and is_crowded(fit) and not family.proportions:
            # A crowded fit bends to the largest values, and so hides them from Pearson's χ².
            if family.discrete:
                errors.robust = errors.dispersion > CLEAR_RATIO
            elif not fit.is_perfect:
                errors.crowding = max(fit.deviance / fit.df_residual / fit.dispersion, 1.0)
        return errors

    def influence(self) -> Influence:
        return Influence(self.fit.root, self.fit.basis(), self.fit.pearson_residuals)

    @lazy
    def spread(self) -> Spread | None:
        return changing_spread(self.fit) if self.adapts else None

    @property
    def departs(self) -> bool:
        return self.spread is not None or super().departs

    @property
    def model_df(self) -> float:
        return self.fit.df_residual if self.fit.family.estimates_dispersion else super().model_df

    @lazy
    def _growing(self) -> Floats | None:
        excess = self.adapts and self.fit.family.discrete and self.dispersion > 1
        return growing_dispersion(self.fit) if excess and not self.robust else None

    @lazy
    def _dispersions(self) -> Floats:
        """By coefficient: `dispersion`, or more for one that rests on rows which vary more."""
        root = self.fit.root
        if self._growing is None:
            return np.full(len(root), self.dispersion)
        own = np.einsum("ij,ij->i", root @ self._growing, root)
        return np.maximum(own / np.maximum((root**2).sum(axis=1), 1e-300), self.dispersion)

    @property
    def model_covariance(self) -> Floats:
        if self._growing is None:
            return super().model_covariance
        covariance = self.fit.root @ self._growing @ self.fit.root.T
        wanted = self._dispersions * (self.fit.root**2).sum(axis=1)
        scales = np.sqrt(wanted / np.maximum(np.diagonal(covariance), 1e-300))
        return covariance * np.outer(scales, scales)

    @property
    def model_method(self) -> str:
        if self.fit.family.least_squares:
            return "Student's t"
        profile = "penalised profile likelihood" if self.fit.firth else "profile likelihood"
        return profile + self._widened + " or more" * (self._growing is not None and self.c_hat > 1)

    @property
    def lead(self) -> str:
        unequal = "The variance is clearly unequal, so the errors are robust ones (HC2)."
        return super().lead or unequal * (self.spread is not None)

    @property
    def notes(self) -> list[str]:
        if self._growing is None:
            return super().notes
        return [
            "The overdispersion grows with the counts, so the intervals of effects that rest on "
            "large counts are widened by more than √ĉ."
        ]

    @lazy
    def bands(self) -> GlmBands:
        root, sandwich = self.fit.root, self.sandwich
        inner = self.dispersion * np.eye(root.shape[1]) if self._growing is None else self._growing
        return GlmBands.of(
            self.fit,
            sandwich.meat if sandwich else inner,
            sandwich.blind if sandwich else root[:0],
            self._axis_df(),
            self.dispersion,
            self.model_df,
            self.spread,
        )

    def _axis_df(self) -> Floats:
        """For each axis of the fit's basis. A prediction's comes from those that it rests on."""
        axes, sandwich = np.eye(self.fit.root.shape[1]), self.sandwich
        df = np.full(len(axes), float(self.model_df))
        if sandwich:
            for axis in np.flatnonzero(~sandwich.is_blind_to(axes)):
                df[axis] = sandwich.degrees_of_freedom(axes[axis : axis + 1])
        return df

    def table(self, level: float) -> pd.DataFrame:
        """Other than by least squares, a coefficient without a robust error is profiled."""
        fit, table = self.fit, super().table(level)
        if fit.family.least_squares:
            return table
        profile, finite = Profile(fit), np.isfinite(fit.coefficients)
        # R's profile of a quasi family takes its dispersion as known. ĉ is not.
        cutoff = critical_value(level, self.model_df if self.c_hat > 1 else np.inf)
        statistics, low, high = (np.array(table[c]) for c in ("statistic", "conf_low", "conf_high"))
        profiled = np.flatnonzero(~fit.redundant & ~(finite & self.robust_parameters))
        rises, tested = cutoff**2 * self._dispersions, profiled[fit.firth | ~finite[profiled]]
        low[profiled], high[profiled] = profile.intervals(profiled, rises[profiled])
        statistics[tested] = profile.signed_roots(tested, self.dispersion)
        p_values = two_sided_p(statistics, np.where(finite, self.df, np.inf))
        return table.assign(statistic=statistics, p_value=p_values, conf_low=low, conf_high=high)
