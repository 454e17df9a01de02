"""What a family must say of its distribution. Fits, predictions and checks follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.parameters import Parameters
from shortlist.design.design import Design
from shortlist.design.layout import Layout
from shortlist.kinds.responses.numerics.model import Margin, Model


class Distribution(ABC):
    """Of the response in some rows. Its arrays are solutions × rows."""

    @property
    @abstractmethod
    def mean(self) -> Floats: ...

    @property
    @abstractmethod
    def variance(self) -> Floats: ...

    @abstractmethod
    def cumulative(self, y: Floats) -> Floats: ...

    def below(self, y: Floats) -> Floats:
        """The chance of a value under y."""
        return self.cumulative(y - 1)

    def chance(self, y: Floats) -> Floats:
        return self.cumulative(y) - self.below(y)

    def predicted(self, target: str) -> Floats:
        return self.mean


class Linear(NamedTuple):
    """Some rows, under several solutions."""

    parameters: Parameters
    x: Floats
    offset: Floats
    solutions: Floats
    shapes: Floats  # a line for each solution

    def sum(self, chosen: Flags) -> Floats:
        """Solutions × rows. A parameter of no column is a constant."""
        columns = self.parameters.column[chosen]
        own = self.solutions[:, chosen]
        constant = own[:, columns < 0].sum(axis=1, keepdims=True)
        return own[:, columns >= 0] @ self.x[:, columns[columns >= 0]].T + constant


class Law(ABC):
    """A frozen value that holds no rows."""

    @abstractmethod
    def parameters_for(self, layout: Layout) -> Parameters: ...

    @abstractmethod
    def model(self, design: Design) -> Model: ...

    @abstractmethod
    def distribution(self, linear: Linear) -> Distribution: ...

    @abstractmethod
    def margins(self, y: Floats, predictors: Floats, scores: Floats) -> Iterable[Margin]:
        """Together they must take in every parameter."""

    @property
    def outcomes(self) -> tuple[str, ...] | None:
        return None

    @property
    def targets(self) -> tuple[str, ...]:
        """What it can predict besides its mean."""
        return ()

    def is_chance(self, target: str) -> bool:
        """Whether predictions lie between 0 and 1. Others are positive."""
        return True

    def least_losses(self, model: Model, predictors: Floats) -> Floats | float:
        """By row: the loss of a model that follows each observation, at the same shapes."""
        return 0.0

    def pearson_dispersion(self, fitted: Distribution, design: Design, rank: int) -> float:
        """Where it has no dispersion of its own, and the rows could show that it needs one."""
        return np.nan

    def limit_tries(self, design: Design, unbounded: Flags, fitted: Distribution) -> Floats:
        """Where one peak is all there is, a fit has no choice of limit."""
        return np.ones(len(unbounded))

    def for_rows(self, design: Design) -> Self:
        """With what these training rows settle, which may be a part of the table's."""
        return self


def level_start(x: Floats, wanted: Floats, intercept: bool) -> Floats:
    """Coefficients that put a predictor about where it is wanted, with no effects if they can."""
    if intercept:
        return np.eye(1, x.shape[1])[0] * wanted.mean()
    return np.asarray(np.linalg.lstsq(x, wanted)[0], float)
