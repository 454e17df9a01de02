"""Good models, found quickly: the first limits of a long search, and an answer if time runs out."""

import time

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import are_admissible, flippable, flipped
from shortlist.kernels.gaussian.fitting import fit
from shortlist.kernels.gaussian.neighbours import fit_neighbours
from shortlist.kernels.gaussian.pool import SLACK, Candidates, Pool
from shortlist.kernels.listing import distinct, joined, rows_of
from shortlist.runtime.progress import checkpoint

GRACE_SECONDS = 0.25  # allowed even past the deadline, so that there is a fair answer
SWAPPED_TERMS = 10  # the weakest terms of a model, for which replacements are tried
FEWEST_SWAPPED = 3  # where one model is wanted, as in each of many resamples
LEAP_FROM = 4  # moves that each gain, from which several are tried at once
COMBINED_MOVES = 40
COMBINED_SHARE, MOST_COMBINED = 2, 10_000  # models fitted round the summit, for each one wanted


def suggest_good_models(pool: Pool, deadline: float) -> None:
    """Forward selection, improved by dropping and swapping terms."""
    climb = _Climb(pool, max(deadline, time.monotonic() + GRACE_SECONDS))
    inside = pool.problem.space.keep
    if pool.top is None:
        climb.through_sizes(inside)
    else:
        climb.to_summit(inside)
    pool.suggest(distinct(joined(climb.met)))


class _Climb:
    def __init__(self, pool: Pool, deadline: float) -> None:
        self.pool, self.problem, self.deadline = pool, pool.problem, deadline
        least = self.problem.space.keep[None]
        self.met = [Candidates(least, *fit(self.problem, least)[:2])]

    def to_summit(self, inside: Flags) -> None:
        score = self._scores(self.met[0])[0]
        while score < np.inf and self._has_time():
            moves = self._moves(inside)
            scores, better = self._scores(moves), score - SLACK * abs(score)
            if (scores < better).sum() >= LEAP_FROM:
                moves = joined([moves, self._leaps(inside, moves, scores, better)])
            elif not (scores < better).any():
                moves = self._swaps(inside, moves)
            scores = self._scores(moves)
            if not (scores < better).any():
                self._combine_moves(inside, score)
                return
            inside, score = moves.inside[scores.argmin()], scores.min()

    def through_sizes(self, inside: Flags) -> None:
        while self._has_time():
            moves = self._moves(inside)
            larger = rows_of(
                moves, (moves.inside > inside).any(axis=1) & self.pool.allowed[moves.size]
            )
            if not len(larger.size):
                return
            inside = larger.inside[larger.rss.argmin()]

    def _leaps(self, inside: Flags, moves: Candidates, scores: Floats, better: float) -> Candidates:
        """The best 2, 4, 8, … of the moves that gain, made together."""
        order = np.argsort(scores, kind="stable")[: (scores < better).sum()]
        flips = np.logical_or.accumulate(moves.inside[order] ^ inside)
        models = inside ^ flips[2 ** np.arange(1, len(order).bit_length()) - 1]
        return self._fit(models)

    def _fit(self, models: Flags) -> Candidates:
        models = models[are_admissible(self.problem.space, models)]
        self.met.append(Candidates(models, *fit(self.problem, models)[:2]))
        return self.met[-1]

    def _combine_moves(self, inside: Flags, score: float) -> None:
        """Fit the sets of moves that would cost least if their costs added up."""
        moves, wanted = (
            self._moves(inside),
            min(COMBINED_SHARE * (self.pool.top or 0), MOST_COMBINED),
        )
        extra = self._scores(moves) - score
        models, costs = inside[None], np.zeros(1)
        for move in np.argsort(extra, kind="stable")[
            : min(COMBINED_MOVES, np.isfinite(extra).sum())
        ]:
            models = np.concatenate([models, models ^ moves.inside[move] ^ inside])
            costs = np.concatenate([costs, costs + extra[move]])
            cheapest = np.argsort(costs, kind="stable")[:wanted]
            models, costs = models[cheapest], costs[cheapest]
        self._fit(models)

    def _has_time(self) -> bool:
        checkpoint()
        return time.monotonic() < self.deadline

    def _scores(self, models: Candidates) -> Floats:
        return self.pool.score(models.size, models.rss)

    def _moves(self, inside: Flags) -> Candidates:
        terms: Ints = flippable(self.problem.space, inside)
        moves = Candidates(flipped(inside, terms), *fit_neighbours(self.problem, inside, terms))
        self.met.append(self.pool.shortlisted(moves))
        return moves

    def _swaps(self, inside: Flags, moves: Candidates) -> Candidates:
        smaller = rows_of(moves, np.flatnonzero((moves.inside < inside).any(axis=1)))
        count = FEWEST_SWAPPED if self.pool.top == 1 else SWAPPED_TERMS
        weakest = smaller.inside[np.argsort(smaller.rss, kind="stable")[:count]]
        swaps = [self._moves(model) for model in weakest if self._has_time()]
        return joined([moves, *swaps])
