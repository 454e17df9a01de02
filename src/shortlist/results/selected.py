"""Intervals for predictions that come after a search."""

from dataclasses import dataclass, replace
from typing import Self

from shortlist.arrays import Floats
from shortlist.core.predictor import Bands
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.options import PredictOptions
from shortlist.selection.candidates import Candidates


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


def bands_after(candidates: Candidates) -> Bands:
    if (uncertainty := candidates.whole.uncertainty) is None:
        raise ShortlistError(
            "No interval holds after this search, since the global model cannot be fitted. "
            "Leave out interval, and use cross_validate for the size of the errors."
        )
    return GlobalBands(uncertainty.bands)
