"""xlsx, xls and ods files."""

import os
import pickle
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from shortlist import limits
from shortlist.data.cells import RawColumn, as_cell, as_cells, quoted
from shortlist.data.files import archive_sizes
from shortlist.data.grid import Grid
from shortlist.data.header import filled_cells, find_header, head_rows
from shortlist.data.options import Options, spelled
from shortlist.errors import ShortlistError, counted, listing, suggestion

# Empty cells cost memory but take no room in the file, so a small file may span only so many.
_FREE_CELLS = 3_000_000
_CELL_BYTES = 128
_WORKBOOK_PART = re.compile(r"_rels/\.rels|xl/|content\.xml", re.IGNORECASE)


def read_workbook(data: bytes, options: Options) -> Grid:
    size = len(data)
    if data.startswith(b"PK"):
        members = archive_sizes(data)
        size = sum(members.values())
        if not any(_WORKBOOK_PART.match(name) for name in members):
            raise ShortlistError("It is a zip archive but no workbook. Unpack the table from it.")
    sheet = _sheet(data, options.sheet, min(limits.SHEET_CELLS, _FREE_CELLS + size))
    if "name" not in sheet:
        wanted = str(options.sheet or "")
        raise ShortlistError(
            f"It has no sheet {quoted(wanted)}. {suggestion(wanted, sheet['names'])}"
        )
    rows, left = sheet["rows"], sheet["left"]
    head = {
        number: filled_cells(map(as_cell, row), left)
        for number, row in islice(rows.items(), head_rows(sheet["width"], options.header))
    }
    header = find_header({number: row for number, row in head.items() if row}, options.header)
    body = {number: row for number, row in rows.items() if number > header.last_row}
    columns = {
        at: _column(cells) for at, cells in enumerate(zip(*body.values(), strict=True), left)
    }
    return Grid(header, columns, np.fromiter(body, np.int64), _notes(sheet, options))


def _sheet(data: bytes, wanted: str | int | None, most_cells: int) -> dict[str, Any]:
    done = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("sheets.py")],
        input=pickle.dumps((data, wanted, most_cells, most_cells * _CELL_BYTES)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        check=False,
    )
    if done.returncode == 0:
        return pickle.loads(done.stdout)
    complaint = done.stderr.decode(errors="replace").strip()
    if re.search(
        "MemoryError|memory allocation|capacity overflow|too (many|large)|limit", complaint
    ):
        raise ShortlistError(
            f"A sheet spans more than {most_cells:,} cells, the limit for a file of its size. "
            "Delete any stray cell far below or beside the table, or save the table as CSV."
        )
    if "PasswordError" in complaint:
        raise ShortlistError("It is protected by a password. Save a copy without one.")
    cause = quoted(complaint.rpartition("\n")[2].rpartition("Error: ")[2])
    raise ShortlistError(f"It is damaged, or no workbook ({cause}). Save it again as xlsx or CSV.")


def _column(values: tuple[Any, ...]) -> RawColumn:
    if all(type(value) is float or value == "" for value in values):
        return np.array([np.nan if value == "" else value for value in values])
    return as_cells(np.array(values, dtype=object))


def _notes(sheet: dict[str, Any], options: Options) -> list[str]:
    notes = []
    others = [name for name in sheet["names"] if name != sheet["name"]]
    if others and options.sheet is None:
        notes.append(
            f"Read the sheet {quoted(sheet['name'])}, not {listing(map(quoted, others), 'or', 6)}. "
            f"To choose another, use {spelled('sheet', others[0])}."
        )
    if sheet["merged"]:
        notes.append(f"Filled {counted(sheet['merged'], 'merged cell')} with the value shown.")
    return notes
