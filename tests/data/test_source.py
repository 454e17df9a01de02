import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from shortlist.data.columns import LOGICAL_LEVELS
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from tests.data.tables import in_memory, plain, read, typed

VALUES = {
    "whole": [1, None, 3],
    "real": [1.5, None, np.inf],
    "flag": [True, None, False],
    "text": ["bog", None, "Bog "],
    "written": ["1,5", None, "2"],
    "money": [Decimal("1.10"), None, Decimal("2.25")],
    "day": [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 4)],
    "moment": [datetime.datetime(1970, 1, 2, 12, tzinfo=datetime.UTC), None, None],
    "clock": [datetime.time(6), None, datetime.time(18)],
    "lapse": [datetime.timedelta(hours=36), None, datetime.timedelta(hours=-6)],
    "nothing": [None, None, None],
}
EXPECTED = {
    "whole": [1, None, 3],
    "real": [1.5, None, np.inf],
    "flag": ["TRUE", None, "FALSE"],
    "text": ["bog", None, "bog"],
    "written": [1.5, None, 2],
    "money": [1.1, None, 2.25],
    "day": [1, None, 3],
    "moment": [1.5, None, None],
    "clock": [0.25, None, 0.75],
    "lapse": [1.5, None, -0.25],
    "nothing": [None, None, None],
}


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda values: pd.DataFrame(values, dtype=object),
        lambda values: pd.DataFrame(values).convert_dtypes(),
        lambda values: pa.table(values).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame,
        pa.table,
    ],
)
def test_every_kind_of_frame_is_typed_alike(make):
    assert typed(make(VALUES)) == EXPECTED


def test_a_categorical_column_keeps_its_order_and_spelling():
    order = ["2", "1", "low", "Low", "NA"]
    cells = ["1", "2", None, "Low", "NA"]
    frame = pd.DataFrame({"x": pd.Categorical(cells, order)})
    arrow = pa.Table.from_pandas(frame)
    enum = pl.DataFrame({"x": cells}, schema={"x": pl.Enum(order)})
    for data in (frame, arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), enum):
        column = as_source(data).column("x")
        assert column.levels == tuple(order)
        assert plain(column) == cells
    unordered = pl.DataFrame({"x": ["b", "A", None]}, schema={"x": pl.Categorical})
    assert as_source(unordered).column("x").levels == ("A", "b")


def test_a_declared_order_is_kept():
    frame = pd.DataFrame({"x": pd.Categorical(["b", "a"], ordered=True)})
    frame["y"] = frame["x"].cat.as_unordered()
    polars = pl.DataFrame(frame.to_dict("list"), {"x": pl.Enum(["a", "b"]), "y": pl.Categorical})
    for data in (frame, pa.Table.from_pandas(frame), read(frame.to_parquet()), polars):
        source = as_source(data)
        assert source.column("x")[np.array([0])].without_unused().ordered
        assert not source.column("y").ordered


def test_less_common_arrow_columns():
    words = ["bog", None, "fen"]
    encoded = pa.array(words).dictionary_encode(null_encoding="encode")
    views = pa.array(words, pa.string_view())
    columns = {
        "view": views,
        "null inside": encoded,
        "chunks": pa.chunked_array([encoded[:2], pa.array(["fen"]).dictionary_encode()]),
        "coded views": pa.DictionaryArray.from_arrays(pa.array([0, None, 2], pa.uint8()), views),
    }
    table = pa.table(columns)
    wrapped = pd.DataFrame({name: pd.arrays.ArrowExtensionArray(table[name]) for name in columns})
    for data in (table, wrapped):
        assert typed(data) == dict.fromkeys(columns, words)


def test_less_common_polars_columns():
    far = [datetime.date(1500, 1, 1), datetime.date(9999, 12, 31)]
    frame = pl.DataFrame({"wide": pl.Series([3, -(2**70)], dtype=pl.Int128), "far": far})
    assert typed(frame) == {"wide": [3, -(2.0**70)], "far": [-171664, 2932896]}


def test_less_common_pandas_columns():
    frame = pd.DataFrame(
        {
            "sparse": pd.arrays.SparseArray([0.0, 2.0]),
            "period": pd.period_range("1970-01", periods=2, freq="M"),
            "bins": pd.cut([1, 3], [0, 2, 4]),
            "small": np.array([1, 2], np.uint8),
            "flag": [True, True],
        }
    )
    assert list(typed(frame).values()) == [
        [0, 2],
        [0, 31],
        ["(0, 2]", "(2, 4]"],
        [1, 2],
        ["TRUE", "TRUE"],
    ]
    assert as_source(frame).column("flag").levels == LOGICAL_LEVELS


def test_a_boolean_among_numbers_is_a_stray():
    with pytest.raises(ShortlistError, match='"TRUE" is not a number'):
        in_memory([1, 2.5, True]).column("x")


def test_other_columns_settle_two_readings_in_memory():
    assert typed(pd.DataFrame({"x": ["1,293"], "y": ["2,5"]}))["x"] == [1.293]


def test_floats_are_not_copied_and_the_frame_is_not_changed():
    frame = pd.DataFrame({"x": [1.5, 2.5], "site": ["bog", "Bog "], "n": ["1", "n/a"]})
    before = frame.copy()
    assert np.shares_memory(as_source(frame).column("x"), frame["x"].to_numpy())
    typed(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert frame.attrs == {}


def test_long_identifiers_stay_apart():
    ids = [2**60, 2**60 + 1]
    for data in (pd.DataFrame({"x": ids}), pl.DataFrame({"x": [*ids, None]})):
        assert as_source(data).labels("x").levels == tuple(map(str, ids))


def test_names():
    source = as_source(pd.DataFrame([range(6)], columns=[0, " Forêt", "a", "A", "b", "b"]))
    assert plain(source.column("0")) == [0]
    assert source.find("fore\u0302t") == " Forêt"
    assert source.find("A") == "A"
    assert source.find("c") is None
    with pytest.raises(ShortlistError, match='"a" or "A"'):
        source.find("a ")
    with pytest.raises(ShortlistError, match="Columns 5 and 6 have the duplicate name"):
        source.column("b")


@pytest.mark.parametrize("data", [None, {"x": [1]}, np.ones((2, 2)), pl.LazyFrame({"x": [1]})])
def test_anything_else_is_refused(data):
    with pytest.raises(ShortlistError, match="pandas, polars or Arrow"):
        as_source(data)


def test_a_frame_that_was_read_can_be_joined_and_saved(tmp_path):
    frame = read("site,x\nbog,5%\n")
    pd.concat([frame, frame]).to_parquet(tmp_path / "twice.parquet")
    assert typed(tmp_path / "twice.parquet") == {"site": ["bog"] * 2, "x": [0.05] * 2}
