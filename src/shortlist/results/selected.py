"""Intervals for predictions that come after a search."""

from dataclasses import dataclass, replace
from typing import Self

from shortlist.arrays import Floats
from shortlist.core.predictor import Bands
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.inference.retransforming import Retransformation, RetransformedBands
from shortlist.options import PredictOptions
from shortlist.resampling.procedure import Procedure
from shortlist.runtime.workers import Workers
from shortlist.selection.candidates import Candidates
from shortlist.shrinkage.cv_plus import cv_plus


@dataclass(frozen=True, eq=False)
class GlobalBands(Bands):
    whole: Bands

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.whole.inputs

    @property
    def optional_columns(self) -> list[str]:
        return self.whole.optional_columns

    def with_options(self, options: PredictOptions) -> Self:
        return replace(self, whole=self.whole.with_options(options))

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        return self.whole.bounds(data, interval, level)

    def notes(self, interval: str) -> list[str]:
        note = (
            "The interval is the global model's, so that it holds after the search, widened where "
            "need be to hold the estimate."
        )
        return [note, *self.whole.notes(interval)]


def bands_after(candidates: Candidates, procedure: Procedure) -> Bands:
    """The global model's, or without one, those of the procedure in cross-validation."""
    if (uncertainty := candidates.whole.uncertainty) is not None:
        bands, whole = GlobalBands(uncertainty.bands), uncertainty.fit
        if whole.design.formula.response.label == candidates.design.formula.response.label:
            return bands
        back = Retransformation.where_due(whole.design, whole.predictor)
        return RetransformedBands(bands, back) if back else bands
    # The user's executor may be shut down by now.
    design, workers = candidates.design, Workers(candidates.workers.count)
    redone = "the search was redone"
    return cv_plus(procedure, design, candidates.plan.folds, candidates.seed, workers, redone)
