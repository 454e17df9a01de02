"""What predicts new rows, and what puts intervals around that. Neither holds any rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.encoding import Encoding
from shortlist.design.evaluation import Evaluator
from shortlist.design.nodes import Node, columns_in
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, listing
from shortlist.options import PredictOptions

INTERVALS = ("confidence", "prediction")
NO_CONFIDENCE = (
    "No confidence interval for the mean holds after shrinkage, or after a search whose global "
    'model cannot be fitted. Use interval="prediction" for a new observation, or cross_validate '
    "for the size of the errors."
)
BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class OwnChances(PredictOptions):
    """Asks a model of counts for the chance of each row's own response, which mixtures average."""

    @staticmethod
    def response(encoding: Encoding, data: Columns) -> Floats:
        node = encoding.layout.formula.response
        return Evaluator(data, {}, whole=True).numbers(node, node)


class ReadsRows(ABC):
    @property
    @abstractmethod
    def inputs(self) -> tuple[Node, ...]:
        """The variables that it works out from a new table."""

    @property
    def columns(self) -> list[str]:
        """Those that a new table needs."""
        optional = self.optional_columns
        names = columns_in(self.inputs)
        return [name for name in names if name not in optional]

    @property
    def optional_columns(self) -> list[str]:
        """Those that it uses where they are given. An absent one arrives as missing values."""
        return []

    def for_new_groups(self) -> Self:
        """The same, but ignoring what it has learned of any particular group."""
        return self

    def beside(self, other: "Predictor") -> Self:
        """Nearly the same, for a file that also holds another fit of this model to these rows."""
        return self

    def with_options(self, options: PredictOptions) -> Self:
        """The same, predicting what the options ask for."""
        if given := options.given():
            raise ShortlistError(f"This kind of model takes no option {listing(given, 'or')}.")
        return self


class Predictor(ReadsRows):
    @abstractmethod
    def predict(self, data: Columns) -> Floats:
        """By row, and where there are several `outcomes`, by outcome."""

    @property
    def outcomes(self) -> tuple[str, ...] | None:
        return None

    def fills(self, data: Columns) -> Mapping[str, Flags]:
        """By column, the rows whose gaps it fills in order to predict them."""
        return {}

    def cautions(self, data: Columns) -> list[str]:
        """On predictions for these rows that mean less than they seem to."""
        return []

    def unsupported(self, data: Columns) -> Flags:
        """The rows whose prediction is too much of a guess to be given. `cautions` says why."""
        return np.zeros(len(data), bool)

    def from_ratio(self) -> list[str]:
        """Where predictions are relative: an equation's further lines, which make them absolute."""
        return []

    def impossible(self, predictions: Floats) -> tuple[Flags, str]:
        """The rows whose prediction the model's own family rules out, and the way out."""
        return np.zeros(len(predictions), bool), ""


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor):
    """A predictor of coefficients. With `at`, it serves averages and the delta method too."""

    encoding: Encoding
    solution: Floats  # finite, by parameter

    @abstractmethod
    def means(self, data: Columns, solutions: Floats) -> Floats:
        """The predictions of each row of `solutions`: solutions × rows, and perhaps × outcomes."""

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.encoding.layout.formula.inputs

    @property
    def optional_columns(self) -> list[str]:
        return self.encoding.layout.formula.optional

    def predict(self, data: Columns) -> Floats:
        return self.means(data, self.solution[None])[0]

    def at(self, solution: Floats) -> Self:
        return replace(self, solution=solution)


@dataclass(frozen=True, eq=False)
class Mixture(Predictor):
    """Predictors averaged on the scale of the response."""

    parts: tuple[Predictor, ...]
    weights: Floats

    @property
    def inputs(self) -> tuple[Node, ...]:
        return tuple(node for part in self.parts for node in part.inputs)

    @property
    def optional_columns(self) -> list[str]:
        needed = {name for part in self.parts for name in part.columns}
        optional = dict.fromkeys(name for part in self.parts for name in part.optional_columns)
        return [name for name in optional if name not in needed]

    @property
    def outcomes(self) -> tuple[str, ...] | None:
        return self.parts[0].outcomes

    def predict(self, data: Columns) -> Floats:
        return np.tensordot(self.weights, np.array([part.predict(data) for part in self.parts]), 1)

    def cautions(self, data: Columns) -> list[str]:
        return self.parts[0].cautions(data)

    def unsupported(self, data: Columns) -> Flags:
        return self.parts[0].unsupported(data)

    def fills(self, data: Columns) -> Mapping[str, Flags]:
        return {name: rows for part in self.parts for name, rows in part.fills(data).items()}

    def impossible(self, predictions: Floats) -> tuple[Flags, str]:
        return self.parts[0].impossible(predictions)

    def for_new_groups(self) -> Self:
        return replace(self, parts=tuple(part.for_new_groups() for part in self.parts))

    def with_options(self, options: PredictOptions) -> Self:
        return replace(self, parts=tuple(part.with_options(options) for part in self.parts))


@dataclass(frozen=True, eq=False)
class SubmodelMixture(Mixture):
    """Many submodels of one predictor, its only part, each given by its coefficients."""

    solutions: Floats

    def predict(self, data: Columns) -> Floats:
        (whole,), blocks = self.parts, data.blocks(BLOCK_CELLS // len(self.weights))
        assert isinstance(whole, LinearPredictor)
        means = (whole.means(rows, self.solutions) for rows in blocks)
        return np.concatenate([np.tensordot(self.weights, each, 1) for each in means])


class Bands(ReadsRows):
    """Intervals for predictions."""

    @abstractmethod
    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        """The lower and upper ends, shaped as the predictions. NaN where there is no interval."""

    def loads(self, data: Columns) -> Floats:
        """Rows by whatever was estimated besides the parameters, and independently of them.

        Each is how far the row's prediction moves with one standard error of that.
        """
        return np.zeros((len(data), 0))

    def notes(self, interval: str) -> list[str]:
        return []


@dataclass(frozen=True, eq=False)
class PredictorBands(Bands):
    """Around one predictor, whose columns and options they share."""

    predictor: LinearPredictor

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.predictor.inputs

    @property
    def optional_columns(self) -> list[str]:
        return self.predictor.optional_columns

    def for_new_groups(self) -> Self:
        return replace(self, predictor=self.predictor.for_new_groups())

    def beside(self, other: Predictor) -> Self:
        return replace(self, predictor=self.predictor.beside(other))

    def with_options(self, options: PredictOptions) -> Self:
        return replace(self, predictor=self.predictor.with_options(options))
