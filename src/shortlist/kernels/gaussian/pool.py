"""The best models so far, and the RSS that a model of each size must get under to join them."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import can_add
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.gaussian.fitting import fit
from shortlist.kernels.gaussian.problem import Reduced
from shortlist.kernels.listing import TIE, distinct, joined, ranks, rows_of
from shortlist.kernels.subsets import Ranking

SLACK = 1e-6  # relative allowance for rounding in a search's own RSS
NO_LIMIT = 2.0  # above every scaled RSS
SPARE = 2048  # models held beyond twice those wanted, before the pool is thinned
SMALL_TRAY, LARGEST_TRAY = 10, 1024


class Candidates(NamedTuple):
    inside: Flags
    size: Ints
    rss: Floats


class Tray(NamedTuple):
    """Where a kernel leaves models for the pool. It returns to Python once the tray is full."""

    limit: Floats
    by_size: bool
    filled: Ints  # its one entry is the number of models in the tray
    inside: Flags
    size: Ints
    rss: Floats


@subroutine
def offer(tray: Tray, size: int, rss: float) -> int:
    """Take a model that is under its limit. Returns the row in which to flag its terms."""
    slot = tray.filled[0]
    tray.filled[0] = slot + 1
    tray.size[slot], tray.rss[slot] = size, rss
    if tray.by_size:
        tray.limit[size] = min(tray.limit[size], rss * (1 + SLACK))
    return slot


class Pool:
    """Holds the `top` best models, or the best of each size if `top` is None.

    Models that rounding could put among them are held too, until `winners` refits them all.
    """

    def __init__(self, problem: Reduced, ranking: Ranking, top: int | None) -> None:
        """The ranking applies to the scaled RSS."""
        self.problem, self.ranking, self.top = problem, ranking, top
        self.allowed = np.isfinite(ranking.scale)
        self.limit = np.where(self.allowed, NO_LIMIT, -np.inf)
        # Terms that a search left out where they add no rank. They make ties, listed at the end.
        self.idle = np.zeros(problem.terms, np.bool_)
        self._scores = np.empty(0)  # the lowest, of distinct models
        self._held = [Candidates(np.empty((0, problem.terms), bool), np.empty(0, int), np.empty(0))]
        self._count = 0

    @property
    def largest(self) -> int:
        """The greatest size that is not barred."""
        return int(np.flatnonzero(self.allowed).max(initial=-1))

    def fork(self) -> "Pool":
        """A pool for another part of the space: the same standards, and no models yet."""
        other = Pool(self.problem, self.ranking, self.top)
        other.limit, other._scores = self.limit.copy(), self._scores
        return other

    def score(self, size: Ints, rss: Floats) -> Floats:
        return self.ranking.scale[size] * rss + self.ranking.shift[size]

    def tray(self, least_slots: int = 1) -> Tray:
        """Limits fall when a tray is emptied, so a short list gets a small tray."""
        slots = LARGEST_TRAY if self.top is None else max(min(self.top, SMALL_TRAY), self.top // 4)
        slots = max(min(slots, LARGEST_TRAY), least_slots)
        inside = np.empty((slots, self.problem.terms), np.bool_)
        count, size = np.zeros(1, np.int64), np.empty(slots, np.int64)
        return Tray(self.limit, self.top is None, count, inside, size, np.empty(slots))

    def collect(self, tray: Tray) -> None:
        count, tray.filled[0] = tray.filled[0], 0
        if count:
            self.add(rows_of(Candidates(tray.inside, tray.size, tray.rss), np.arange(count)))

    def add(self, models: Candidates) -> None:
        """Take models that have not been added before."""
        self._scores = self._hold(models, self._scores)

    def suggest(self, models: Candidates) -> None:
        """Take distinct models that the search may also find, and so must not count twice."""
        self._hold(models, np.empty(0))

    def contenders(self) -> Candidates:
        models = joined(self._held)
        return rows_of(models, models.rss < self.limit[models.size])

    def winners(self) -> Candidates:
        """The answer, ranked by accurate fits."""
        models = self._ranked(self._refitted(self.contenders().inside))
        if self.top is not None:
            for term in np.flatnonzero(self.idle).tolist():
                larger = models.inside[can_add(self.problem.space, models.inside, term)]
                larger[:, term] = True
                models = self._ranked(distinct(joined([models, self._refitted(larger)])))
        return models

    def shortlisted(self, models: Candidates) -> Candidates:
        """Those of some models that could matter, even if the pool held no others."""
        if self.top is None:
            order = np.lexsort((models.rss, models.size))
            return rows_of(models, order[np.unique(models.size[order], return_index=True)[1]])
        return rows_of(
            models, np.argsort(self.score(models.size, models.rss), kind="stable")[: self.top]
        )

    def _refitted(self, inside: Flags) -> Candidates:
        return distinct(Candidates(inside, *fit(self.problem, inside)[:2]))

    def _hold(self, models: Candidates, scores: Floats) -> Floats:
        self._held.append(models)
        self._count += len(models.size)
        if self.top is None:
            np.minimum.at(self.limit, models.size, models.rss * (1 + SLACK))
        else:
            scores = np.concatenate([scores, self.score(models.size, models.rss)])
            if len(scores) >= self.top:
                scores = np.partition(scores, self.top - 1)[: self.top]
                self.lower_limits(scores[-1])
        wanted = self.top or len(self.limit)
        if self._count > 2 * wanted + SPARE:
            held = self.contenders()
            if len(held.size) > wanted + SPARE // 2:  # only ties can leave so many
                held = self._ranked(self._refitted(held.inside))
                held = held._replace(rss=np.minimum(held.rss, self.limit[held.size] / (1 + SLACK)))
            self._held, self._count = [held], len(held.size)
        return scores

    def lower_limits(self, worst: float) -> None:
        """Want no model that scores worse than this."""
        if worst < np.inf:
            scale, shift = self.ranking
            # The spacing covers digits of the RSS that were lost in adding the shift.
            gap = worst + 4 * np.spacing(abs(worst)) - shift
            limit = np.divide(gap, scale, out=self.limit.copy(), where=self.allowed)
            np.minimum(self.limit, limit * (1 + SLACK), out=self.limit)

    def _ranked(self, models: Candidates) -> Candidates:
        """Tied models of one size are given the same RSS."""
        inside, size, rss = rows_of(models, self.allowed[models.size])
        rounding = TIE * self.ranking.scale[size] * rss
        order, leader = ranks(inside, size, self.score(size, rss), rounding, self.top)
        alike = np.where(size[order] == size[leader], leader, order)
        return Candidates(inside[order], size[order], rss[alike])
