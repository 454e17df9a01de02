"""CSV and its relatives. pandas parses the rows, and reads the columns of plain numbers."""

import io
import re
import warnings
from dataclasses import replace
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


def read_delimited(data: bytes, options: Options) -> Grid:
    data, notes = as_utf8(data, options.encoding)
    data, separator, separator_notes = split_separator(data, options.separator)
    text = Text(data, separator)
    head = _head(text, options.header)
    if separator == " " and not _is_singly_spaced(head):
        text = Text(data, ALIGNED)
        head = _head(text, options.header)
    header = find_header({r.number: filled_cells([*r.fields]) for r in head}, options.header)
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
    columns, marks = parser.columns(body, options)
    numbers = np.arange(len(columns[0])) + header.last_row + 1
    return Grid(header, columns, numbers, notes + separator_notes + parser.notes, separator, marks)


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
        self.lines = int(np.count_nonzero(np.frombuffer(text.data, np.uint8)[header.end :] == 10))
        self.fields = width
        self.is_checked = False
        self.notes: list[str] = []

    def columns(
        self, head: list[Record], options: Options
    ) -> tuple[dict[int, RawColumn], list[str]]:
        """Each column as numbers or as text, and the decimal mark if those numbers showed it."""
        if any(len(record.fields) != self.width for record in head):
            self._check_rows()
        samples = _by_column(head)
        types = _text_types(samples, self.decimal)
        arrays = self._parse(types)
        rows = len(arrays[0])
        certain = {at for at, fields in samples.items() if marks_shown(fields[:20])}
        doubts_mark = options.decimal is None and (
            self.decimal == "," or self.text.separator != "," or b'"' in self.text.data
        )
        doubts = {at: doubts_mark and at not in certain for at in arrays}
        if again := [
            at for at in arrays if at not in types and _needs_text(arrays[at], doubts[at])
        ]:
            types |= dict.fromkeys(again, object)
            arrays = self._parse(types)
        columns = {at: as_cells(array) if at in types else array for at, array in arrays.items()}
        if rows < self.lines or self._lacks_fields(columns[self.width - 1]):
            self._check_rows()
        floats = (c for c in columns.values() if isinstance(c, np.ndarray) and c.dtype.kind == "f")
        shows_mark = any((np.floor(values) < values).any() for values in floats)
        if shows_mark and self.decimal == ",":
            self.notes.append("Read the comma as the decimal mark.")
        return columns, [self.decimal] if shows_mark else []

    def _parse(self, types: dict[int, Any]) -> dict[int, Any]:
        check_extent(self.lines, self.fields)
        separator = self.text.separator
        stream = io.BytesIO(self.text.data)
        stream.seek(self.header.end)
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    stream,
                    header=None,
                    names=range(self.fields),
                    sep=separator,
                    dtype=types,
                    decimal=self.decimal,
                    keep_default_na=False,
                    na_values={
                        at: [""] if at in types else ["", "NA"] for at in range(self.fields)
                    },
                    skip_blank_lines=False,
                    skipinitialspace=separator not in " \t",
                )
        except (ValueError, OverflowError) as error:
            if row := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                raise open_quote(self.header.number + int(row[1]) + 1) from error
            if self.is_checked:
                raise ShortlistError(
                    f"It is not a table of text ({str(error).strip()})."
                ) from error
            self._check_rows()
            return self._parse(types)
        return {
            name: values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
            for name, values in frame.items()
        }

    def _lacks_fields(self, last: RawColumn) -> bool:
        if is_filled(last).all():
            return False
        if self.text.separator == ALIGNED:
            return True
        unquoted = b"".join(self.text.data[self.header.end :].split(b'"')[::2])
        blank = len(unquoted) - len(unquoted.rstrip(b"\n")) - 1
        expected = (self.width - 1) * (len(last) - max(blank, 0))
        return unquoted.count(self.text.separator.encode()) != expected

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


def _text_types(samples: dict[int, list[str]], decimal: str) -> dict[int, Any]:
    """For the columns that start with text. pandas reads few labels quickest as categories."""
    plain = re.compile(rf"[-+0-9eE {decimal}]*|NA")
    return {
        at: "category" if len(set(fields)) < 0.9 * len(fields) else object
        for at, fields in samples.items()
        if not all(map(plain.fullmatch, fields))
    }


def _needs_text(values: Any, doubts_mark: bool) -> bool:
    """Whether the parser's reading of a column may have lost something."""
    if values.dtype.kind in "iu":
        return False
    if values.dtype.kind != "f":
        return True
    largest = np.fmax.reduce(np.abs(values), initial=0)
    if EXACT_WHOLE <= largest < np.inf:
        return bool((np.floor(values) == values)[~np.isnan(values)].all())
    if not doubts_mark or largest >= 1000:
        return False
    return _may_be_grouped(values[:1000]) and _may_be_grouped(values)


def _may_be_grouped(values: Any) -> bool:
    """Whether every number could have been written with a mark between thousands, like 1.293."""
    sizes = np.abs(values[~np.isnan(values)])
    return bool(((sizes >= 1) | (sizes == 0)).all() and (np.round(sizes, 3) == sizes).all())
