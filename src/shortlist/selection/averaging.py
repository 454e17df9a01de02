"""Averaged coefficients and predictions, from a set's moments."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.criteria import akaike_weights
from shortlist.families.family import Family
from shortlist.kernels.reduce import triangular_factor
from shortlist.kernels.subsets import Moments
from shortlist.models.least_squares import solve
from shortlist.runtime.progress import checkpoint
from shortlist.selection.candidates import Candidates

KINDS = ("full", "conditional")
NEGLIGIBLE = 1e-3  # the weight of separated models below which an average is given without them
BLOCK_CELLS = 2**20


class Averaged(NamedTuple):
    """By column."""

    estimates: Floats
    std_errors: Floats
    mc_errors: Floats | None


def average(candidates: Candidates, kind: str) -> Averaged:
    """A full average counts a missing term as 0. A conditional one uses the models that have it."""
    moments = candidates.moments
    holding = np.append(moments.importance, 1.0)[candidates.design.owner]
    share: Floats | float = 1.0
    if kind == "conditional":
        estimating = holding * _estimable_share(candidates)
        share = np.where(estimating > 0, estimating, np.nan)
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


def _estimable_share(candidates: Candidates) -> Floats | float:
    """By column: of the models that hold it, the share by weight in which it is not redundant."""
    design = candidates.centred
    if candidates.global_fit is None or not candidates.global_fit.redundant.any():
        return 1.0
    listed, factor = candidates.leading(), triangular_factor(design.x, design.y)
    weights = akaike_weights(np.nan_to_num(candidates.yardstick.scores(listed), nan=np.inf))
    held = np.array([design.columns_of(inside) for inside in listed.inside])
    active = np.array([solve(factor, design.formula.intercept, columns).active for columns in held])
    return np.where(weights @ held > 0, weights @ active, 1.0) / np.where(
        weights @ held > 0, weights @ held, 1.0
    )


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
