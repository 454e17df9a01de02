"""Frames that R itself saved, by rds/make.R."""

from pathlib import Path

import pytest

from shortlist.data.reading import read_table
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from tests.data.tables import plain, typed

FILES = Path(__file__).with_name("rds")


def test_each_class_of_column_keeps_its_meaning():
    assert typed(FILES / "columns.rds") == {
        "whole": [1, 2, 3],
        "flag": ["TRUE", None, "FALSE"],
        "text": ["forêt", None, "bog"],
        "big": [3e9, None, -2],
        "series": [10, 20, 30],
        "scaled": [-1, 0, 1],
        "named": [1, 2, 3],
        "matrix.low": [1, 2, 3],
        "matrix.high": [4, 5, 6],
        "absent": ["b", "NA", "a"],
        "grade": ["high", "low", None],
        "sorted": ["a", "b", "c"],
        "minutes": [0.5, None, 1.5],
        "weeks": [7, 14, 21],
        "day": [2, None, 2932896],
        "moment": [1.5, None, None],
        "region": ["North", None, "South"],
        "age": [30, None, 41],
        "sex": ["Male", "Female", "Male"],
        "reason": ["Cost", None, "Time"],
    }


def test_what_the_file_says_about_its_columns():
    source = as_source(FILES / "columns.rds")
    assert source.titles == {"region": "Home region"}
    assert source.column("region").numbers == (2, 5)
    assert source.column("grade").ordered
    assert not source.column("sorted").ordered
    assert 'Left out column "nested"' in source.notes[0]


def test_a_doubled_name_or_an_infinite_date_blocks_only_its_column():
    source = as_source(FILES / "faulty.rds")
    assert source.names == ("x", "x", "day", "y")
    assert plain(source.column("y")) == [1.5, 2, 3]
    with pytest.raises(ShortlistError, match="duplicate name"):
        source.column("x")
    with pytest.raises(ShortlistError, match=r'"day", row 3: .* is not a date'):
        source.column("day")


def test_a_list_is_refused():
    with pytest.raises(ShortlistError, match="no data frame"):
        read_table(FILES / "list.rds")
