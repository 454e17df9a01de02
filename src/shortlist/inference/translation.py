"""A submodel's coefficients, as coefficients of the global model."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import parameters_of
from shortlist.core.parameters import NO_COLUMN
from shortlist.design.design import Design


class Translated(NamedTuple):
    """By parameter of the global design. One that the submodel lacks has zeros."""

    estimates: Floats  # NaN where redundant or undetermined
    solution: Floats  # finite, and giving the submodel's predictions
    unscaled_variances: Floats
    redundant: Flags
    entangled: Flags


def translate(fit: Fit, whole: Design) -> Translated:
    mapping = parameter_mapping(fit.design, whole)
    uses = mapping != 0
    unbounded = ~np.isfinite(fit.coefficients) & ~fit.redundant
    estimates = mapping @ np.where(unbounded, 0.0, fit.solution) + fixed_offsets(fit.design, whole)
    with np.errstate(invalid="ignore"):
        pushes = mapping[:, unbounded] * fit.coefficients[unbounded]
        estimates += np.where(uses[:, unbounded], pushes, 0.0).sum(axis=1)
    redundant = (uses @ fit.redundant) & ~(uses @ ~fit.redundant)
    variances = ((mapping @ fit.root) ** 2).sum(axis=1)
    estimates[redundant] = np.nan
    return Translated(estimates, mapping @ fit.solution, variances, redundant, uses @ fit.entangled)


def fixed_offsets(part: Design, whole: Design) -> Floats:
    """1 for each coefficient that the global model estimates, and this one fixes by an offset."""
    labels = {node.label for node in part.formula.offsets}
    return np.array([name in labels for name in parameters_of(whole).names], float)


def parameter_mapping(part: Design, whole: Design) -> Floats:
    """The matrix that takes the submodel's parameters to the global model's."""
    own, theirs = parameters_of(part), parameters_of(whole)
    by_column = np.pad(_column_mapping(part, whole), (0, 1))  # NO_COLUMN gets the zeros
    mapping = by_column[np.ix_(theirs.column, own.column)]
    for place in np.flatnonzero(own.column == NO_COLUMN):
        mapping[:, place] = np.array(theirs.names) == own.names[place]
    if own.parts and theirs.parts:
        mapping *= np.array(theirs.parts)[:, None] == np.array(own.parts)
    return mapping


def _column_mapping(part: Design, whole: Design) -> Floats:
    """The matrix that gives the submodel's columns from the global ones."""
    place = {name: column for column, name in enumerate(whole.columns)}
    mapping, unmatched = np.zeros((len(whole.columns), len(part.columns))), []
    for column, name in enumerate(part.columns):
        if name in place and np.array_equal(part.x[:, column], whole.x[:, place[name]]):
            mapping[place[name], column] = 1.0
        else:
            unmatched.append(column)
    variables, terms = part.formula.variables.keys(), whole.formula.terms
    sides = [part.formula.terms[t].part if t >= 0 else 0 for t in part.owner[unmatched]]
    for side in set(sides):  # coded another way, as in a model without the intercept or a margin
        columns = np.array(unmatched)[np.array(sides) == side]
        alike = [term.part == side and term.made_of <= variables for term in terms]
        usable = whole.columns_of(np.array(alike, bool))
        lengths = np.linalg.norm(whole.x[:, usable], axis=0) + np.finfo(float).tiny
        wanted = part.x[:, columns]
        shares = np.linalg.lstsq(whole.x[:, usable] / lengths, wanted)[0]
        shares[np.abs(shares) < 1e-10 * np.linalg.norm(wanted, axis=0)] = 0.0
        mapping[np.ix_(np.flatnonzero(usable), columns)] = shares / lengths[:, None]
    return mapping


def recipes(fit: Fit) -> Floats:
    """Parameters by parameters: each as the ones that are not redundant make it up."""
    parameters, design = fit.parameters, fit.design
    made_of = np.diag((~fit.redundant).astype(np.float64))
    parts = np.array(parameters.parts or [""] * len(parameters))
    for part in set(parts[fit.redundant]):
        own = (parts == part) & (parameters.column != NO_COLUMN)
        used, spare = own & ~fit.redundant, own & fit.redundant
        x = design.x[:, parameters.column[used]]
        if design.formula.intercept and 0 not in parameters.column[used]:  # the model absorbs it
            x = np.column_stack([x, np.ones(design.n)])
        lengths = np.linalg.norm(x, axis=0)
        wanted = design.x[:, parameters.column[spare]]
        shares = np.linalg.lstsq(x / lengths, wanted)[0]
        shares[np.abs(shares) < 1e-10 * np.linalg.norm(wanted, axis=0)] = 0.0
        made_of[np.ix_(used, spare)] = (shares / lengths[:, None])[: used.sum()]
    return made_of
