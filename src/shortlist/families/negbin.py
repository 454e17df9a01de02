"""Clumped counts, with variance μ + μ²/θ."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaln, digamma, xlog1py, xlogy

from shortlist.arrays import Floats
from shortlist.families.family import Family
from shortlist.families.poisson import Poisson, clumped_cumulative

THETA_RANGE = (1e-8, 1e8)  # at the top, the counts are Poisson's
SERIES_FROM = 1e3  # past this θ, differences of digamma lose their digits


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    theta: float = THETA_RANGE[1]

    name = "negbin"
    title = "Negative binomial model"
    extra_parameters = 1

    def variance(self, mu: Floats) -> Floats:
        return mu + mu**2 / self.theta

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (xlogy(y, y / mu) - xlog1py(y + self.theta, (y - mu) / (mu + self.theta)))

    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        return clumped_cumulative(y, mu, self.theta)

    def loglik(self, y: Floats, deviance: float, weights: Floats, trials: Floats) -> float:
        counts, theta = y[y > 0], self.theta
        orderings = -betaln(theta, counts) - np.log(counts)
        chances = counts * np.log1p(theta / counts) + theta * np.log1p(counts / theta)
        return float(weights[y > 0] @ (orderings - chances)) - deviance / 2

    def restarts(self) -> list[Family]:
        if self.theta < THETA_RANGE[1]:
            return []
        return [replace(self, theta=theta) for theta in np.logspace(-1.5, 2.5, 9).tolist()]

    def tuned(self, y: Floats, mu: Floats, weights: Floats) -> "NegativeBinomial":
        from scipy.optimize import brentq

        def score(log_theta: float) -> float:
            return float(weights @ _theta_score(y, mu, np.exp(log_theta)))

        low, high = np.log(THETA_RANGE)
        if score(high) >= 0 or score(low) <= 0:
            return replace(self, theta=THETA_RANGE[score(high) >= 0])
        return replace(self, theta=float(np.exp(brentq(score, low, high, xtol=1e-12))))


def _theta_score(y: Floats, mu: Floats, theta: float) -> Floats:
    """Each row's slope of log-likelihood in θ."""
    excess = (y - mu) / (mu + theta)
    if theta < SERIES_FROM:
        rest = digamma(y + theta) - digamma(theta) - np.log1p(y / theta)
    else:
        rest = y / (2 * theta * (y + theta)) + (theta**-2 - (y + theta) ** -2) / 12
    near = np.abs(excess) < 1e-4
    series = excess**2 * (excess * (1 / 3 - excess / 4) - 1 / 2)
    return rest + np.where(near, series, np.log((y + theta) / (mu + theta)) - excess)
