"""A call in a formula, as its function sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np

from shortlist import limits
from shortlist.arrays import Floats
from shortlist.data.columns import Labels
from shortlist.design.constants import Constant, constants
from shortlist.design.nodes import Node
from shortlist.design.scope import Scope
from shortlist.errors import ShortlistError

Learned = TypeVar("Learned")


@dataclass(frozen=True, eq=False)
class Call:
    node: Node
    given: dict[str, Node]  # the arguments, by name
    scope: Scope

    def numbers(self, name: str = "x") -> Floats:
        return self.scope.numbers(self.given[name], self.node)

    def labels(self) -> Labels:
        return self.scope.labels(self.given["x"], self.node)

    def learned(self, learn: Callable[[], Learned]) -> Learned:
        """What the training rows taught this call. These rows teach it, if none have."""
        if self.node.coding is not None:
            return cast(Learned, self.node.coding)
        if self.node.label not in self.scope.learned:
            self.scope.learned[self.node.label] = learn()
        return cast(Learned, self.scope.learned[self.node.label])

    def known(self, x: Floats) -> Floats:
        """The values to learn from."""
        usable = np.isfinite(self.scope.finite(x, self.given["x"]))
        if not usable.any():
            raise ShortlistError(f"{self.node.label} has no values in the rows in use.")
        x = self.scope.data.by_individual(x)
        return x[np.isfinite(x)]

    def option(self, name: str) -> list[Constant]:
        """An argument that is constant. Empty if it is not given."""
        return constants(self.given[name]) if name in self.given else []

    def option_numbers(self, name: str, infinite: bool = False) -> Floats:
        values = np.array(self.option(name))
        if values.dtype.kind != "f" or (np.isnan(values) | np.isinf(values) & (not infinite)).any():
            raise self.refusal(f"{name} must be a number")
        return values

    def flag(self, name: str, default: bool) -> bool:
        if (value := self.option(name)) not in ([], ["TRUE"], ["FALSE"]):
            raise self.refusal(f"{name} must be TRUE or FALSE")
        return value == ["TRUE"] if value else default

    def count(self, name: str, least: int = 1, most: int | None = None) -> int:
        """An argument that counts columns, unless `most` is given."""
        count = float(self.option_numbers(name)[0]) if name in self.given else float(least)
        most = most or min(limits.LEVELS, limits.DESIGN_CELLS // max(len(self.scope.data), 1))
        if not (count.is_integer() and least <= count <= most):
            raise self.refusal(f"{name} must be a whole number from {least} to {most:,}")
        return int(count)

    def refusal(self, problem: str) -> ShortlistError:
        return ShortlistError(f"In {self.node.label}, {problem}.")
