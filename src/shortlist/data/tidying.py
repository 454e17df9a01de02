"""A file's columns as a data frame, each typed as far as it can be."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from shortlist import limits
from shortlist.arrays import Ints
from shortlist.data.cells import Cells, Unreadable, flags, text_of
from shortlist.data.codes import code_notes
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Labels
from shortlist.data.conventions import Conventions, gather_evidence
from shortlist.data.frames import Stored
from shortlist.data.kinds import has_long_ids, looks_measured, type_cells
from shortlist.data.numerals import numeral
from shortlist.data.options import Options
from shortlist.data.origin import Origin
from shortlist.errors import counted


def typed_frame(
    columns: Mapping[str, Stored], row_numbers: Ints, options: Options, origin: Origin
) -> pd.DataFrame:
    notes = {name: origin.column_notes.get(name, []) for name in columns}
    if options.missing:
        columns = {
            name: _without_marks(column, options.missing, notes[name])
            for name, column in columns.items()
        }
    texts = (column for column in columns.values() if isinstance(column, Cells))
    evidence = gather_evidence(texts, origin.decimal_marks)
    origin.decimal_marks, origin.date_orders = evidence.decimal_marks, evidence.date_orders
    conventions = Conventions(lambda: evidence, origin.separator, options.decimal, options.missing)
    arrays = {}
    for name, column in columns.items():
        try:
            arrays[name] = _array(name, column, conventions, notes[name])
        except Unreadable as error:
            assert isinstance(column, Cells)
            arrays[name] = _as_written(column)
            origin.faults[name] = (error.value, int(row_numbers[error.position]), error.problem)
    for name, column in columns.items():
        notes[name] += _serial_notes(name, column)
    origin.column_notes = {name: found for name, found in notes.items() if found}
    frame = pd.DataFrame(arrays, copy=False)
    frame.attrs = origin.as_attrs()
    return frame


def _without_marks(column: Stored, marks: tuple[str, ...], notes: list[str]) -> Stored:
    """The user's marks match as text and as numbers, so -999 is also -999.0."""
    numbers = [found[:2] for found in map(numeral, marks) if found and not found.unit]
    codes = {comma if np.isnan(point) else point for point, comma in numbers}

    def is_marked(cell: str | float) -> bool:
        found = numeral(cell) if codes else None
        values = {value for value in found[:2] if value == value} if found else set()
        return text_of(cell) in marks or (bool(values) and values <= codes)

    if isinstance(column, Labels):
        kept = ~flags(level in marks for level in column.levels)
        cells = Cells(column.codes, list(column.levels))
        count, cells = cells.counts[~kept].sum(), cells.only(kept)
        column = Labels(cells.codes, tuple(map(str, cells.values)))
    elif isinstance(column, Cells):
        kept = ~flags(map(is_marked, column.values))
        count, column = column.counts[~kept].sum(), column.only(kept)
    elif column.dtype.kind in "fiu":
        marked = np.isin(column, list(codes))
        count = marked.sum()
        column = np.where(marked, np.nan, column) if count else column
    else:
        count = 0
    if count:
        notes.append(f"read {counted(int(count), 'cell')} as missing, as `missing` asks.")
    return column


def _array(name: str, column: Stored, conventions: Conventions, notes: list[str]) -> Any:
    """The column as pandas holds it. Its repairs are added to `notes`."""
    if isinstance(column, Labels) and column.levels != LOGICAL_LEVELS:
        return pd.Categorical.from_codes(column.codes, column.levels)
    if isinstance(column, Cells):
        if _is_free_text(column) or has_long_ids(column):
            return _as_written(column)
        typed = type_cells(column, conventions)
        notes += typed.notes
        levels = typed.values.levels if isinstance(typed.values, Labels) else None
        if levels and levels != LOGICAL_LEVELS and set(levels) == set(column.values):
            return _as_written(column)
        column = typed.values
    if not isinstance(column, Labels):
        notes += code_notes(name, column) if column.dtype.kind in "fiu" else []
        return column
    if column.levels != LOGICAL_LEVELS:
        return _as_written(Cells(column.codes, list(column.levels)))
    truths, absent = column.codes == 1, column.codes == MISSING
    return pd.arrays.BooleanArray(truths, absent) if absent.any() else truths


def _serial_notes(name: str, column: Stored) -> list[str]:
    """Points out dates that a spreadsheet saved as its own day numbers, of 1954 to 2064."""
    if not isinstance(column, np.ndarray) or column.dtype.kind not in "fiu":
        return []
    if not re.search("date|datum|fecha", name, re.IGNORECASE):
        return []
    if not 20_000 < np.fmin.reduce(column) <= np.fmax.reduce(column) < 60_000:
        return []
    return ["these look like a spreadsheet's days since 1899-12-30. They were kept as numbers."]


def _is_free_text(cells: Cells) -> bool:
    """Identifiers and remarks are seldom used, so they are typed only if a formula asks."""
    return len(cells.values) > limits.LEVELS and not any(map(looks_measured, cells.values[:200]))


def _as_written(cells: Cells) -> Any:
    if cells.strings is not None:
        return cells.strings
    return pd.Series(cells.values).array.take(cells.codes, allow_fill=True)
