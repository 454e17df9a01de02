"""Which variables a formula has, and the round values at which to speak of a number."""

import math
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.formula import Formula
from shortlist.design.nodes import Node, columns_in
from shortlist.design.terms import Term
from shortlist.inference.marginal.settings import FEW_VALUES

FINEST = 4  # digits past the step, to which a value may have to be rounded


class Variable(NamedTuple):
    name: str  # a column; or a term such as I(mass / height^2), if its columns are in no other
    terms: tuple[int, ...]
    alone: Node | None  # where it has one term, and that is no interaction

    def unshared(self, formula: Formula) -> Flags:
        """The terms that are made of it and of no other variable."""
        own = np.zeros(len(formula.terms), bool)
        for place in self.terms:
            own[place] = bool(self.alone) or columns_of(formula.terms[place]) == [self.name]
        return own


def columns_of(term: Term) -> list[str]:
    return columns_in(term.variables)


def variables_in(formula: Formula) -> dict[str, Variable]:
    places: dict[str, list[int]] = {}
    for place, term in enumerate(formula.terms):
        for name in columns_of(term):
            places.setdefault(name, []).append(place)
    found = {}
    for column, own in places.items():
        term, names = formula.terms[own[0]], columns_of(formula.terms[own[0]])
        alone = len(term.variables) == 1 and all(places[other] == own[:1] for other in names)
        name = term.written if alone and len(names) > 1 else column
        found[name] = Variable(name, tuple(own), term.variables[0] if alone else None)
    return found


def round_step(values: Floats) -> float:
    """The largest of …, 1, 5, 10, 50, … that lies within the middle half of the values."""
    known = values[~np.isnan(values)]
    spread = np.ptp(np.quantile(known, [0.25, 0.75])) or known.std() or 1.0
    step = 10.0 ** math.floor(math.log10(spread) + 1e-9)
    step *= 5 if spread > 5 * step else 1
    return max(step, 1.0) if (known == known.round()).all() else step


def round_values(values: Floats, shares: tuple[float, ...]) -> Floats:
    """Near these quantiles: distinct, within the data, and with as few digits as allow that."""
    known = values[~np.isnan(values)]
    distinct, chosen = np.unique(known), np.quantile(known, shares, method="nearest")
    if len(np.unique(chosen)) < len(shares):
        chosen = np.unique(np.quantile(distinct, np.linspace(0, 1, len(shares)), method="nearest"))
    if len(distinct) <= FEW_VALUES:
        return chosen
    first = -math.floor(math.log10(round_step(known)) + 1e-9)
    for digits in range(first, first + FINEST):
        near = chosen.round(digits)
        close = np.abs(near - chosen).max() <= np.diff(chosen).min() / 4
        if close and distinct[0] <= near[0] and near[-1] <= distinct[-1]:
            return near + 0.0
    return chosen
