"""Forward, backward and two-way stepwise search. None proves its answer."""

import time

import numpy as np

from shortlist.arrays import Flags
from shortlist.errors import ShortlistError
from shortlist.kernels.admissible import addable, are_admissible, droppable
from shortlist.kernels.subsets import NOT_CONVERGED, Engine, Found, Models, Ranking, Space
from shortlist.runtime.progress import progress
from shortlist.selection.listing import best_of_each_size, best_rows, distinct, joined, rows_of
from shortlist.selection.scoring import ranked


class Walk:
    """Each step takes the move that the criterion likes best.

    Forward and backward go on to the end, so that every size is seen. Both ways stops where no
    move improves, as R's step does. Of all models tried, it keeps the best and the best by size.
    """

    def __init__(self, engine: Engine, space: Space, ranking: Ranking, top: int) -> None:
        self.engine, self.space, self.ranking, self.top = engine, space, ranking, top
        self.largest = int(np.flatnonzero(np.isfinite(ranking.scale)).max(initial=0))
        self.best = self.by_size = engine.evaluate(space.keep[None])
        self.pairs = np.argwhere(space.clashes)
        self.failures = 0

    def run(self, method: str, global_fits: bool, deadline: float) -> Found:
        here = self._start(method, global_fits)
        self._record(here)
        with progress("Stepping", unit="steps") as advance:
            while len(moves := np.flatnonzero(self._moves(method, here.inside[0]))):
                tried = self.engine.neighbours(here.inside[0], moves)
                self._record(tried)
                step = self._choose(method, here, tried)
                if step is None or time.monotonic() > deadline:
                    break
                here = rows_of(tried, slice(step, step + 1))
                advance(1)
        return Found(self.best, proven=False, failures=self.failures)

    def _start(self, method: str, global_fits: bool) -> Models:
        everything = np.ones_like(self.space.keep)
        if method == "backward" and not global_fits:
            raise ShortlistError(
                "A backward search starts from the global model, which has too few rows to be "
                'fitted. Use method="forward", or fewer terms.'
            )
        from_global = global_fits and are_admissible(self.space, everything[None])[0]
        if method == "backward" or (method == "both" and from_global):
            return self.engine.evaluate(everything[None])
        return self.best

    def _moves(self, method: str, inside: Flags) -> Flags:
        if method == "forward":
            return addable(self.space, inside)
        drops = droppable(self.space, inside)
        if method == "both":
            return drops | addable(self.space, inside)
        # On the way down from a model that is not admissible, exclusive pairs are parted first.
        space = self.space
        clashing = inside & ~space.keep & space.clashes[inside].any(axis=0)
        return drops & space.needs[:, clashing].any(axis=1) if clashing.any() else drops

    def _choose(self, method: str, here: Models, tried: Models) -> int | None:
        scores, now = ranked(self.ranking, tried), ranked(self.ranking, here)[0]
        best = int(scores.argmin())
        if np.isinf(scores[best]):  # too large for the criterion: go on only downwards
            smaller = np.flatnonzero(tried.inside.sum(axis=1) < here.inside.sum())
            return int(smaller[tried.loss[smaller].argmin()]) if len(smaller) else None
        return best if method != "both" or scores[best] < now - 1e-12 * abs(scores[best]) else None

    def _record(self, tried: Models) -> None:
        self.failures += int((tried.status == NOT_CONVERGED).sum())
        allowed = tried.inside.sum(axis=1) <= self.space.max_terms
        clashes = (tried.inside[:, self.pairs].sum(axis=2) == 2).sum(axis=1)
        tried = rows_of(tried, allowed & (clashes == 0))
        new = best_rows(tried, ranked(self.ranking, tried), self.top)
        pool = distinct(joined([self.best, new]))
        self.best = best_rows(pool, ranked(self.ranking, pool), self.top)
        new = best_of_each_size(tried, self.largest)
        self.by_size = best_of_each_size(joined([self.by_size, new]), self.largest)
