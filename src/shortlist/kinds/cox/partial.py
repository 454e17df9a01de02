"""A partial likelihood: each event is set against the rows that could have had it instead."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from scipy import sparse

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.reduce import UNCENTRED_TOLERANCE

UNCOMPARED = -1
SLOPE_STEP = 1e-4  # of the linear predictor, for a derivative by differences


class Point(ABC):
    """The likelihood at one linear predictor. Matrices have a row for each row of the data."""

    sets: "Partial"
    eta: Floats
    loss: float  # minus the log-likelihood

    @property
    @abstractmethod
    def expected(self) -> Floats:
        """Each row's expected events, times its weight."""

    @abstractmethod
    def curved(self, x: Floats) -> Floats:
        """The loss's Hessian in the linear predictor, times these columns."""

    @abstractmethod
    def scores(self, x: Floats) -> Floats:
        """Each row's part in the slope of the log-likelihood along these columns."""

    @abstractmethod
    def information_rows(self, x: Floats) -> Floats:
        """Rows whose cross-products are about the information, and so give the leverages."""

    @property
    @abstractmethod
    def losses(self) -> Floats:
        """Each row's part in the loss."""

    @property
    def residuals(self) -> Floats:
        """The slope of the log-likelihood in each row's linear predictor."""
        return self.sets.weights * self.sets.events - self.expected

    def information(self, x: Floats) -> Floats:
        return x.T @ self.curved(x)

    def firth_residuals(self, white: Floats) -> Floats:
        """What Firth's penalty adds to `residuals`, for columns whose information is I."""
        total = np.zeros(len(white))
        for column in white.T:
            width = SLOPE_STEP / np.abs(column).max()
            ahead, behind = (self.sets.at(self.eta + way * column) for way in (width, -width))
            change = ahead.curved(column[:, None]) - behind.curved(column[:, None])
            total += change[:, 0] / (4 * width)
        return total


class Partial(ABC):
    events: Flags
    weights: Floats
    strata: Ints

    @property
    @abstractmethod
    def pools(self) -> Ints:
        """Rows that are compared, directly or through others, share a number. Or UNCOMPARED."""

    @abstractmethod
    def at(self, eta: Floats) -> Point: ...

    @abstractmethod
    def within(self, strata: Ints) -> Self:
        """The same rows in other strata."""

    @abstractmethod
    def some_pairs(self) -> tuple[Ints, Ints]:
        """Events, and a rival of each: enough pairs to link all the rows of each pool."""

    @abstractmethod
    def hardest_pairs(self, score: Floats) -> tuple[Ints, Ints]:
        """Each event, and its rival with the highest score."""

    def centred(self, x: Floats) -> Floats:
        """All that the likelihood sees of these columns: how they vary within pools."""
        rows = np.flatnonzero(self.pools != UNCOMPARED)
        centred = np.zeros(x.shape, order="F")
        if not len(rows):
            return centred
        pools, values = self.pools[rows], x[rows]
        sizes, largest = np.bincount(pools), np.abs(values).max(axis=0)
        means = sparse.csr_array((1 / sizes[pools], (pools, np.arange(len(rows)))))
        for _ in range(2):  # a large mean leaves a trace
            values -= (means @ values)[pools]
        centred[rows] = values * (np.abs(values).max(axis=0) > UNCENTRED_TOLERANCE * largest)
        return centred
