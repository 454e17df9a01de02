"""Dates and times as people write them."""

import contextlib
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlist.data.cells import Cell, Cells, Unreadable, flags, quoted

DAY_FIRST, MONTH_FIRST = "day first", "month first"

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d{1,7}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = rf"(?:(?:t|,? |:){_CLOCK} ?(?:z|utc|gmt|(?P<zone>[-+]\d\d(?::?\d\d)?))?)?"
_SPELLINGS = [
    re.compile(_WEEKDAY + date + _TIME, re.ASCII)
    for date in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"(?P<first>\d\d?)/(?P<middle>\d\d?)/{_YEAR}",
        rf"(?P<first>\d\d?)-(?P<middle>\d\d?)-{_YEAR}",
        rf"{_DAY}[-/ ]?{_MONTH}(?:[-/ ]|, )?{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}(?:[-/ ]{_DAY})?",
        rf"{_MONTH}[-/ ](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])",
        r"(?P<month>0[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    )
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?", re.ASCII)
_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_DURATION = re.compile(rf"(?P<sign>-?){_CLOCK}", re.ASCII)
_ISO_DURATION = re.compile(  # as ods keeps a time, which calamine converts only below 24 hours
    r"(?P<sign>-?)pt(?P<hour>\d{1,7})h(?P<minute>\d\d?)m(?P<second>\d\d?(?:\.\d+)?)s(?P<half>)"
)
_SHORT_DASHED = re.compile(r"\d\d-\d\d-\d\d(?!\d)")
_LAST_SHORT_YEAR = 49  # as Windows reads two-digit years
_FIX = "Write dates as year-month-day, such as 2024-01-31."


def date_parts(cell: Cell) -> dict[str, str] | None:
    if not isinstance(cell, str) or len(cell) > 80:
        return None
    text = " ".join(cell.lower().split())
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    return match.groupdict("") if match else None


def iso_dates(values: list[Cell]) -> NDArray[Any] | None:
    """The quick way for a clean column, or None if it is not one."""
    if not _ISO.fullmatch(str(values[0])):
        return None
    shapes = "|".join(map(str, values)).translate(_AS_ZEROS).split("|")
    if not all(map(_ISO.fullmatch, set(shapes))):
        return None
    try:
        return np.array([str(value).removesuffix("Z") for value in values], "M8[us]")
    except ValueError:
        return None


def orders_shown(dates: Iterable[dict[str, str]]) -> set[str]:
    """The orders of day and month in those dates that have one reading only."""
    pairs = {(int(date["first"]), int(date["middle"])) for date in dates if "first" in date}
    return {
        DAY_FIRST if first > 12 else MONTH_FIRST
        for first, middle in pairs
        if (first > 12) != (middle > 12)
    }


def read_dates(
    cells: Cells, dates: list[dict[str, str]], orders_elsewhere: Callable[[], Iterable[str]]
) -> tuple[NDArray[Any], list[str]]:
    """One moment for each of the column's values, and what was assumed."""
    _refuse_short_dashed(cells)
    order = _order(cells, dates, orders_elsewhere)
    moments = np.array([_moment(date, order) for date in dates], "M8[us]")
    if np.isnat(moments).any():
        has_order = any("first" in date for date in dates)
        problem = "is no real date" + (f" when read {order} like the others" if has_order else "")
        raise Unreadable(cells, np.isnat(moments), problem, _FIX)
    example = np.datetime_as_string(moments[0], unit="D")
    notes = [f"read as dates ({quoted(cells.values[0])} is {example})."]
    if any(len(date["year"]) == 2 for date in dates):
        last = 2000 + _LAST_SHORT_YEAR
        notes.append(f"two-digit years were taken to lie between {last - 99} and {last}.")
    return moments, notes


def _refuse_short_dashed(cells: Cells) -> None:
    short = flags(_SHORT_DASHED.match(str(value).strip()) for value in cells.values)
    if short.any():
        raise Unreadable(cells, short, "has two readings, year first and year last", _FIX)


def _order(
    cells: Cells, dates: list[dict[str, str]], orders_elsewhere: Callable[[], Iterable[str]]
) -> str:
    shown = [orders_shown([date]) for date in dates]
    if any(shown):
        return max((DAY_FIRST, MONTH_FIRST), key=lambda order: sum(order in s for s in shown))
    doubtful = flags(
        "first" in date and 12 >= int(date["first"]) != int(date["middle"]) for date in dates
    )
    if not doubtful.any():
        return DAY_FIRST
    elsewhere = list(orders_elsewhere())
    if len(elsewhere) != 1:
        raise Unreadable(cells, doubtful, "has two readings, day first and month first", _FIX)
    return elsewhere[0]


def _moment(date: dict[str, str], order: str) -> np.datetime64:
    """In UTC, or NaT. numpy reads every year, where pandas 2 stops at 1677 and 2262."""
    if "first" in date:
        day, month = (date["first"], date["middle"])[:: 1 if order == DAY_FIRST else -1]
    else:
        day, month = date.get("day") or "1", str(_MONTHS.get(date["month"], date["month"]))
    year = int(date["year"])
    if len(date["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    clock = f"{_hour(date):02}:{date['minute'] or '00'}:{date['second'] or '00'}"
    zone = date["zone"].replace(":", "").ljust(5, "0")
    ahead = np.timedelta64(60 * int(zone[:3]) + int(zone[0] + zone[3:]), "m")
    with contextlib.suppress(ValueError):
        return np.datetime64(f"{year:04}-{month:0>2}-{day:0>2}T{clock}", "us") - ahead
    return np.datetime64("NaT", "us")


def _hour(clock: dict[str, str]) -> int:
    hour = int(clock["hour"] or 0)
    return hour % 12 + 12 * (clock["half"] == "pm") if clock["half"] else hour


def duration(cell: Cell) -> np.timedelta64 | None:
    """A time of day, or a length of time in hours and minutes."""
    text = cell.strip().lower() if isinstance(cell, str) else ""
    match = _DURATION.fullmatch(text) or _ISO_DURATION.fullmatch(text)
    if not match:
        return None
    clock = match.groupdict("")
    seconds = 3600 * _hour(clock) + 60 * int(clock["minute"]) + float(clock["second"] or 0)
    return np.timedelta64(round(seconds * (-1e6 if clock["sign"] else 1e6)), "us")


def are_seasons(values: list[Cell]) -> bool:
    """Whether cells that could be months are rather winters or school years: 2009-10, 2010-11."""
    spans = [re.fullmatch(r"\d\d(\d\d)-(\d\d)", str(value).strip()) for value in values]
    return any(spans) and all((int(span[1]) + 1) % 100 == int(span[2]) for span in spans if span)


def are_ratios(values: list[Cell]) -> bool:
    """Whether cells that could be times are rather dilutions or mixtures: 1:10, 1:20, 50:50."""
    pairs = [re.fullmatch(r"([1-9]\d*):(\d+)", str(value).strip()) for value in values]
    sides = [(int(pair[1]), int(pair[2])) for pair in pairs if pair]
    return len(sides) == len(values) and all(a == 1 or a + b == 100 for a, b in sides)
