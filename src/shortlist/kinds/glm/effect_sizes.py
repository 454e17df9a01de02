"""Each term's share of what the other terms leave unexplained, with its interval."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from shortlist.errors import listing
from shortlist.inference.effects.noncentral import f_limits, t_limits
from shortlist.kinds.glm.errors import GlmErrors
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.overdispersion import clear_overdispersion
from shortlist.kinds.glm.type_two import Addition, TypeTwo
from shortlist.runtime.progress import progress

UNKNOWN = (np.nan, np.nan)


class Noise(NamedTuple):
    """A term's drop in deviance is `variance` times a noncentral χ² on `df`."""

    variance: float
    df: float
    df_error: float  # behind the estimate of the variance


def term_effect_sizes(uncertainty: GlmErrors, level: float) -> pd.DataFrame:
    """Type II partial η², or for a GLM the partial share of deviance. Notes are in `.attrs`."""
    fit, design = uncertainty.fit, uncertainty.fit.design
    sizes, rows = _Sizes(uncertainty, level), []
    with progress("Sizing effects", len(design.terms)) as advance:
        for term, addition in zip(design.terms, sizes.type_two.additions(), strict=True):
            rows.append((term, addition.df, *sizes.of(addition)))
            advance(1)
    share = "partial_eta2" if fit.family.least_squares else "partial_deviance"
    names = ["term", "df", share, "conf_low", "conf_high"]
    table = pd.DataFrame(rows, columns=[*names, "partial_r", "r_low", "r_high"])
    if not fit.family.least_squares:
        table = table[names]
    table.attrs["notes"] = _notes(table, uncertainty)
    return table


class _Sizes:
    def __init__(self, uncertainty: GlmErrors, level: float) -> None:
        self.uncertainty, self.level, self.fit = uncertainty, level, uncertainty.fit
        self.type_two = TypeTwo(self.fit)
        self.deviance_df = _deviance_df(self.fit)

    def of(self, addition: Addition) -> tuple[float, ...]:
        """The share and its limits, then the partial r and its limits."""
        drop, noise = addition.drop, self._noise(addition)
        share, limits = self._share(drop), UNKNOWN
        if noise:
            f = drop / (noise.df * noise.variance)
            low, high = f_limits(f, noise.df, noise.df_error, self.level)
            limits = self._share(low * noise.variance), self._share(high * noise.variance)
        if addition.df != 1 or addition.contrasts is None or not self.fit.family.least_squares:
            return share, *limits, np.nan, *UNKNOWN
        root, r_limits = float(addition.contrasts[0] @ self.type_two.effects), UNKNOWN
        if noise:
            error = np.sqrt(noise.variance)
            low, high = t_limits(root / error, noise.df_error, self.level)
            r_limits = self._correlation(low * error), self._correlation(high * error)
        return share, *limits, self._correlation(root), *r_limits

    def _share(self, drop: float) -> float:
        total = drop + self.type_two.deviance
        return drop / total if total > 0 else np.nan

    def _correlation(self, root: float) -> float:
        return float(np.sign(root) * np.sqrt(self._share(root**2)))

    def _noise(self, addition: Addition) -> Noise | None:
        uncertainty, fit = self.uncertainty, self.fit
        if np.isnan(addition.drop) or fit.df_residual < 1 or not self.type_two.deviance > 0:
            return None
        if uncertainty.sandwich:
            return self._robust_noise(addition)
        if fit.family.least_squares:
            return Noise(uncertainty.dispersion, addition.df, fit.df_residual)
        variance = uncertainty.dispersion
        if (excess := clear_overdispersion(fit)) > 1:
            variance = excess
        return Noise(variance, addition.df, self.deviance_df)

    def _robust_noise(self, addition: Addition) -> Noise | None:
        """Matches the drop's mean under no effect, and its variance along the estimated effect."""
        sandwich, contrasts = self.uncertainty.sandwich, addition.contrasts
        if sandwich is None or contrasts is None or sandwich.is_blind_to(contrasts).any():
            return None
        estimates = contrasts @ self.type_two.effects
        length = np.linalg.norm(estimates)
        along = (estimates / length @ contrasts)[None] if length else contrasts[:1]
        total = float(sandwich.variances(contrasts).sum())
        variance = max(float(sandwich.variances(along)[0]), total / addition.df)
        df_error = min(sandwich.degrees_of_freedom(along), self.deviance_df)
        return Noise(variance, total / variance, df_error) if variance > 0 else None


def _deviance_df(fit: GlmFit) -> float:
    """Degrees of freedom of the χ² that varies as much as the residual deviance does."""
    design = fit.design
    parts = design.weights * fit.family.unit_deviance(design.y, fit.fitted)
    if not parts.sum() > 0:
        return fit.df_residual
    # A weighted binary row stands for that many observations.
    copies = np.maximum(design.weights, 1) if design.response.classes else design.counts
    spread = parts / parts.sum() - copies / copies.sum()
    if design.clusters is None:
        spread /= np.sqrt(copies)
    else:
        spread = np.bincount(design.clusters.codes, spread)
    return 2 / max(float(spread @ spread), 2 / max(copies.sum() - fit.rank, 1))


def _notes(table: pd.DataFrame, uncertainty: GlmErrors) -> list[str]:
    fit, formula, notes = uncertainty.fit, uncertainty.fit.design.formula, []
    if not fit.family.least_squares:
        notes.append(
            "partial_deviance is the share of the deviance left by the other terms that a term "
            "explains. Its interval is approximate, and it is not on the scale of partial η²."
        )
    if uncertainty.sandwich:
        kind = "unequal variance" if fit.design.clusters is None else "the clusters"
        notes.append(f"The effect sizes' intervals are approximate, and allow for {kind}.")
    elif clear_overdispersion(fit) > 1:
        notes.append("The effect sizes' intervals are widened for overdispersion.")
    if (idle := table.df == 0).any():
        notes.append(f"No effect size for {listing(table.term[idle])}: other terms hold it all.")
    if (withheld := table.conf_low.isna() & ~idle).any():
        cause = "no residual variation is left to judge by"
        if uncertainty.sandwich and fit.df_residual > 0:
            cause = "a robust error does not exist where rows or a cluster are fitted exactly"
        notes.append(f"No interval for {listing(table.term[withheld])}: {cause}.")
    curved = {
        formula.labels[parent]: None
        for term, parents in zip(formula.terms, formula.parents, strict=True)
        for parent in parents
        if len(term.variables) == 1
    }
    if curved:
        notes.append(
            f"The effect size of {listing(curved)} is given its higher powers, so it depends on "
            "where zero lies. For the size of a whole curve, write it as poly(x, 2)."
        )
    return notes
