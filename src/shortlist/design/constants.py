"""What a formula spells out rather than reads from the table: `2`, `"north"`, `c(1, 5)`, `pi`."""

import math

from shortlist import limits
from shortlist.design.nodes import Node
from shortlist.design.syntax import Misread

Constant = float | str

NAMED: dict[str, Constant] = {
    "pi": math.pi,
    "Inf": math.inf,
    "NA": math.nan,
    "T": "TRUE",
    "F": "FALSE",
}


def constants(node: Node) -> list[Constant]:
    """The values of a literal, or of a list of them: `c(1, 5)`, `1:5` or `seq(0, 50, 10)`."""
    node = node.bare()
    if node.calls("c") and node.parts:
        values = [value for part in node.parts for value in constants(part)]
        if len(values) > limits.LISTED_VALUES:
            raise _too_long(node)
        return values
    if node.calls("seq") or node.operators == (":",):
        return _sequence(node)
    if node.kind == "text":
        return [node.value]
    if node.kind == "number":
        return [float(node.value)]
    if node.kind in ("name", "constant") and node.value in NAMED:
        return [NAMED[node.value]]
    if node.kind == "prefix" and node.value != "!":
        return [_number(node.parts[0]) * (-1 if node.value == "-" else 1)]
    message = 'Expected a constant here: a number, "text" in quotes, TRUE, FALSE or c(…).'
    raise Misread(message, node.span)


def spelled(value: Constant) -> str:
    """As a level."""
    return value if isinstance(value, str) else f"{value:.15g}"


def _number(node: Node) -> float:
    values = constants(node)
    if len(values) > 1 or isinstance(values[0], str):
        raise Misread("Expected one number here.", node.span)
    return values[0]


def _sequence(node: Node) -> list[Constant]:
    usage = Misread("Write a range as 1:5, or as seq(from, to, by).", node.span)
    if len(node.parts) not in (2, 3):
        raise usage
    numbers = []
    for name, part in zip(("from", "to", "by"), node.parts, strict=False):
        if part.kind == "keyword" and part.value != name:
            raise usage
        numbers.append(_number(part.parts[0] if part.kind == "keyword" else part))
    first, last, *given = numbers
    step = given[0] if given else math.copysign(1, last - first)
    if not all(map(math.isfinite, numbers)) or step == 0 or (last - first) / step < 0:
        raise usage
    steps = (last - first) / step + 1e-10  # as in R, so that rounding does not lose the last
    if steps >= limits.LISTED_VALUES:
        raise _too_long(node)
    return [first + k * step for k in range(int(steps) + 1)]


def _too_long(node: Node) -> Misread:
    return Misread(f"This list is past the limit of {limits.LISTED_VALUES:,} values.", node.span)
