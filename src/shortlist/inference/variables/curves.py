"""Whether a number's effect can bend, and a test that it does."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import parameters_of
from shortlist.core.uncertainty import Test
from shortlist.design.design import Design
from shortlist.design.naming import underlying
from shortlist.inference.variables.listing import Variable
from shortlist.inference.variables.scales import Estimates

POINTS = 3  # for each coefficient, so that some lie between any two knots
MOST_POINTS = 60
NEGLIGIBLE = 1e-7


class Shape(NamedTuple):
    straight: bool
    bending: Test | None = None  # where the model holds the straight line as a special case


def curved_variables(design: Design, part: int) -> set[str]:
    """The labels of bases, and of several forms of one number, as in x + I(x^2)."""
    layout, forms = design.encoding.layout, defaultdict(set)
    nodes = [node for term in design.formula.terms if term.part == part for node in term.variables]
    for node in nodes:
        if node.label not in layout.levels and not underlying(node).calls("is.na"):
            forms[frozenset(node.names())].add(node.label)
    bases = {node.label for node in nodes if layout.widths.get(node.label, 1) > 1}
    return bases.union(*(own for own in forms.values() if len(own) > 1))


def curved_terms(design: Design) -> list[bool]:
    by_part = [curved_variables(design, part) for part in (0, 1)]
    return [bool(term.made_of & by_part[term.part]) for term in design.formula.terms]


def readable_parameters(design: Design) -> Flags:
    """The effects that mean something alone.

    The columns of a spline or polynomial do not, nor does a term that holds only where they are 0.
    """
    layout, terms = design.encoding.layout, design.formula.terms
    unread = np.array([*curved_terms(design), True])
    for place, larger in enumerate(terms):
        centred = layout.partners.get(place, ()) if design.encoding.centred else ()
        if bases := (larger.made_of & layout.widths.keys()).difference(centred):
            unread[:-1] |= [
                term.part == larger.part
                and term.made_of < larger.made_of
                and bool(bases - term.made_of)
                for term in terms
            ]
    return ~unread[parameters_of(design).owner]


def shape_of(variable: Variable, estimates: Estimates, everywhere: bool) -> Shape:
    design, parameters, uncertainty = estimates.design, estimates.parameters, estimates.uncertainty
    nodes = (node for place in variable.terms for node in design.formula.terms[place].variables)
    if all(node.kind == "name" for node in nodes if variable.name in node.names()):
        return Shape(True)
    own = np.isin(parameters.owner, variable.terms)
    shares = np.linspace(0, 1, min(POINTS * (int(own.sum()) + 1), MOST_POINTS))
    values = np.unique(np.nanquantile(np.asarray(design.data[variable.name]), shares))
    if len(values) < 3 or uncertainty is None:
        return Shape(len(values) < 3)
    columns = estimates.columns_at([{variable.name: value[None]} for value in values], everywhere)
    spreads = np.ptp(columns, axis=0)
    spreads[spreads == 0] = 1.0
    moved = (columns - columns.mean(axis=0)) / spreads
    line = (values - values.mean()) / np.linalg.norm(values - values.mean())
    parts = np.array(parameters.parts or [""] * len(parameters))
    whole, bent = (
        _independent(np.vstack([each * (parts == part) for part in np.unique(parts)]))
        for each in (moved, moved - np.outer(line, line @ moved))
    )
    if len(bent) in (0, len(whole)):
        return Shape(not len(bent))
    bent = np.where(np.abs(bent) < NEGLIGIBLE, 0.0, bent) * spreads
    known = np.isfinite(uncertainty.fit.coefficients[own]).all()
    return Shape(False, uncertainty.wald(bent) if known else None)


def _independent(rows: Floats) -> Floats:
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    return directions[sizes > NEGLIGIBLE]
