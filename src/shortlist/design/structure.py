"""The pieces of a formula that are no terms, and stay in every model: strata and random effects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist.data.columns import MISSING, Labels, is_missing
from shortlist.design.evaluation import Evaluator
from shortlist.design.expansion import Expansion
from shortlist.design.functions import operands
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.design.syntax import Misread
from shortlist.design.terms import Term, in_order


@dataclass(frozen=True, eq=False)
class Block:
    """Effects that vary among the levels of `group`, with one free covariance matrix."""

    group: Term
    intercept: bool
    terms: tuple[Term, ...]

    @property
    def effects(self) -> set[frozenset[str]]:
        """The keys of its terms, and an empty one for the intercept."""
        return {term.key for term in self.terms} | ({frozenset()} if self.intercept else set())


@dataclass(frozen=True, eq=False)
class Piece:
    """`strata(a, b)`, or one of lme4's bars, which has one block or more."""

    node: Node
    grouping: tuple[Node, ...]  # the variables whose levels sort the rows into groups
    blocks: tuple[Block, ...] = ()

    @classmethod
    def of(cls, node: Node) -> "Piece":
        if node.calls("strata"):
            return cls(node, tuple(operands(node)))
        (sign,), (left, right) = node.parts[0].operators, node.parts[0].parts
        (intercept, terms), groups = _side(left), _side(right)[1]
        if not groups or any(part.kind == "number" for part in _summands(right)):
            raise Misread("Name the column of groups after the bar: (1 | site).", right.span)
        if not (intercept or terms):
            raise Misread("Nothing varies here. For an intercept, write 1.", left.span)
        effects = [(intercept, terms)]
        if sign == "||":
            effects = [(True, ())] * intercept + [(False, (term,)) for term in terms]
        blocks = tuple(Block(group, *effect) for group in groups for effect in effects)
        grouping = {variable.label: variable for group in groups for variable in group.variables}
        return cls(node, tuple(grouping.values()), blocks)

    @property
    def label(self) -> str:
        return self.node.label

    @property
    def slopes(self) -> list[Node]:
        """The variables whose effects vary among the groups."""
        terms = (term for block in self.blocks for term in block.terms)
        return list({node.label: node for term in terms for node in term.variables}.values())

    @property
    def nodes(self) -> list[Node]:
        """All that it reads. Groups are labels, whatever their column holds."""
        return [*self.slopes, *(Node("call", "factor", (node,)) for node in self.grouping)]


def merged(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    """The least structure that holds them all: blocks that share an effect become one."""
    kept: list[Piece] = []
    for piece in {piece.label: piece for piece in pieces}.values():
        kept.append(replace(piece, blocks=()))
        for block in piece.blocks:
            for place, other in enumerate(kept):
                alike = [b for b in other.blocks if b.group.key == block.group.key]
                shared = [b for b in alike if b.effects & block.effects]
                kept[place] = replace(
                    other, blocks=tuple(b for b in other.blocks if b not in shared)
                )
                both = (*shared, block)
                terms = in_order({term.key: term for b in both for term in b.terms}.values())
                block = Block(block.group, any(b.intercept for b in both), terms)
            kept[-1] = replace(piece, blocks=(*kept[-1].blocks, block))
    return tuple(kept)


def without_slopes(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    """Each grouping with an intercept alone."""
    return merged(
        replace(piece, blocks=tuple(Block(block.group, True, ()) for block in piece.blocks))
        for piece in pieces
    )


def is_piece(node: Node) -> bool:
    return node.calls("strata") or node.is_bar


def _summands(node: Node) -> Sequence[Node]:
    return node.parts if node.kind == "chain" else [node]


def _side(side: Node) -> tuple[bool, tuple[Term, ...]]:
    for node in side.walk():
        if node.kind == "dot" or node.calls("offset", "strata"):
            raise Misread(f"{node.label} cannot stand inside a random effect.", node.span)
    expansion = Expansion(side, ())
    for node in filter(is_piece, expansion.variables):
        raise Misread("One random effect cannot stand inside another.", node.span)
    return expansion.intercept, in_order(map(Term.of, expansion.products))


def groups_of(variables: Sequence[Node], data: Columns) -> Labels:
    """Each row's combination of levels, as "north:3". Only those that occur are levels."""
    evaluator = Evaluator(data, {}, whole=False)
    groups, *others = (evaluator.labels(node, node).without_unused() for node in variables)
    for inner in others:
        known, count = ~(is_missing(groups) | is_missing(inner)), len(inner.levels)
        pairs, places = np.unique((groups.codes * count + inner.codes)[known], return_inverse=True)
        codes = np.full(len(data), MISSING)
        codes[known] = places
        names = (f"{groups.levels[k // count]}:{inner.levels[k % count]}" for k in pairs.tolist())
        groups = Labels(codes, tuple(names))
    return groups
