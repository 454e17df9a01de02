"""What every result can do."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from shortlist.core.kind import described, fit_design, kind_of
from shortlist.core.predictor import INTERVALS, NO_CONFIDENCE, Bands, Predictor
from shortlist.data.source import Source, as_source
from shortlist.design.design import Design
from shortlist.design.naming import Labelling
from shortlist.design.new_rows import Reading
from shortlist.design.ranges import Ranges
from shortlist.errors import ShortlistError, choice, confidence_level
from shortlist.inference.retransforming import Retransformation, Retransformed, RetransformedBands
from shortlist.options import PredictOptions
from shortlist.resampling.procedure import Entrant, Outcome, Procedure
from shortlist.results.equation import equation_of
from shortlist.results.missing import Missing, as_frame, require_imputations
from shortlist.results.predicting import new_predictions, prediction_table
from shortlist.results.wording import rows_used
from shortlist.runtime.destination import PathLike
from shortlist.runtime.lazy import lazy
from shortlist.signatures import public
from shortlist.storage.portable import Portable
from shortlist.tables.document import Document
from shortlist.tables.formats import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCALES = ("response", "original")

Plots = dict[str, Callable[[], "Figure"]]  # by kind, with the default first


@dataclass(frozen=True)
class Undrawable:
    """Stands for a plot that does not suit this result, so that asking for it tells why."""

    reason: str

    def __call__(self) -> "Figure":
        raise ShortlistError(self.reason)


class Result(ABC):
    """What every result can do. Printing it shows its summary."""

    level: float = 0.95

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
    def plot(self, kind: str | None = None, labels: Labelling = None) -> "Figure":
        """A matplotlib figure: of one of `plot_kinds`, and by default the first.

        Args:
            labels: Names to show for columns, as in {"bwt": "Birth weight (g)"}. By default,
                those of an SPSS or Stata file.
        """
        plots = self._plots(labels)
        if not (isinstance(kind, str) and kind in plots):
            kinds = self.plot_kinds
            kind = kinds[0] if kind is None else choice("kind of plot", kind, kinds)
        return plots[kind]()

    @property
    def plot_kinds(self) -> list[str]:
        """The plots that it has, with the default first."""
        return [
            kind for kind, plot in self._plots(None).items() if not isinstance(plot, Undrawable)
        ]

    @abstractmethod
    def _plots(self, labels: Labelling) -> Plots:
        """It imports the figures itself, so that matplotlib is loaded only for a plot."""

    def _level(self, level: float | None) -> float:
        return self.level if level is None else confidence_level(level)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")


class Predicts(Result):
    """What every model can do, even one that was loaded without its rows."""

    @property
    @abstractmethod
    def predictor(self) -> Predictor: ...

    @property
    @abstractmethod
    def ranges(self) -> Ranges: ...

    @property
    def bounds_the_mean(self) -> bool:
        """Whether its bands give confidence intervals. Asking spares the cost of making them."""
        return True

    @property
    def bands(self) -> Bands:
        raise ShortlistError("This result has no intervals. Leave out the option interval.")

    @abstractmethod
    def equation(self) -> str:
        """The formula of its predictions, with enough digits to give them."""

    @public()
    def predict(
        self,
        new: Any = None,
        interval: str | None = None,
        level: float | None = None,
        *,
        scale: str = "response",
        options: PredictOptions,
    ) -> pd.DataFrame:
        """The predictions for a new table, or for the rows used, on the scale of the response.

        Args:
            interval: "confidence" for the mean, or "prediction" for a new observation.
            scale: "original" undoes a log or square root of the response.
        """
        predictor, level = self.predictor.with_options(options), self._level(level)
        kind = "" if interval is None else choice("interval", interval, INTERVALS)
        if kind == "confidence" and not self.bounds_the_mean:
            raise ShortlistError(NO_CONFIDENCE)
        bands = self.bands.with_options(options) if kind else None
        predicted, notes = self._predicted(options), bands.notes(kind) if bands else []
        original = choice("scale", scale, SCALES) == "original"
        if original and not self._back:
            notes.append(f"There is no log or square root to undo: these are of {predicted}.")
        if back := self._back:
            own = f"mean {back.transform.operand.label}"
            if original:
                predictor, predicted = Retransformed(predictor, back), own
                bands = bands and RetransformedBands(bands, back)
            else:
                notes.append(
                    f'The predictions are of {predicted}. For {own}, use scale="original".'
                )
        if new is None:
            table = self._own_rows(predictor, bands, kind, level)
        else:
            table = new_predictions(as_source(new), self.ranges, predictor, bands, kind, level)
        table.attrs["predicted"] = predicted
        return with_notes(table, notes)

    def save(self, path: PathLike) -> None:
        """As a JSON file that holds no rows, for `load` and the command predict."""
        from shortlist.storage.files import write_record

        portable, data = self._portable()
        write_record(portable, path, data)

    @property
    @abstractmethod
    def _back(self) -> Retransformation | None:
        """Where the predictions are of a log or a square root: the way back."""

    @abstractmethod
    def _predicted(self, options: PredictOptions) -> str: ...

    @abstractmethod
    def _own_rows(
        self, predictor: Predictor, bands: Bands | None, interval: str, level: float
    ) -> pd.DataFrame: ...

    @abstractmethod
    def _portable(self) -> tuple[Portable, PathLike | None]:
        """With the file of its data, if any."""


class Trained(Predicts):
    """The result of a procedure, which validation can redo on other rows."""

    design: Design
    source: Source
    procedure: Procedure

    @property
    @abstractmethod
    def outcome(self) -> Outcome:
        """What the procedure learned from all the rows."""

    @property
    def entrant(self) -> Entrant:
        """As validation takes it."""
        return Entrant(self.procedure.label, self.procedure, self.design, self.outcome)

    @property
    def predictor(self) -> Predictor:
        return self.outcome.predictor

    @property
    def ranges(self) -> Ranges:
        return self.design.ranges

    def equation(self) -> str:
        return equation_of(self.design, self.predictor)

    @lazy
    def _back(self) -> Retransformation | None:
        return Retransformation.where_due(self.design, self.predictor)

    def _predicted(self, options: PredictOptions) -> str:
        return kind_of(self.design).predicted(self.design, options)

    def missing(self) -> pd.DataFrame:
        """By variable: its gaps, their share of the rows, and the rows that lack it alone."""
        return Missing.of(self.design, self.source).table()

    def imputations(self) -> list[pd.DataFrame]:
        """The model's columns as each imputation filled them, with the index of the table."""
        index = self.source.index[self.design.rows]
        return [as_frame(own).set_axis(index) for own in require_imputations(self.design).tables]

    def _own_rows(
        self, predictor: Predictor, bands: Bands | None, interval: str, level: float
    ) -> pd.DataFrame:
        data = self.design.data
        bounds = bands.bounds(data, interval, level) if bands else None
        table = prediction_table(predictor, predictor.predict(data), bounds)
        table.iloc[predictor.unsupported(data)] = np.nan
        return with_notes(by_row(table, self.design, self.source), predictor.cautions(data))

    @property
    def _title(self) -> str:
        """Of the model that predicts."""
        return title_of(self.design)

    def _portable(self) -> tuple[Portable, PathLike | None]:
        design, label = self.design, self.procedure.label
        try:
            bands: Bands | str = self.bands
        except ShortlistError as error:
            bands = str(error)
        portable = Portable(
            title=self._title,
            origin=f"This is the {label}, from {rows_used(design)}.",
            predicted=self._predicted(PredictOptions()),
            back=self._back,
            equation=self.equation(),
            notes=tuple(self.notes),
            level=self.level,
            reading=Reading.of(design),
            predictor=self.predictor,
            bands=bands,
            procedure=label,
            null=fit_design(design.null()).predictor,
        )
        return portable, self.source.path


def title_of(design: Design) -> str:
    return f"{described(design).title}: {design.formula.brief}"


def by_row(table: pd.DataFrame, design: Design, source: Source) -> pd.DataFrame:
    """A table of the rows in use, each once, with their index in the user's table."""
    if design.individuals is None:
        return table.set_axis(source.index[design.rows])
    rows, first = np.unique(design.rows, return_index=True)
    return table.iloc[first].set_axis(source.index[rows])


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    table.attrs["notes"] = list(dict.fromkeys([*table.attrs.get("notes", ()), *notes]))
    return table
