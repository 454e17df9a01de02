"""Bootstrap intervals for one coefficient, from the draws that can estimate it."""

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from shortlist.arrays import Floats

INTERVALS = ("percentile", "bca")
HUGE = 1e300  # stands in for a separated draw, since ∞ − ∞ has no value


def expanded(level: float, clusters: int) -> float:
    """The level at which percentiles reach as far as a t interval on so few clusters."""
    reach = stdtrit(clusters - 1, (1 + level) / 2) * np.sqrt(clusters / (clusters - 1))
    return min(float(2 * ndtr(reach) - 1), 1 - 1e-12)


def percentile_interval(draws: Floats, level: float) -> Floats:
    return _quantiles(draws, np.array([1 - level, 1 + level]) / 2)


def bca_interval(draws: Floats, estimate: float, jackknifed: Floats, level: float) -> Floats:
    """Percentiles, moved for the draws' median bias and for the jackknife's skewness."""
    # Ties count half: a term that a selection leaves out is exactly 0 in many draws.
    below = ((draws < estimate).sum() + (draws == estimate).sum() / 2) / max(len(draws), 1)
    if not (0 < below < 1 and len(jackknifed)):
        return np.full(2, np.nan)
    pull = jackknifed.mean() - jackknifed
    pull /= np.linalg.norm(pull) or 1.0
    acceleration, bias = (pull**3).sum() / 6, ndtri(below)
    z = bias + ndtri(np.array([1 - level, 1 + level]) / 2)
    return _quantiles(draws, ndtr(bias + z / np.maximum(1 - acceleration * z, 1e-9)))


def _quantiles(draws: Floats, chances: Floats) -> Floats:
    """At the (draws + 1) × chance order statistic, as boot.ci takes them."""
    if len(draws) < 2:
        return np.full(2, np.nan)
    ends = np.quantile(draws.clip(-HUGE, HUGE), chances, method="weibull")
    return np.where(np.abs(ends) > HUGE**0.5, np.copysign(np.inf, ends), ends)
