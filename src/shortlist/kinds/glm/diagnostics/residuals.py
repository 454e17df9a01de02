"""Each row's leverage and residuals, computed once for all the checks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from shortlist.arrays import Flags, Floats
from shortlist.inference.sandwich import FULL_LEVERAGE
from shortlist.kinds.glm import goodness
from shortlist.kinds.glm.fit import GlmFit
from shortlist.runtime.lazy import lazy

SMALLEST_TAIL = 1e-16  # a distribution function cannot be told from 1 beyond this
SEED = 20_240_229  # unlike the seeds that people simulate data with, whose draws would line up


@dataclass(frozen=True, eq=False)
class Residuals:
    fit: GlmFit

    @lazy
    def basis(self) -> Floats:
        return self.fit.basis()

    @lazy
    def leverage(self) -> Floats:
        return np.minimum(np.einsum("ij,ij->i", self.basis, self.basis), 1.0)

    @lazy
    def free(self) -> Flags:
        """The rows that the model is not bound to fit exactly."""
        free = self.leverage < 1 - FULL_LEVERAGE
        return free & ~self.fit.separation.rows if self.fit.separation else free

    @lazy
    def spare(self) -> Floats:
        return np.where(self.free, 1 - self.leverage, np.nan)

    @lazy
    def informative(self) -> bool:
        """Whether there is residual variation, beyond rounding, to learn from."""
        fit = self.fit
        exact = fit.is_perfect if fit.family.least_squares else fit.deviance <= 1e-10
        return bool(fit.df_residual > 2 and self.free.sum() > 3 and not exact)

    @lazy
    def cooks_distance(self) -> Floats:
        fit = self.fit
        scale = max(fit.rank, 1) * fit.dispersion or np.nan
        return fit.pearson_residuals**2 * self.leverage / (self.spare**2 * scale)

    @lazy
    def trials(self) -> Floats:
        """A binary row is one trial, whatever its weight."""
        response = self.fit.design.response
        return np.ones(len(response.y)) if response.classes else response.trials

    @lazy
    def chances(self) -> tuple[Floats, Floats]:
        """Of a value below each observation, and of one at or below it."""
        fit, y = self.fit, self.fit.design.y
        if not fit.family.discrete:
            at = fit.family.cumulative(y, fit.fitted, _gamma_dispersion(fit), self.trials)
            return at, at
        step = 1 / self.trials if fit.family.proportions else 1.0
        below = fit.family.cumulative(y - step, fit.fitted, 1.0, self.trials)
        return below, fit.family.cumulative(y, fit.fitted, 1.0, self.trials)

    @lazy
    def normal(self) -> Floats:
        """Standard normal if the model is right. Quantile residuals, given a likelihood."""
        fit = self.fit
        if fit.family.least_squares or (fit.family.quasi and not fit.design.response.classes):
            return goodness.residuals(fit) / np.sqrt(self.spare * (fit.dispersion or np.nan))
        if not fit.family.discrete and not self.informative:
            return np.full(fit.design.n, np.nan)
        below, at = self.chances
        if not fit.family.discrete:
            return normal_score(at) / np.sqrt(self.spare)
        return randomised_score(below, at)

    def design_effect(self, values: Floats, rows: Flags) -> float:
        """How much clusters inflate the variance of the mean of `values`, which are of `rows`."""
        clusters, centred = self.fit.design.clusters, values - values.mean()
        if clusters is None or not centred.any():
            return 1.0
        sums = np.bincount(clusters.codes[rows], centred)
        return max(float(sums @ sums / (centred @ centred)), 1.0)


def normal_score(chance: Floats) -> Floats:
    return ndtri(np.clip(chance, SMALLEST_TAIL, 1 - SMALLEST_TAIL))


def randomised_score(below: Floats, at: Floats) -> Floats:
    """Within a step of the distribution function, a quantile residual is random."""
    return normal_score(below + np.random.default_rng(SEED).random(len(at)) * (at - below))


def _gamma_dispersion(fit: GlmFit) -> float:
    """Minka's closed form for the maximum likelihood value, which is steadier than Pearson's."""
    s = fit.deviance / (2 * fit.df_residual)
    return float(12 * s / (3 - s + np.sqrt((s - 3) ** 2 + 24 * s)))
