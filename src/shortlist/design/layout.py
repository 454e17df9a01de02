"""Which columns each term gets, by R's rules for treatment contrasts."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from shortlist import limits
from shortlist.arrays import Ints
from shortlist.design.formula import INTERCEPT, Formula
from shortlist.design.terms import Term, in_part
from shortlist.errors import ShortlistError
from shortlist.runtime.lazy import lazy

NO_TERM = -1  # the owner of the intercept's column


@dataclass(frozen=True, eq=False)
class Layout:
    formula: Formula
    levels: Mapping[str, tuple[str, ...]]  # by factor
    widths: Mapping[str, int]  # by basis, such as poly(x, 2)

    @lazy
    def _coding(self) -> tuple[set[tuple[int, str]], dict[int, int]]:
        terms, levels = self.formula.terms, self.levels
        in_full: set[tuple[int, str]] = set()
        leans_on: dict[int, int] = {}
        if not levels:
            return in_full, leans_on
        holders: dict[str, set[int]] = defaultdict(set)  # by variable: the terms so far with it
        for_intercept = None  # the term whose factor stands in for a missing intercept
        for place, term in enumerate(terms):
            for factor in (node.label for node in term.variables if node.label in levels):
                rest = term.key - {in_part(factor, term.part)}
                cover = set.intersection(*(holders[label] for label in rest)) if rest else set()
                if rest and not cover:
                    in_full.add((place, factor))
                elif not (self.formula.intercept or term.part) and for_intercept is None:
                    in_full.add((place, factor))
                    for_intercept = place
                elif rest and all(terms[other].key != rest for other in cover):
                    leans_on[place] = min(cover)
                elif not (rest or term.part) and for_intercept is not None:
                    leans_on[place] = for_intercept
            for label in term.key:
                holders[label].add(place)
        return in_full, leans_on

    @property
    def leans_on(self) -> dict[int, int]:
        """Terms whose columns would change if another term, which they do not need, left.

        In `y ~ 0 + a + b`, the factor b has no column for its first level only because a is there.
        """
        return self._coding[1]

    def first_level(self, place: int, factor: str) -> int:
        """0 if the term has a column for every level, and 1 if the first is the reference."""
        return int((place, factor) not in self._coding[0] and len(self.levels[factor]) > 1)

    def suffixes(self, place: int, label: str) -> list[str]:
        if label in self.levels:
            return [f"[{level}]" for level in self.levels[label][self.first_level(place, label) :]]
        width = self.widths.get(label, 1)
        return [str(k + 1) for k in range(width)] if width > 1 else [""]

    def cells(self, place: int) -> list[tuple[str, ...]]:
        """For each of a term's columns, its variables' suffixes. The first changes fastest."""
        nodes = reversed(self.formula.terms[place].variables)
        return [cell[::-1] for cell in product(*(self.suffixes(place, n.label) for n in nodes))]

    def _width(self, place: int, term: Term) -> int:
        return math.prod(
            len(self.levels[label]) - self.first_level(place, label)
            if label in self.levels
            else self.widths.get(label, 1)
            for label in term.made_of
        )

    @lazy
    def owner(self) -> Ints:
        """The term of each column."""
        terms = self.formula.terms
        widths = [1] * len(terms)
        if self.levels or self.widths:
            widths = [self._width(place, term) for place, term in enumerate(terms)]
        if sum(widths) > limits.DESIGN_COLUMNS:
            raise ShortlistError(
                f"The terms need more than the limit of {limits.DESIGN_COLUMNS:,} columns. "
                f"Simplify {terms[widths.index(max(widths))].label}, which needs the most."
            )
        return np.repeat(np.arange(NO_TERM, len(terms)), [int(self.formula.intercept), *widths])

    @lazy
    def columns(self) -> tuple[str, ...]:
        """The coefficients' names."""
        names = [INTERCEPT] * self.formula.intercept
        if not (self.levels or self.widths):
            return (*names, *self.formula.labels)
        for place, term in enumerate(self.formula.terms):
            for cell in self.cells(place):
                pieces = (node.label + end for node, end in zip(term.variables, cell, strict=True))
                names.append(in_part(":".join(pieces), term.part))
        return tuple(names)

    @lazy
    def partners(self) -> dict[int, frozenset[str]]:
        """By interaction: the numeric variables that can be centred in it with no change of fit."""
        terms = self.formula.terms
        interactions = [(place, t) for place, t in enumerate(terms) if len(t.variables) > 1]
        if not interactions or any(len(terms[place].key) > 1 for place in self.leans_on):
            return {}
        by_part = [{frozenset(), *(t.made_of for t in terms if t.part == part)} for part in (0, 1)]
        partners = {}
        for place, term in interactions:
            present, own = by_part[term.part], term.made_of
            numeric = own - self.levels.keys()
            movable = frozenset(label for label in numeric if own - {label} in present)
            sizes = range(2, len(movable) + 1)
            lower = (own - set(gone) for k in sizes for gone in combinations(movable, k))
            if movable and all(margin in present for margin in lower):
                partners[place] = movable
        return partners
