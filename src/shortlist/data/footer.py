"""Totals and remarks among or under the rows. A row goes only if it is plainly not data."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist import limits
from shortlist.arrays import Floats, Ints
from shortlist.data.cells import Cell, Cells, RawColumn, cell_at, flags, is_filled, quoted, text_of
from shortlist.data.kinds import looks_measured
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import numeral
from shortlist.errors import ShortlistError

_TOTAL = re.compile(
    r"(?:grand |overall |column )?(?:tota+l|totals|totale|totaux|totalt|sum|summe|summa|suma|soma|"
    r"somme|gesamt\w*|insgesamt|razem|итого|合计|合計|σ)(?:\W.*)?"
)
_MEAN = r"(?:overall |grand )?(?:means?|averages?|avg|mittelwert|moyenne|media|promedio)"
_STATISTICS: dict[str, tuple[Callable[[Floats], Any], ...]] = {
    _TOTAL.pattern: (np.sum, np.mean),  # a row of totals often averages the columns of rates
    rf"{_MEAN}|all(?: \w+)?|overall|combined": (np.mean, np.sum),
    "median": (np.median,),
    r"s\.?d|st\.? ?dev|std(?:\.? ?dev)?|standard deviation": (np.std, lambda x: np.std(x, ddof=1)),
    r"s\.?e\.?m?|standard error": (lambda x: np.std(x, ddof=1) / np.sqrt(len(x)),),
    "min|minimum": (np.min,),
    "max|maximum": (np.max,),
    "n|count": (len,),
}
_REMARK = re.compile(r"[#*†]\s*\w|```|(?:sources?|notes?)\b.*\w|\(\d+ rows?\)|(?:\S+\s+){4}", re.I)
_SUBTOTAL = re.compile(r"\b(?:sub-?)?totals?\b", re.IGNORECASE)
_HUGE = 1e150  # its square would overflow
_LONGEST = 30  # rows under a table


@dataclass(frozen=True)
class _Label:
    """A word such as Total, in a row's column of text."""

    text: str
    is_total: bool
    recurs: bool
    statistics: tuple[Callable[[Floats], Any], ...]


def data_rows(columns: list[RawColumn], row_numbers: Ints) -> tuple[int, list[str]]:
    """How many of the rows are data, and notes on the rest. No row is empty."""
    count = len(row_numbers)
    start = count
    while start > max(1, count - _LONGEST) and (
        _label(columns, start - 1) or _is_remark(columns, start - 1, row_numbers)
    ):
        start -= 1
    if start > 1 and _is_bare_total(columns, start - 1):
        start -= 1
    # A first row that fails is data, such as a dog called Max, and the footer may start below it.
    for end in range(start, count):
        if all(_is_footer(columns, row, end, row_numbers) for row in range(end, count)):
            notes = [_left_out(columns, row, row_numbers) for row in range(end, count)]
            return end, _kept_notes(columns, range(start, end), row_numbers) + notes
    return count, _kept_notes(columns, range(start, count), row_numbers)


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
    return _is_exact_sum([(float(way[0]), way[1:][np.abs(way[1:]) < _HUGE]) for way in ways])


def _sums_blocks(column: RawColumn, starts: Ints, rows: Ints) -> bool:
    for values in _readings(column):
        known = np.where(np.abs(values) < _HUGE, values, 0)
        sums = np.add.reduceat(known, np.column_stack([starts, rows]).ravel())[::2]
        is_telling = (np.abs(sums) > 0).all() and np.count_nonzero(known) >= 3 * len(rows)
        if is_telling and np.allclose(sums, known[rows], rtol=1e-6, atol=0):
            return True
    return False


def _readings(column: RawColumn) -> list[Floats]:
    """The column's numbers under each decimal mark."""
    if not isinstance(column, Cells):
        return [column.astype(np.float64, copy=False)]
    found = [numeral(value) or (np.nan, np.nan) for value in column.values]
    return [column.spread(np.array([pair[mark] for pair in found]), np.nan) for mark in (0, 1)]


def _cells(columns: list[RawColumn], row: int) -> list[Cell]:
    return [cell for column in columns if (cell := cell_at(column, row)) != ""]


def _label(columns: list[RawColumn], row: int) -> _Label | None:
    for column in columns:
        if isinstance(column, Cells) and isinstance(cell := cell_at(column, row), str):
            word = cell.strip(" :.*").lower()
            for pattern, statistics in _STATISTICS.items():
                if re.fullmatch(pattern, word):
                    recurs = bool((column.codes[:row] == column.codes[row]).any())
                    is_total = pattern == _TOTAL.pattern
                    if is_total or not recurs:
                        return _Label(cell.strip(), is_total, recurs, statistics)
    return None


def _is_remark(columns: list[RawColumn], row: int, row_numbers: Ints) -> bool:
    """Text alone in the first column, which reads as a remark or stands after a gap."""
    first, cell = columns[0], cell_at(columns[0], row)
    if len(columns) < 2 or not isinstance(first, Cells) or _cells(columns, row) != [cell]:
        return False
    if looks_measured(cell) or (first.codes[:row] == first.codes[row]).any():
        return False
    if _REMARK.match(text_of(cell)) or row_numbers[row] > row_numbers[row - 1] + 1:
        return True
    return row > 1 and row + _LONGEST > len(first) and _is_remark(columns, row - 1, row_numbers)


def _is_footer(columns: list[RawColumn], row: int, end: int, row_numbers: Ints) -> bool:
    label = _label(columns, row)
    if label is None:
        return _is_remark(columns, row, row_numbers) or _is_bare_total(columns, row)
    pairs = _numbers_with_columns(columns, row, end)
    if not pairs:
        return label.is_total and not label.recurs and len(_cells(columns, row)) == 1
    # Where "total" is also a level, a few small numbers can add up by chance.
    if label.is_total and (not label.recurs or end > 10) and any(map(_is_sum, pairs)):
        return True
    matches = [any(_equals(s, readings) for s in label.statistics) for readings in pairs]
    is_alone = len(_cells(columns, row)) == len(pairs) + 1
    return all(matches) and is_alone and not label.recurs


def _is_bare_total(columns: list[RawColumn], row: int) -> bool:
    """A row of exact sums with no telling label, and of too many terms to be chance."""
    cells = _cells(columns, row)
    if row < 3 or sum(not numeral(cell) for cell in cells) > 1:
        return False
    pairs = []
    for column in columns:  # one at a time, as most tables fail at the first
        pairs += _numbers_with_columns([column], row, row)
        if pairs and not _is_exact_sum(pairs[-1]):
            return False
    terms = sum(max(int(np.count_nonzero(above)) for _, above in readings) for readings in pairs)
    if len(pairs) < len(cells):  # under a label that is not known to mean "total"
        return len(pairs) > 1 and terms >= 10
    has_gap = any(
        cell_at(column, row) == "" and is_filled(column[:row]).all() for column in columns
    )
    return terms >= 4 if has_gap else len(pairs) > 1 and terms >= 8


Readings = list[tuple[float, Floats]]  # a cell and the numbers above it, under each decimal mark


def _numbers_with_columns(columns: list[RawColumn], row: int, end: int) -> list[Readings]:
    pairs = []
    for column in columns:
        cell = cell_at(column, row)
        if cell == "" or is_number_mark(cell) or not numeral(cell):
            continue
        ways = _readings(column)
        readings = [(float(way[row]), way[:end][np.abs(way[:end]) < _HUGE]) for way in ways]
        pairs.append([(x, above) for x, above in readings if abs(x) < _HUGE and len(above) > 1])
    return pairs


def _equals(statistic: Callable[[Floats], Any], readings: Readings) -> bool:
    """To the digits shown, give or take the rounding of the numbers above."""
    for value, above in readings:
        decimals = len(np.format_float_positional(value).partition(".")[2])
        if abs(statistic(above) - value) <= 0.5 * 10.0**-decimals + 2e-3 * abs(value):
            return True
    return False


def _is_exact_sum(readings: Readings) -> bool:
    exact = [(x, above) for x, above in readings if abs(above.sum() - x) <= 1e-9 * abs(x)]
    return _is_sum(exact)


def _is_sum(readings: Readings) -> bool:
    """A sum of zeros and one value equals that value by chance, so it shows nothing."""
    return _equals(
        np.sum, [(x, above) for x, above in readings if x and np.count_nonzero(above) > 1]
    )


def _left_out(columns: list[RawColumn], row: int, row_numbers: Ints) -> str:
    label = _label(columns, row)
    first = _cells(columns, row)[0]
    if label and not label.is_total:
        what = f"a summary of the rows above ({quoted(label.text)})"
    else:
        what = (
            "totals"
            if label or not _is_remark(columns, row, row_numbers)
            else f"a remark ({quoted(first)})"
        )
    return f"Left out row {row_numbers[row]}, which holds {what}."


def _kept_notes(columns: list[RawColumn], rows: range, row_numbers: Ints) -> list[str]:
    """On rows called Total that are not the sum. One far above all the others is refused."""
    notes = []
    for row in rows:
        label = _label(columns, row)
        if label is None or not label.is_total:
            continue
        pairs = _numbers_with_columns(columns, row, row)
        large = [any(x > 1.5 * above.max() > 0 for x, above in readings) for readings in pairs]
        start = f"Row {row_numbers[row]} is called {quoted(label.text)} but is not the sum of"
        if not label.recurs and 2 * sum(large) >= len(large) > 0:
            raise ShortlistError(
                f"{start} the rows above. If it holds totals, delete it and any subtotals. "
                "If it is data, give it another label."
            )
        if not label.recurs:
            notes.append(f"{start} the rows above, so it was kept as data.")
    return notes
