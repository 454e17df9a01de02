"""CSV and its relatives. pandas parses the rows, and reads the columns of plain numbers."""

import io
import re
import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shortlist.data.cells import EXACT_WHOLE, RawColumn, as_cells, is_filled
from shortlist.data.dialect import as_utf8, split_separator
from shortlist.data.files import check_extent
from shortlist.data.grid import Grid
from shortlist.data.header import HEAD_ROWS, filled_cells, find_header, no_rows
from shortlist.data.numerals import marks_shown
from shortlist.data.options import Options
from shortlist.data.records import ALIGNED, Record, Text, check_rows, has_row_names, open_quote
from shortlist.errors import ShortlistError, counted, listing

_CHUNK = 1 << 18


def read_delimited(data: bytes, options: Options) -> Grid:
    data, notes = as_utf8(data, options.encoding)
    data, separator, separator_notes = split_separator(data, options.separator)
    text = Text(data, separator)
    head = _head(text, options.header)
    if separator == " " and not _is_singly_spaced(head):
        text = Text(data, ALIGNED)
        head = _head(text, options.header)
    header = find_header({r.number: filled_cells(r.fields) for r in head}, options.header)
    by_number = {record.number: record for record in head}
    body = [record for record in head if record.number > header.last_row]
    if not body:
        raise no_rows()
    width = len(by_number[header.row].fields)
    if has_row_names(text, by_number[header.row], body):
        header = replace(header, names={at + 1: name for at, name in header.names.items()})
        width += 1
    shown = marks_shown(field for record in body[:20] for field in record.fields[:50])
    mark = options.decimal or ("," if shown == {","} else ".")
    parser = _Parser(text, by_number[header.last_row], width, "." if mark == separator else mark)
    columns = parser.columns(body, options.decimal is not None)
    marks = [parser.decimal] if any(map(_has_fractions, columns.values())) else []
    notes += separator_notes + parser.notes
    if marks == [","]:
        notes.append("Read the comma as the decimal mark.")
    numbers = np.arange(header.last_row + 1, header.last_row + 1 + len(columns[0]))
    return Grid(header, columns, numbers, notes, separator, marks)


def _head(text: Text, header: int | None) -> list[Record]:
    head = []
    for record in text.records():
        head.append(record)
        if len(head) >= HEAD_ROWS + (header or 0):
            break
    return head


def _is_singly_spaced(head: list[Record]) -> bool:
    """Whether two spaces mean an empty cell, and not columns that are lined up."""
    return len({len(record.fields) for record in head}) == 1 and all(head[0].fields[1:])


class _Parser:
    """Reads the rows after the header."""

    def __init__(self, text: Text, header: Record, width: int, decimal: str) -> None:
        self.text, self.header, self.width, self.decimal = text, header, width, decimal
        self.lines = _count(text.data, header.end, "\n")
        self.fields = width
        self.is_checked = False
        self.notes: list[str] = []

    def columns(self, head: list[Record], is_mark_set: bool) -> dict[int, RawColumn]:
        """Each column as numbers or, where pandas' reading may have lost something, as text."""
        if any(len(record.fields) != self.width for record in head):
            self._check_rows()
        samples = _by_column(head)
        plain = re.compile(rf"[-+0-9eE {self.decimal}]*|NA")
        worded = {at for at, fields in samples.items() if not all(map(plain.fullmatch, fields))}
        as_text = {at for at in worded if {"true", "false"} & set(map(str.lower, samples[at]))}
        arrays = self._parse(worded, as_text)
        # Between commas, with no quoted number to say otherwise, a point is a decimal point.
        is_mark_known = is_mark_set or (self.text.separator == "," and b'"' not in self.text.data)
        again = {
            at
            for at, values in arrays.items()
            if at not in as_text
            and not (at in worded and pd.api.types.infer_dtype(values) == "string")
            and self._needs_text(
                values, is_mark_known or bool(marks_shown(samples.get(at, [])[:20]))
            )
        }
        if again:
            arrays = self._parse(worded | again, as_text | again)
        columns = {
            at: values if values.dtype.kind in "fiu" else as_cells(values)
            for at, values in arrays.items()
        }
        if len(columns[0]) < self.lines or self._lacks_fields(columns[self.width - 1]):
            self._check_rows()
        return columns

    def _parse(self, worded: set[int], as_text: set[int]) -> dict[int, Any]:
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
                    # Among words, NA is left for typing to judge.
                    na_values={
                        at: [""] if at in worded else ["", "NA"] for at in range(self.fields)
                    },
                    skip_blank_lines=False,
                    # This slows pandas by half, and matters only before a quotation mark.
                    skipinitialspace=separator != " " and b'"' in data and b' "' in data,
                )
        except (ValueError, OverflowError) as error:
            if row := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                raise open_quote(self.header.number + int(row[1]) + 1) from error
            if self.is_checked:
                raise ShortlistError(f"It is no table of text ({str(error).strip()}).") from error
            self._check_rows()
            return self._parse(worded, as_text)
        return {at: values.values for at, values in frame.items()}

    def _needs_text(self, values: Any, is_mark_known: bool) -> bool:
        """Whether a column has mixed kinds, long identifiers, or numbers with two readings."""
        if values.dtype.kind != "f":
            return values.dtype.kind not in "iu"
        largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        if EXACT_WHOLE <= largest < np.inf:
            return not _has_fractions(values)
        if is_mark_known or largest >= 1000:
            return False
        if not (_may_be_grouped(values[:1000]) and _may_be_grouped(values)):
            return False
        return _has_fractions(values) or self._has_round_thousands

    @cached_property
    def _has_round_thousands(self) -> bool:
        return f"{self.decimal}000".encode() in self.text.data

    def _lacks_fields(self, last: RawColumn) -> bool:
        """A quick test, since pandas fills a short row without a word."""
        if is_filled(last).all():
            return False
        if self.text.separator == ALIGNED:
            return True
        data, start = self.text.data, self.header.end
        return _count(data, start, self.text.separator) != (self.width - 1) * len(last)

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


def _count(data: bytes, start: int, sign: str) -> int:
    """How often a sign occurs. Separators count only outside quotation marks."""
    signs = np.frombuffer(data, np.uint8)[start:]
    skips_quoted = sign != "\n" and b'"' in data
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


def _has_fractions(column: RawColumn) -> bool:
    if not isinstance(column, np.ndarray) or column.dtype.kind != "f":
        return False
    return any((np.floor(values) < values).any() for values in (column[:1000], column))
