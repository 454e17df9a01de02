"""A term of a formula: one variable, or the interaction of several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shortlist.design.marginality import parents_first, parents_of
from shortlist.design.nodes import Node
from shortlist.runtime.lazy import lazy

ZERO = "zero"  # marks what stands after the bar of a two-part formula, as in zero(food)


def in_part(name: str, part: int) -> str:
    """A term's or a column's name, told apart from the same in the other part."""
    return f"{ZERO}({name})" if part else name


@dataclass(frozen=True, eq=False)
class Term:
    label: str
    variables: tuple[Node, ...]
    part: int = 0  # 1 after the bar of a two-part formula

    @classmethod
    def of(cls, variables: Iterable[Node], part: int = 0) -> "Term":
        nodes = tuple(variables)
        return cls(in_part(":".join(node.label for node in nodes), part), nodes, part)

    @property
    def written(self) -> str:
        """As its own part of the formula spells it."""
        return ":".join(node.label for node in self.variables)

    @lazy
    def made_of(self) -> frozenset[str]:
        """The labels of its variables."""
        return frozenset(node.label for node in self.variables)

    @lazy
    def key(self) -> frozenset[str]:
        """The same for `a:b` and `b:a`. Keys of different parts share nothing."""
        return frozenset(in_part(label, self.part) for label in self.made_of)


def parents_within_parts(terms: Sequence[Term]) -> list[tuple[int, ...]]:
    """For each term, the places of those that it needs. The first part's terms must come first."""
    first, second = (parents_of([t.variables for t in terms if t.part == part]) for part in (0, 1))
    return first + [tuple(len(first) + place for place in needed) for needed in second]


def in_order(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Part by part, main effects first, and each term after those that it needs."""
    ordered = sorted(terms, key=lambda term: (term.part, len(term.variables)))
    return tuple(ordered[place] for place in parents_first(parents_within_parts(ordered)))
