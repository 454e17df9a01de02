"""A file as a data frame: its format is told by its content, whatever its name."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from shortlist.data.delimited import read_delimited
from shortlist.data.extras import extra_format, read_extra
from shortlist.data.files import file_bytes
from shortlist.data.grid import table_in
from shortlist.data.header import no_rows
from shortlist.data.options import Marks, Options, checked_options
from shortlist.data.origin import Origin
from shortlist.data.tidying import typed_frame
from shortlist.data.workbooks import read_workbook
from shortlist.errors import ShortlistError
from shortlist.signatures import public

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NO_TABLE = {
    rb"%PDF-": "a PDF document",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"': "JSON",
    rb"RD[AX][23]\n": "an R workspace, unlike the file that saveRDS() writes",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"SQLite format|ARROW1\x00|\x28\xb5\x2f\xfd|\x1f\x8b": "in a format that cannot be read",
}


@public()
def read_table(
    source: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    missing: Marks | Mapping[str, Marks] | None = None,
) -> pd.DataFrame:
    """Read a table from a file, or from standard input if `source` is "-".

    Every repair is listed in `.attrs["notes"]`. A column that cannot be typed stays text, and is
    refused when a formula uses it. Each option replaces what would be worked out from the file.

    Args:
        source: A text table, a workbook, or a Parquet, SPSS, Stata, SAS or RDS file.
        sheet: A sheet's name, or its number from 1.
        separator: One character, or "tab" or "space".
        decimal: "." or ",".
        encoding: Such as "cp1250".
        header: The row of column names, from 1, as a spreadsheet shows it.
        missing: The marks of a missing value, such as ["NA", "-999"]. Those of one column are
            written ["rating=99"] or {"rating": [99]}.
    """
    if not isinstance(source, str | os.PathLike):
        raise ShortlistError(
            f'read_table needs a path, or "-" for standard input, not {type(source).__name__}.'
        )
    options = checked_options(sheet, separator, decimal, encoding, header, missing)
    path = None if source == "-" else Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    try:
        return _read(file_bytes(path), path, options)
    except ShortlistError as error:
        where = "standard input" if path is None else f'"{path}"'
        raise ShortlistError(f"Cannot read {where}. {error}") from error.__cause__


def _read(data: bytes, path: Path | None, options: Options) -> pd.DataFrame:
    origin = Origin(
        path=None if path is None else str(path.absolute()),
        options={name: value for name, value in vars(options).items() if value is not None},
        decimal=options.decimal,
    )
    is_workbook = data.startswith(_WORKBOOK)
    if options.sheet is not None and not is_workbook:
        raise ShortlistError("It is no workbook, so it has no sheets. Leave out the sheet option.")
    if kind := extra_format(data):
        variables, origin.notes = read_extra(kind, data)
        if not variables or not (rows := len(variables[0].values)):
            raise no_rows()
        return typed_frame(variables, np.arange(rows) + 1, options, origin)
    for magic, what in _NO_TABLE.items():
        if re.match(magic, data):
            raise ShortlistError(f"It is {what}. Save the table as CSV or xlsx.")
    grid = read_workbook(data, options) if is_workbook else read_delimited(data, options)
    table = table_in(grid)
    origin.notes, origin.separator = table.notes, grid.separator
    origin.decimal_marks = grid.parsed_marks
    return typed_frame(table.variables, table.row_numbers, options, origin)
