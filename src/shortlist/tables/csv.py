"""CSV: the document's first table, whole and at full precision."""

import csv
import io
import math
import re
from typing import Any

from shortlist.errors import ShortlistError
from shortlist.tables.cells import is_missing
from shortlist.tables.document import Document
from shortlist.tables.text import printable

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def render(document: Document) -> str:
    if not document.tables:
        raise ShortlistError("This result has no table to write as CSV. Choose another format.")
    frame = document.tables[0].frame
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_field, frame.columns))
    writer.writerows(map(_field, row) for row in frame.itertuples(index=False, name=None))
    return output.getvalue().removesuffix("\n")


def _field(value: Any) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, float) and math.isinf(value):
        return "Inf" if value > 0 else "-Inf"  # as both R and pandas read them
    text = str(value)
    # A leading apostrophe makes a spreadsheet take the cell as text.
    return printable(f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text)
