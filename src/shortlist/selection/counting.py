"""Counting the admissible models without listing them."""

from collections.abc import Iterator
from math import comb, log2
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags
from shortlist.kernels.admissible import FREE, whole_space
from shortlist.kernels.subsets import Space

Tally = list[int]  # by number of terms: how many models have that many

BUDGET = 300_000  # relations looked at before the count is estimated instead
DEEPEST = 200
POPULATION = 4000


class Count(NamedTuple):
    models: int
    exact: bool


class _TooTangled(Exception):
    """Counting is #P-hard in general, and three-way interactions soon show it."""


def count_models(space: Space) -> Count:
    free = whole_space(space) == FREE
    room = space.max_terms - int(space.keep.sum())
    if np.count_nonzero(space.needs) == len(free) and not space.clashes.any():
        return Count(_subsets_up_to(int(free.sum()), room), exact=True)
    try:
        counter = _Counter(space, room)
        return Count(sum(counter.tally(set(np.flatnonzero(free).tolist()), 0)), exact=True)
    except _TooTangled:
        return Count(_estimate(space), exact=False)


def _subsets_up_to(count: int, most: int) -> int:
    return 2**count if most >= count else sum(comb(count, size) for size in range(most + 1))


class _Counter:
    """Splits the terms into unrelated parts, and decides one term of each part both ways."""

    def __init__(self, space: Space, room: int) -> None:
        def others(matrix: Flags) -> list[set[int]]:
            return [set(np.flatnonzero(row).tolist()) - {term} for term, row in enumerate(matrix)]

        self.needs, self.needed_by = others(space.needs), others(space.needs.T)
        self.clashes = others(space.clashes)
        self.related = [
            a | b | c for a, b, c in zip(self.needs, self.needed_by, self.clashes, strict=True)
        ]
        # Without a limit in force, sizes do not matter and a tally stays one number.
        self.step = int(space.max_terms < len(self.needs))
        self.room, self.work = room, 0
        self.known: dict[object, Tally] = {}

    def tally(self, terms: set[int], depth: int) -> Tally:
        parts = list(self._parts(terms))
        loose = sum(len(part) == 1 for part in parts)
        sizes = range(min(loose, self.room) + 1)
        total = [comb(loose, size) for size in sizes] if self.step else [2**loose]
        for part in parts:
            if len(part) > 1:
                total = self._times(total, self._connected(part, depth + 1))
        return total

    def _parts(self, terms: set[int]) -> Iterator[set[int]]:
        left = set(terms)
        while left:
            part = [left.pop()]
            for term in part:
                found = self.related[term] & left
                left -= found
                part += found
            yield set(part)

    def _connected(self, terms: set[int], depth: int) -> Tally:
        self.work += len(terms)
        if self.work > BUDGET or depth > DEEPEST:
            raise _TooTangled
        place = {term: k for k, term in enumerate(sorted(terms))}
        # Parts of the same shape share a count, which is what makes (a + b + …)^2 quick.
        shape = tuple(
            frozenset(place[other] for other in relation[term] & terms)
            for term in place
            for relation in (self.needs, self.clashes)
        )
        if shape not in self.known:
            first = min(terms)  # it needs none of the others, which come after it
            barred = self.clashes[first] & terms
            barred = barred.union(*(self.needed_by[term] for term in barred))
            without = self.tally(terms - {first} - self.needed_by[first], depth)
            held = [0] * self.step + self.tally(terms - {first} - barred, depth)
            longer, shorter = sorted((without, held), key=len, reverse=True)
            total = [
                count + (shorter[k] if k < len(shorter) else 0) for k, count in enumerate(longer)
            ]
            self.known[shape] = total[: self.room + 1]
        return self.known[shape]

    def _times(self, left: Tally, right: Tally) -> Tally:
        product = np.convolve(np.array(left, object), np.array(right, object))
        return product[: self.room + 1].tolist()


def _estimate(space: Space) -> int:
    """By a population of models that takes on one term at a time, and is thinned as it grows."""
    rng, doublings = np.random.default_rng(0), 0.0
    models = np.repeat(space.keep[None], POPULATION, axis=0)
    sizes = models.sum(axis=1)
    for term in np.flatnonzero(~space.keep):
        able = models[:, np.flatnonzero(space.needs[term, :term])].all(axis=1)
        able &= ~models[:, space.clashes[term]].any(axis=1) & (sizes < space.max_terms)
        doublings += log2(1 + able.mean())
        # Each new model, with the term, takes the place of one that the thinning removes.
        born = np.flatnonzero(able & (rng.random(POPULATION) < 1 / (1 + able.mean())))
        replaced = rng.choice(POPULATION, len(born), replace=False)
        models[replaced], sizes[replaced] = models[born], sizes[born] + 1
        models[replaced, term] = True
    return round(2 ** (doublings % 1 + 20)) * 2 ** int(doublings) >> 20
