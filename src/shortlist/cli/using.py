"""What a command does with its model besides showing it: predict with it, and save it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from shortlist.cli.options import Output, Reading
from shortlist.cli.output import warn
from shortlist.errors import counted, listing
from shortlist.options import PredictOptions
from shortlist.runtime.destination import MODEL_FORMATS, Destination

if TYPE_CHECKING:
    import pandas as pd

    from shortlist.results.result import Predicts
    from shortlist.tables.document import Document

Save = Annotated[
    str | None, Parameter(group="Output", help="Save the model in this .json file, for predict.")
]
Predict = Annotated[
    str | None, Parameter(group="Predictions", help="A table of new rows to predict.")
]


class ModelFile:
    """Made before the work, so that a bad path is refused at once."""

    def __init__(self, path: str | None, *inputs: str | None) -> None:
        self.path = None if path is None else Destination(path, MODEL_FORMATS, inputs).given

    def save(self, result: "Predicts") -> None:
        if self.path is not None:
            result.save(self.path)
            warn(f"Wrote the model to {self.path}")


@Parameter(name="*", group="Predictions")
@dataclass(frozen=True)
class Scoring:
    id: list[str] | None = None
    """A column that names the new rows, to show beside each prediction. Repeat it for several."""
    interval: Literal["confidence", "prediction"] | None = None
    """The kind of interval: for the mean, or for a new observation."""
    scale: Literal["response", "original"] = "response"
    """Choose original to undo a log or square root of the response."""
    options: Annotated[PredictOptions, Parameter(name="*")] = field(default_factory=PredictOptions)

    def warn_if_idle(self, file: str | None, in_means: bool = False) -> None:
        """Without a table to predict, a flag would be passed over in silence."""
        flags: dict[str, object] = {"id": self.id, "interval": self.interval}
        if not in_means:
            flags |= {"scale": self.scale != "response", **self.options.given()}
        if file is None and (idle := [f"--{name}" for name, given in flags.items() if given]):
            warn(f"Note: {listing(idle)} changed nothing. To predict, add --predict FILE.")

    def predictions(
        self, result: "Predicts", table: object, interval: str | None, level: float | None = None
    ) -> "pd.DataFrame":
        """`interval` serves unless the flag names one."""
        from shortlist.data.source import as_source
        from shortlist.results.predicting import filled_columns

        interval, table = self.interval or interval, as_source(table)
        level = result.level if level is None else level
        found = result.predict(table, interval, level, scale=self.scale, **self.options.given())
        limits = f", with {100 * level:g}% {interval} intervals" * bool(interval)
        found.attrs["caption"] = f"Predictions of {found.attrs['predicted']}{limits}."
        if any(filled := filled_columns(table, result.ranges, result.predictor)):
            found.insert(found.shape[1], "filled", filled, allow_duplicates=True)
        return found

    def added_to(
        self, document: "Document", predictions: "pd.DataFrame", table: object, output: Output
    ) -> "Document":
        """With a row for each new row. In CSV, these are the table that is shown."""
        from shortlist.tables.document import Table

        frame = predictions.reset_index(drop=True)
        notes = [*document.notes, *predictions.attrs["notes"]]
        if blank := int(frame.iloc[:, 0].isna().sum()):
            notes.append(
                f"No prediction for {counted(blank, 'new row')}, as when a value is missing."
            )
        for place, (name, values) in enumerate(self._names(table, len(frame)).items()):
            frame.insert(place, f"{name} (id)" if name in predictions else name, values)
        own = Table("predictions", "Predictions", frame, predictions.attrs["caption"])
        blocks = [own, *document.blocks] if output.format == "csv" else [*document.blocks, own]
        return replace(document, blocks=blocks, notes=notes)

    def of_file(
        self,
        document: "Document",
        result: "Predicts",
        file: str | None,
        reading: Reading,
        output: Output,
        interval: str | None = None,
        level: float | None = None,
    ) -> "Document":
        if file is None:
            return document
        table = reading.read_another(file)
        return self.added_to(
            document, self.predictions(result, table, interval, level), table, output
        )

    def _names(self, table: object, count: int) -> Mapping[str, Sequence[object]]:
        from shortlist.data.source import as_source
        from shortlist.design.binding import find_column

        if not self.id:
            return {"row": range(1, count + 1)}
        source = as_source(table)
        columns = {name: source.labels(name) for name in (find_column(source, n) for n in self.id)}
        return {
            name: [labels.levels[code] if code >= 0 else None for code in labels.codes]
            for name, labels in columns.items()
        }
