"""One data set's likelihood, and its derivatives in the parameters. It compiles nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kinds.responses.numerics.rows import (
    LOSS,
    PREDICTOR,
    WEIGHT,
    JointRows,
    SidedRows,
    Y,
    curvature_line,
    line_count,
    score_line,
)
from shortlist.rowwise import Values
from shortlist.runtime.progress import checkpoint

BLOCK_CELLS, LEAST_BLOCK = 2**18, 512


class Peaks(Enum):
    ONE = auto()  # the loss is convex
    ONE_IN_PRACTICE = auto()  # a fit is trusted, but no bound is drawn from it as a proof
    SEVERAL = auto()


class Part(NamedTuple):
    """One linear predictor."""

    places: Ints  # of its parameters
    x: Floats  # rows × those
    plain: bool = False  # of thresholds or shapes, which are never rescaled or redundant
    informed: Flags | None = None  # the rows whose likelihood it enters, if not all

    @classmethod
    def constant(cls, place: int, rows: int) -> "Part":
        return cls(np.array([place]), np.ones((rows, 1)), plain=True)


class Point(NamedTuple):
    loss: float  # minus the log-likelihood; inf where there is none
    gradient: Floats
    hessian: Floats


class Margin(NamedTuple):
    """A sum of predictors whose limit may be infinite. See `kernels.separation`."""

    shares: Mapping[int, Values]  # by predictor, and perhaps by row
    sides: Floats  # by row: ±1 where it has gone so far that way as to make no more difference


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """Its parameters are its shapes, then its coefficients. The first part takes the offset."""

    rows: SidedRows | JointRows
    y: Floats
    weights: Floats
    offset: Floats
    parts: tuple[Part, ...]
    starts: Floats  # a line for each; several where the likelihood may have several peaks
    shapes: int = 0
    constant: float = 0.0  # of the loss, which `rows` leaves out
    level: Floats | None = None  # if the first part has no intercept: the move that acts as one

    @property
    def size(self) -> int:
        return int(self.starts.shape[1])

    def predictors(self, point: Floats) -> Floats:
        """Parts × rows, without the offset."""
        return np.array([part.x @ point[part.places] for part in self.parts])

    def at(self, point: Floats) -> Point:
        loss, width = self.constant, self.rows.width
        gradient, hessian = np.zeros(self.size), np.zeros((self.size, self.size))
        for block, table in self._tables(self.predictors(point)):
            loss += table[LOSS].sum()
            if not np.isfinite(table[LOSS:].sum()):
                return Point(np.inf, gradient, hessian)
            for a, one in enumerate(self.parts):
                x = one.x[block].T
                gradient[one.places] -= x @ table[score_line(width, a)]
                for b, other in enumerate(self.parts[: a + 1]):
                    products = x * table[curvature_line(width, a, b)] @ other.x[block]
                    hessian[one.places[:, None], other.places] += products / (1 + (a == b))
        return Point(float(loss), gradient, hessian + hessian.T)

    def by_row(self, predictors: Floats) -> tuple[Floats, Floats]:
        """Each row's loss, less its constant, and each part's scores. Neither is weighted."""
        first = score_line(self.rows.width, 0)
        lines = [LOSS, *range(first, first + len(self.parts))]
        values = np.hstack([table[lines] for _, table in self._tables(predictors)]) / self.weights
        return values[0], values[1:]

    def scores(self, point: Floats) -> Floats:
        """Rows × parameters, weighted."""
        scores = np.zeros((len(self.y), self.size))
        for part, own in zip(self.parts, self.by_row(self.predictors(point))[1], strict=True):
            scores[:, part.places] += part.x * (own * self.weights)[:, None]
        return scores

    def information_sizes(self, point: Floats, root: Floats) -> Floats:
        """The trace of each row's weighted curvature, along the columns of `root`."""
        sizes, width = np.zeros(len(self.y)), self.rows.width
        for block, table in self._tables(self.predictors(point)):
            moves = [part.x[block] @ root[part.places] for part in self.parts]
            for a, one in enumerate(moves):
                for b, other in enumerate(moves[: a + 1]):
                    products = np.einsum("ij,ij->i", one, other) * (1 + (a != b))
                    sizes[block] += products * table[curvature_line(width, a, b)]
        return np.abs(sizes)

    def extended(self, added: Mapping[int, Part]) -> "Model":
        """With more columns in some parts. Their places count from the last parameter on."""
        parts = list(self.parts)
        for k, new in added.items():
            places = np.r_[parts[k].places, self.size + new.places]
            parts[k] = parts[k]._replace(places=places, x=np.hstack([parts[k].x, new.x]))
        more = 1 + max(int(new.places.max()) for new in added.values())
        starts = np.pad(self.starts, ((0, 0), (0, more)))
        return replace(self, parts=tuple(parts), starts=starts, level=None)

    def _tables(self, predictors: Floats) -> Iterator[tuple[slice, Floats]]:
        lines = line_count(self.rows.width)
        step = max(BLOCK_CELLS // lines, LEAST_BLOCK)
        for first in range(0, len(self.y), step):
            checkpoint()
            block = slice(first, first + step)
            table = np.zeros((lines, len(self.y[block])))
            table[Y], table[WEIGHT] = self.y[block], self.weights[block]
            table[PREDICTOR : PREDICTOR + len(predictors)] = predictors[:, block]
            table[PREDICTOR] += self.offset[block]
            with np.errstate(all="ignore"):  # both sides of each `where` are worked out
                self.rows.fill(table)
            yield block, table
