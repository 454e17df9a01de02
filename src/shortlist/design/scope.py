"""The rows in which a formula's functions find their arguments, and the checks of those."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.data.columns import Column, Labels, as_labels
from shortlist.design.levels import as_numbers, holds_words
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError

WAYS_OUT = {
    **dict.fromkeys(("log", "log2", "log10"), "Use log1p for zeros"),
    "logit": "Give shares strictly between 0 and 1",
    "asin": "Give shares, not percentages",
}


class Scope(ABC):
    """Transforms that `learned` lacks are learned from these rows, and added to it.

    `whole` says that these are all the training rows, so that a level named in the formula must
    be among them.
    """

    def __init__(self, data: Columns, learned: dict[str, Any], whole: bool) -> None:
        self.data, self.learned, self.whole = data, learned, whole
        self.needed: Flags | bool = True  # the rows in which an undefined value is refused

    @abstractmethod
    def value(self, node: Node) -> Column:
        """Labels, numbers, or for a basis a matrix of numbers."""

    @abstractmethod
    def missing(self, node: Node) -> Flags:
        """The rows in which this lacks a value because cells do. Finding them learns nothing."""

    @abstractmethod
    def foreseen(self, condition: Node) -> Floats | None:
        """Its values, unless they depend on which rows are in use."""

    def only(self, rows: Flags | bool) -> Self:
        """For a value that only some rows need, as `log(x)` in `ifelse(x > 0, log(x), 0)`."""
        narrowed = copy(self)
        narrowed.needed = self.needed & rows
        return narrowed

    def column(self, node: Node, within: Node) -> Column:
        value = self.value(node)
        if not isinstance(value, Labels) and value.ndim > 1:
            raise ShortlistError(f"{within.label} needs one column, but {node.label} has several.")
        return value

    def labels(self, node: Node, within: Node) -> Labels:
        return as_labels(self.column(node, within))

    def numbers(self, node: Node, within: Node) -> Floats:
        return numbers_in(self.column(node, within), node, within)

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


def numbers_in(value: Column, node: Node, within: Node) -> Floats:
    if isinstance(value, Labels) and holds_words(value):
        example = (value.without_unused().levels or value.levels)[0]
        raise ShortlistError(
            f'{within.label} needs numbers, but {node.label} holds labels such as "{example}". '
            f"Use it as a term of its own, or number its levels with as.numeric({node.label})."
        )
    return as_numbers(value)
