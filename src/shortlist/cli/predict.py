"""`shortlist predict`."""

import shortlist as sl
from shortlist.cli.options import File, Output, Reading
from shortlist.cli.output import show
from shortlist.cli.using import Scoring
from shortlist.errors import ShortlistError


def predict(
    model: str,
    file: File,
    /,
    *,
    level: float | None = None,
    validate: bool = False,
    scoring: Scoring = Scoring(),
    reading: Reading = Reading(),
    output: Output = Output(),
) -> None:
    """Predict new rows from a saved model.

    Args:
        model: The .json file that --save wrote.
        level: The level of intervals; by default the one that the model was made with.
        validate: In place of the predictions, measure how well they match the table's response.
    """
    from shortlist.data.source import as_source
    from shortlist.tables.document import Document

    if reading.copies is not None:
        raise ShortlistError("--copies is for fitting. predict takes one table, so leave it out.")
    saved, table = sl.load(model), as_source(reading.read(file))
    if validate:
        options = scoring.options.given() | {"level": saved.level if level is None else level}
        show(sl.cross_validate(saved, test=table, **options).summary(), output)
        return
    predictions = scoring.predictions(saved, table, None, level)
    document = Document(saved.stored.title, [], table.notes)
    show(scoring.added_to(document, predictions, table, output), output)
