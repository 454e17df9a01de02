"""What every result can do."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from shortlist.core.predictor import INTERVALS, NO_CONFIDENCE, Bands
from shortlist.data.source import Source, as_source
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, choice, confidence_level
from shortlist.options import PredictOptions
from shortlist.resampling.procedure import Entrant, Outcome, Procedure
from shortlist.results.predicting import new_predictions, prediction_table
from shortlist.signatures import public
from shortlist.tables.document import Document
from shortlist.tables.formats import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Plots = dict[str, Callable[[], "Figure"]]  # by kind, with the default first


class Result(ABC):
    def __init_subclass__(cls) -> None:
        """Each public method refuses an option that it lacks, as the public functions do."""
        for name, member in list(vars(cls).items()):
            if inspect.isfunction(member) and name[0] != "_" and not hasattr(member, "__wrapped__"):
                setattr(cls, name, public()(member))

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """What was assumed, dropped or found doubtful."""

    @abstractmethod
    def summary(self) -> Document:
        """The sentences and tables that printing shows."""

    @public()
    def render(self, format: str = "text") -> str:
        """The summary as text, json, csv, markdown, latex or html."""
        return render(self.summary(), format)

    @public()
    def plot(self, kind: str | None = None) -> "Figure":
        """A matplotlib figure: of one of `plot_kinds`, and by default the first."""
        plots = self._plots()
        return plots[next(iter(plots)) if kind is None else choice("kind of plot", kind, plots)]()

    @property
    def plot_kinds(self) -> list[str]:
        return list(self._plots())

    def _plots(self) -> Plots:
        from shortlist.results.figures.catalogue import plots_of

        return plots_of(self)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


class Trained(Result):
    """The result of a procedure, which predicts, and which validation can redo on other rows."""

    design: Design
    source: Source
    procedure: Procedure
    level: float = 0.95

    @property
    @abstractmethod
    def outcome(self) -> Outcome:
        """What the procedure learned from all the rows."""

    @property
    def entrant(self) -> Entrant:
        """As validation takes it."""
        return Entrant(self.procedure.label, self.procedure, self.design, self.outcome)

    @property
    def bounds_the_mean(self) -> bool:
        """Whether its bands give confidence intervals. Asking spares the cost of making them."""
        return True

    @property
    def bands(self) -> Bands:
        raise ShortlistError("This result has no intervals. Leave out the option interval.")

    @public()
    def predict(
        self,
        new: Any = None,
        interval: str | None = None,
        level: float | None = None,
        *,
        options: PredictOptions,
    ) -> pd.DataFrame:
        """The predictions for a new table, or for the rows used, on the scale of the response.

        Args:
            interval: "confidence" for the mean, or "prediction" for a new observation.
        """
        predictor, level = self.outcome.predictor.with_options(options), self._level(level)
        kind = "" if interval is None else choice("interval", interval, INTERVALS)
        if kind == "confidence" and not self.bounds_the_mean:
            raise ShortlistError(NO_CONFIDENCE)
        bands = self.bands.with_options(options) if kind else None
        if new is None:
            data = self.design.data
            bounds = bands.bounds(data, kind, level) if bands else None
            table = prediction_table(predictor, predictor.predict(data), bounds)
            table = by_row(table, self.design, self.source)
        else:
            table = new_predictions(
                as_source(new), self.design.ranges, predictor, bands, kind, level
            )
        return with_notes(table, bands.notes(kind) if bands else ())

    def _level(self, level: float | None) -> float:
        return self.level if level is None else confidence_level(level)


def by_row(table: pd.DataFrame, design: Design, source: Source) -> pd.DataFrame:
    """A table of the rows in use, each once, with their index in the user's table."""
    if design.individuals is None:
        return table.set_axis(source.index[design.rows])
    rows, first = np.unique(design.rows, return_index=True)
    return table.iloc[first].set_axis(source.index[rows])


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    table.attrs["notes"] = list(dict.fromkeys([*table.attrs.get("notes", ()), *notes]))
    return table
