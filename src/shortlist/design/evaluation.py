"""The value of a formula's variable, such as `log(x)` or `poly(x, 2)`, on some rows."""

import re
from copy import copy
from datetime import date
from functools import reduce

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.data.columns import MISSING, Column, Labels, as_labels, is_missing
from shortlist.design.bases import NaturalSpline, Polynomials, Scaling
from shortlist.design.calls import Call
from shortlist.design.codings import Coding, numeral
from shortlist.design.constants import constants, spelled
from shortlist.design.functions import arguments, function_of, operands
from shortlist.design.levels import as_numbers, check_level, holds_words, logical, recoded
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError

Transform = Scaling | Polynomials | NaturalSpline | Coding

ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
DECISIVE = {"&": False, "|": True}  # the value of one side that makes the other irrelevant
WAYS_OUT = {
    **dict.fromkeys(("log", "log2", "log10"), "Use log1p for zeros"),
    "logit": "Give shares strictly between 0 and 1",
    "asin": "Give shares, not percentages",
}


class Evaluator:
    """Transforms that `learned` lacks are learned from these rows, and added to it.

    `whole` says that these are all the training rows, so that a level named in the formula must
    be among them. Missing values spread as they do in R.
    """

    def __init__(self, data: Columns, learned: dict[str, Transform], whole: bool) -> None:
        self.data, self.learned, self.whole = data, learned, whole
        self.needed: Flags | bool = True  # the rows in which an undefined value is refused
        self._missing: dict[Node, Flags] = {}

    def only(self, rows: Flags | bool) -> "Evaluator":
        """For a value that only some rows need, as `log(x)` in `ifelse(x > 0, log(x), 0)`."""
        narrowed = copy(self)
        narrowed.needed = self.needed & rows
        return narrowed

    def value(self, node: Node) -> Column:
        """Labels, numbers, or for a basis a matrix of numbers."""
        if node.kind == "name":
            return self.data[node.value]
        with np.errstate(all="ignore"):
            value = self._compute(node)
        if isinstance(value, Labels) or node.label in ("Inf", "-Inf"):
            return value
        return self.finite(value, node)

    def column(self, node: Node, within: Node) -> Column:
        value = self.value(node)
        if not isinstance(value, Labels) and value.ndim > 1:
            raise ShortlistError(f"{within.label} needs one column, but {node.label} has several.")
        return value

    def labels(self, node: Node, within: Node) -> Labels:
        return as_labels(self.column(node, within))

    def numbers(self, node: Node, within: Node) -> Floats:
        return _numbers(self.column(node, within), node, within)

    def finite(self, value: Floats, node: Node) -> Floats:
        if np.isfinite(value).all() or not np.any(self.needed):
            return value
        undefined = ~np.isfinite(value.reshape(len(value), -1)).all(axis=1)
        if not (faulty := undefined & self.needed & ~self.missing(node)).any():
            return value
        cells = [(name, self.data[name]) for name in dict.fromkeys(node.names())]
        inputs = "".join(
            f", where {name} is {cell[faulty][0]:g}"
            for name, cell in cells[:3]
            if not isinstance(cell, Labels)
        )
        way_out = WAYS_OUT.get(node.value if node.kind == "call" else "", "Change it")
        raise ShortlistError(
            f"{node.label} is not a finite number in {self.data.first(faulty)}{inputs}. "
            f"{way_out}, or leave out such rows."
        )

    def missing(self, node: Node) -> Flags:
        """The rows in which this lacks a value because cells do. Finding them learns nothing."""
        if node not in self._missing:
            self._missing[node] = self._find_missing(node)
        return self._missing[node]

    def foreseen(self, condition: Node) -> Floats | None:
        """Its values, unless they depend on which rows are in use."""
        if any(function and function.learns for function in map(function_of, condition.walk())):
            return None
        quiet = self.only(False)
        quiet.whole, quiet.learned = False, {}
        return quiet.numbers(condition, condition)

    def _find_missing(self, node: Node) -> Flags:
        if node.kind == "name":
            return is_missing(self.data[node.value])
        if (function := function_of(node)) and function.missing:
            return function.missing(Call(node, arguments(node), self))
        if not node.parts or node.operators == ("%in%",):
            return np.full(len(self.data), node.kind == "constant" and node.value == "NA")
        gaps = reduce(np.logical_or, map(self.missing, operands(node)))
        decidable = node.operators and node.operators[0] in DECISIVE and gaps.any()
        if decidable and (values := self.foreseen(node)) is not None:
            return gaps & np.isnan(values)
        return gaps

    def _compute(self, node: Node) -> Column:
        match node.kind:
            case "number" | "text" | "constant":
                (value,), count = constants(node), len(self.data)
                if isinstance(value, str):
                    return Labels(np.zeros(count, np.int64), (value,))
                return np.full(count, value)
            case "group":
                return self.value(node.parts[0])
            case "prefix":
                operand = self.numbers(node.parts[0], node)
                if node.value == "!":
                    return logical(operand == 0, np.isnan(operand))
                return -operand if node.value == "-" else operand
            case "chain" if node.operators[0] in COMPARISONS:
                return self._compare(node)
            case "chain" if node.operators[0] in DECISIVE:
                return self._combine(node)
            case "chain" if node.operators[0] == "%in%":
                return self._among(node)
            case "chain":
                result = self.numbers(node.parts[0], node)
                for sign, part in zip(node.operators, node.parts[1:], strict=True):
                    result = ARITHMETIC[sign](result, self.numbers(part, node))
                return result
        function = function_of(node)
        assert function and function.compute  # the formula has been checked
        return function.compute(Call(node, arguments(node), self))

    def _combine(self, node: Node) -> Labels:
        decisive = DECISIVE[node.operators[0]]
        decided, unknown = np.zeros((2, len(self.data)), bool)
        for part in node.parts:
            side = self.only(~decided).numbers(part, node)
            unknown |= np.isnan(side)
            decided |= ~np.isnan(side) & ((side != 0) == decisive)
        return logical(decided == decisive, unknown & ~decided)

    def _compare(self, node: Node) -> Labels:
        (sign,), (first, second) = node.operators, node.parts
        left, right = self.column(first, node), self.column(second, node)
        left, right = _dated(left, first, right), _dated(right, second, left)
        if sign not in ("==", "!=") or not (holds_words(left) or holds_words(right)):
            left, right = _numbers(left, first, node), _numbers(right, second, node)
            return logical(COMPARISONS[sign](left, right), np.isnan(left) | np.isnan(right))
        unknown = is_missing(left) | is_missing(right)
        if not first.names():
            left, right, second = right, left, first
        labels = as_labels(left)
        if second.kind in ("text", "number"):
            same = self._has_level(labels, constants(second), labels.without_unused(), node)
        else:
            same = labels.codes == recoded(as_labels(right), labels.levels)
        return logical(same == (sign == "=="), unknown)

    def _among(self, node: Node) -> Labels:
        value, listed = self.column(node.parts[0], node), constants(node.parts[1])
        known = [item for item in listed if isinstance(item, str) or not np.isnan(item)]
        if holds_words(value) or any(isinstance(item, str) for item in known):
            labels = as_labels(value)
            found = self._has_level(labels, known, labels, node)
        else:
            found = np.isin(as_numbers(value), known)
        return logical(found | is_missing(value) & (len(known) < len(listed)))

    def _has_level(
        self, labels: Labels, wanted: list[float | str], present: Labels, within: Node
    ) -> Flags:
        """A number also names the code that spells it, as 7 does "007"."""
        by_number: dict[float | str, list[str]] = {}
        for level in labels.levels:
            by_number.setdefault(numeral(level), []).append(level)
        names = [name for item in wanted for name in by_number.get(item, [spelled(item)])]
        asked = Labels(np.arange(len(names)), tuple(names))
        if self.whole and (absent := recoded(asked, present.levels) == MISSING).any():
            check_level(names[absent.argmax()], present.levels, within)
        return np.isin(labels.codes, recoded(asked, labels.levels)) & ~is_missing(labels)


def _numbers(value: Column, node: Node, within: Node) -> Floats:
    if isinstance(value, Labels) and holds_words(value):
        example = (value.without_unused().levels or value.levels)[0]
        raise ShortlistError(
            f'{within.label} needs numbers, but {node.label} holds labels such as "{example}". '
            f"Use it as a term of its own, or number its levels with as.numeric({node.label})."
        )
    return as_numbers(value)


def _dated(value: Column, node: Node, other: Column) -> Column:
    """Beside numbers, text such as "2024-03-01" counts in days, as a column of dates does."""
    is_date = node.kind == "text" and re.fullmatch(r"\d{4}-\d\d-\d\d", node.value)
    if not is_date or isinstance(other, Labels):
        return value
    try:
        return np.full(len(other), float((date.fromisoformat(node.value) - date(1970, 1, 1)).days))
    except ValueError:
        raise ShortlistError(f"{node.label} is no date. Write it as year-month-day.") from None
