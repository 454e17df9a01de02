"""Predictions and intervals for rows that may have gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.predictor import BLOCK_CELLS, Bands, LinearPredictor, Predictor, ReadsRows
from shortlist.core.uncertainty import critical_value
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.impute.completion import DRAWS, Completed, Completer
from shortlist.impute.gaps import Gaps
from shortlist.options import PredictOptions
from shortlist.runtime.progress import checkpoint

GAPS_NOTE = "Where a row has gaps, its interval also allows for the values that it lacks."


def _in_blocks(completer: Completer, reader: ReadsRows, data: Columns) -> Iterator[Completed]:
    step = max(4 * BLOCK_CELLS // (DRAWS * (len(completer.mean) + 1)), 1)
    for start in range(0, max(len(data), 1), step):
        checkpoint()
        rows = (
            data if len(data) <= step else data.take(np.arange(start, min(start + step, len(data))))
        )
        yield completer.complete(rows, reader.inputs)


@dataclass(frozen=True, eq=False)
class CompletingPredictor(LinearPredictor):
    """The mean prediction over a row's completions.

    Its parts share their coefficients, and differ in the groups' effects of each imputation.
    """

    parts: tuple[LinearPredictor, ...]
    completer: Completer

    @classmethod
    def of(cls, parts: Sequence[LinearPredictor], completer: Completer) -> Self:
        return cls(parts[0].encoding, parts[0].solution, tuple(parts), completer)

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.completer.inputs(self.parts[0].inputs)

    @property
    def optional_columns(self) -> list[str]:
        return [*self.parts[0].optional_columns, *self.completer.helpers(self.parts[0].inputs)]

    @property
    def outcomes(self) -> tuple[str, ...] | None:
        return self.parts[0].outcomes

    def means(self, data: Columns, solutions: Floats) -> Floats:
        blocks = []
        for rows in _in_blocks(self.completer, self.parts[0], data):
            means = np.mean([part.means(rows.data, solutions) for part in self.parts], axis=0)
            blocks.append(rows.mean(means, axis=1))
        return np.concatenate(blocks, axis=1)

    def fills(self, data: Columns) -> Gaps:
        return self.completer.blanked(data, self.parts[0].inputs)[1]

    def cautions(self, data: Columns) -> list[str]:
        return self.parts[0].cautions(data)

    def unsupported(self, data: Columns) -> Flags:
        return self.parts[0].unsupported(data)

    def from_ratio(self) -> list[str]:
        return self.parts[0].from_ratio()

    def impossible(self, predictions: Floats) -> tuple[Flags, str]:
        return self.parts[0].impossible(predictions)

    def with_options(self, options: PredictOptions) -> Self:
        return replace(self, parts=tuple(part.with_options(options) for part in self.parts))

    def for_new_groups(self) -> Self:
        return replace(self, parts=tuple(part.for_new_groups() for part in self.parts))


@dataclass(frozen=True, eq=False)
class PooledBands(Bands):
    """Rubin's rules on each side of a prediction, so that skewed intervals stay skewed."""

    pooled: CompletingPredictor
    predictors: tuple[Predictor, ...]  # these two are of some of the imputations
    parts: tuple[Bands, ...]

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.pooled.completer.inputs(self.parts[0].inputs)

    @property
    def optional_columns(self) -> list[str]:
        first = self.parts[0]
        return [*first.optional_columns, *self.pooled.completer.helpers(first.inputs)]

    def with_options(self, options: PredictOptions) -> Self:
        return replace(
            self,
            pooled=self.pooled.with_options(options),
            predictors=tuple(each.with_options(options) for each in self.predictors),
            parts=tuple(part.with_options(options) for part in self.parts),
        )

    def for_new_groups(self) -> Self:
        predictors = tuple(each.for_new_groups() for each in self.predictors)
        parts = tuple(part.for_new_groups() for part in self.parts)
        return replace(
            self, pooled=self.pooled.for_new_groups(), predictors=predictors, parts=parts
        )

    def notes(self, interval: str) -> list[str]:
        return [*self.parts[0].notes(interval), GAPS_NOTE]

    def loads(self, data: Columns) -> Floats:
        rows = self.pooled.completer.complete(data, self.parts[0].inputs)
        return rows.mean(self.parts[0].loads(rows.data))

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        blocks = _in_blocks(self.pooled.completer, self.parts[0], data)
        found = [self._margins(rows, interval, level) for rows in blocks]
        below, above, least, most, whole = (
            np.concatenate(each) for each in zip(*found, strict=True)
        )
        centre = self.pooled.predict(data)
        low, high = centre - below, centre + above
        # What was a chance or a count in every imputation stays one.
        low = np.where((least >= 0) & (low < 0), least, low)
        high = np.where((least >= 0) & (most <= 1) & (high > 1), most, high)
        return np.where(whole, low.round(), low), np.where(whole, high.round(), high)

    def _margins(self, rows: Completed, interval: str, level: float) -> tuple[Floats, ...]:
        count, owners, values = len(self.parts), [], []
        for place, (predictor, bands) in enumerate(zip(self.predictors, self.parts, strict=True)):
            own = np.flatnonzero((rows.draw < 0) | (rows.draw % count == place))
            some = rows.data.take(own)
            owners.append(rows.owner[own])
            values.append([predictor.predict(some), *bands.bounds(some, interval, level)])
        owner = np.concatenate(owners)
        order = np.argsort(owner, kind="stable")
        estimate, low, high = np.concatenate(values, axis=1)[:, order]
        _, first, sizes = np.unique(owner[order], return_index=True, return_counts=True)
        sizes = sizes.reshape(-1, *[1] * (estimate.ndim - 1))

        def mean(each: Floats) -> Floats:
            return np.add.reduceat(each, first) / sizes

        spare = np.maximum(sizes - 1, 1)
        between = mean((estimate - mean(estimate)[owner[order]]) ** 2) * (sizes + 1) / spare
        added = critical_value(level, spare) ** 2 * between
        below, above = (np.sqrt(mean((estimate - end) ** 2) + added) for end in (low, high))
        whole = mean(1.0 * ((low != low.round()) | (high != high.round()))) == 0
        return (
            below,
            above,
            np.minimum.reduceat(low, first),
            np.maximum.reduceat(high, first),
            whole,
        )
