"""The best models so far, and the loss that another must reach to join them."""

import copy
import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shortlist.arrays import Floats
from shortlist.kernels.glm.fitter import Fits
from shortlist.kernels.subsets import Ranking

TIE = 1e-10  # losses are equal if this close, relative to the loss plus the number of rows

Precedence = tuple[int, str]


class Entry(NamedTuple):
    score: float
    precedence: Precedence
    model: int
    size: int
    loss: float
    misfit: float
    theta: float
    status: int


def precedence(model: int) -> Precedence:
    """Of tied models, the one with fewer terms goes first, and then the one with earlier terms."""
    return model.bit_count(), bin(model)[:1:-1].replace("0", "_")  # "1" sorts before "_"


class Pool:
    """Keeps the `top` best models: on one shelf, or with `by_size` on a shelf for each size."""

    def __init__(self, ranking: Ranking, top: int, rows: int, by_size: bool = False) -> None:
        self.scale, self.shift = ranking.scale.tolist(), ranking.shift.tolist()
        self.top, self.rows, self.by_size = top, rows, by_size
        self.shelves: list[list[Entry]] = [[] for _ in range(len(self.scale) if by_size else 1)]
        self.limits = [
            math.inf if scale + shift < math.inf else -math.inf
            for scale, shift in zip(self.scale, self.shift, strict=True)
        ]
        self.offered: set[int] = set()

    def copy(self) -> "Pool":
        other = copy.copy(self)
        other.shelves = [shelf.copy() for shelf in self.shelves]
        other.limits, other.offered = self.limits.copy(), {entry.model for entry in self.entries()}
        return other

    def entries(self) -> list[Entry]:
        return [entry for shelf in self.shelves for entry in shelf]

    def shelf(self, size: int) -> list[Entry]:
        return self.shelves[size if self.by_size else 0]

    def slack(self, loss: float) -> float:
        return TIE * (abs(loss) + self.rows)

    def contenders(self, models: Sequence[int], fits: Fits, chosen: Iterable[int]) -> list[Entry]:
        """Those of the chosen fits that could join."""
        sizes, losses, found = fits.size.tolist(), fits.loss.tolist(), []
        for k in chosen:
            model, size, loss = models[k], sizes[k], losses[k]
            if loss - self.slack(loss) <= self.limits[size]:  # never true of an infinite loss
                score = self.scale[size] * loss + self.shift[size]
                details = fits.misfit[k], fits.theta[k], fits.status[k]
                found.append(Entry(score, precedence(model), model, size, loss, *details))
        return found

    def least_unlisted(self, losses: Floats) -> float:
        """The best score of an unlisted model, if unseen ones have these losses by size."""
        sizes = [size for size, limit in enumerate(self.limits) if limit > -math.inf]
        scores = [self.scale[size] * losses[size] + self.shift[size] for size in sizes]
        last = [entry.score for entry in self.shelves[0][self.top - 1 :]]
        return min(scores + last, default=math.inf)

    def absorb(self, entries: Iterable[Entry]) -> None:
        changed = set()
        for entry in sorted(entries):
            if entry.model not in self.offered:
                self.offered.add(entry.model)
                self._insert(entry)
                changed.add(entry.size)
        for size in changed if self.by_size or not changed else range(len(self.limits)):
            if len(shelf := self.shelf(size)) == self.top and self.limits[size] > -math.inf:
                self.limits[size] = (shelf[-1].score - self.shift[size]) / self.scale[size]

    def _insert(self, entry: Entry) -> None:
        """A score within rounding of a neighbour's is made equal to it, so precedence decides."""
        shelf, slack = self.shelf(entry.size), self.scale[entry.size] * self.slack(entry.loss)
        place = bisect(shelf, entry)
        for other in shelf[max(place - 1, 0) : place + 1]:
            if abs(other.score - entry.score) <= slack:
                entry = entry._replace(score=other.score)
                place = bisect(shelf, entry)
                break
        shelf.insert(place, entry)
        del shelf[self.top :]
