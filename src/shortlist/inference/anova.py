"""The ANOVA table of one model: a test of every term."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from shortlist.arrays import Flags
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design, kind_of, loss_scale_of
from shortlist.core.uncertainty import Test, Uncertainty, tests_table
from shortlist.errors import ShortlistError, listing
from shortlist.inference.nested import nested_test
from shortlist.inference.wald import given_others
from shortlist.runtime.progress import progress

MEANINGS = {
    2: "Each term is tested given all the others that do not contain it (type II).",
    3: (
        "Each term is tested given all the others (type III): averaged equally over the levels of "
        "any factor that it interacts with."
    ),
}


def anova_table(uncertainty: Uncertainty, kind: object) -> pd.DataFrame:
    if isinstance(kind, bool) or kind not in (2, 3):
        raise ShortlistError(f"type must be 2 or 3, not {kind!r}.")
    terms, tests = uncertainty.fit.design.terms, []
    with progress("Testing terms", len(terms)) as advance:
        for term in range(len(terms)):
            tests.append((type_two if kind == 2 else type_three)(uncertainty, term))
            advance(1)
    table = tests_table(tests, with_df_error=True)
    table.insert(0, "term", list(terms))
    table.attrs["notes"] = [MEANINGS[2 if kind == 2 else 3]]
    return table


def type_two(uncertainty: Uncertainty, term: int) -> Test:
    fit, design = uncertainty.fit, uncertainty.fit.design
    above = _containing(fit, term)
    if _wald_serves(uncertainty):
        own, beyond = (_of_terms(fit, terms) for terms in (np.arange(len(above)) == term, above))
        return uncertainty.wald(given_others(fit, own, beyond))
    kind, large = kind_of(design), uncertainty
    if above.any():
        large = kind.uncertainty(fit_design(design.select(~above), fit.firth), False, False)
    if np.isinf(uncertainty.df).all() and (tests := kind.drop1(large, [(~above[:term]).sum()])):
        return tests[0]
    small = design.select(~above & (np.arange(len(above)) != term))
    return nested_test(fit_design(small, fit.firth), large, uncertainty)


def type_three(uncertainty: Uncertainty, term: int) -> Test:
    fit, design = uncertainty.fit, uncertainty.fit.design
    parameters, layout, above = fit.parameters, design.encoding.layout, _containing(fit, term)
    if not above.any():
        return type_two(uncertainty, term)
    if not np.isfinite(fit.coefficients[np.append(above, False)[parameters.owner]]).all():
        raise ShortlistError(
            f"There is no type III test of {design.terms[term]}: some cells of "
            f"{listing(np.array(design.terms)[above])} are empty or separated. Use type 2."
        )
    own, made_of = np.flatnonzero(parameters.owner == term), design.formula.terms[term].made_of
    gradients, parts = np.eye(len(parameters))[own], parameters.parts or [""] * len(parameters)
    cells = {
        (cell, parts[k]): row
        for row, (cell, k) in enumerate(zip(_cells(fit, term, made_of), own, strict=True))
    }
    for other in np.flatnonzero(above).tolist():
        extra = design.formula.terms[other].made_of - made_of
        if extra <= layout.levels.keys():
            share = 1 / np.prod([len(layout.levels[label]) for label in extra])
            places = np.flatnonzero(parameters.owner == other)
            for cell, k in zip(_cells(fit, other, made_of), places, strict=True):
                if (cell, parts[k]) in cells:
                    gradients[cells[cell, parts[k]], k] = share
    return uncertainty.wald(gradients[~fit.redundant[own]])


def test_without(uncertainty: Uncertainty, terms: Sequence[int]) -> Test:
    """Of several terms at once. No other term may contain them."""
    fit, design = uncertainty.fit, uncertainty.fit.design
    dropped = np.isin(np.arange(len(design.terms)), terms)
    if _wald_serves(uncertainty):
        return uncertainty.wald(np.eye(len(fit.solution))[_of_terms(fit, dropped)])
    if len(terms) == 1:
        return type_two(uncertainty, terms[0])
    return nested_test(fit_design(design.select(~dropped), fit.firth), uncertainty, uncertainty)


def _wald_serves(uncertainty: Uncertainty) -> bool:
    """It is exact for least squares, and needed where the likelihood's own tests do not hold."""
    fit, design = uncertainty.fit, uncertainty.fit.design
    if fit.separation or uncertainty.robust or design.formula.random:
        return not fit.separation
    exact = loss_scale_of(design).squares is not None and not fit.redundant.any()
    return exact or kind_of(design).ranks_by_wald(design)


def _containing(fit: Fit, term: int) -> Flags:
    terms = fit.design.formula.terms
    return np.array([terms[term].key < other.key for other in terms])


def _of_terms(fit: Fit, terms: Flags) -> Flags:
    return np.append(terms, False)[fit.parameters.owner] & ~fit.redundant


def _cells(fit: Fit, term: int, kept: frozenset[str]) -> list[frozenset[str]]:
    """For each of a term's parameters, the levels or columns of the `kept` variables in it."""
    design, parameters = fit.design, fit.parameters
    labels = [node.label for node in reversed(design.formula.terms[term].variables)]
    ends = product(*(design.encoding.layout.suffixes(term, label) for label in labels))
    cells = [
        frozenset(label + end for label, end in zip(labels, each, strict=True) if label in kept)
        for each in ends
    ]
    first = np.searchsorted(design.owner, term)
    return [cells[column - first] for column in parameters.column[parameters.owner == term]]
