"""The value of a formula's variable, such as `log(x)` or `poly(x, 2)`, on some rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from shortlist import limits
from shortlist.arrays import Floats
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Column, Labels, as_labels
from shortlist.design.bases import NaturalSpline, Polynomials, Scaling
from shortlist.design.functions import arguments, constants
from shortlist.design.levels import find_level, recoded
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, suggestion

Transform = Callable[[Floats], Floats]
Options = dict[str, list[Any]]

ELEMENTWISE: dict[str, Transform] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "offset": np.positive,
}
ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
TESTS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "&": np.logical_and,
    "|": np.logical_or,
}


class Evaluator:
    """Transforms that `learned` lacks are learned from these rows, and added to it.

    `whole` says that these are all the training rows, so that a level named in the formula must
    be among them.
    """

    def __init__(self, data: Columns, learned: dict[str, Transform], whole: bool) -> None:
        self.data, self.learned, self.whole = data, learned, whole

    def value(self, node: Node) -> Column:
        """Labels, numbers, or for a basis a matrix of numbers."""
        if node.kind == "name":
            return self.data[node.value]
        with np.errstate(all="ignore"):
            value = self._compute(node)
        return value if isinstance(value, Labels) else self.finite(value, node)

    def numbers(self, node: Node, within: Node) -> Floats:
        value = self.value(node)
        if isinstance(value, Labels):
            if set(value.levels) <= set(LOGICAL_LEVELS):
                return np.array([float(level == "TRUE") for level in value.levels])[value.codes]
            raise ShortlistError(
                f"{within.label} needs numbers, but {node.label} holds labels such as "
                f'"{value.levels[value.codes[0]]}". Use it as a term of its own.'
            )
        if value.ndim > 1:
            raise ShortlistError(f"{node.label} has several columns, so it cannot be transformed.")
        return value

    def finite(self, value: Floats, node: Node) -> Floats:
        if np.isfinite(value).all():
            return value
        faulty = (~np.isfinite(value.reshape(len(value), -1))).sum(axis=1) > 0
        cells = [(name, self.data[name]) for name in dict.fromkeys(node.names())]
        inputs = "".join(
            f", where {name} is {cell[faulty][0]:g}"
            for name, cell in cells[:3]
            if not isinstance(cell, Labels)
        )
        way_out = "Use log1p for zeros" if node.calls("log", "log2", "log10") else "Change it"
        raise ShortlistError(
            f"{node.label} is not a finite number in {self.data.first(faulty)}{inputs}. "
            f"{way_out}, or leave out such rows."
        )

    def _compute(self, node: Node) -> Column:
        count = len(self.data)
        match node.kind:
            case "number":
                return np.full(count, float(node.value))
            case "text":
                return Labels(np.zeros(count, np.int64), (node.value,))
            case "group":
                return self.value(node.parts[0])
            case "prefix":
                operand = self.numbers(node.parts[0], node)
                if node.value == "!":
                    return _logical(operand == 0)
                return -operand if node.value == "-" else operand
            case "chain":
                return self._chain(node)
        return self._call(node)

    def _chain(self, node: Node) -> Column:
        if node.operators[0] in ("==", "!="):
            left, right = map(self.value, node.parts)
            if isinstance(left, Labels) or isinstance(right, Labels):
                same = self._same_label(node, left, right)
                return _logical(same == (node.operators[0] == "=="))
        result = self.numbers(node.parts[0], node)
        for sign, part in zip(node.operators, node.parts[1:], strict=True):
            result = (ARITHMETIC.get(sign) or TESTS[sign])(result, self.numbers(part, node))
        return _logical(result) if node.operators[0] in TESTS else result

    def _same_label(self, node: Node, left: Column, right: Column) -> Any:
        if not (isinstance(left, Labels) and isinstance(right, Labels)):
            if not any(
                isinstance(side, Labels) and side.levels != LOGICAL_LEVELS for side in (left, right)
            ):
                return self.numbers(node.parts[0], node) == self.numbers(node.parts[1], node)
            left, right = self._labels(left, node), self._labels(right, node)
        if node.parts[0].kind == "text":
            left, right = right, left
        for part in node.parts:
            if part.kind == "text" and self.whole:
                self._level(part.value, left, node)
        return left.codes == recoded(right, left.levels)

    def _call(self, node: Node) -> Column:
        given = arguments(node)
        operand = given.pop("x")
        options = {name: constants(part) for name, part in given.items()}
        if node.value == "I":
            return self.value(operand)
        if node.calls("factor", "relevel"):
            return self._factor(node, self._labels(self.value(operand), node), options)
        x = self.numbers(operand, node)
        if node.value in ELEMENTWISE:
            base = np.log(_numbers(node, options, "base")[0]) if options else 1.0
            return ELEMENTWISE[node.value](x) / base
        if node.value == "poly" and _flag(node, options, "raw", False):
            return x[:, None] ** np.arange(1, _columns(node, options, "degree", len(x)) + 1)
        if node.label not in self.learned:
            self.learned[node.label] = _learn(node, self.finite(x, operand), options)
        return self.learned[node.label](x)

    def _labels(self, value: Column, node: Node) -> Labels:
        if not isinstance(value, Labels) and value.ndim > 1:
            raise ShortlistError(f"{node.label} needs one column, and was given several.")
        return as_labels(value)

    def _factor(self, node: Node, labels: Labels, options: Options) -> Labels:
        named = [f"{v:.15g}" if isinstance(v, float) else v for o in options.values() for v in o]
        if node.value == "relevel" and self.whole:
            self._level(named[0], labels, node)
        found = (find_level(name, labels.levels) for name in named)
        leading = [labels.levels[code] for code in found if code != MISSING]
        if "levels" in options and self.whole:
            for level in set(labels.without_unused().levels) - set(leading):
                raise ShortlistError(f'{node.label} does not list the level "{level}". Add it.')
        order = tuple(dict.fromkeys([*leading, *labels.levels]))
        return Labels(recoded(labels, order), order)

    def _level(self, name: str, labels: Labels, node: Node) -> None:
        levels = labels.without_unused().levels
        if find_level(name, levels) == MISSING:
            raise ShortlistError(
                f'{node.label} names the level "{name}", which no row in use has. '
                + suggestion(name, levels)
            )


def _logical(flags: Any) -> Labels:
    return Labels(flags.astype(np.int64), LOGICAL_LEVELS)


def _learn(node: Node, x: Floats, options: Options) -> Transform:
    if node.value == "scale":
        return _learn_scaling(node, x, options)
    distinct = len(np.unique(x))
    if node.value == "poly":
        degree = _columns(node, options, "degree", len(x))
        if degree >= distinct:
            raise ShortlistError(
                f"{node.label} needs more than {degree} different values, and has {distinct}. "
                "Lower the degree."
            )
        return Polynomials.learn(x, degree)
    ends = _numbers(node, options, "Boundary.knots") if "Boundary.knots" in options else x
    low, high = float(ends.min()), float(ends.max())
    if low == high:
        raise ShortlistError(f"{node.label} needs at least two different values.")
    if "knots" not in options:
        return NaturalSpline.at_quantiles(x, _columns(node, options, "df", len(x)), low, high)
    knots = np.sort(_numbers(node, options, "knots"))
    if not low < knots[0] <= knots[-1] < high or len(knots) > limits.LEVELS:
        raise ShortlistError(
            f"{node.label} takes up to {limits.LEVELS:,} knots between {low:g} and {high:g}."
        )
    return NaturalSpline(np.r_[low, knots, high])


def _learn_scaling(node: Node, x: Floats, options: Options) -> Scaling:
    def setting(name: str, learned: float, unchanged: float) -> float:
        if isinstance(options.get(name, [None])[0], float):
            return options[name][0]
        return learned if _flag(node, options, name, True) else unchanged

    centre = setting("center", float(x.mean()), 0.0)
    spread = setting("scale", float(np.linalg.norm(x - centre) / np.sqrt(len(x) - 1.0)), 1.0)
    return Scaling(centre, spread)


def _numbers(node: Node, options: Options, name: str) -> Floats:
    if not all(isinstance(value, float) and np.isfinite(value) for value in options[name]):
        raise ShortlistError(f"In {node.label}, {name} must be a number.")
    return np.array(options[name])


def _flag(node: Node, options: Options, name: str, default: bool) -> bool:
    if name in options and options[name] not in (["TRUE"], ["FALSE"]):
        raise ShortlistError(f"In {node.label}, {name} must be TRUE or FALSE.")
    return options[name] == ["TRUE"] if name in options else default


def _columns(node: Node, options: Options, name: str, rows: int) -> int:
    count = float(_numbers(node, options, name)[0]) if name in options else 1.0
    most = min(limits.LEVELS, limits.DESIGN_CELLS // max(rows, 1))
    if not (count.is_integer() and 1 <= count <= most):
        raise ShortlistError(f"In {node.label}, {name} must be a whole number from 1 to {most:,}.")
    return int(count)
