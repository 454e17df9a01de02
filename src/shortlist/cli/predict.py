"""`shortlist predict`, and the option --save."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import shortlist as sl
from shortlist.cli.options import File, Interval, Output, Predicting, Reading, given
from shortlist.cli.output import show, warn, with_predictions
from shortlist.options import PredictOptions
from shortlist.runtime.destination import MODEL_FORMATS, Destination

if TYPE_CHECKING:
    from shortlist.results.result import Trained

Save = Annotated[
    str | None, Parameter(group="Output", help="Save the model in this .json file, for predict.")
]


class ModelFile:
    """Made before the work, so that a bad path is refused at once."""

    def __init__(self, path: str | None, *inputs: str | None) -> None:
        self.path = None if path is None else Destination(path, MODEL_FORMATS, inputs).given

    def save(self, result: "Trained") -> None:
        if self.path is not None:
            result.save(self.path)
            warn(f"Wrote the model to {self.path}")


def predict(
    model: str,
    file: File,
    /,
    *,
    id: list[str] | None = None,
    interval: Interval = None,
    level: float | None = None,
    validate: bool = False,
    predicting: Predicting = PredictOptions(),
    reading: Reading = Reading(),
    output: Output = Output(),
) -> None:
    """Predict new rows from a saved model.

    Args:
        model: The .json file that --save wrote.
        id: A column that names the rows, to show beside each prediction. Repeat it for several.
        level: The level of intervals; by default the one that the model was made with.
        validate: In place of the predictions, measure how well they match the table's response.
    """
    from shortlist.data.columns import MISSING
    from shortlist.data.source import as_source
    from shortlist.design.binding import find_column
    from shortlist.tables.document import Document

    saved, table = sl.load(model), as_source(reading.read(file))
    if validate:
        options = given(predicting) | {"level": level or saved.level}
        show(sl.cross_validate(saved, test=table, **options).summary(), output)
        return
    predictions = saved.predict(table, interval, level, **given(predicting))
    names = {}
    for name in (find_column(table, each) for each in id or ()):
        labels = table.labels(name)
        names[name] = [None if code == MISSING else labels.levels[code] for code in labels.codes]
    caption = f"Predictions of {saved.stored.predicted}."
    if interval:
        caption += f" The limits are {100 * (level or saved.level):g}% {interval} intervals."
    document = Document(saved.stored.title, [], table.notes)
    show(with_predictions(document, predictions, caption, output, names), output)
