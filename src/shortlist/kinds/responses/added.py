"""Tests of a fit against the same model with more columns in some of its parts."""

from collections.abc import Mapping

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.uncertainty import Test
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.numerics.descent import curvatures, descend
from shortlist.kinds.responses.numerics.model import Model, Part

ROUGHLY = 1e-7  # the gain at which the refit stops
IN_SPAN = 1e-8  # of a column's length


def new_columns(columns: Floats, known: Floats) -> Floats:
    """A basis for what they add to the `known` columns, with a mean square of 1."""
    columns = columns / (np.linalg.norm(columns, axis=0) + np.finfo(float).tiny)
    columns = columns - known @ np.linalg.lstsq(known, columns)[0]
    basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, sizes > IN_SPAN] * np.sqrt(len(columns))


def added_test(fit: PartsFit, added: Mapping[int, Part], robust: bool = False) -> Test:
    """By likelihood ratio. If robust, or for clusters or a survey, over its design effect."""
    small, design = fit.estimate.standardised.model, fit.design
    model = small.extended(added)
    df = model.size - small.size
    start = np.pad(fit.estimate.peak.point, (0, df))
    peak = descend(model, start, settled=ROUGHLY)
    rise = max(fit.deviance - 2 * peak.at.loss, 0.0)
    if not (robust or design.sampling.is_complex):
        return Test.likelihood_ratio(df, rise)
    scores = _standard_scores(model, start, df)
    if design.clusters is not None:
        scores = np.array([np.bincount(design.clusters.codes, own) for own in scores.T], float).T
    elif design.sampling.counts is not None:
        scores = scores / np.sqrt(design.sampling.counts)[:, None]
    units = design.observations if design.clusters is None else len(scores)
    # Centred, since a real departure would otherwise count as noise.
    effect = max(float(scores.var(axis=0).mean() * len(scores) * units / (units - 1)), 1.0)
    ratio = rise / effect / df
    return Test.f(df, units - 1, ratio, "adjusted F")


def _standard_scores(model: Model, point: Floats, added: int) -> Floats:
    """Of the added parameters given the others, with unit covariance if the model is right."""
    hessian, old = model.at(point).hessian, model.size - added
    values, vectors = curvatures(hessian[:old, :old])
    given = np.vstack([-vectors / values @ vectors.T @ hessian[:old, old:], np.eye(added)])
    values, vectors = curvatures(given.T @ hessian @ given)
    return model.scores(point) @ given @ vectors / np.sqrt(values)
