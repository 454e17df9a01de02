"""The rules of a space of models, with a set of terms held as the bits of an integer."""

from collections.abc import Iterator, Sequence

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.subsets import BASE, Space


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


class Terms:
    def __init__(self, space: Space, all_zero: Flags) -> None:
        self.count, self.max_terms, self.owner = len(space.keep), space.max_terms, space.owner
        self.needs, self.needed_by = as_sets(space.needs), as_sets(space.needs.T)
        self.keep, self.clashes = as_sets(space.keep[None])[0], as_sets(space.clashes)
        self.any_clash = any(self.clashes)
        # A column is held if its bit is set. Two bits beyond the terms stand for always and never.
        self.bit = np.where(all_zero, self.count + 1, space.owner % (self.count + 1))
        self.width = np.bincount(self.bit, minlength=self.count + 2)[: self.count].tolist()
        self.base = int(np.count_nonzero((space.owner == BASE) & ~all_zero))
        self.excludes = [self._excluded_by(needed) for needed in self.needs]
        self.possible = (1 << self.count) - 1 & ~self._excluded_by(self.keep)
        for term, needed in enumerate(self.needs):
            if needed & self.excludes[term] or (needed | self.keep).bit_count() > self.max_terms:
                self.possible &= ~self.needed_by[term]
        self.uniform = all(width == 1 for width in self.width)

    def _excluded_by(self, terms: int) -> int:
        excluded = 0
        for term in members(terms) if self.any_clash else ():
            for rival in members(self.clashes[term]):
                excluded |= self.needed_by[rival]
        return excluded

    def _bits(self, models: Sequence[int]) -> Flags:
        length, always = (self.count + 1) // 8 + 1, 1 << self.count
        packed = b"".join([(model | always).to_bytes(length, "little") for model in models])
        bits = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little")
        return bits.view(bool).reshape(len(models), 8 * length)

    def inside(self, models: Sequence[int]) -> Flags:
        """Models by terms."""
        return self._bits(models)[:, : self.count].copy()

    def held(self, models: Sequence[int]) -> Flags:
        """Models by columns, without the columns that are all zero."""
        return self._bits(models).take(self.bit, axis=1)

    def columns(self, terms: int) -> int:
        return terms.bit_count() if self.uniform else sum(self.width[t] for t in members(terms))

    def fits_limits(self, model: int) -> bool:
        """Whether a model has few enough terms, and no clash."""
        if model.bit_count() > self.max_terms:
            return False
        return not (self.any_clash and any(self.clashes[t] & model for t in members(model)))

    def can_switch(self, model: int, terms: int) -> bool:
        """Whether an admissible model stays so when `terms` are added or dropped."""
        other = model ^ terms
        for term in members(terms):
            if other >> term & 1:
                if self.needs[term] & ~other or self.clashes[term] & other:
                    return False
            elif self.needed_by[term] & other:
                return False
        return not terms & self.keep and other.bit_count() <= self.max_terms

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
        return np.array([sizes >> size & 1 for size in range(len(self.owner) + 1)], bool)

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
        """By the sum of their columns' strengths. What a term needs comes before it."""
        strength = np.bincount(self.bit, strengths, self.count).tolist()
        order = members(terms)
        for term in reversed(order):
            if self.needs[term] != 1 << term:
                for margin in members(self.needs[term]):
                    strength[margin] = max(strength[margin], strength[term])
        return sorted(order, key=strength.__getitem__, reverse=True)
