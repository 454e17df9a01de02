"""Whether counts or proportions vary more than their family allows."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from shortlist.arrays import Floats
from shortlist.models.fit import Fit

CLEAR_P = 0.01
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


def overdispersion(fit: Fit) -> Overdispersion | None:
    """None where the family estimates its own variance, or the data cannot show an excess."""
    response = fit.design.response
    if fit.df_residual < 1 or not fit.family.can_be_overdispersed(response.y, response.trials):
        return None
    # Farrington's correction: without it, one event where few are expected passes for an excess.
    mu, c_hat = fit.fitted, fit.pearson_dispersion
    tilts = (1 - 2 * mu * fit.family.proportions) / fit.family.variance(mu) * (response.y - mu)
    tilt = tilts[~fit.separation.rows].sum() if fit.separation else tilts.sum()
    statistic = max(c_hat * fit.df_residual - max(tilt, 0.0), 0.0)
    return Overdispersion(c_hat, float(chdtrc(fit.df_residual, statistic)))


def growing_dispersion(fit: Fit) -> Floats | None:
    """The variance of the basis' coordinates, if overdispersion clearly grows with the counts.

    One ĉ then understates the error of effects that rest on the large counts. This takes the
    excess as the negative binomial and the beta-binomial do: in step with the mean, or the trials.
    """
    response, squares = fit.design.response, fit.pearson_residuals**2
    size = np.maximum(response.trials - 1, 0) if fit.family.proportions else fit.fitted
    spread = size.std() * squares.std()
    if not spread or (size - size.mean()) @ squares / spread < GROWTH_Z * len(size) ** 0.5:
        return None
    basis = fit.basis()
    spare = 1 - np.einsum("ij,ij->i", basis, basis)
    growth = basis.T @ (basis * size[:, None])
    # A squared residual's mean is `spare` + rate * `grown`, and its spread is in step with that.
    grown = size * (2 * spare - 1) + np.einsum("ij,ij->i", basis @ growth, basis)
    rate = max(squares.sum() - spare.sum(), 0.0) / grown.sum()
    for _ in range(REWEIGHTINGS):
        weights = grown / np.maximum(spare + rate * grown, 1e-6) ** 2
        rate = max(weights @ (squares - spare), 0.0) / (weights @ grown)
    variance = np.eye(len(growth)) + rate * growth
    understated = np.einsum("ij,ij->i", fit.root @ variance, fit.root) > (
        UNDERSTATED * fit.pearson_dispersion * (fit.root**2).sum(axis=1)
    )
    return variance if understated.any() else None
