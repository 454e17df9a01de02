"""Numbers that are labels, identifiers, or codes for "unknown"."""

import io

import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.data.codes import recurring_codes
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from tests.data.tables import in_file, in_memory, notes, plain, read, table
from tests.data.test_formats import saved, workbook


def in_sheet(cells):
    return as_source(read(saved(workbook(data=[["x"], *([cell] for cell in cells)]))))


def in_parquet(cells):
    return as_source(read(pd.DataFrame({"x": cells}).to_parquet()))


both_ways = pytest.mark.parametrize("source_of", [in_file, in_memory])
every_way = pytest.mark.parametrize("source_of", [in_file, in_memory, in_sheet, in_parquet])
SCALE = [1, 2, 3, 4, 5] * 4


@every_way
def test_labels_that_are_one_number_stay_apart(source_of):
    cells = ["1.1", "1.2"] * 150 + ["1.10", "2.1"]
    source = source_of(cells)
    assert plain(source.labels("x")) == cells
    assert plain(source.column("x")) == list(map(float, cells))
    assert '"1.1" and "1.10" are one number' in source.notes[0]


def test_new_rows_are_read_as_the_codes_of_a_model():
    plots = ("1.1", "1.2", "1.10", "2.20")
    assert plain(in_memory(["1.10"]).labels("x", plots)) == ["1.10"]
    assert plain(in_file(["1.2", "2.20", "3.1"]).labels("x", plots)) == ["1.2", "2.20", "3.1"]
    assert plain(in_file(["311"]).labels("x", ("0311", "4512"))) == ["0311"]
    with pytest.raises(ShortlistError, match=r'"1\.1" or "1\.10"'):
        in_file(["1.10"]).labels("x", plots)


def test_predictions_find_their_codes():
    plots = read("plot,y\n1.1,1\n1.1,3\n1.10,7\n1.10,9\n")
    wards = read("ward,y\n0311,1\n0311,3\n4512,7\n4512,9\n")
    months = read("month,y\n1,1\n1,3\n7,7\n7,9\n")
    for formula, data, new, expected in (
        ("y ~ factor(plot)", plots, {"plot": ["1.10"]}, 8),
        ("y ~ ward", wards, {"ward": [311]}, 2),
        ("y ~ month", months, {"month": ["03"]}, 4),
    ):
        assert sl.fit(formula, data).predict(pd.DataFrame(new)).estimate[0] == pytest.approx(
            expected
        )


@pytest.mark.parametrize("levels", [("control", "10 mg", "20 mg"), ("-", "5%", "10%")])
def test_new_rows_need_no_control_to_be_doses(levels):
    doses = pd.DataFrame({"x": ["none", "none", *levels * 2], "y": [9, 9, 0, 1, 2, 0, 1, 2]})
    model = sl.fit("y ~ x", doses)
    assert model.predict(read(f"x\n{levels[2]}\n")).estimate.tolist() == pytest.approx([2])
    assert model.predict(doses[3:5]).estimate.tolist() == pytest.approx([1, 2])
    assert model.predict(doses[2:4]).estimate.tolist() == pytest.approx([0, 1])
    with pytest.raises(ShortlistError, match="unseen"):
        model.predict(pd.DataFrame({"x": ["10 g"]}))


def test_a_number_in_quotes_matches_its_code():
    plots = read("plot,y\n1.1,1\n1.1,3\n1.10,7\n1.10,9\n1.2,2\n")
    model = sl.fit("y ~ I(plot == '1.10')", plots)
    assert model.predict(plots).estimate.tolist() == pytest.approx([2, 2, 8, 8, 2])
    assert sl.fit("y ~ 1", plots, subset="plot %in% c('1.1', '1.2')").glance().n[0] == 3


def test_labels_with_a_decimal_comma_stay_apart():
    source = as_source(read("plot;y\n1,1;2,5\n1,10;3,25\n"))
    assert source.labels("plot").levels == ("1,1", "1,10")


def test_trailing_zeros_alone_leave_numbers_as_numbers():
    frame = read("a,b\n1.10,1.1\n2.25,2.50\n1.10,3\n")
    assert frame.to_dict("list") == {"a": [1.1, 2.25, 1.1], "b": [1.1, 2.5, 3]}


@every_way
def test_zero_padded_codes_are_labels(source_of):
    cells = ["4512", "2207"] * 150 + ["0311"]
    column = source_of(cells).column("x")
    assert plain(column) == cells
    assert column.numbers == (311, 2207, 4512)


@both_ways
def test_one_leading_zero_does_not_make_codes_of_counts(source_of):
    assert plain(source_of(["3", "05", "12", "140"]).column("x")) == [3, 5, 12, 140]
    assert plain(source_of(["01.5", "12.5"]).column("x")) == [1.5, 12.5]


@pytest.mark.parametrize(
    "content",
    [
        'y,x\n4.5,1\n5.2,"1,3"\n6.1,3\n',
        "y;x\n4.5;1\n5.2;1,3\n6.1;3\n",
        'y,x\n4,"2,3"\n5,"1,2"\n6,3\n',
        "y\tx\n4\t2,3\n5\t1,2\n6\t3\n",
        'y,x\n4,"2,3"\n5,"1,3"\n6,3\n',
    ],
)
def test_ticked_boxes_are_no_decimals(content):
    source = as_source(read(content))
    with pytest.raises(ShortlistError, match=r"ticked boxes.*decimal.*factor\(x\)"):
        source.column("x")
    assert "3" in source.labels("x").levels
    assert as_source(read(content, decimal=",")).column("x")[1] in (1.2, 1.3)


@pytest.mark.parametrize(
    "content",
    ["y;x\n4;2,3\n5;1,2\n", 'y,x\n"4,25","2,3"\n"0,5","1,2"\n', "y\tx\n0,5\t2,3\n5\t1,2\n"],
)
def test_decimals_that_look_like_ticked_boxes(content):
    assert table(content)["x"] == [2.3, 1.2]


def test_many_leading_zeros_lose_no_digits():
    cells = ["1.5"] * 300 + ["0.00000000000000001234", "000000000000000012.5"]
    assert plain(in_file(cells).column("x"))[-2:] == [1.234e-17, 12.5]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("bird", ["Ann", "Bo", "Cy", None], True),
        ("bird", ["Ann", "Bo", "Cy", "Bo"], False),
        ("bird", pd.Categorical(["Ann", "Bo", "Cy"]), True),
        ("ring", ["001", "002", "003"], True),
        ("ring", [str(10**17 + at) for at in range(3)], True),
        *(
            (name, [7, 3, 12], True)
            for name in ("ID", "patient_id", "plotNo", "idno", "SEQN", "subjid")
        ),
        *((name, [7, 3, 12], False) for name in ("lipid", "year", "NO", "egg_number", "width")),
        ("patient_id", [7, 3, 7], False),
        ("ID", [7.5, 3.2, 12], False),
        ("id", ["1", "2", "3a"], True),
        ("airport", ["369", "411", "JFK", "LHR", "OSL"], True),
        ("account", [f"{a}{b}q7Gv" for a in "aAbB" for b in "xXyY"], True),
        ("mass", ["1.5", "2.5", "<0.5"], False),
        ("day", ["2024-01-01", "2024-01-02", "2024-01-03"], False),
    ],
)
def test_identifiers(name, cells, expected):
    assert as_source(pd.DataFrame({name: cells})).is_identifier(name) is expected


@both_ways
@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1] * 9, [9, 9]),
        ([1, 2] * 9, [7, 9]),
        (SCALE, [9] * 6),
        (SCALE, [97, 98, 99, 99]),
        (list(range(11)), [88, 99, 99]),
        (list(range(18, 66)), [99] * 3),
        (list(range(18, 90)), [-999, -888]),
        (list(range(18, 90)), [-9, -9, 999, 999]),
        (list(range(0, 90_000, 700)), [-99, -99]),
        (list(range(101)), [-9, -8, -7, -6, -5, -1] * 2),
        (list(range(-6, 12)), [-99, -99]),
        ([-3.5, 0.2, 4.1, 12.8], [-99.9, -99.9]),
    ],
)
def test_recurring_codes_are_refused_with_the_option_that_removes_them(source_of, values, codes):
    cells = list(map(str, values + codes))
    source = source_of(cells)
    with pytest.raises(ShortlistError, match=r"I\(x\)") as refusal:
        source.refuse_codes("x")
    marks = [f"x={code}" for code in dict.fromkeys(codes)]
    assert " ".join(f"--missing {mark}" for mark in marks) in str(refusal.value)
    assert plain(in_file(cells, missing=marks).column("x")) == values + [None] * len(codes)
    source.refuse_codes("x", np.arange(len(values)))


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 1, 1, 2, 3, 9, 9],
        [0, 1, 2, 3, 4, 5, 7, 9, 9, 9],
        [1, 3, 9] * 20,
        [0, 1, 2, 4, 8] * 20,
        [0, 1, 7] * 20,
        [-1, 0, 1] * 20,
        [-9, 0, 9] * 20,
        [*range(-9, 11)] * 3,
        [-9, -8, -5, -4, -2, 0, 1, 1, 3, 6],
        [0, 50, 99] * 20,
        [*range(60, 96), 99, 99, 99],
        [*SCALE, 99],
    ],
)
def test_true_values_are_no_codes(values):
    source = in_memory(values)
    source.refuse_codes("x")
    assert len(source.notes) == (values[-2:] == [5, 99])


def test_random_counts_are_seldom_taken_for_codes():
    rng = np.random.default_rng(1)
    refused = 0
    for _ in range(1000):
        size, mean = rng.choice([0.5, 2, 20]), rng.choice([0.5, 1, 2, 4, 20])
        counts = rng.negative_binomial(size, size / (size + mean), rng.choice([15, 50, 300]))
        try:
            as_source(pd.DataFrame({"x": counts})).refuse_codes("x")
        except ShortlistError:
            refused += 1
    assert refused <= 1


def test_random_differences_are_seldom_taken_for_codes():
    rng = np.random.default_rng(1)
    samples = (rng.normal(2, 5, rng.choice([30, 100, 500])).round() for _ in range(1000))
    assert sum(bool(recurring_codes(sample)) for sample in samples) <= 5


def test_a_test_table_with_codes_is_refused():
    scores = pd.DataFrame({"x": SCALE, "y": np.sin(np.arange(20))})
    coded = scores.assign(x=[99, 99, *SCALE[2:]])
    with pytest.raises(ShortlistError, match=r"test table.*x=99"):
        sl.cross_validate(sl.fit("y ~ x", scores), test=coded)
    for formula, data in ("y ~ I(x)", scores), ("y ~ x", scores.assign(x=np.arange(20) * 5)):
        assert sl.cross_validate(sl.fit(formula, data), test=coded).tidy().estimate[0] > 0


def test_marks_for_one_column_leave_the_others_alone():
    content = "ate,age,region\n9,9,NA\n1,40,bog\n"
    expected = {"ate": [None, 1], "age": [9, 40], "region": [None, "bog"]}
    assert table(content, missing={"ate": 9}) == table(content, missing="Ate=9") == expected
    assert '"eat", which is no column' in notes(read(content, missing={"eat": 9}))


def test_missing_finds_single_precision_categories_and_dates():
    frame = pd.DataFrame(
        {
            "x": np.array([1.5, -99.9], np.float32),
            "day": np.array(["1970-01-02", "1900-01-01"], "M8[s]"),
            "group": pd.Categorical(["a", "-99.90"]),
        }
    )
    stata = io.BytesIO()
    frame.to_stata(stata, write_index=False)
    for data in (frame.to_parquet(), stata.getvalue()):
        found = table(data, missing=["-99.9", "1900-01-01"])
        assert (found["x"], found["day"]) == ([1.5, None], [1, None])
    assert table(frame.to_parquet(), missing=-99.9)["group"] == ["a", None]
