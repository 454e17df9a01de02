"""What every result can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shortlist.data.source import Source
from shortlist.design.design import Design
from shortlist.design.new_rows import for_each_new_row
from shortlist.errors import choice
from shortlist.families.family import Family
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.results.wording import impossible_means
from shortlist.tables.document import Document
from shortlist.tables.formats import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Plots = dict[str, Callable[[], "Figure"]]  # by kind, with the default first


class Result(ABC):
    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """What was assumed, dropped or found doubtful."""

    @abstractmethod
    def summary(self) -> Document:
        """The sentences and tables that printing shows."""

    def render(self, format: str = "text") -> str:
        """The summary as text, json, csv, markdown, latex or html."""
        return render(self.summary(), format)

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


class Predictor(Result):
    """The result of a procedure, which validation can redo on other rows."""

    design: Design
    source: Source
    procedure: Procedure

    @property
    @abstractmethod
    def outcome(self) -> Outcome:
        """What the procedure learned from all the rows."""

    def _predictions(self, new: object, design: Design | None = None) -> pd.DataFrame:
        """Estimates for a new table, which needs the columns of `design`, or for the rows used."""
        if new is None:
            return by_row({"estimate": self.outcome.predict(self.design.data)}, self.design)
        estimates = for_each_new_row(design or self.design, new, self.outcome.predict)
        return new_rows_table(new, pd.DataFrame({"estimate": estimates}), self.design.family)


def by_row(columns: dict[str, object], design: Design) -> pd.DataFrame:
    """A table of the rows in use, indexed by their places in the user's table."""
    return pd.DataFrame(columns, index=design.rows)


def new_rows_table(new: object, table: pd.DataFrame, family: Family) -> pd.DataFrame:
    """Predictions with a pandas frame's own index, so that assigning a column to it lines up."""
    table = table.set_axis(new.index) if isinstance(new, pd.DataFrame) else table
    impossible = family.is_impossible(table.estimate.to_numpy())
    if not impossible.any():
        return table
    table.loc[impossible] = np.nan
    return with_notes(table, [impossible_means(family, int(impossible.sum()), "new row")])


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    table.attrs["notes"] = list(dict.fromkeys([*table.attrs.get("notes", ()), *notes]))
    return table
