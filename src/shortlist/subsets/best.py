"""The best models so far, and the loss that another must reach to join them."""

import copy
import math
from typing import TypeVar

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.listing import distinct, joined, ranks, rows_of
from shortlist.kernels.subsets import Models, Ranking
from shortlist.subsets.sets import as_sets

TIE = 1e-10  # iterated losses are equal if this close, relative to the loss plus the rows

Loss = TypeVar("Loss", float, Floats)


class BestList:
    """Keeps the `top` best models, or the best of each size if `top` is None."""

    def __init__(self, ranking: Ranking, top: int | None, rows: int, terms: int) -> None:
        self.ranking, self.top, self.rows = ranking, top, rows
        self.allowed = np.isfinite(ranking.scale) & np.isfinite(ranking.shift)
        self.limits = np.where(self.allowed, np.inf, -np.inf)
        whole, real = np.empty(0, np.int64), np.empty(0)
        self.models = Models(np.empty((0, terms), bool), whole, real, real, whole)

    def copy(self) -> "BestList":
        return copy.copy(self)  # no array is ever changed in place

    def sets(self) -> list[int]:
        return as_sets(self.models.inside)

    def slack(self, loss: Loss) -> Loss:
        return TIE * (abs(loss) + self.rows)

    def could_take(self, size: Ints, loss: Floats) -> Flags:
        with np.errstate(invalid="ignore"):  # never true of an infinite loss
            return loss - self.slack(loss) <= self.limits[size]

    def offer(self, models: Models) -> None:
        """Take any admissible models, whether or not they were offered before."""
        wanted = self.could_take(models.size, models.loss)
        if not wanted.any():
            return
        models = distinct(joined([self.models, rows_of(models, wanted)]))
        rounding = self.ranking.scale[models.size] * self.slack(models.loss)
        scores = self.ranking.scores(models.size, models.loss)
        order = ranks(models.inside, models.size, scores, rounding, self.top)[0]
        self.models, self.limits = rows_of(models, order), self.limits.copy()
        if self.top is None:
            self.limits[self.models.size] = self.models.loss
        elif len(order) == self.top:
            scale, shift = (part[self.allowed] for part in self.ranking)
            self.limits[self.allowed] = (scores[order[-1]] - shift) / scale

    def would_win_tie(self, inside: Flags, size: int) -> bool:
        """Against the listed model that sets the limit of this size."""
        row = -1 if self.top else np.searchsorted(self.models.size, size)
        pair, level = np.array([self.models.inside[row], inside]), np.zeros(2)
        return bool(ranks(pair, np.zeros(2, np.int64), level, level, 1)[0][0])

    def least_unlisted(self, losses: Floats) -> Floats:
        """The bound of an unproven answer, if the models not seen have these losses by size."""
        if self.top is None:
            return np.minimum(losses, np.where(self.allowed, self.limits, np.inf))
        scale, shift = (part[self.allowed] for part in self.ranking)
        unseen = (scale * losses[self.allowed] + shift).min(initial=math.inf)
        last = self.ranking.scores(self.models.size, self.models.loss)[self.top - 1 :]
        return np.array([last.min(initial=unseen)])
