"""A file's columns as a data frame, each typed as far as it can be."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shortlist import limits
from shortlist.arrays import Ints
from shortlist.data.cells import Cells, Unreadable, quoted
from shortlist.data.codes import code_notes, has_long_ids, twins
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Labels
from shortlist.data.conventions import Conventions, gather_evidence
from shortlist.data.kinds import looks_measured, type_cells
from shortlist.data.levels import name_key, tidy
from shortlist.data.options import Options
from shortlist.data.origin import Origin
from shortlist.data.variables import Stored, Variable, with_labels, without_marks
from shortlist.errors import counted


def typed_frame(
    variables: Sequence[Variable], row_numbers: Ints, options: Options, origin: Origin
) -> pd.DataFrame:
    names = [variable.name for variable in variables]
    notes: dict[str, list[str]] = {name: [] for name in names}
    marks = _marks_by_column(options.missing, names, origin)
    columns = [_decoded(v, marks[v.name], notes[v.name]) for v in variables]
    texts = (column for column in columns if isinstance(column, Cells))
    evidence = gather_evidence(texts, origin.decimal_marks)
    origin.decimal_marks, origin.date_orders = evidence.decimal_marks, evidence.date_orders
    conventions = origin.conventions(lambda: evidence)
    arrays = []
    for name, column in zip(names, columns, strict=True):
        try:
            arrays.append(_array(name, column, conventions, notes[name]))
        except Unreadable as error:
            assert isinstance(column, Cells)
            arrays.append(_as_written(column))
            origin.faults[name] = (error.value, int(row_numbers[error.position]), error.problem)
        notes[name] += _serial_notes(name, column)
        if isinstance(column, Labels) and column.numbers:
            origin.level_numbers[name] = dict(zip(column.levels, column.numbers, strict=True))
    for name, count in Counter(names).items():
        if count > 1:
            notes[name].append(f"{count} columns have this name, so no formula can use it.")
    origin.column_notes = {name: found for name, found in notes.items() if found}
    origin.titles = {v.name: title for v in variables if (title := tidy(v.title))}
    frame = pd.DataFrame(dict(enumerate(arrays)), copy=False)
    frame.columns = names
    frame.attrs = origin.as_attrs()
    return frame


def _marks_by_column(
    given: tuple[str, ...] | None, names: list[str], origin: Origin
) -> dict[str, list[str]]:
    """A mark such as rating=99 is for that column alone, and leaves the usual marks in force."""
    marks: dict[str, list[str]] = {name: [] for name in names}
    origin.keeps_marks = given == ()
    for mark in given or ():
        scope, _, own = mark.rpartition("=")
        alike = [name for name in marks if scope and name_key(name) == name_key(scope)]
        for name in [scope] if scope in alike else alike or marks:
            marks[name].append(own.strip() if alike else mark)
        if not alike and re.search(r"\w", scope):
            origin.notes.append(f"`missing` names {quoted(scope)}, which is no column.")
        elif not alike:
            origin.keeps_marks = True
    return marks


def _decoded(variable: Variable, marks: list[str], notes: list[str]) -> Stored:
    """Marks go first: they may be codes, and must not count among the values with a label."""
    column, count = without_marks(variable, marks) if marks else (variable.values, 0)
    if count:
        notes.append(f"read {counted(count, 'cell')} as missing, as `missing` asks.")
    column, found = with_labels(column, variable.labels)
    notes += found
    return column


def _array(name: str, column: Stored, conventions: Conventions, notes: list[str]) -> Any:
    """The column as pandas holds it. Its repairs are added to `notes`."""
    if isinstance(column, Labels) and (column.levels != LOGICAL_LEVELS or column.numbers):
        return pd.Categorical.from_codes(column.codes, column.levels, ordered=column.ordered)
    if isinstance(column, Cells):
        if _is_free_text(column) or has_long_ids(column.values):
            return _as_written(column)
        typed = type_cells(column, conventions)
        notes += typed.notes
        if not isinstance(typed.values, Labels):
            stays_text = typed.values.dtype.kind == "f" and bool(twins(column.values))
        else:
            levels = typed.values.levels
            stays_text = levels != LOGICAL_LEVELS and set(levels) == set(column.values)
        if stays_text:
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
