"""Intervals for predictions, by the delta method on the logit or the log scale."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from shortlist.arrays import Flags, Floats
from shortlist.core.predictor import PredictorBands
from shortlist.core.uncertainty import critical_value
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.kinds.responses.law import Distribution
from shortlist.kinds.responses.predictor import PartsPredictor
from shortlist.runtime.progress import checkpoint

NUDGE = 1e-3  # of a standard error
UNMOVED = 1e-3  # of a prediction on its scale, by a move that the data say nothing about
DRAWS, BISECTIONS, BLOCK_ROWS = 60, 40, 2**12
SEED = 20_240_302


@dataclass(frozen=True, eq=False)
class PartsBands(PredictorBands):
    predictor: PartsPredictor
    errors: Floats  # lines over the shapes and the coefficients: independent, one standard error
    unknown: Floats  # lines likewise, along which the data say nothing
    df: float

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        encoding = self.predictor.encoding
        x, offset = encoding.encode(data), encoding.offset(data)
        centre, variance = self.on_scale(
            lambda move: self._moved(x, offset, move[None]).predicted(self.predictor.target)[0]
        )
        if interval == "prediction":
            return self.new_observation(x, offset, np.zeros(len(x)), np.isnan(variance), level)
        return self.around(centre, variance, level)

    def loads(self, data: Columns) -> Floats:
        """Of a shape, on which some means depend."""
        predictor, count = self.predictor, len(self.predictor.shapes)
        if not count:
            return super().loads(data)
        x, offset = predictor.encoding.encode(data), predictor.encoding.offset(data)
        moves = NUDGE * self.errors[self.errors[:, :count].any(axis=1)]
        ahead, behind = (
            self._moved(x, offset, m).predicted(predictor.target) for m in (moves, -moves)
        )
        return (ahead - behind).T / (2 * NUDGE)

    def scaled(self, predictions: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return logit(predictions) if self._of_chances else np.log(predictions)

    def around(self, centre: Floats, variance: Floats, level: float) -> tuple[Floats, Floats]:
        margin = critical_value(level, self.df) * np.sqrt(variance)
        with np.errstate(over="ignore"):
            low, high = (expit if self._of_chances else np.exp)([centre - margin, centre + margin])
        return low, high

    def on_scale(self, predict: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The predictions and their variances, which are NaN where they have no interval."""

        def at(move: Floats) -> Floats:
            checkpoint()
            return self.scaled(predict(move))

        centre = at(np.zeros(self.errors.shape[1]))
        variance = np.where(np.isfinite(centre), 0.0, np.nan)
        with np.errstate(invalid="ignore"):
            for error in self.errors:
                variance += ((at(NUDGE * error) - at(-NUDGE * error)) / (2 * NUDGE)) ** 2
            for move in self.unknown:
                variance[~(np.abs(at(move) - centre) < UNMOVED)] = np.nan
        return centre, variance

    def new_observation(
        self, x: Floats, offset: Floats, spread: Floats, unknown: Flags, level: float
    ) -> tuple[Floats, Floats]:
        """Quantiles, mixed over the estimates' errors and a further `spread` in the main part."""
        if self.predictor.outcomes or self.predictor.target:
            raise ShortlistError(
                "A prediction interval is for a new count or share. For this prediction, use "
                'interval="confidence".'
            )
        rng, nodes = np.random.default_rng(SEED), ndtri((np.arange(DRAWS) + 0.5) / DRAWS)
        draws = rng.permuted(np.tile(nodes / nodes.std(), (len(self.errors) + 1, 1)), axis=1).T
        bounds = np.zeros((2, len(x)))
        for start in range(0, len(x), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            shifted = offset[rows] + np.outer(draws[:, 0], spread[rows])
            mixed = self._moved(x[rows], shifted, draws[:, 1:] @ self.errors)
            bounds[:, rows] = [self._quantile(mixed, (1 + side * level) / 2) for side in (-1, 1)]
        bounds[:, unknown] = np.nan
        return bounds[0], bounds[1]

    @property
    def _of_chances(self) -> bool:
        return self.predictor.law.is_chance(self.predictor.target)

    def _moved(self, x: Floats, offset: Floats, moves: Floats) -> Distribution:
        predictor, count = self.predictor, len(self.predictor.shapes)
        solutions = predictor.solution + moves[:, count:]
        return predictor.distribution(x, offset, solutions, moves[:, :count])

    def _quantile(self, mixed: Distribution, chance: float) -> Floats:
        """Of a share, by bisection on its logit; of a count, on its logarithm."""
        value = expit if self._of_chances else lambda place: np.floor(np.exp(place)) - 1
        low, high = np.outer([-40.0, 40.0], np.ones(mixed.mean.shape[1]))
        for _ in range(BISECTIONS):
            checkpoint()
            middle = (low + high) / 2
            reached = mixed.cumulative(value(middle)).mean(axis=0) >= chance
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
            if np.array_equal(value(high), value(low) + 1):
                break
        return np.round(value(high), 12)
