"""Forward, backward and two-way stepwise search. None proves its answer."""

import math
from contextlib import suppress

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.errors import ShortlistError
from shortlist.kernels.admissible import addable, are_admissible, droppable
from shortlist.kernels.listing import best_of_each_size, best_rows, distinct, joined, rows_of
from shortlist.kernels.subsets import NOT_CONVERGED, Control, Engine, Found, Models, Ranking, Space
from shortlist.runtime.deadline import OutOfTime, stopping
from shortlist.runtime.progress import progress

STEP_SECONDS, STEP_FITS = 2e-3, 6  # what a step costs besides its moves
MANY_TERMS = 40
FRUITLESS_STEPS = 3  # after which a one-way search of many terms stops


class Walk:
    """Each step takes the move that the criterion likes best.

    Both ways stops where no move improves, as R's step does. Forward and backward go on to the end,
    so that every size is seen. With many terms large models are slow to fit, so both ways starts
    small, and the end is reached only if `by_size` asks. It keeps the best of all models tried.
    """

    def __init__(
        self, engine: Engine, space: Space, ranking: Ranking, top: int, method: str
    ) -> None:
        self.engine, self.space, self.ranking = engine, space, ranking
        self.top, self.method = top, method
        self.many = np.count_nonzero(~space.keep) > MANY_TERMS
        self.largest = int(np.flatnonzero(np.isfinite(ranking.scale)).max(initial=0))
        self.here = self.best = self.each_size = engine.evaluate(space.keep[None])
        self.pairs = np.argwhere(space.clashes)
        self.failures = 0

    def run(self, global_fits: bool, control: Control) -> Found:
        with suppress(OutOfTime), stopping(control.expired):
            self.here = self._start(global_fits)
            self._record(self.here)
            self._walk(self.method, FRUITLESS_STEPS if self.many else math.inf, control)
            if self.top > 1 and self.method == "both":  # its last moves are the runners-up
                self._try(self._moves("both"), None)
        return Found(self.best, proven=False, failures=self.failures)

    def by_size(self, control: Control) -> Found:
        if self.many:
            with suppress(OutOfTime), stopping(control.expired):
                self._walk("forward" if self.method == "both" else self.method, math.inf, control)
        return Found(self.each_size, proven=False, failures=self.failures)

    def _start(self, global_fits: bool) -> Models:
        everything = np.ones_like(self.space.keep)
        if self.method == "backward" and not global_fits:
            raise ShortlistError(
                "A backward search starts from the global model, which has too few rows to be "
                'fitted. Use method="forward", or fewer terms.'
            )
        large = global_fits and not self.many and are_admissible(self.space, everything[None])[0]
        if self.method == "backward" or (self.method == "both" and large):
            return self.engine.evaluate(everything[None])
        return self.here

    def _walk(self, method: str, patience: float, control: Control) -> None:
        least, fruitless = math.inf, 0
        with progress("Stepping", unit="steps") as advance:
            while fruitless < patience and (moves := self._moves(method)).any():
                tried = self._try(moves, self.ranking)
                each = self.engine.seconds(int(self.here.size[0]))
                control.meter.add(STEP_SECONDS + (STEP_FITS + len(tried.size)) * each)
                if (step := self._choose(method, tried)) is None:
                    break
                self.here = rows_of(tried, slice(step, step + 1))
                score = self._scores(self.here)[0]
                if score < math.inf and self._allowed(self.here)[0]:
                    least, fruitless = min(least, score), 0 if score < least else fruitless + 1
                advance(1)

    def _try(self, moves: Flags, screen: Ranking | None) -> Models:
        tried = self.engine.neighbours(self.here.inside[0], np.flatnonzero(moves), screen)
        self._record(tried)
        return tried

    def _moves(self, method: str) -> Flags:
        space, inside = self.space, self.here.inside[0]
        if method == "forward":
            return addable(space, inside)
        drops = droppable(space, inside)
        if method == "both":
            return drops | addable(space, inside)
        # On the way down from a model that is not admissible, exclusive pairs are parted first.
        clashing = inside & ~space.keep & space.clashes[inside].any(axis=0)
        return drops & space.needs[:, clashing].any(axis=1) if clashing.any() else drops

    def _choose(self, method: str, tried: Models) -> int | None:
        scores, now = self._scores(tried), self._scores(self.here)[0]
        best = int(scores.argmin())
        if np.isinf(scores[best]):  # too large for the criterion: go on only downwards
            smaller = np.flatnonzero(tried.inside.sum(axis=1) < self.here.inside.sum())
            return int(smaller[tried.loss[smaller].argmin()]) if len(smaller) else None
        return best if method != "both" or scores[best] < now - 1e-12 * abs(scores[best]) else None

    def _scores(self, models: Models) -> Floats:
        return self.ranking.scores(models.size, models.loss)

    def _allowed(self, models: Models) -> Flags:
        clashing = (models.inside[:, self.pairs].sum(axis=2) == 2).any(axis=1)
        return (models.inside.sum(axis=1) <= self.space.max_terms) & ~clashing

    def _record(self, tried: Models) -> None:
        self.failures += int((tried.status == NOT_CONVERGED).sum())
        tried = rows_of(tried, self._allowed(tried))
        pool = distinct(joined([self.best, best_rows(tried, self._scores(tried), self.top)]))
        self.best = best_rows(pool, self._scores(pool), self.top)
        self.each_size = best_of_each_size(joined([self.each_size, tried]), self.largest)
