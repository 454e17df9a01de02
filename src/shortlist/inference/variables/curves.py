"""Whether a number's effect can bend, and a test that it does."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import parameters_of
from shortlist.core.uncertainty import Test
from shortlist.design.design import Design
from shortlist.inference.variables.listing import Variable
from shortlist.inference.variables.scales import Estimates

POINTS = 3  # for each coefficient, so that some lie between any two knots
MOST_POINTS = 60
NEGLIGIBLE = 1e-7


class Shape(NamedTuple):
    straight: bool
    bending: Test | None = None  # where the model holds the straight line as a special case


def readable_parameters(design: Design) -> Flags:
    """The effects that mean something alone, as the columns of a spline or polynomial do not."""
    layout, forms = design.encoding.layout, defaultdict(set)
    numbers = [
        node for label, node in design.formula.variables.items() if label not in layout.levels
    ]
    for node in numbers:
        forms[frozenset(node.names())].add(node.label)
    curved = {label for labels in forms.values() if len(labels) > 1 for label in labels}
    curved |= {label for label, width in layout.widths.items() if width > 1}
    plain = [curved.isdisjoint(term.made_of) for term in design.formula.terms]
    return np.array([*plain, False])[parameters_of(design).owner]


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
