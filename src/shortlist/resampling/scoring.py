"""A kind's metrics, applied to what a trained predictor says of some rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import Kind, kind_of
from shortlist.core.metrics import Measure, Metric, Tally, Trial
from shortlist.design.design import Design
from shortlist.design.response import Response
from shortlist.errors import ShortlistError
from shortlist.inference.metrics import CHANCES, rates_at
from shortlist.inference.roc import EPSILON, Scored
from shortlist.options import PredictOptions
from shortlist.resampling.procedure import Outcome

Readings = dict[str, Floats]  # by row: the predictions, and what any metric reads for itself
PREDICTED = ""
USUAL_THRESHOLD = 0.5
NO_CHANCES = (
    "ROC curves, calibration and net benefit need a binary response, or a time to event with a "
    "horizon given to cross_validate or roc, and this is a {} model."
)


@dataclass(frozen=True, eq=False)
class Scorer:
    kind: Kind[Any]
    options: PredictOptions
    threshold: float
    of_chances: tuple[Metric, ...]  # where the predictions are chances of one event
    own: tuple[Metric, ...]
    new_groups: bool = False  # whether to ignore what a model has learned of each group

    @classmethod
    def of(
        cls,
        design: Design,
        options: PredictOptions | None = None,
        threshold: float = USUAL_THRESHOLD,
    ) -> "Scorer":
        kind, options = kind_of(design), options or PredictOptions()
        own = tuple(kind.metrics(design, options))
        counts_events = kind.tally(design.response, options) is not None
        return cls(kind, options, threshold, (*CHANCES, *rates_at(threshold)) * counts_events, own)

    @property
    def metrics(self) -> dict[str, Metric]:
        """The first is the loss by which procedures are ranked."""
        return {metric.name: metric for metric in (*self.of_chances, *self.own)}

    @property
    def needs_only_predictions(self) -> bool:
        return not (self.options.given() or any(metric.reads for metric in self.own))

    def only(self, names: Collection[str]) -> "Scorer":
        of_chances, own = (
            tuple(metric for metric in part if metric.name in names)
            for part in (self.of_chances, self.own)
        )
        return replace(self, of_chances=of_chances, own=own)

    def read(
        self, outcome: Outcome, train: Design, rows: Design, places: Ints | None = None
    ) -> Readings:
        """Of these places among the rows, or of them all."""
        predictor = outcome.predictor.for_new_groups() if self.new_groups else outcome.predictor
        data = rows.data if places is None else rows.data.take(places)
        readings = {PREDICTED: predictor.with_options(self.options).predict(data)}
        if readers := {metric.name: metric.reads for metric in self.own if metric.reads}:
            response = rows.response if places is None else rows.response.take(places)
            trial = Trial(predictor, data, response, train)
            found = {reads: reads(trial) for reads in set(readers.values())}
            readings |= {name: found[reads] for name, reads in readers.items()}
        return readings

    def tally(self, response: Response) -> Tally:
        tally = self.kind.tally(response, self.options)
        if tally is None:
            raise ShortlistError(NO_CHANCES.format(self.kind.name))
        return tally

    def scored(self, response: Response, chances: Floats, units: Ints | None = None) -> Scored:
        return Scored(*self.tally(response), np.clip(chances, EPSILON, 1 - EPSILON), units)

    def measures(self, response: Response, readings: Readings) -> dict[str, Measure]:
        found, predicted = {}, readings[PREDICTED]
        with np.errstate(all="ignore"):
            if self.of_chances:
                scored = self.scored(response, predicted)
                found = {each.name: each.measure(scored, scored.score) for each in self.of_chances}
            for metric in self.own:
                found[metric.name] = metric.measure(response, readings.get(metric.name, predicted))
        return found


def taken(readings: Readings, places: Any) -> Readings:
    return {name: values[places] for name, values in readings.items()}
