"""A space of models, with a set of terms held as the bits of an integer."""

from collections.abc import Iterator, Sequence

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.admissible import DROPPED, States, consequences, exclusions, whole_space
from shortlist.kernels.subsets import BASE, Space
from shortlist.runtime.lazy import lazy


def as_sets(flags: Flags) -> list[int]:
    packed = np.packbits(flags, axis=1, bitorder="little").tolist()
    return [int.from_bytes(row, "little") for row in packed]


def members(terms: int) -> list[int]:
    found = []
    while terms:
        lowest = terms & -terms
        found.append(lowest.bit_length() - 1)
        terms ^= lowest
    return found


class TermSets:
    def __init__(self, space: Space, usable: Flags) -> None:
        """A term's width counts only its `usable` parameters."""
        self.space, self.count, self.max_terms = space, len(space.keep), int(space.max_terms)
        self.needs, self.needed_by = as_sets(space.needs), as_sets(space.needs.T)
        self.excludes = as_sets(exclusions(space))
        roomy = (space.needs | space.keep).sum(axis=1) <= space.max_terms
        possible = (whole_space(space) != DROPPED) & roomy
        self.keep, self.possible = as_sets(np.array([space.keep, possible]))
        self.widths = np.bincount(space.owner[usable & (space.owner != BASE)], minlength=self.count)
        self.width: list[int] = self.widths.tolist()
        self.base = int(np.count_nonzero(usable & (space.owner == BASE)))
        self.uniform = all(width == 1 for width in self.width)

    @lazy
    def consequences(self) -> States:
        return consequences(self.space)

    def inside(self, models: Sequence[int]) -> Flags:
        """Models by terms."""
        length = self.count // 8 + 1
        packed = b"".join([model.to_bytes(length, "little") for model in models])
        rows = np.frombuffer(packed, np.uint8).reshape(len(models), length)
        return np.unpackbits(rows, axis=1, count=self.count, bitorder="little").view(bool)

    def columns(self, terms: int) -> int:
        return terms.bit_count() if self.uniform else sum(self.width[t] for t in members(terms))

    def most_columns(self) -> int:
        """No admissible model has more, besides the base."""
        return sum(sorted(self.width, reverse=True)[: self.max_terms])

    def attainable(self, redundant: int) -> Flags:
        """By size: False where the terms' widths, less some redundant columns, cannot make it."""
        sizes = 1 << self.columns(self.keep)
        for term in members(self.possible & ~self.keep):
            sizes |= sizes << self.width[term]
        for _ in range(redundant):
            sizes |= sizes >> 1
        return np.array([sizes >> size & 1 for size in range(len(self.space.owner) + 1)], bool)

    def between(self, fixed: int, allowed: int, order: Sequence[int]) -> Iterator[int]:
        """Every admissible model with all of `fixed` and no more than `allowed`.

        A model comes before its submodels, and the last terms in `order` change most often.
        """
        stack = [(fixed, allowed, 0)]
        while stack:
            fixed, allowed, place = stack.pop()
            while fixed != allowed and fixed.bit_count() < self.max_terms:
                term = order[place]
                place += 1
                if (allowed & ~fixed) >> term & 1:
                    stack.append((fixed, allowed & ~self.needed_by[term], place))
                    fixed, allowed = fixed | self.needs[term], allowed & ~self.excludes[term]
            if fixed.bit_count() <= self.max_terms:
                yield fixed

    def strongest_first(self, terms: int, strengths: Floats) -> list[int]:
        """By the sum of their parameters' strengths. What a term needs comes before it."""
        strength = np.bincount(self.space.owner - BASE, strengths, self.count + 1)[1:].tolist()
        order = members(terms)
        for term in reversed(order):
            if self.needs[term] != 1 << term:
                for margin in members(self.needs[term]):
                    strength[margin] = max(strength[margin], strength[term])
        return sorted(order, key=strength.__getitem__, reverse=True)
