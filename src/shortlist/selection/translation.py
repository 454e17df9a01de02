"""A submodel's coefficients, as coefficients of the global model."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.design import Design
from shortlist.models.fit import Fit


class Translated(NamedTuple):
    """By column of the global design. A column that the submodel lacks has zeros."""

    estimates: Floats  # NaN where redundant or undetermined
    solution: Floats  # finite, and giving the submodel's predictions
    unscaled_variances: Floats
    redundant: Flags
    entangled: Flags


def translate(fit: Fit, whole: Design) -> Translated:
    mapping = _mapping(fit.design, whole)
    uses = mapping != 0
    unbounded = ~np.isfinite(fit.coefficients) & ~fit.redundant
    estimates = mapping @ np.where(unbounded, 0.0, fit.solution)
    with np.errstate(invalid="ignore"):
        pushes = mapping[:, unbounded] * fit.coefficients[unbounded]
        estimates += np.where(uses[:, unbounded], pushes, 0.0).sum(axis=1)
    for node in fit.design.formula.offsets:
        if node.label in whole.columns:  # the global model estimates what this one fixes
            estimates[whole.columns.index(node.label)] = 1.0
    redundant = (uses @ fit.redundant) & ~(uses @ ~fit.redundant)
    variances = ((mapping @ fit.root) ** 2).sum(axis=1)
    estimates[redundant] = np.nan
    return Translated(estimates, mapping @ fit.solution, variances, redundant, uses @ fit.entangled)


def _mapping(part: Design, whole: Design) -> Floats:
    """The matrix that gives the submodel's columns from the global ones."""
    place = {name: column for column, name in enumerate(whole.columns)}
    mapping, unmatched = np.zeros((len(whole.columns), len(part.columns))), []
    for column, name in enumerate(part.columns):
        if name in place and np.array_equal(part.x[:, column], whole.x[:, place[name]]):
            mapping[place[name], column] = 1.0
        else:
            unmatched.append(column)
    if unmatched:  # coded another way, as in a model without the intercept or a margin
        variables = part.formula.variables.keys()
        usable = whole.columns_of(
            np.array([t.made_of <= variables for t in whole.formula.terms], bool)
        )
        lengths = np.linalg.norm(whole.x[:, usable], axis=0) + np.finfo(float).tiny
        wanted = part.x[:, unmatched]
        shares = np.linalg.lstsq(whole.x[:, usable] / lengths, wanted)[0]
        shares[np.abs(shares) < 1e-10 * np.linalg.norm(wanted, axis=0)] = 0.0
        mapping[np.ix_(np.flatnonzero(usable), np.array(unmatched))] = shares / lengths[:, None]
    return mapping
