"""Helpers that put a table through reading and give back plain lists."""

import io
import sys
from unittest import mock

import pandas as pd

from shortlist.data.columns import Labels
from shortlist.data.reading import read_table
from shortlist.data.source import as_source


def read(content, **options):
    """The frame for a file's text or bytes, given on standard input."""
    data = content.encode() if isinstance(content, str) else content
    with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data))):
        return read_table("-", **options)


def plain(column):
    if isinstance(column, Labels):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [value if value == value else None for value in column.tolist()]


def typed(data):
    source = as_source(data)
    return {name: plain(source.column(name)) for name in source.names}


def table(content, **options):
    return typed(read(content, **options))


def in_memory(cells):
    """A source whose column x holds these cells."""
    return as_source(pd.DataFrame({"x": pd.Series(cells, dtype=object)}))


def in_file(cells, **options):
    """The same, read from tab-separated text."""
    rows = "".join(f"r{row}\t{cell}\n" for row, cell in enumerate(cells))
    return as_source(read("id\tx\n" + rows, header=1, **options))


def notes(frame):
    return " ".join(frame.attrs["notes"])
