"""A column before it is typed: its distinct values, and which of them each row holds."""

import datetime
import json
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shortlist.arrays import Flags, Ints
from shortlist.data.columns import LOGICAL_LEVELS, MISSING
from shortlist.runtime.lazy import lazy

Cell = str | float  # "" is an empty cell

EXACT_WHOLE = 10**15  # longer whole numbers are identifiers, which a float would round


@dataclass(frozen=True, eq=False)
class Cells:
    """Typing looks at each distinct value once, however many rows there are."""

    codes: Ints  # places in `values`, or MISSING for an empty cell
    values: list[Cell]  # each is in use
    strings: Any = None  # the same as a pandas array, if it came as one: remaking it is slow

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Flags | slice) -> "Cells":
        taken = Cells(self.codes[rows], self.values)
        return taken.only(taken.counts > 0)

    @lazy
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def only(self, kept: Flags) -> "Cells":
        """With the rows of all other values emptied."""
        if kept.all():
            return self
        recode = np.append(np.where(kept, np.cumsum(kept) - 1, MISSING), MISSING)
        return Cells(recode[self.codes], [self.values[code] for code in np.flatnonzero(kept)])

    def spread(self, per_value: NDArray[Any], empty: object) -> NDArray[Any]:
        """One item a row, from one item a value."""
        return np.append(per_value, np.array(empty, per_value.dtype))[self.codes]


RawColumn = Cells | NDArray[Any]  # an array holds numbers that a library has already read


class Unreadable(Exception):
    """A column that cannot be typed, with the cell that shows why."""

    def __init__(self, cells: Cells, culprits: Flags, problem: str, fix: str) -> None:
        self.position = int(np.argmax(cells.spread(culprits, False)))
        self.value = cells.values[cells.codes[self.position]]
        self.problem, self.fix = problem, fix


def as_cells(values: Any) -> Cells:
    """From a pandas or numpy array of anything."""
    if values.dtype == bool:
        return Cells(values.astype(np.int64), list(LOGICAL_LEVELS))[:]
    is_text = pd.api.types.infer_dtype(values) == "string"
    if not is_text:
        values = np.array([as_cell(value) for value in values], dtype=object)
    codes, distinct = pd.factorize(values)
    strings = values if isinstance(values.dtype, pd.StringDtype) else None
    cells = Cells(codes.astype(np.int64, copy=False), distinct.tolist(), strings)
    if is_text and all(map(str.strip, cells.values)):  # type: ignore[arg-type]
        return cells
    return cells.only(~flags(map(is_blank, cells.values)))


def as_cell(value: object) -> Cell:
    """Any value as a number, or else as the text that a clean file would hold."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return value if value == value else ""
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, bool | np.bool_):
        return LOGICAL_LEVELS[int(value)]
    if isinstance(value, np.datetime64):
        return as_cell(pd.Timestamp(value))
    if isinstance(value, np.timedelta64):
        return as_cell(pd.Timedelta(value))
    if isinstance(value, Integral) and abs(int(value)) >= EXACT_WHOLE:
        return str(value)
    if isinstance(value, Real | Decimal):
        return as_cell(float(value))
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        sign = "-" if value.days < 0 else ""
        return f"{sign}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip()


def is_filled(column: RawColumn) -> Flags:
    return column.codes != MISSING if isinstance(column, Cells) else ~np.isnan(column)


def cell_at(column: RawColumn, row: int) -> Cell:
    if isinstance(column, Cells):
        return "" if column.codes[row] == MISSING else column.values[column.codes[row]]
    return as_cell(column[row])


def text_of(cell: Cell) -> str:
    return cell.strip() if isinstance(cell, str) else f"{cell + 0.0:.15g}"


def quoted(cell: Cell) -> str:
    """For a message: short, and with no control character that could act on a terminal."""
    text = cell if isinstance(cell, str) else text_of(cell)
    text = text if len(text) <= 60 else text[:57] + "..."
    return f'"{text}"' if text.isprintable() else json.dumps(text)


def flags(truths: Iterable[object]) -> Flags:
    return np.fromiter(map(bool, truths), dtype=bool)
