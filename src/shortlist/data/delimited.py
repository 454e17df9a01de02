"""CSV and its relatives."""

import re
from dataclasses import replace
from itertools import filterfalse, islice, zip_longest

import numpy as np

from shortlist.data.dialect import as_utf8, split_separator
from shortlist.data.grid import Grid
from shortlist.data.header import filled_cells, find_header, head_rows, no_rows
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import are_ticks, marks_shown, ticked_boxes
from shortlist.data.options import Options
from shortlist.data.parsing import RowParser, has_fractions
from shortlist.data.records import ALIGNED, Record, Text, has_row_names

_STAMP_GAP = re.compile(rb"(?<=\d{4}-\d\d-\d\d) (?=\d\d:\d\d:\d\d)")


def read_delimited(data: bytes, options: Options) -> Grid:
    data, notes = as_utf8(data, options.encoding)
    data, separator, separator_notes = split_separator(data, options.separator)
    text = Text(data, separator)
    head = _head(text, options.header)
    if separator == " " and len(head) > 1 and len(head[1].fields) > len(head[0].fields):
        text = Text(_STAMP_GAP.sub(b"T", data), separator)  # write.table does not quote these
        head = _head(text, options.header)
    if separator == " " and not _is_singly_spaced(head):
        text = Text(text.data, ALIGNED)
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
    samples = islice(zip_longest(*(record.fields for record in body), fillvalue=""), 50)
    filled = (list(filterfalse(is_number_mark, filter(None, fields))) for fields in samples)
    shown = marks_shown(
        field for fields in filled if not are_ticks(ticked_boxes(fields)) for field in fields[:20]
    )
    mark = options.decimal or ("," if shown == {","} else ".")
    parser = RowParser(text, by_number[header.last_row], width, "." if mark == separator else mark)
    columns = parser.columns(body, options.decimal)
    marks = [parser.decimal] if any(map(has_fractions, columns.values())) else []
    notes += separator_notes + parser.notes
    if marks == [","]:
        notes.append("Read the comma as the decimal mark.")
    numbers = np.arange(header.last_row + 1, header.last_row + 1 + len(columns[0]))
    return Grid(header, columns, numbers, notes, separator, marks)


def _head(text: Text, header: int | None) -> list[Record]:
    head = []
    for record in text.records():
        head.append(record)
        if len(head) >= head_rows(len(record.fields), header):
            break
    return head


def _is_singly_spaced(head: list[Record]) -> bool:
    """Whether two spaces mean an empty cell, and not columns that are lined up."""
    return len({len(record.fields) for record in head}) == 1 and all(head[0].fields[1:])
