"""Averaged coefficients, from a set's moments."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.criteria import akaike_weights
from shortlist.inference.translation import recipes
from shortlist.models.least_squares import solve
from shortlist.selection.candidates import Candidates

KINDS = ("full", "conditional")
NEGLIGIBLE = 1e-3  # the weight of separated models below which an average is given without them


class Averaged(NamedTuple):
    """By parameter."""

    estimates: Floats
    std_errors: Floats
    mc_errors: Floats | None


def average(candidates: Candidates, kind: str) -> Averaged:
    """A full average counts a missing term as 0. A conditional one uses the models that have it."""
    moments = candidates.moments
    holding = np.append(candidates.holding(), 1.0)[candidates.whole.parameters.owner]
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
    """Of the models that hold each parameter, the share by weight in which it is not redundant."""
    fit = candidates.whole.fit
    if fit is None or not fit.redundant.any():
        return 1.0
    listed, made_of = candidates.leading(), recipes(fit)
    weights = akaike_weights(np.nan_to_num(candidates.scoring.scores(listed), nan=np.inf))
    held = np.array([fit.parameters.of_terms(inside) for inside in listed.inside])
    columns = np.column_stack([made_of, fit.solution])
    active = np.array([solve(columns, False, own).active for own in held])
    return np.where(weights @ held > 0, weights @ active, 1.0) / np.where(
        weights @ held > 0, weights @ held, 1.0
    )
