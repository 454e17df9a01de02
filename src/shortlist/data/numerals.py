"""Numbers as people write them: 1,234.5, 1 234,5, 12%, €3 and 4 kg."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.data.cells import Cell, Cells, Unreadable, flags, quoted, text_of
from shortlist.data.options import spelled
from shortlist.data.units import is_unit

_PLAIN_SIGNS = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms
    | dict.fromkeys(map(ord, "−–‐‑"), ord("-"))
    | dict.fromkeys(map(ord, "\xa0\u2007\u2009\u202f\u3000"), ord(" "))
    | dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\ufeff"))
    | {ord("’"): ord("'")}
)
_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿₦₱₫₴]|(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|JPY|CNY|"
    r"INR|BRL|MXN|ZAR|KES|Rs\.?|kr\.?|zł|Kč) )"
)
_NUMERAL = re.compile(
    rf"'?(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY}?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '](?=[0-9]))*)(?P<exponent>[eE][-+]?[0-9]{1,4})?"
    r" ?(?P<unit>[^0-9].*)?"
)
_IS_CURRENCY = re.compile(_CURRENCY.replace(") )", "))"))
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_PLAIN = re.compile(r"-?[0-9]+(\.(?![0-9]{3}$)[0-9]+)?")
_PLURAL = re.compile(r"(?<=[a-z]{3})s$")  # 1 month and 3 months are in one unit
_BOXES = re.compile(r"[1-9][0-9]?(?:,[1-9][0-9]?)*")
_LONGEST = 400


def _digits_pattern(decimal: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<group>[{group} '])\d{{3}}(?:(?P=group)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}" if group == "," else "(?!)"
    return re.compile(rf"(?:\d*|{thousands}|{lakhs})(?:[{decimal}]\d*)?")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
_UNGROUP = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_MARK_NAMES = {".": "point", ",": "comma"}


class Numeral(NamedTuple):
    """A cell's value under each decimal mark: NaN under a mark that it does not fit."""

    point: float
    comma: float
    unit: str = ""  # a currency, "%" or a unit of measure


def numeral(cell: Cell) -> Numeral | None:
    if not isinstance(cell, str):
        return Numeral(cell, cell)
    if plain := _PLAIN.fullmatch(cell):  # most cells, so worth a short cut
        value = float(cell)
        return Numeral(value, math.nan if plain[1] else value)
    text = (cell if cell.isascii() else cell.translate(_PLAIN_SIGNS)).strip()
    if len(text) > _LONGEST:
        return None
    if infinity := _INFINITY.fullmatch(text):
        return numeral(float(infinity[1] + "inf"))
    if text.startswith("(") and text.endswith(")") and _IS_CURRENCY.search(text):
        text = "-" + text[1:-1]  # without a currency, brackets as often mean "uncertain"
    match = _NUMERAL.fullmatch(text)
    if not match:
        return None
    sign, currency, late_sign, digits, exponent, unit = match.groups("")
    if (sign and late_sign) or (unit and (currency or not _is_suffix(unit))):
        return None
    power = int(exponent[1:] or 0) - 2 * (unit == "%")
    point, comma = (
        float(f"{sign or late_sign}{digits.translate(_UNGROUP[mark])}e{power}")
        if _DIGITS[mark].fullmatch(digits)
        else math.nan
        for mark in ".,"
    )
    if math.isnan(point) and math.isnan(comma):
        return None
    return Numeral(point, comma, currency.strip() or _PLURAL.sub("", unit))


def _is_suffix(text: str) -> bool:
    return bool(_IS_CURRENCY.fullmatch(text)) or is_unit(text)


def marks_shown(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks of those cells that have one reading only."""
    numerals = list(filter(None, map(numeral, cells)))
    shown = {".": any(math.isnan(found.comma) for found in numerals)}
    shown[","] = any(math.isnan(found.point) for found in numerals)
    return {mark for mark in shown if shown[mark]}


def ticked_boxes(cells: Iterable[Cell]) -> list[list[int]]:
    """The cells like "1,3" as lists, if every cell could be a survey's list of choices."""
    lists = []
    for text in map(text_of, cells):
        boxes = list(map(int, text.split(","))) if _BOXES.fullmatch(text) else []
        if not boxes or len(set(boxes)) < len(boxes):
            return []
        lists += [boxes] * (len(boxes) > 1)
    return lists


def are_ticks(lists: list[list[int]]) -> bool:
    """Unlike decimals they all rise, and unlike halves they do not all end in 5."""
    return all(boxes == sorted(boxes) for boxes in lists) and any(b[-1] != 5 for b in lists)


def read_numbers(
    cells: Cells,
    numerals: list[Numeral],
    decimal: str | None,
    settle: Callable[[str, bool], str | None],
) -> tuple[Floats, list[str]]:
    """One number for each of the column's values, and the repairs that took."""
    readings = {
        ".": np.array([found.point for found in numerals]),
        ",": np.array([found.comma for found in numerals]),
    }
    mark = decimal or _decimal_mark(cells, readings, settle)
    values = readings[mark]
    if np.isnan(values).any():
        problem = f"does not fit the decimal {_MARK_NAMES[mark]} of its column"
        raise Unreadable(cells, np.isnan(values), problem, "Correct that cell.")
    return values, _spelling_notes(cells, values, mark) + _unit_notes(cells, numerals, values)


def _decimal_mark(
    cells: Cells, readings: dict[str, Floats], settle: Callable[[str, bool], str | None]
) -> str:
    point, comma = readings["."], readings[","]
    needs = {".": np.isnan(comma), ",": np.isnan(point)}
    doubtful = (point != comma) & ~needs["."] & ~needs[","]
    counts = cells.counts
    if needs["."].any() or needs[","].any():
        mark = max(".,", key=lambda mark: counts[needs[mark]].sum())
        # Among 1.25 and 1.31, a rare 1,293 is as likely a slip as a number a thousand times larger.
        sizes = np.abs(readings[mark])
        grouped = doubtful & (sizes >= 1000)
        is_rare = 0 < counts[grouped].sum() < counts.sum() / 4
        if is_rare and (sizes[~grouped] < 100).all():
            raise _two_readings(cells, readings, grouped)
        return mark
    if not doubtful.any():
        return "."
    written = {"." if is_point else "," for is_point in abs(point[doubtful]) < abs(comma[doubtful])}
    settled = settle(written.pop(), bool(doubtful.all())) if len(written) == 1 else None
    if settled is None:
        raise _two_readings(cells, readings, doubtful)
    return settled


def _two_readings(cells: Cells, readings: dict[str, Floats], which: np.ndarray) -> Unreadable:
    error = Unreadable(cells, which, "", "")
    code = cells.codes[error.position]
    error.problem = f"has two readings, {readings['.'][code]:g} and {readings[','][code]:g}"
    error.fix = (
        f"Read the file with {spelled('decimal', '.')} for the first or "
        f"{spelled('decimal', ',')} for the second, or write the number without separators."
    )
    return error


def _spelling_notes(cells: Cells, values: Floats, mark: str) -> list[str]:
    grouping = re.compile(rf"\d[^\d{mark}eE]\d{{3}}")
    repairs = {"thousands separators were removed": grouping}
    if mark == ",":
        repairs["the comma was read as the decimal mark"] = re.compile(",")
    notes = []
    for repair, pattern in repairs.items():
        for cell, value in zip(cells.values, values, strict=True):
            if isinstance(cell, str) and pattern.search(cell):
                notes.append(f"{repair} ({quoted(cell.strip())} is {value:.15g}).")
                break
    return notes


def _unit_notes(cells: Cells, numerals: list[Numeral], values: Floats) -> list[str]:
    if not any(found.unit for found in numerals):
        return []
    tally: Counter[str] = Counter()
    for found, value, count in zip(numerals, values, cells.counts, strict=True):
        if found.unit or value != 0:  # zero is the same in every unit
            tally[found.unit] += count
    if all(_IS_CURRENCY.fullmatch(unit) for unit in tally if unit):
        del tally[""]  # accounts often put the sign on the first amount only
    unit = tally.most_common(1)[0][0]
    odd = flags(found.unit != unit and found.unit in tally for found in numerals) & (values != 0)
    if odd.any():
        usual = f"are in {quoted(unit)}" if unit else "have no unit"
        problem = f"differs in unit from the other numbers, which {usual}"
        raise Unreadable(cells, odd, problem, "Write all of them in one unit.")
    if unit == "%":
        return ["percentages were read as fractions, as a spreadsheet stores them (12% is 0.12)."]
    return [f"read as numbers, without the {quoted(unit)}."]
