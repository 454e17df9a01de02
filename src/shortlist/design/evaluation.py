"""The value of a formula's variable, such as `log(x)` or `poly(x, 2)`, on some rows."""

import re
from datetime import date
from functools import reduce

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.data.columns import MISSING, Column, Labels, as_labels, is_missing
from shortlist.design.bases import NaturalSpline, Polynomials, Scaling
from shortlist.design.calls import Call
from shortlist.design.codings import numeral
from shortlist.design.constants import constants, spelled
from shortlist.design.functions import arguments, function_of, operands
from shortlist.design.levels import as_numbers, check_level, holds_words, logical, recoded
from shortlist.design.nodes import Coding, Node
from shortlist.design.rows import Columns
from shortlist.design.scope import Scope, numbers_in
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


class Evaluator(Scope):
    """Missing values spread as they do in R."""

    def __init__(self, data: Columns, learned: dict[str, Transform], whole: bool) -> None:
        super().__init__(data, learned, whole)
        self._missing: dict[Node, Flags] = {}

    def value(self, node: Node) -> Column:
        if node.kind == "name":
            return self.data[node.value]
        with np.errstate(all="ignore"):
            value = self._compute(node)
        if isinstance(value, Labels) or node.label in ("Inf", "-Inf"):
            return value
        return self.finite(value, node)

    def missing(self, node: Node) -> Flags:
        if node not in self._missing:
            self._missing[node] = self._find_missing(node)
        return self._missing[node]

    def foreseen(self, condition: Node) -> Floats | None:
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
            left, right = numbers_in(left, first, node), numbers_in(right, second, node)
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


def _dated(value: Column, node: Node, other: Column) -> Column:
    """Beside numbers, text such as "2024-03-01" counts in days, as a column of dates does."""
    is_date = node.kind == "text" and re.fullmatch(r"\d{4}-\d\d-\d\d", node.value)
    if not is_date or isinstance(other, Labels):
        return value
    try:
        return np.full(len(other), float((date.fromisoformat(node.value) - date(1970, 1, 1)).days))
    except ValueError:
        raise ShortlistError(f"{node.label} is no date. Write it as year-month-day.") from None
