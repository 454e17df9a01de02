import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlist.tables.cells import cells, footnotes, format_value, heading
from shortlist.tables.document import Table
from shortlist.tables.layout import NARROWEST_TEXT
from tests.tables.samples import quick, table_of

KINDS = ["text", "count", "number", "score", "share", "p"]


@pytest.mark.parametrize(
    ("value", "kind", "shown"),
    [
        (13439.2, "number", "13,439"),
        (-1.5, "number", "-1.500"),
        (9.99996, "number", "10.00"),
        (999.96, "number", "1,000"),
        (0.00012344, "number", "0.0001234"),
        (0.000099999, "number", "0.0001000"),
        (1.3e-13, "number", "1.3e-13"),
        (-0.0, "number", "0"),
        (np.float32(0.1), "number", "0.1000"),
        (-1e-9, "score", "0.00"),
        (4723.938, "score", "4,723.94"),
        (-1.2345678e300, "score", "-1.235e300"),
        (-1e-9, "share", "0.000"),
        (0.00099, "p", "<0.001"),
        (0.001, "p", "0.001"),
        (np.int64(1200), "count", "1,200"),
        (3.0, "count", "3"),
        (17.256, "count", "17.26"),
        pytest.param(2**2000, "count", "1.148e602", id="more models than a float holds"),
        (2007, "text", "2007"),
        (np.True_, "count", "yes"),
        (False, "text", "no"),
        ("ridge", "number", "ridge"),
    ],
)
def test_values(value, kind, shown):
    assert format_value(value, kind) == shown


@pytest.mark.parametrize("kind", KINDS)
def test_missing_and_infinite_values(kind):
    assert {format_value(value, kind) for value in (np.nan, None, pd.NA, pd.NaT)} == {"–"}
    assert (format_value(np.inf, kind), format_value(-np.inf, kind)) == ("Inf", "-Inf")


@quick
@given(st.floats(-1e308, 1e308))
def test_any_number_keeps_four_digits_in_a_narrow_cell(value):
    read = float(format_value(value, "number").replace(",", ""))
    assert read == pytest.approx(value, rel=5.01e-4, abs=0)
    assert max(len(format_value(value, kind)) for kind in KINDS) <= NARROWEST_TEXT


def test_headings():
    expected = {
        "conf_low": "Lower",
        "std_error": "SE",
        "delta": "Δ",
        "aicc": "AICc",
        "adj_r2": "Adj. R²",
        "cp_mse": "Cp MSE",
        "log_loss": "Log loss",
        "k": "k",
        "pH": "pH",
        "I(x_1^2)": "I(x_1^2)",
        0: "0",
    }
    assert {name: heading(name) for name in expected} == expected


def test_kinds_follow_names_and_types():
    table = table_of(
        term=["a", None],
        df=[2, np.nan],
        aicc=[1, 2],
        weight=[0.5, 1e-9],
        p_value=[1e-9, 0.5],
        events=pd.array([1000, None], dtype="Int64"),
        exact=[True, False],
        estimate=[0.5, 2],
        frequency=["daily", "weekly"],
    )
    _, alignments, rows = cells(table)
    assert rows == [
        ["a", "2", "1.00", "0.500", "<0.001", "1,000", "yes", "0.5000", "daily"],
        ["–", "–", "2.00", "0.000", "0.500", "–", "no", "2.000", "weekly"],
    ]
    assert [i for i, alignment in enumerate(alignments) if alignment == "left"] == [0, 6, 8]


def test_a_table_chooses_its_kinds_rows_and_columns():
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [0.5] * 3, "c": [0] * 3}, index=[9, 1, 4])
    table = Table("t", "T", frame, "Read on.", {"b": "score"}, 2, ["b", "a"])
    assert cells(table) == (["B", "A"], ["right"] * 2, [["0.50", "1"], ["0.50", "2"]])
    assert footnotes(table) == ["… and 1 more row", "Read on."]
    assert footnotes(Table("t", "T", frame, shown_rows=3)) == []
