"""How predictions are scored: what a kind of model tells validation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.predictor import Predictor
from shortlist.design.design import Design
from shortlist.design.response import Response
from shortlist.design.rows import Columns


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric's value on some rows."""

    estimate: float
    influence: Floats  # by row; they sum to 0, and to first order their spread is the estimate's
    count: float = np.inf  # for a share: how many trials it rests on, which matters near 0 and 1

    @classmethod
    def mean(cls, values: Floats, weights: Floats) -> "Measure":
        shares = weights / weights.sum()
        mean = float(shares @ values)
        return cls(mean, shares * (values - mean))

    @classmethod
    def share(cls, values: Floats, weights: Floats) -> "Measure":
        """A mean of hits and misses."""
        count = weights.sum() ** 2 / (weights @ weights)
        return replace(cls.mean(values, weights), count=float(count))


class Trial(NamedTuple):
    """A trained predictor, and the rows that it is to be scored on."""

    predictor: Predictor  # it may be a mixture, or wrap another
    data: Columns
    response: Response
    train: Design


class Tally(NamedTuple):
    """By row, the weight that counts as an event and as none. A censored row may have neither."""

    events: Floats
    others: Floats


@dataclass(frozen=True, eq=False)
class Metric:
    """Its functions go to other processes, so they must pickle.

    `measure` takes the held-out rows of all folds together, with their predictions. A metric that
    needs more of a fold's predictor has `reads`, and is then given what that returns for each row.
    """

    name: str
    title: str  # as a sentence has it: "log loss"
    measure: Callable[[Any, Floats], Measure]  # of the kind's own Response
    direction: int = -1  # 1 if more is better, -1 if less is, and 0 if neither
    range: tuple[float, float] = (0.0, np.inf)
    reads: Callable[[Trial], Floats] | None = None
    headline: bool = False  # shown where there is room for only a few
    chance: float | None = None  # for a measure of ranking: what a constant prediction earns

    @classmethod
    def by_row(
        cls, name: str, title: str, loss: Callable[[Any, Floats], Floats], **details: Any
    ) -> "Metric":
        """The weighted mean of a value for each row."""
        return cls(name, title, partial(_mean_of, loss), **details)


def as_read(response: Response, values: Floats) -> Floats:
    """The `loss` of a metric whose `reads` has already scored each row."""
    return values


def _mean_of(loss: Callable[[Any, Floats], Floats], response: Response, values: Floats) -> Measure:
    return Measure.mean(loss(response, values), response.weights)
