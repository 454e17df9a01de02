"""What a kind of model supplies so that its coefficients can be shrunk."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from shortlist.arrays import Floats, Ints

if TYPE_CHECKING:  # importing the compiler would slow the start of a plain fit
    from shortlist.kernels.rows import Loss


class Objective(ABC):
    """The loss on some rows, as a function of one linear predictor. It is convex, and it pickles.

    Only `loss` and `take` are required. The rest is worked out from them, unless it is given.
    """

    by_rows: ClassVar[bool] = True  # it is a sum over the rows; otherwise its `Loss` has a `bend`
    has_level: ClassVar[bool] = True  # otherwise a constant added to the predictor changes nothing

    @abstractmethod
    def loss(self, weights: Floats, offset: Floats) -> "Loss":
        """With scratch space of its own."""

    @abstractmethod
    def take(self, rows: Ints) -> Self: ...

    @property
    def least_squares(self) -> bool:
        """Whether the deviance is the sum of squares of the design's y less the predictor."""
        return False

    @property
    def theta(self) -> float | None:
        """A shape that it holds fixed, and that `Kind.at_shape_of` takes from a fit."""
        return None

    def loglik(self, deviance: float) -> float:
        return -deviance / 2

    def level(self, weights: Floats, offset: Floats, free: bool) -> float:
        """An intercept at which the loss is finite and fair. It is 0 unless it is `free`."""
        return 0.0

    def deviances(self, etas: Floats, weights: Floats) -> Floats:
        """Of each row of `etas`."""
        loss = self.loss(weights, np.zeros(len(weights)))
        return np.array([loss.evaluate(eta) for eta in etas])

    def derivatives(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's slope of the loss, downhill, and its information."""
        loss = self.loss(weights, np.zeros(len(weights)))
        loss.evaluate(eta)
        return loss.scores, loss.curvatures
