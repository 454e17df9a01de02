"""Whether a row's numbers sum up those of other rows."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from shortlist import limits
from shortlist.arrays import Floats, Ints
from shortlist.data.cells import Cells, RawColumn, cell_at, flags
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import numeral

_SUBTOTAL = re.compile(r"\b(?:sub-?)?totals?\b", re.IGNORECASE)
_HUGE = 1e150  # its square would overflow
Readings = list[tuple[float, Floats]]  # a cell and the numbers above it, under each decimal mark


def _readings(column: RawColumn) -> list[Floats]:
    """The column's numbers under each decimal mark."""
    if not isinstance(column, Cells):
        return [column.astype(np.float64, copy=False)]
    found = [numeral(value) or (np.nan, np.nan) for value in column.values]
    return [column.spread(np.array([pair[mark] for pair in found]), np.nan) for mark in (0, 1)]


def numbers_with_columns(columns: list[RawColumn], row: int, end: int) -> list[Readings]:
    pairs = []
    for column in columns:
        cell = cell_at(column, row)
        if cell == "" or is_number_mark(cell) or not numeral(cell):
            continue
        ways = _readings(column)
        readings = [(float(way[row]), way[:end][np.abs(way[:end]) < _HUGE]) for way in ways]
        pairs.append([(x, above) for x, above in readings if abs(x) < _HUGE and len(above) > 1])
    return pairs


def equals(statistic: Callable[[Floats], Any], readings: Readings) -> bool:
    """To the digits shown, give or take the rounding of the numbers above."""
    for value, above in readings:
        decimals = len(np.format_float_positional(value).partition(".")[2])
        if abs(statistic(above) - value) <= 0.5 * 10.0**-decimals + 2e-3 * abs(value):
            return True
    return False


def is_exact_sum(readings: Readings) -> bool:
    exact = [(x, above) for x, above in readings if abs(above.sum() - x) <= 1e-9 * abs(x)]
    return is_sum(exact)


def is_sum(readings: Readings) -> bool:
    """A sum of zeros and one value equals that value by chance, so it shows nothing."""
    return equals(
        np.sum, [(x, above) for x, above in readings if x and np.count_nonzero(above) > 1]
    )


def subtotal_rows(columns: list[RawColumn]) -> Ints:
    """Rows called Total or Subtotal, if each sums the rows since the last, or all below it."""
    for column in columns:
        if not isinstance(column, Cells) or len(column.values) > limits.LEVELS:
            continue
        called = flags(_SUBTOTAL.search(str(value)) for value in column.values)
        if not called.any():
            continue
        rows = np.flatnonzero(column.spread(called, False))
        if rows.tolist() == [0] and any(map(_starts_with_sum, columns)):
            return rows
        starts = np.append(0, rows[:-1] + 1)
        rows, starts = rows[rows > starts], starts[rows > starts]  # not the grand total
        if len(rows) > 1 and any(_sums_blocks(other, starts, rows) for other in columns):
            return rows
    return np.empty(0, np.int64)


def _starts_with_sum(column: RawColumn) -> bool:
    ways = (way for way in _readings(column) if abs(way[0]) < _HUGE)
    return is_exact_sum([(float(way[0]), way[1:][np.abs(way[1:]) < _HUGE]) for way in ways])


def _sums_blocks(column: RawColumn, starts: Ints, rows: Ints) -> bool:
    for values in _readings(column):
        known = np.where(np.abs(values) < _HUGE, values, 0)
        sums = np.add.reduceat(known, np.column_stack([starts, rows]).ravel())[::2]
        is_telling = (np.abs(sums) > 0).all() and np.count_nonzero(known) >= 3 * len(rows)
        if is_telling and np.allclose(sums, known[rows], rtol=1e-6, atol=0):
            return True
    return False
