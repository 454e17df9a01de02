"""The tree that a formula parses to, and its spelling as R prints it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from shortlist.runtime.lazy import lazy

Kind = Literal[
    "name", "number", "text", "constant", "dot", "call", "keyword", "group", "prefix", "chain"
]

_PLAIN_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_TIGHT_OPERATORS = {"^", ":", "/"}


class Coding:
    """What all the training rows settled for a call, such as the breaks of `cut`."""


@dataclass(frozen=True, eq=False)
class Node:
    """`value` is a name, a literal, a function, an argument's keyword or a prefix operator.

    A chain such as `a + b - c` is flat, with its operators beside its parts, so that a long
    formula makes a shallow tree.
    """

    kind: Kind
    value: str = ""
    parts: tuple["Node", ...] = ()
    operators: tuple[str, ...] = ()
    span: tuple[int, int] = (0, 0)
    depth: int = 0
    coding: Coding | None = None

    @lazy
    def label(self) -> str:
        """One spelling for all ways of spacing the same expression."""
        inner = [part.label for part in self.parts]
        match self.kind:
            case "name":
                return quoted(self.value)
            case "number":
                return f"{float(self.value):.15g}"
            case "text" if self.value in ("TRUE", "FALSE"):
                return self.value
            case "text":
                return f"'{self.value}'" if '"' in self.value else f'"{self.value}"'
            case "dot" | "constant":
                return self.value
            case "call" | "group":
                return f"{self.value}({', '.join(inner)})"
            case "keyword":
                return f"{self.value} = {inner[0]}"
            case "prefix":
                return self.value + inner[0]
        spaced = (sign if sign in _TIGHT_OPERATORS else f" {sign} " for sign in self.operators)
        return inner[0] + "".join(a + b for a, b in zip(spaced, inner[1:], strict=True))

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions

    @property
    def is_bar(self) -> bool:
        """Whether it has the form of a random effect, such as `(1 | site)`."""
        return self.kind == "group" and self.parts[0].operators in (("|",), ("||",))

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def names(self) -> list[str]:
        """The columns that this reads."""
        if self.kind == "name":
            return [self.value]
        return [node.value for node in self.walk() if node.kind == "name"]

    def renamed(self, spelling: Mapping[str, str]) -> "Node":
        if self.kind == "name":
            return replace(self, value=spelling.get(self.value, self.value))
        return replace(self, parts=tuple(part.renamed(spelling) for part in self.parts))

    def with_codings(self, codings: Mapping[str, Coding]) -> "Node":
        """`codings` are by the label of their call."""
        if not self.parts:
            return self
        parts = tuple(part.with_codings(codings) for part in self.parts)
        return replace(self, parts=parts, coding=codings.get(self.label, self.coding))

    def bare(self) -> "Node":
        """Without the parentheses around it."""
        return self.parts[0].bare() if self.kind == "group" else self


def columns_in(nodes: Iterable[Node]) -> list[str]:
    """Those that they read, each once and in order."""
    return list(dict.fromkeys(name for node in nodes for name in node.names()))


def quoted(name: str) -> str:
    """A column's name as a formula spells it."""
    if name != "." and _PLAIN_NAME.fullmatch(name):
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
