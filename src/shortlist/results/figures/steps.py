"""The change in each variable that its row of a forest plot stands for."""

import math
from typing import NamedTuple

from shortlist.data.columns import Labels
from shortlist.design.design import Design
from shortlist.design.evaluation import Evaluator
from shortlist.design.naming import Naming, underlying
from shortlist.design.nodes import Node
from shortlist.inference.retransforming import transform_of
from shortlist.inference.variables.listing import round_step
from shortlist.results.effect_words import SINGULAR
from shortlist.results.figures.data import is_two_valued


class Step(NamedTuple):
    size: float  # in the units of the design's column
    words: str  # to follow the variable's name
    name: str


def step_of(design: Design, node: Node, naming: Naming) -> Step:
    """For a variable that is one column of numbers."""
    values = Evaluator(design.filled, design.encoding.transforms, whole=False).value(node)
    assert not isinstance(values, Labels)
    name, low, high = naming.variable(node), values.min(), values.max()
    log = transform_of(node)
    if low < high and is_two_valued(values) and not (log or node.calls("scale", "ns", "poly")):
        return Step(float(high - low), f"{high:,.6g} vs {low:,.6g}", name)
    if log and log.log_base:
        name = naming.variable(log.operand) + f" + {log.constant:g}" * bool(log.constant)
        return Step(math.log(2) / log.log_base, "per doubling", name)
    if node.calls("scale") and len(node.parts) == 1:
        return Step(1.0, "per SD", naming.variable(node.parts[0]))
    if node.calls("ns", "poly"):  # of one column: a straight line, in units of its own
        return Step(float(values.std(ddof=1)), "per SD", name)
    step, inner = round_step(values), underlying(node)
    unit = naming.unit(inner.value) if inner.kind == "name" else ""
    if step == 1:
        return Step(step, f"per {SINGULAR.get(unit, unit) or 'unit'}", name)
    return Step(step, f"per {step:,.10g} {unit}".rstrip(), name)
