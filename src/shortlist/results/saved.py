"""A model that was loaded from a file."""

import re
from typing import Any

import numpy as np
import pandas as pd

from shortlist.core.predictor import Bands, Predictor
from shortlist.data.source import Source
from shortlist.design.naming import Labelling
from shortlist.design.new_rows import designs_for_testing
from shortlist.design.ranges import Ranges
from shortlist.errors import ShortlistError, listing
from shortlist.inference.retransforming import Retransformation
from shortlist.options import PredictOptions
from shortlist.resampling.procedure import Entrant, Outcome, Stored
from shortlist.resampling.refit import Refit
from shortlist.results.result import Plots, Predicts
from shortlist.runtime.destination import PathLike
from shortlist.storage.portable import Portable
from shortlist.tables.document import Document


class Saved(Predicts):
    """The result of `load`."""

    def __init__(self, portable: Portable) -> None:
        self.stored, self.level = portable, portable.level

    @property
    def notes(self) -> list[str]:
        return list(self.stored.notes)

    @property
    def predictor(self) -> Predictor:
        return self.stored.predictor

    @property
    def ranges(self) -> Ranges:
        return self.stored.reading.ranges

    @property
    def bands(self) -> Bands:
        if isinstance(self.stored.bands, str):
            raise ShortlistError(self.stored.bands)
        return self.stored.bands

    def equation(self) -> str:
        return self.stored.equation

    def summary(self) -> Document:
        stored = self.stored
        needs = f"A new table needs {listing(self.predictor.columns, most=60) or 'no column'}."
        parts = re.sub(r"(?<=[^:\n])\n(?=\S)", "; ", stored.equation).split("\n\n")
        lines = (" ".join(part.split()) for part in parts)
        blocks = [f"{stored.origin} It predicts {stored.predicted}. {needs}", *lines]
        return Document(stored.title, blocks, self.notes)

    @property
    def _back(self) -> Retransformation | None:
        return self.stored.back

    def _predicted(self, options: PredictOptions) -> str:
        horizon = options.horizon
        return self.stored.predicted if horizon is None else f"the risk of the event by {horizon:g}"

    def _portable(self) -> tuple[Portable, PathLike | None]:
        return self.stored, None

    def _own_rows(self, predictor: Predictor, *interval: Any) -> pd.DataFrame:
        raise ShortlistError("A saved model holds no rows. Give predict a table.")

    def _plots(self, labels: Labelling) -> Plots:
        raise ShortlistError("A saved model holds no rows to plot.")


def entrant_on(saved: Saved, table: Source, options: PredictOptions) -> Entrant:
    """As validation takes it. The test rows stand in for the design that trained it."""
    stored, predictor = saved.stored, saved.predictor.with_options(options)
    optional = predictor.optional_columns
    (design,) = designs_for_testing([stored.reading], table, predictor.inputs, optional)
    own, null = (Outcome(np.zeros(0), np.zeros(0, bool), p) for p in (saved.predictor, stored.null))
    return Entrant(stored.procedure, Refit(), design, own, Stored(stored.reading, null))
