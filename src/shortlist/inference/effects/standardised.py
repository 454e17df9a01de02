"""Coefficients in standard deviations."""

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.kind import described, kind_of
from shortlist.data.columns import Labels
from shortlist.design.design import Design
from shortlist.design.evaluation import Evaluator
from shortlist.design.nodes import Node
from shortlist.errors import listing

RESCALED = ("estimate", "std_error", "conf_low", "conf_high", "averaged")


def standardised_coefficients(design: Design, table: pd.DataFrame) -> pd.DataFrame:
    """A table of a design's coefficients, rescaled, less the intercept. Notes are in `.attrs`."""
    effects, scales = kind_of(design).parameters(design).effects, standard_scales(design)
    rescaled = table.assign(**{name: table[name] * scales for name in RESCALED if name in table})
    rescaled = rescaled[effects].reset_index(drop=True)
    rescaled.attrs = {"notes": _notes(design)}
    return rescaled


def standard_scales(design: Design) -> Floats:
    """For each parameter, the factor that standardises it."""
    kind = kind_of(design)
    scales = np.append(_column_scales(design), 1.0)[kind.parameters(design).column]
    if (response := kind.response_spread(design)) is not None:
        scales /= _deviation(response, design)[0] or np.nan
    return scales


def _column_scales(design: Design) -> Floats:
    """For each column, the product of the standard deviations of its numeric variables."""
    layout, formula = design.encoding.layout, design.formula
    evaluator = Evaluator(design.filled, design.encoding.transforms, whole=False)

    def scale_of(place: int, node: Node) -> Floats:
        if node.label in layout.levels:
            return np.ones(len(layout.levels[node.label]) - layout.first_level(place, node.label))
        base, power = _as_power(node, design)
        values = evaluator.value(base)
        assert not isinstance(values, Labels)
        return _deviation(values, design) ** power

    blocks = [np.ones(int(formula.intercept))]
    for place, term in enumerate(formula.terms):
        block = np.ones(1)
        for node in term.variables:  # the first changes fastest
            block = np.outer(scale_of(place, node), block).ravel()
        blocks.append(block)
    return np.concatenate(blocks)


def _as_power(node: Node, design: Design) -> tuple[Node, float]:
    """`I(x^2)` beside `x` is the square of standardised x. Alone, it is a variable like any."""
    inner = node.parts[0].bare() if node.calls("I") else node
    if inner.operators == ("^",) and inner.parts[1].bare().kind == "number":
        base = inner.parts[0].bare()
        if base.label in design.formula.variables.keys() - design.encoding.layout.levels.keys():
            return base, float(inner.parts[1].bare().value)
    return node, 1.0


def _deviation(values: Floats, design: Design) -> Floats:
    """Of each column, weighted. Trials count as rows, so grouping the data changes nothing."""
    shares, columns = design.weights / design.weights.sum(), values.reshape(design.n, -1)
    count = 1 / (shares @ shares)
    if design.response.proportions or design.sampling.counts is not None:
        count = max(count, design.weights.sum())
    return np.sqrt(shares @ (columns - shares @ columns) ** 2 / (1 - 1 / count))


def _notes(design: Design) -> list[str]:
    unit = f"on the {described(design).scale} scale"
    if kind_of(design).response_spread(design) is not None:
        unit = f"in standard deviations of {design.formula.response.label}"
    notes = [
        f"Standardised estimates are {unit}, for one standard deviation of a numeric predictor "
        "or for a level against its reference. Intervals take the standard deviations as known."
    ]
    if design.encoding.centred:
        notes.append("A main effect in an interaction is at the mean of its numeric partners.")
    elif design.encoding.layout.partners:
        notes.append("A main effect in an interaction is where its numeric partners are zero.")
    powers = (_as_power(node, design) for node in design.formula.variables.values())
    if curved := {base.label: None for base, power in powers if power != 1}:
        notes.append(
            f"Beside its powers, the estimate for {listing(curved)} is the slope at zero. For the "
            "slope at the mean, write scale(x) + I(scale(x)^2)."
        )
    return notes
