"""A fit's standard errors: from the model, robust, or robust to clusters."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from shortlist.arrays import Flags, Floats
from shortlist.errors import counted, listing
from shortlist.inference.overdispersion import growing_dispersion
from shortlist.models.fit import Fit
from shortlist.runtime.lazy import lazy

if TYPE_CHECKING:
    from shortlist.inference.sandwich import Sandwich


def critical_value(level: float, df: Floats | float = np.inf) -> Floats:
    """The two-sided quantile of Student's t, or of the normal for infinite `df`."""
    return -special.stdtrit(df, (1 - level) / 2)


def two_sided_p(statistic: Floats | float, df: Floats | float) -> Floats:
    return 2 * special.stdtr(df, -np.abs(statistic))


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """A design with clusters always gets robust errors."""

    fit: Fit
    robust: bool = False
    c_hat: float = 1.0  # the overdispersion to allow for, where the family has none of its own

    @property
    def dispersion(self) -> float:
        return self.fit.dispersion * self.c_hat

    @property
    def model_df(self) -> float:
        estimated = self.fit.family.estimates_dispersion or self.c_hat > 1
        return self.fit.df_residual if estimated else np.inf

    @lazy
    def sandwich(self) -> "Sandwich | None":
        clusters = self.fit.design.clusters
        if clusters is None and not self.robust:
            return None
        from shortlist.inference.sandwich import Sandwich

        return Sandwich(self.fit, None if clusters is None else clusters.codes)

    def is_robust(self, contrasts: Floats) -> Flags:
        """Whether a robust error is asked for and exists, for rows such as those of `Fit.root`."""
        if self.sandwich is None:
            return np.zeros(len(contrasts), bool)
        return ~self.sandwich.is_blind_to(contrasts) & contrasts.any(axis=1)

    @lazy
    def _growing(self) -> Floats | None:
        return growing_dispersion(self.fit) if self.c_hat > 1 and not self.sandwich else None

    def dispersion_of(self, contrasts: Floats) -> Floats:
        """`dispersion`, or more for a contrast that rests on rows which vary more than that."""
        if self._growing is None:
            return np.full(len(contrasts), self.dispersion)
        own = np.einsum("ij,ij->i", contrasts @ self._growing, contrasts)
        return np.maximum(own / np.maximum((contrasts**2).sum(axis=1), 1e-300), self.dispersion)

    def errors_of(self, contrasts: Floats) -> Floats:
        variances = self.dispersion_of(contrasts) * (contrasts**2).sum(axis=1)
        if self.sandwich:
            robust = self.is_robust(contrasts)
            variances[robust] = self.sandwich.variances(contrasts[robust])
        return np.sqrt(variances)

    def df_of(self, contrasts: Floats) -> Floats:
        df = np.full(len(contrasts), float(self.model_df))
        if self.sandwich:
            for row in np.flatnonzero(self.is_robust(contrasts)):
                df[row] = self.sandwich.degrees_of_freedom(contrasts[row : row + 1])
        return df

    @lazy
    def std_errors(self) -> Floats:
        return np.where(np.isfinite(self.fit.coefficients), self.errors_of(self.fit.root), np.nan)

    @lazy
    def df(self) -> Floats:
        return self.df_of(self.fit.root)

    @property
    def method(self) -> str:
        """How the coefficients' intervals are made, as a sentence names it."""
        design, small_sample = self.fit.design, "with Bell–McCaffrey degrees of freedom"
        if design.clusters is not None:
            groups = counted(len(design.clusters.levels), "cluster")
            return f"CR2 errors for {groups} of {design.origin.cluster}, {small_sample}"
        if self.robust:
            return f"HC2 robust errors {small_sample}"
        if self.fit.family.least_squares:
            return "Student's t"
        profile = "penalised profile likelihood" if self.fit.firth else "profile likelihood"
        widened = f", widened by √ĉ = {self.c_hat**0.5:.2f}" * (self.c_hat > 1)
        return profile + widened + " or more" * (self._growing is not None)

    @property
    def notes(self) -> list[str]:
        if self._growing is not None:
            return [
                "The overdispersion grows with the counts, so the intervals of effects that rest "
                "on large counts are widened by more than √ĉ."
            ]
        if self.sandwich is None:
            return []
        fit = self.fit
        classical = self.sandwich.is_blind_to(fit.root) & np.isfinite(fit.coefficients)
        if not classical.any():
            return []
        names = listing(np.array(fit.design.columns)[classical])
        unit = "row" if fit.design.clusters is None else "cluster"
        return [
            f"No robust error exists for {names}: a single {unit} with leverage 1 decides the "
            f"estimate. Classical errors stand in, and assume independent rows of equal variance."
        ]
