"""Bootstrap intervals for one coefficient, from its finite draws."""

import numpy as np
from scipy.special import ndtr, ndtri

from shortlist.arrays import Floats

INTERVALS = ("percentile", "bca")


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
    return np.quantile(draws, chances, method="weibull") if len(draws) > 1 else np.full(2, np.nan)
