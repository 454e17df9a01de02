"""Totals and remarks under the rows. A row goes only if it is plainly not data."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.data.cells import Cell, Cells, RawColumn, cell_at, is_filled, quoted, text_of
from shortlist.data.kinds import looks_measured
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import numeral
from shortlist.data.sums import equals, is_exact_sum, is_sum, numbers_with_columns
from shortlist.errors import ShortlistError

_TOTAL = (
    r"(?:grand |overall |column )?(?:tota+l|totals|totale|totaux|totalt|sum|summe|summa|suma|soma|"
    r"somme|gesamt\w*|insgesamt|razem|итого|合计|合計|σ)"
)
_TOTALS = rf"{_TOTAL}(?:\W.*)?"
_MEANS = r"(?:overall |grand )?(?:means?|averages?|avg|mittelwert|moyenne|promedio)(?:\W.*)?"
_POOLED = r"all(?: \w+)?|overall|combined|media"
_STATISTICS: dict[str, tuple[Callable[[Floats], Any], ...]] = {
    _TOTALS: (np.sum, np.mean),  # a row of totals often averages the columns of rates
    _MEANS: (np.mean, np.sum),
    _POOLED: (np.mean, np.sum),
    "median": (np.median,),
    r"s\.?d|st\.? ?dev|std(?:\.? ?dev)?|standard deviation": (np.std, lambda x: np.std(x, ddof=1)),
    r"s\.?e\.?m?|standard error": (lambda x: np.std(x, ddof=1) / np.sqrt(len(x)),),
    "var|variance": (np.var, lambda x: np.var(x, ddof=1)),
    "min|minimum": (np.min,),
    "max|maximum": (np.max,),
    "n|count": (len,),
}
_REMARK = re.compile(r"[#*†]\s*\w|```|(?:sources?|notes?)\b.*\w|\(\d+ rows?\)|(?:\S+\s+){4}", re.I)
_LEAD_IN = re.compile(r"(?:sources?|notes?|n\.?b\.?) ?:|# [a-z]", re.IGNORECASE)
_LEAD_IN_AFTER_GAP = re.compile(r"[#*†]+ ?[a-z]|[^:]+:( |$)", re.IGNORECASE)
_NAME_TOO = re.compile(r"max|min|n|s[de]|sem")  # a dog, a point of the compass or a state
_FEW = 6  # rows, among which a summary may be matched by chance
_LONGEST = 30  # rows under a table


@dataclass(frozen=True)
class _Label:
    """A word such as Total, in a row's column of text."""

    text: str
    word: str  # in lower case, without stops
    kind: str  # its pattern in _STATISTICS
    recurs: bool

    @property
    def is_total(self) -> bool:
        return self.kind == _TOTALS

    @property
    def is_plain_total(self) -> bool:
        """Unlike "Total knee" or "total burn", which may well be levels."""
        return bool(re.fullmatch(rf"{_TOTAL}(?: ?\(.*)?", self.word))


def data_rows(columns: list[RawColumn], row_numbers: Ints) -> tuple[int, list[str]]:
    """How many of the rows are data, and notes on the rest. No row is empty."""
    count = len(row_numbers)
    start = count
    while start > max(1, count - _LONGEST) and (
        _label(columns, start - 1) or _is_remark(columns, start - 1, row_numbers)
    ):
        start -= 1
    if start > 1 and _is_bare_summary(columns, start - 1, row_numbers):
        start -= 1
    _refuse_buried_summary(columns, start, row_numbers)
    # A first row that fails is data, such as a dog called Max, and the footer may start below it.
    for end in range(start, count):
        if all(_is_footer(columns, row, end, row_numbers) for row in range(end, count)):
            notes = [_left_out(columns, row, row_numbers) for row in range(end, count)]
            return end, _kept_notes(columns, range(start, end), row_numbers) + notes
    return count, _kept_notes(columns, range(start, count), row_numbers)


def _refuse_buried_summary(columns: list[RawColumn], start: int, row_numbers: Ints) -> None:
    """Under a true total or mean, an unknown row is as likely another statistic as data."""
    for row in range(max(_FEW, start - _LONGEST), start - 1):
        label = _label(columns, row)
        if not label or label.recurs or not (label.is_plain_total or label.kind == _MEANS):
            continue
        if numbers_with_columns(columns, row, row) and _is_footer(columns, row, row, row_numbers):
            raise ShortlistError(
                f"Row {row_numbers[row]} ({quoted(label.text)}) sums up the rows above it, but "
                f"more follow, as in row {row_numbers[start - 1]}. Delete it, and "
                "any others that are not data."
            )


def _cells(columns: list[RawColumn], row: int) -> list[Cell]:
    return [cell for column in columns if (cell := cell_at(column, row)) != ""]


def _label(columns: list[RawColumn], row: int) -> _Label | None:
    for column in columns:
        if isinstance(column, Cells) and isinstance(cell := cell_at(column, row), str):
            word = cell.strip(" :.*").lower()
            kind = next((kind for kind in _STATISTICS if re.fullmatch(kind, word)), None)
            if kind == _TOTALS or (kind and not _recurs(column, row)):
                return _Label(cell.strip(), word, kind, _recurs(column, row))
    return None


def _recurs(column: Cells, row: int) -> bool:
    return bool((column.codes[:row] == column.codes[row]).any())


def _follows_gap(row: int, row_numbers: Ints) -> bool:
    return bool(row_numbers[row] > row_numbers[row - 1] + 1)


def _is_remark(columns: list[RawColumn], row: int, row_numbers: Ints) -> bool:
    """Text in the first column, which reads as a remark or stands alone after a gap."""
    first, cell = columns[0], cell_at(columns[0], row)
    if not isinstance(first, Cells) or cell == "":
        return False
    if looks_measured(cell) or _recurs(first, row):
        return False
    text = text_of(cell)
    # "Source: Smith, 2020" spills into a second cell, and in one column every cell is alone.
    if len(columns) == 1 or _cells(columns, row) != [cell]:
        if _LEAD_IN.match(text):
            return not _LEAD_IN.match(text_of(cell_at(first, 0)))
        if not _LEAD_IN_AFTER_GAP.match(text):
            return False
    elif _REMARK.match(text) or looks_measured(cell_at(first, row - 1)):
        return True
    if _follows_gap(row, row_numbers) or ((above := _label(columns, row - 1)) and above.is_total):
        return True
    return row > 1 and row + _LONGEST > len(first) and _is_remark(columns, row - 1, row_numbers)


def _is_footer(columns: list[RawColumn], row: int, end: int, row_numbers: Ints) -> bool:
    label = _label(columns, row)
    if label is None:
        return _is_remark(columns, row, row_numbers) or _is_bare_summary(columns, row, row_numbers)
    pairs = numbers_with_columns(columns, row, end)
    if not any(pairs):  # any number stands under labels, and counts them
        words = [cell for cell in _cells(columns, row) if not numeral(cell)]
        return label.is_total and not label.recurs and len(words) == 1
    # Where "total" is also a level, a few small numbers can add up by chance.
    has_sum = any(map(is_sum, pairs))
    is_telling = end > 10 if label.recurs else label.is_plain_total or end >= _FEW
    if label.is_total and is_telling and has_sum:
        return True
    matches = [any(equals(s, each) for s in _STATISTICS[label.kind]) for each in pairs if each]
    if not all(matches) or _shares_labels(columns, row, end):
        return False
    # One number often matches by chance, and the heaviest dog may be called Max.
    is_set_apart = len(row_numbers) - end > 1 or _follows_gap(row, row_numbers)
    if _NAME_TOO.fullmatch(label.word):
        return is_set_apart
    return is_set_apart or has_sum or label.kind != _POOLED or len(matches) > 1 or end >= _FEW


def _shares_labels(columns: list[RawColumn], row: int, end: int) -> bool:
    """With the rows of data, as a summary would not."""
    return any(
        (column.codes[:end] == column.codes[row]).any()
        for column in columns
        if isinstance(column, Cells)
        and (cell := cell_at(column, row)) != ""
        and not (numeral(cell) or is_number_mark(cell))
    )


def _is_bare_summary(columns: list[RawColumn], row: int, row_numbers: Ints) -> bool:
    """Totals or means with no telling label. Means need a gap above, and no label at all."""
    if row >= 3 and _follows_gap(row, row_numbers) and _lacks_a_cell(columns, row):
        pairs = numbers_with_columns(columns, row, row)
        if len(pairs) == len(_cells(columns, row)) and all(equals(np.mean, p) for p in pairs):
            return True
    return _is_bare_total(columns, row)


def _lacks_a_cell(columns: list[RawColumn], row: int) -> bool:
    """One that every row above has."""
    return any(cell_at(column, row) == "" and is_filled(column[:row]).all() for column in columns)


def _is_bare_total(columns: list[RawColumn], row: int) -> bool:
    """A row of exact sums with no telling label, and of too many terms to be chance."""
    cells = _cells(columns, row)
    if row < 3 or sum(not numeral(cell) for cell in cells) > 1:
        return False
    pairs = []
    for column in columns:  # one at a time, as most tables fail at the first
        pairs += numbers_with_columns([column], row, row)
        if pairs and not is_exact_sum(pairs[-1]):
            return False
    terms = sum(max(int(np.count_nonzero(above)) for _, above in readings) for readings in pairs)
    if len(pairs) < len(cells):  # under a label that is not known to mean "total"
        return len(pairs) > 1 and terms >= 10
    return terms >= 4 if _lacks_a_cell(columns, row) else len(pairs) > 1 and terms >= 8


def _left_out(columns: list[RawColumn], row: int, row_numbers: Ints) -> str:
    label = _label(columns, row)
    first = _cells(columns, row)[0]
    if label and not label.is_total:
        what = f"a summary of the rows above ({quoted(label.text)})"
    elif label or _is_bare_total(columns, row):
        what = "totals"
    elif _is_remark(columns, row, row_numbers):
        what = f"a remark ({quoted(first)})"
    else:
        what = "the means of the rows above"
    return f"Left out row {row_numbers[row]}, which holds {what}."


def _kept_notes(columns: list[RawColumn], rows: range, row_numbers: Ints) -> list[str]:
    """On rows called Total or Mean that are not so. One that looks out of date is refused."""
    notes = []
    for row in rows:
        label = _label(columns, row)
        if label is None or label.recurs or label.kind not in (_TOTALS, _MEANS):
            continue
        pairs = numbers_with_columns(columns, row, row)
        if label.is_total:
            large = sum(any(x > 1.5 * above.max() > 0 for x, above in each) for each in pairs)
            is_stale = large >= len(pairs) / (2 if label.is_plain_total else 1)
        else:
            near = (any(abs(x - a.mean()) < a.std() / 2 for x, a in each) for each in pairs)
            is_stale = row >= _FEW and all(near) and not _shares_labels(columns, row, row)
        what = "sum" if label.is_total else "mean"
        start = f"Row {row_numbers[row]} is called {quoted(label.text)} but is not the {what} of"
        if pairs and is_stale:
            raise ShortlistError(
                f"{start} the rows above. If it sums them up, delete it and any others that do. "
                "If it is data, give it another label."
            )
        notes.append(f"{start} the rows above, so it was kept as data.")
    return notes
