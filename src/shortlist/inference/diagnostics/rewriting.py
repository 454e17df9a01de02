"""The formulas that advice suggests, and the terms that it may bend."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from shortlist.design.design import Design
from shortlist.design.formula import Formula


def without(design: Design, places: Iterable[int]) -> str:
    """Without these terms, and those that need them."""
    formula, gone = design.formula, set(places)
    kept = [gone.isdisjoint((place, *needed)) for place, needed in enumerate(formula.parents)]
    smaller, factors = formula.select(kept), design.encoding.layout.levels.keys()
    # In "0 + g" the factor stands in for the intercept, which must not leave with it.
    orphaned = factors.isdisjoint(smaller.labels) and not factors.isdisjoint(formula.labels)
    return str(replace(smaller, intercept=formula.intercept or orphaned or not any(kept)))


def straight_columns(design: Design) -> list[int]:
    """Of numeric main effects that are no power of another, and take more than two values."""
    layout, formula, columns = design.encoding.layout, design.formula, []
    for place, term in enumerate(formula.terms):
        numeric = term.written not in layout.levels and term.written not in layout.widths
        if numeric and len(term.variables) == 1 and not formula.parents[place]:
            column = int(np.searchsorted(design.owner, place))
            values = design.x[:, column]
            if ((values > values.min()) & (values < values.max())).any():
                columns.append(column)
    return columns


def with_terms(formula: Formula, labels: Iterable[str], part: int = 0) -> str:
    if part:
        return " + ".join([str(formula), *labels])
    first = str(replace(formula, two_part=False))
    added = (label for label in labels if label not in formula.labels)
    return " + ".join([first, *added]) + str(formula).removeprefix(first)


def with_response(formula: Formula, response: str) -> str:
    return response + str(formula).removeprefix(formula.response.label)
