"""Whether counts or proportions vary more than their family allows."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from shortlist.arrays import Floats
from shortlist.kinds.glm.fit import GlmFit

CLEAR_P = 0.01  # after Farrington's correction for sparse counts
CLEAR_RATIO = 1.2  # in a large sample, less than this is detectable and does not matter
UNDERSTATED = 1.3  # of a variance: a 95% interval would cover only 91%
REWEIGHTINGS = 5
GROWTH_Z = 1.645  # of the correlation between squared residuals and the size of the counts


class Overdispersion(NamedTuple):
    c_hat: float  # Pearson's χ² over its degrees of freedom
    p_value: float

    @property
    def is_clear(self) -> bool:
        return self.p_value < CLEAR_P and self.c_hat > CLEAR_RATIO


def overdispersion(fit: GlmFit) -> Overdispersion | None:
    """None where the family estimates its own variance, or the data cannot show an excess."""
    response = fit.design.response
    if fit.df_residual < 1 or not fit.family.can_be_overdispersed(response.y, response.trials):
        return None
    c_hat = fit.pearson_dispersion
    statistic = max(c_hat * fit.df_residual - tilt(fit), 0.0)
    return Overdispersion(c_hat, float(chdtrc(fit.df_residual, statistic)))


def tilt(fit: GlmFit) -> float:
    """Farrington's correction. Without it, one event where few are expected seems an excess."""
    mu, y = fit.fitted, fit.design.y
    tilts = (1 - 2 * mu * fit.family.proportions) / fit.family.variance(mu) * (y - mu)
    tilts *= fit.design.counts
    return max(float(tilts[~fit.separation.rows].sum() if fit.separation else tilts.sum()), 0.0)


def clear_overdispersion(fit: GlmFit) -> float:
    """ĉ where it is clear, and otherwise 1."""
    excess = overdispersion(fit)
    return excess.c_hat if excess and excess.is_clear else 1.0


def growing_dispersion(fit: GlmFit) -> Floats | None:
    """The variance of the basis' coordinates, if overdispersion clearly grows with the counts.

    One ĉ then understates the error of effects that rest on the large counts. This takes the
    excess as the negative binomial and the beta-binomial do: in step with the mean, or the trials.
    """
    counts = fit.design.counts
    response, squares = fit.design.response, fit.pearson_residuals**2 / counts
    size = np.maximum(response.trials - 1, 0) if fit.family.proportions else fit.fitted
    moments = np.cov(size, squares, fweights=counts.astype(np.int64), ddof=0)
    if not moments[0, 1] > GROWTH_Z * np.sqrt(moments[0, 0] * moments[1, 1] / counts.sum()):
        return None
    basis = fit.basis()
    spare = 1 - np.einsum("ij,ij->i", basis, basis) / counts
    growth = basis.T @ (basis * size[:, None])
    # A squared residual's mean is `spare` + rate * `grown`, and its spread is in step with that.
    grown = size * (2 * spare - 1) + np.einsum("ij,ij->i", basis @ growth, basis) / counts
    rate = max(counts @ (squares - spare), 0.0) / (counts @ grown)
    for _ in range(REWEIGHTINGS):
        weights = counts * grown / np.maximum(spare + rate * grown, 1e-6) ** 2
        rate = max(weights @ (squares - spare), 0.0) / (weights @ grown)
    variance = np.eye(len(growth)) + rate * growth
    understated = np.einsum("ij,ij->i", fit.root @ variance, fit.root) > (
        UNDERSTATED * fit.pearson_dispersion * (fit.root**2).sum(axis=1)
    )
    return variance if understated.any() else None
