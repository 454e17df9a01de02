"""Averaged coefficients and predictions, from a set's moments."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.families.family import Family
from shortlist.kernels.subsets import Moments
from shortlist.runtime.progress import checkpoint

KINDS = ("full", "conditional")
NEGLIGIBLE = 1e-3  # the weight of separated models below which an average is given without them
BLOCK_CELLS = 2**20


class Averaged(NamedTuple):
    """By column."""

    estimates: Floats
    std_errors: Floats
    mc_errors: Floats | None


def average(moments: Moments, owner: Ints, kind: str) -> Averaged:
    """A full average counts a missing term as 0. A conditional one uses the models that have it."""
    holding = np.append(moments.importance, 1.0)[owner]
    share = np.where(holding > 0, holding, np.nan) if kind == "conditional" else 1.0
    estimates = moments.mean / share
    variances = moments.variance / share - estimates**2 * np.maximum(1 - share, 0)
    downwards, upwards = moments.infinite > NEGLIGIBLE * share
    redundant = (moments.variance == 0) & (moments.mean == 0) & (holding > 0)
    estimates[redundant & (moments.infinite.sum(axis=0) == 0)] = np.nan
    estimates[downwards], estimates[upwards] = -np.inf, np.inf
    estimates[downwards & upwards] = np.nan
    errors = np.where(np.isfinite(estimates), np.sqrt(np.maximum(variances, 0)), np.nan)
    mc_errors = None if moments.mean_error is None else moments.mean_error / share
    return Averaged(estimates, errors, mc_errors)


def mixed_means(moments: Moments, family: Family, x: Floats, offset: Floats) -> Floats:
    """The models' predictions, averaged on the scale of the response."""
    if moments.weights is None or moments.coefficients is None:
        return x @ moments.mean + offset  # with the identity link, averaging commutes
    weights, means = moments.weights / moments.weights.sum(), np.empty(len(x))
    step = max(BLOCK_CELLS // len(weights), 1)
    for start in range(0, len(x), step):
        checkpoint()
        rows = slice(start, start + step)
        means[rows] = weights @ family.link.mean(moments.coefficients @ x[rows].T + offset[rows])
    return means
