"""The rows of a text file. pandas parses them, and reads the columns of plain numbers."""

import io
import re
import warnings
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from shortlist.data.cells import EXACT_WHOLE, RawColumn, as_cells, is_filled, quoted
from shortlist.data.codes import PADDED
from shortlist.data.files import check_extent
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import marks_shown
from shortlist.data.records import ALIGNED, Record, Text, check_rows, open_quote
from shortlist.errors import ShortlistError, counted, listing
from shortlist.runtime.lazy import lazy

_CHUNK = 1 << 18
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)


class RowParser:
    """Reads the rows after the header."""

    def __init__(self, text: Text, header: Record, width: int, decimal: str) -> None:
        self.text, self.header, self.width, self.decimal = text, header, width, decimal
        self.lines = _count(text.data, header.end, "\n")
        self.fields = width
        self.is_checked = False
        self.notes: list[str] = []

    def columns(self, head: list[Record], decimal: str | None) -> dict[int, RawColumn]:
        """Each column as numbers or, where pandas' reading may have lost something, as text."""
        if any(len(record.fields) != self.width for record in head):
            self._check_rows()
        samples = _by_column(head)
        marks = {at: _number_marks(fields, self.decimal) for at, fields in samples.items()}
        as_text = {at for at, fields in samples.items() if any(map(PADDED.fullmatch, fields))}
        numeric = {at: found for at, found in marks.items() if found and at not in as_text}
        as_text |= {at for at in samples if at not in numeric and _has_gappy_booleans(samples[at])}
        arrays = self._parse(numeric, as_text)
        # Between commas, with no quoted number to say otherwise, a point is a decimal point.
        is_mark_known = decimal is not None or (
            self.text.separator == "," and b'"' not in self.text.data
        )
        again = {
            at
            for at, values in arrays.items()
            if at not in as_text
            and not (at not in numeric and _is_words(values))
            and self._needs_text(values, samples.get(at, []), is_mark_known)
        }
        again |= self._lost_trailing_zeros(arrays, samples, numeric)
        if decimal not in (None, self.decimal):  # pandas cannot take the separator for the mark
            again |= {at for at, values in arrays.items() if values.dtype.kind == "f"}
        if again:
            numeric = {at: found for at, found in numeric.items() if at not in again}
            arrays = self._parse(numeric, as_text | again)
        if unusual := sorted(set().union(*numeric.values()) - {"", "NA"}):
            self.notes.append(f"Read {listing(map(quoted, unusual))} among numbers as missing.")
        columns = {
            at: values if values.dtype.kind in "fiu" else as_cells(values)
            for at, values in arrays.items()
        }
        if len(columns[0]) < self.lines or self._lacks_fields(columns[self.width - 1]):
            self._check_rows()
        return columns

    def _parse(self, numeric: dict[int, set[str]], as_text: set[int]) -> dict[int, Any]:
        check_extent(self.lines, self.fields)
        data, separator = self.text.data, self.text.separator
        stream = io.BytesIO(data)
        stream.seek(self.header.end)
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    stream,
                    header=None,
                    names=range(self.fields),
                    sep=separator,
                    dtype=dict.fromkeys(as_text, object),
                    decimal=self.decimal,
                    keep_default_na=False,
                    # Among words, a mark such as NA is left for typing to judge.
                    na_values={at: list(numeric.get(at, [""])) for at in range(self.fields)},
                    skip_blank_lines=False,
                    # This slows pandas by half, and matters only before a quotation mark.
                    skipinitialspace=separator != " " and b'"' in data and b' "' in data,
                    **self._precision,
                )
        except (ValueError, OverflowError) as error:
            if row := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                raise open_quote(self.header.number + int(row[1]) + 1) from error
            if self.is_checked:
                raise ShortlistError(f"It is no table of text ({str(error).strip()}).") from error
            self._check_rows()
            return self._parse(numeric, as_text)
        return {at: values.values for at, values in frame.items()}

    def _needs_text(self, values: Any, head: list[str], is_mark_known: bool) -> bool:
        """Whether a column has mixed kinds, codes, or numbers with two readings."""
        if values.dtype.kind not in "fiu" or _lost_leading_zeros(values, head):
            return True
        if values.dtype.kind != "f":
            return False
        largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        if EXACT_WHOLE <= largest < np.inf:
            return not has_fractions(values)
        if is_mark_known or largest >= 1000 or marks_shown(head[:20]):
            return False
        if not (_may_be_grouped(values[:1000]) and _may_be_grouped(values)):
            return False
        return has_fractions(values) or self._has_round_thousands

    def _lost_trailing_zeros(
        self, arrays: dict[int, Any], samples: dict[int, list[str]], numeric: dict[int, set[str]]
    ) -> set[int]:
        """The columns in which 1.10 may stand beside 1.1. Only their text can show it."""
        zeros = rf"\{self.decimal}[0-9]{{0,2}}[1-9]0+\b"
        suspects = {
            at
            for at, values in arrays.items()
            if _has_uneven_places(samples.get(at, []), self.decimal)
            and has_fractions(values)
            and np.fmin.reduce(values) >= 0
        }
        if not suspects or not self._holds(zeros):
            return set()
        texts = self._parse(numeric, suspects)
        return {at for at in suspects if re.search(zeros, " ".join(map(str, set(texts[at]))))}

    @lazy
    def _precision(self) -> dict[str, str]:
        """Older pandas reads 17 digits, leading zeros included, unless told to take longer."""
        is_short = _IS_OLD_PANDAS and self._holds(rf"00000[0-9{self.decimal}]{{12}}")
        return {"float_precision": "round_trip"} if is_short else {}

    def _holds(self, pattern: str) -> bool:
        return bool(re.compile(pattern.encode()).search(self.text.data, self.header.end))

    @lazy
    def _has_round_thousands(self) -> bool:
        return f"{self.decimal}000".encode() in self.text.data

    def _lacks_fields(self, last: RawColumn) -> bool:
        """A quick test, since pandas fills a short row without a word."""
        if is_filled(last).all():
            return False
        if self.text.separator == ALIGNED:
            return True
        data, start = self.text.data, self.header.end
        counts = (_count(data, start, self.text.separator, skips) for skips in (False, True))
        return (self.width - 1) * len(last) not in counts

    def _check_rows(self) -> None:
        if self.is_checked:
            return
        self.is_checked = True
        self.fields, short = check_rows(self.text, self.header.number, self.width)
        if short:
            self.notes.append(
                f"{counted(len(short), 'row')} had fewer cells than the header "
                f"(row {listing(short, most=6)}). The last cells were taken to be empty."
            )


def _by_column(records: list[Record]) -> dict[int, list[str]]:
    columns: dict[int, list[str]] = {}
    for record in records:
        for at, field in enumerate(record.fields):
            columns.setdefault(at, []).append(field)
    return columns


def _number_marks(fields: list[str], decimal: str) -> set[str] | None:
    """The marks for a missing value in a column that starts with plain numbers, else None."""
    plain = re.compile(rf" *[-+]?[0-9]+(?:[{decimal}][0-9]*)?(?:[eE][-+]?[0-9]+)? *")
    others = set(filterfalse(plain.fullmatch, fields)) - {"", "NA"}
    if others and (others >= set(fields) - {"", "NA"} or not all(map(is_number_mark, others))):
        return None
    return others | {"", "NA"}


def _has_gappy_booleans(fields: list[str]) -> bool:
    """pandas would read these as objects, which would cost a second reading as text."""
    return "" in fields and not {"true", "false"}.isdisjoint(map(str.lower, fields))


def _lost_leading_zeros(values: Any, head: list[str]) -> bool:
    """Whether numbers of one width, such as 4512, are followed by a smaller one such as 0311."""
    fields = _numerals(head)
    widths = set(map(len, fields))
    if len(widths) != 1 or not all(map(str.isdecimal, fields)):
        return False
    return bool(min(widths) > 1 and 0 <= np.fmin.reduce(values) < 10 ** min(min(widths) - 1, 18))


def _has_uneven_places(head: list[str], decimal: str) -> bool:
    """Whether the digits after the mark may count plots: they are few, and no fixed number."""
    places = {len(field.partition(decimal)[2]) for field in _numerals(head)}
    return places <= {0, 1} or (len(places) > 1 and max(places) <= 4)


def _numerals(fields: list[str]) -> list[str]:
    return [field for field in map(str.strip, fields) if field[-1:].isdecimal()]


def _is_words(values: Any) -> bool:
    return values.dtype == bool or pd.api.types.infer_dtype(values) == "string"


def _count(data: bytes, start: int, sign: str, skips_quoted: bool = False) -> int:
    signs = np.frombuffer(data, np.uint8)[start:]
    count, is_open = 0, False
    for at in range(0, len(signs), _CHUNK):
        chunk = signs[at : at + _CHUNK]
        found = chunk == ord(sign)
        if skips_quoted:
            inside = np.logical_xor.accumulate(chunk == ord('"')) ^ is_open
            found, is_open = found & ~inside, inside[-1]
        count += int(np.count_nonzero(found))
    return count


def _may_be_grouped(values: Any) -> bool:
    """Whether every number could have been written with a mark between thousands, like 1.293."""
    sizes = np.abs(values[~np.isnan(values)])
    return bool(((sizes >= 1) | (sizes == 0)).all() and (np.round(sizes, 3) == sizes).all())


def has_fractions(column: RawColumn) -> bool:
    if not isinstance(column, np.ndarray) or column.dtype.kind != "f":
        return False
    return any((np.floor(values) < values).any() for values in (column[:1000], column))
