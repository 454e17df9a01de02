"""Decides whether a column holds numbers, dates, times, booleans or labels, and reads it so."""

import math
import re
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlist.arrays import Flags
from shortlist.data import dates
from shortlist.data.cells import Cell, Cells, Unreadable, flags, quoted, text_of
from shortlist.data.codes import are_padded, twins
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Labels
from shortlist.data.conventions import Conventions
from shortlist.data.levels import in_order, level_key, numeric_order, order_of, read_labels, tidy
from shortlist.data.marks import is_mark, is_number_mark
from shortlist.data.numerals import Numeral, numeral, read_numbers
from shortlist.data.options import spelled
from shortlist.errors import counted, listing

_MANY = 12  # more distinct numbers than a set of labels is likely to have
_BOUND = re.compile(r"\s*[<>≤≥~≈]=?\s*[-+]?[.,]?\d")
_UNDETECTED = re.compile(r"n\.?d\.?|bdl|(?:< ?|b)?(?:lo[dq]|dl)|trace|tntc", re.IGNORECASE)
_NEAR_NUMBER = re.compile(
    r'[<>≤≥~≈(=" ]*[-+−]?\d[\d.,]*(?:\D{0,20}|\s*[±(°].*| ?[x×*] ?10.{1,5}|/\d+)'
    r"|\d\d?\W+[^\W\d]+\W+\d{4}|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)-\d\d",
    re.IGNORECASE,
)
_GRID_CODE = re.compile(r"\d{1,3}[-_ ]?([a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Typed:
    values: Labels | NDArray[Any]  # an array holds numbers, datetime64 or timedelta64
    notes: list[str]


def type_cells(cells: Cells, conventions: Conventions) -> Typed:
    """Raises Unreadable rather than take a column of numbers or dates for labels."""
    if cells.values and (typed := _iso_dates(cells, conventions)):  # often a million distinct ones
        return typed
    marks = flags(map(is_number_mark, cells.values))
    present = cells.only(~marks)
    if not present.values and all(map(is_mark, cells.values)):
        return Typed(np.full(len(cells), np.nan), _marks_notes(cells, marks))
    readers = (_booleans, _iso_dates, _padded, _numbers, _dates, _durations)
    for reader in readers if present.values else ():
        if typed := reader(present, conventions):
            return Typed(typed.values, _marks_notes(cells, marks) + typed.notes)
    _refuse_near_numbers(present)
    return _labels(cells, conventions, order_of(present.values))


def type_as_labels(cells: Cells, conventions: Conventions, known: Container[Cell] = ()) -> Typed:
    """Labels as they are written, those that start with a number in its order: 2, 3a, 10."""
    if any(map(numeral, cells.values)):
        cells = cells.only(flags(v in known or not is_number_mark(v) for v in cells.values))
    return _labels(cells, conventions, numeric_order)


def looks_measured(cell: Cell) -> bool:
    """Whether a cell belongs in a column of numbers, dates or times."""
    return bool(
        numeral(cell)
        or _BOUND.match(str(cell))
        or dates.date_parts(cell)
        or dates.duration(cell) is not None
    )


def mostly_measured(cells: Cells) -> bool:
    """Whether half of the values or more are numbers, dates or times, in any notation."""
    alike = (looks_measured(v) or _NEAR_NUMBER.fullmatch(text_of(v)[:100]) for v in cells.values)
    return 2 * flags(alike).sum() >= len(cells.values)


def _booleans(cells: Cells, conventions: Conventions) -> Typed | None:
    if not all(level_key(text_of(value)) in ("true", "false") for value in cells.values):
        return None
    truths = np.array([level_key(text_of(value)) == "true" for value in cells.values], np.int64)
    return Typed(Labels(cells.spread(truths, MISSING), LOGICAL_LEVELS), [])


def _iso_dates(cells: Cells, conventions: Conventions) -> Typed | None:
    moments = dates.iso_dates(cells.values)
    return None if moments is None else Typed(cells.spread(moments, "NaT"), [])


def _padded(cells: Cells, conventions: Conventions) -> Typed | None:
    if not are_padded(cells.values):
        return None
    labels, notes = read_labels(cells, numeric_order)
    example = quoted(min(labels.levels))
    note = f"codes such as {example} are labels. For their values, use as.numeric() in the formula."
    return Typed(replace(labels, numbers=tuple(map(float, labels.levels))), [note, *notes])


def _numbers(cells: Cells, conventions: Conventions) -> Typed | None:
    found = [numeral(value) for value in cells.values]
    numerals: list[Numeral] = list(filter(None, found))
    if len(numerals) < len(found):
        fits = flags(found)
        # Among words alone, INF is rather "infected" and inf "inferior".
        has_digits = any(not math.isinf(found.point) for found in numerals)
        is_measured = has_digits and (_has_readings(cells, numerals) or _prevail(cells, fits))
        if is_measured and not (_are_doses(cells, numerals, fits) or _are_classes(cells)):
            raise _stray(cells, fits, "number")
        return None
    if conventions.may_be_lists(cells.values):
        lists = flags("," in text_of(value) for value in cells.values)
        fix = f"If it is a number, read the file with {spelled('decimal', ',')}."
        raise Unreadable(cells, lists, "may be a number or a list of ticked boxes", fix)
    values, notes = read_numbers(cells, numerals, conventions.decimal, conventions.settle)
    if pair := twins(cells.values):
        notes.append(f"{listing(map(quoted, pair))} are one number, but two labels in factor().")
    return Typed(cells.spread(values, np.nan), notes)


def _has_readings(cells: Cells, numerals: list[Numeral]) -> bool:
    """Whether a few numbers among text are measurements: beside <0.5 or ND, or with decimals."""
    texts = map(text_of, cells.values)
    if any(_BOUND.match(text) or _UNDETECTED.fullmatch(text) for text in texts):
        return True
    return sum(found.point % 1 > 0 or found.comma % 1 > 0 for found in numerals) > 1


def _are_doses(cells: Cells, numerals: list[Numeral], fits: Flags) -> bool:
    """Whether the values are a few treatments, all repeated: control, 10 mg and 20 mg."""
    have_units = all(found.unit[:1].isalpha() or found.unit == "%" for found in numerals)
    return have_units and len(fits) <= _MANY and bool((cells.counts > 1).all())


def _are_classes(cells: Cells) -> bool:
    """Whether the values are a few counts with an open class above them: 0, 1, 2 and 3+."""
    found = [re.fullmatch(r"(\d{1,3})(\+?)", text_of(value)) for value in cells.values[:_MANY]]
    classes = [(int(match[1]), match[2]) for match in found if match]
    if len(classes) < len(cells.values) or sum(bool(plus) for _, plus in classes) != 1:
        return False
    return bool(max(classes)[1]) and cells.counts[classes.index(max(classes))] > 1


def _dates(cells: Cells, conventions: Conventions) -> Typed | None:
    if dates.are_seasons(cells.values):
        return None
    found = [dates.date_parts(value) for value in cells.values]
    if not all(found):
        if _prevail(cells, flags(found)):
            raise _stray(cells, flags(found), "date")
        return None
    parts = list(filter(None, found))
    moments, notes = dates.read_dates(cells, parts, lambda: conventions.evidence().date_orders)
    return Typed(cells.spread(moments, "NaT"), notes)


def _durations(cells: Cells, conventions: Conventions) -> Typed | None:
    found = [dates.duration(value) for value in cells.values]
    fits = flags(item is not None for item in found)
    if not fits.any() or dates.are_ratios(cells.only(fits).values):
        return None
    if not fits.all():
        if _prevail(cells, fits):
            raise _stray(cells, fits, "time")
        return None
    note = f"read as times in hours and minutes, such as {quoted(cells.values[0])}."
    return Typed(cells.spread(np.array(found, "timedelta64[us]"), "NaT"), [note])


def _prevail(cells: Cells, fits: Flags) -> bool:
    """Whether the values that fit a kind make the column one of that kind, and the rest strays."""
    fitting = int(fits.sum())
    if not fitting:
        return False
    most_rows = 2 * cells.counts[fits].sum() >= cells.counts.sum()
    return bool(most_rows or fitting > _MANY or fitting >= max(2, len(fits) - fitting))


def _stray(cells: Cells, fits: Flags, kind: str) -> Unreadable:
    error = Unreadable(cells, ~fits, "", "")
    strays = int(cells.counts[~fits].sum())
    others = f" (nor {'is' if strays == 2 else 'are'} {counted(strays - 1, 'other cell')})"
    error.problem = f"is not a {kind}{others if strays > 1 else ''}, in a column of {kind}s"
    error.fix = "Correct or empty that cell."
    # Leaving out a bound such as <0.5 would bias the result, so that is not offered.
    if re.fullmatch(r"\D{1,20}", mark := text_of(error.value)) and mark.isprintable():
        option = spelled("missing", ["NA", mark])
        error.fix += f" If it marks a missing value, read the file with {option}."
    return error


def _refuse_near_numbers(cells: Cells) -> None:
    """Measurements in a notation that we cannot read must not pass for a long list of levels."""
    if len(cells.values) > _MANY and not _are_grid_codes(cells):
        near = flags(_NEAR_NUMBER.fullmatch(text_of(value)[:100]) for value in cells.values)
        if near.sum() > _MANY and 2 * near.sum() > len(near):
            problem = "looks like a number or date, as most of the column does, but is not one"
            fix = "Write numbers alone, and dates as 2024-01-31."
            raise Unreadable(cells, near & ~flags(map(numeral, cells.values)), problem, fix)


def _are_grid_codes(cells: Cells) -> bool:
    """Plots, wells or classes: 1A, 1B, 2A."""
    codes = (_GRID_CODE.fullmatch(text_of(value)) for value in cells.values)
    return {"a", "b"} <= {code[1].lower() for code in codes if code}


def _labels(cells: Cells, conventions: Conventions, order: Any) -> Typed:
    marks = flags(map(is_mark, cells.values))
    if not conventions.keeps_marks:
        notes = _marks_notes(cells, marks) + _code_na_notes(cells)
        cells = cells.only(~marks)
    else:
        kept = listing(map(quoted, cells.only(marks).values))
        notes = [f"{kept} stays a level, as `missing` does not list it."] if kept else []
    if len(cells.values) > _MANY and (cells.counts == 1).all():  # the ids aB7 and Ab7 are two
        return Typed(in_order(cells, [tidy(text_of(v)) for v in cells.values], order), notes)
    labels, merges = read_labels(cells, order)
    return Typed(labels, notes + merges)


def _marks_notes(cells: Cells, marks: Flags) -> list[str]:
    unusual = marks & flags(value != "NA" for value in cells.values)
    if not unusual.any():
        return []
    seen = listing(dict.fromkeys(quoted(text_of(value)) for value in cells.only(unusual).values))
    return [f"read {seen} as missing ({counted(int(cells.counts[unusual].sum()), 'cell')})."]


def _code_na_notes(cells: Cells) -> list[str]:
    """Among codes such as EU and AS, NA may be North America."""
    if "NA" not in cells.values or not all(re.fullmatch("[A-Z]{2}", str(v)) for v in cells.values):
        return []
    return [f'read "NA" as missing. If it is a level, read the file with {spelled("missing", "")}.']
