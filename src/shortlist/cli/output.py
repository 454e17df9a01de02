"""Results go to standard output, and everything else to standard error."""

import sys
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shortlist.cli.options import Output

if TYPE_CHECKING:
    import pandas as pd

    from shortlist.tables.document import Document

WIDTH = 100


def show(document: "Document", output: Output) -> None:
    from shortlist.tables.formats import render

    print(render(document.only(output.table) if output.table else document, output.format))
    if output.format == "csv":  # which has no place for notes
        for note in document.notes:
            warn(f"Note: {note}")


def warn(message: str) -> None:
    from shortlist.tables.text import printable

    for line in map(printable, message.split("\n")):
        # An indented line points at a token, and a log or a script wants a message on one line.
        if not line.startswith(" ") and sys.stderr.isatty():
            line = textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False)
        print(line, file=sys.stderr)


def with_predictions(
    document: "Document",
    predictions: "pd.DataFrame",
    caption: str,
    output: Output,
    names: Mapping[str, Sequence[object]] | None = None,
) -> "Document":
    """The summary with a row for each new row. In CSV, these are the table that is shown."""
    from shortlist.errors import counted
    from shortlist.tables.document import Table

    frame = predictions.reset_index(drop=True)
    blank = int(frame.iloc[:, 0].isna().sum())
    for place, (name, values) in enumerate((names or {"row": range(1, len(frame) + 1)}).items()):
        frame.insert(place, f"{name} (id)" if name in predictions else name, values)
    table = Table("predictions", "Predictions", frame, caption)
    blocks = [table, *document.blocks] if output.format == "csv" else [*document.blocks, table]
    notes = [*document.notes, *predictions.attrs.get("notes", ())]
    if blank:
        notes.append(f"No prediction for {counted(blank, 'new row')}, as when a value is missing.")
    return replace(document, blocks=blocks, notes=notes)
