import math

import pytest

from shortlist.data.columns import LOGICAL_LEVELS
from shortlist.data.levels import level_key
from shortlist.data.reading import read_table
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from tests.data.tables import in_file, in_memory, notes, plain, read, table

both_ways = pytest.mark.parametrize("source_of", [in_file, in_memory])
JANUARY_31 = 19753  # as.numeric(as.Date("2024-01-31"))
PLOTS = [f"{row}{column}" for row in range(1, 6) for column in "ABC"]


@both_ways
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 1.5", "2 ", "1e3", ".5", "+4", "5."], [1.5, 2, 1000, 0.5, 4, 5]),
        (["1,5", "2", "-0,25", "1,5E+03"], [1.5, 2, -0.25, 1500]),
        (["1,234.5", "1,293", "12"], [1234.5, 1293, 12]),
        (["1.234,5", "1.293", "12"], [1234.5, 1293, 12]),
        (["1,234,567", "1,293"], [1234567, 1293]),
        (["0,125", "1,293"], [0.125, 1.293]),
        (["1.293", "12.500"], [1.293, 12.5]),
        (["1 234,5", "1\u202f000", "1\xa0001"], [1234.5, 1000, 1001]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["12%", "7.3 %", "0"], [0.12, 0.073, 0]),
        (["$1,200.50", "-$3", "$-4", "($5)", "6"], [1200.5, -3, -4, -5, 6]),
        (["3,50 €", "4 €"], [3.5, 4]),
        (["1 month", "3 months"], [1, 3]),
        (["12 kg", "13.5kg"], [12, 13.5]),
        (["−3", "１２．５", "'7"], [-3, 12.5, 7]),
        (["Inf", "-inf", "1", "n/a"], [math.inf, -math.inf, 1, None]),
        (["1", ".", "-", "NA", "", "#DIV/0!", "NaN", "null", "?"], [1] + [None] * 8),
        (["NA", ""], [None, None]),
        (["2024-01-31", "-", "2024-01-31T12:00Z"], [JANUARY_31, None, JANUARY_31 + 0.5]),
        (["31/01/2024", "01/02/2024"], [JANUARY_31, JANUARY_31 + 1]),
        (["1/31/24", "2/1/24 6:00 PM"], [JANUARY_31, JANUARY_31 + 1.75]),
        (["01.02.2024", "2024/1/31"], [JANUARY_31 + 1, JANUARY_31]),
        (["31-Jan-24", "Wed, January 31st, 2024", "31JAN2024"], [JANUARY_31] * 3),
        (["2024-01-31 08:00:00+02:00", "1500-01-01"], [JANUARY_31 + 0.25, -171664]),
        (["1970-02", "1970 Mar", "April 1970", "05/1970"], [31, 59, 90, 120]),
        (["06:00", "6:00 pm", "36:00:00"], [0.25, 0.75, 1.5]),
    ],
)
def test_numbers_dates_and_times(source_of, cells, expected):
    assert plain(source_of(cells).column("x")) == expected


@both_ways
@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["1.5", "2", "<0.5"], "<0.5"),
        (["1", "12?", "3"], "12?"),
        (["1", "1", "O"], "O"),
        (["1", "2", "None"], "None"),
        (["ND"] * 20 + ["0.7", "1.2"], "ND"),
        (["ND"] * 20 + ["0.7"], "ND"),
        (["dry", "dry", "lost", "tr", "0.7", "1.2"], "dry"),
        ([f"{size}.5x10^3" for size in range(20)], "0.5x10^3"),
        ([f"{size}/80" for size in range(110, 130)], "110/80"),
        ([f"Jan-{year}" for year in range(10, 30)], "Jan-10"),
        (["<0.5"] * 20 + ["<0.1", "0.7"], "<0.5"),
        (["1", "2", "3", "4+"], "4+"),
        (["12", "13", "(14)"], "(14)"),
        (["12", "13", "10²"], "10²"),
        (["1.5", "2.5", "3,5"], "3,5"),
        (["1.5", "2.5", "1.2.3"], "1.2.3"),
        (["12%", "13%", "0.14"], "0.14"),
        (["$12", "$13", "€14"], "€14"),
        (["12 g", "13 g", "1 kg"], "1 kg"),
        (["12 g", "13 g", "15 g", "18 g", "heavy"], "heavy"),
        (["1,293", "873"], "1,293"),
        (["873", "1.293"], "1.293"),
        (["1.25", "1.31", "1.4", "1.52", "1,293"], "1,293"),
        ([f"{size}.5 ± 0.2" for size in range(20)], "0.5 ± 0.2"),
        ([f"{day} févr. 2024" for day in range(1, 20)], "1 févr. 2024"),
        (["01/02/2024", "03/04/2024"], "01/02/2024"),
        (["24-01-31", "24-02-15"], "24-01-31"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "01/15/2024"),
        (["2024-01-31", "2024-02-30"], "2024-02-30"),
        (["2024-01-31", "2024-02-01", "spring"], "spring"),
        (["10:15", "11:30", "noon"], "noon"),
    ],
)
def test_a_doubtful_cell_is_refused_by_name(source_of, cells, culprit):
    source = source_of(cells)
    with pytest.raises(ShortlistError) as refusal:
        source.column("x")
    place = cells.index(culprit)
    row = f"row {place + 2}" if source_of is in_file else f"data row {place + 1}"
    assert f'Column "x", {row}: "{culprit}"' in str(refusal.value)
    assert "factor(x)" in str(refusal.value)
    assert plain(source.labels("x")) == cells


@both_ways
@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["None", "High", "NA", "n/a"], ("High", "None")),
        (["+", "-", "."], ("-", ".", "+")),
        (["Na", "K", "Nan"], ("K", "Na", "Nan")),
        (["2010-11", "2011-12", "2012-13"], ("2010-11", "2011-12", "2012-13")),
        (["T", "F"], ("F", "T")),
        (["TRUE", "false", "True", "NA"], LOGICAL_LEVELS),
        (["control", "10 mg", "20 mg"] * 2, ("10 mg", "20 mg", "control")),
        (["control", "10%", "20%"] * 2, ("10%", "20%", "control")),
        (["0", "1", "2", "3+", "3+"], ("0", "1", "2", "3+")),
        (["INF", "CTL", "INF"], ("CTL", "INF")),
        (PLOTS, tuple(PLOTS)),
        (["Adh/Adh", "Adh/adh", "adh/adh"], ("adh/adh", "Adh/adh", "Adh/Adh")),
        (["XAXA", "XAXa", "XAY", "XaY"], ("XAXa", "XAXA", "XaY", "XAY")),
        (["A", "A", "a", "a", "B", "B", "b"], ("A", "B")),
        (["1:10", "1:20", "1:100"], ("1:10", "1:100", "1:20")),
        (["bog", "Bog ", "bog", "BOG", "ｂｏｇ", "bog."], ("bog",)),
        (["forêt", "fore\u0302t", "site A", "site\xa0 A", "siteA"], ("forêt", "site A")),
        (["M", "m", "F", "f", "M", "m"], ("F", "M")),
        (["No", "NO", "no", "No", "Yes"], ("No", "Yes")),
        (["AA", "Aa", "aa", "aa "], ("aa", "Aa", "AA")),
        (["RR", "rr"], ("rr", "RR")),
        (["AaBb", "AABB", "aabb", "unknown"], ("aabb", "AaBb", "AABB", "unknown")),
        (["AB", "Ab", "aB", "ab"], ("ab", "aB", "Ab", "AB")),
        (["A", "a", "A", "a"], ("a", "A")),
        (["A", "A", "A", "a", "B"], ("A", "B")),
        (["CC", "CC", "cc", "CT"], ("CC", "CT")),
        (["zebra", "Émeu", "Ant", "eel", "a b"], ("a b", "Ant", "eel", "Émeu", "zebra")),
    ],
)
def test_levels(source_of, cells, levels):
    assert source_of(cells).column("x").levels == levels


@both_ways
@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["10", "2", "3a", "1", "-"], ("1", "2", "3a", "10")),
        (["10", "2.0", "2", "0.5"], ("0.5", "2", "10")),
        (
            ["12345678901234567", "12345678901234568", ""],
            ("12345678901234567", "12345678901234568"),
        ),
        (["31/01/2024", "2023-05-01"], ("2023-05-01", "2024-01-31")),
        (["true", "False"], LOGICAL_LEVELS),
    ],
)
def test_any_column_as_labels(source_of, cells, levels):
    assert source_of(cells).labels("x").levels == levels


@both_ways
@pytest.mark.parametrize(
    "levels",
    [
        ("<=20", "20-50", ">50"),
        ("under 5", "5-14", "15 to 64", "65+", "unknown"),
        ("5 or less", "6–10", "11 or more"),
        ("0-5yrs", "6-11yrs", "12+ yrs"),
        ("<1l", "1-1.5l", "1.5-2l", ">2l"),
        ("0-39g/day", "40-79", "80-119", "120+"),
        ("Less than $5,000", "$5,000-$19,999", "$20,000-$99,999", "$100,000 and over"),
        ("(-Inf,-5]", "(-5,5]", "(5,100]", "(100,1e+03]", "(1e+03, Inf]"),
        ("1-2 years", "3-6 months", "7-11 months"),  # units that differ leave the alphabet's order
    ],
)
def test_ranges_are_in_order_of_value(source_of, levels):
    assert source_of(list(levels[::-1]) * 2).column("x").levels == levels


def test_codes_in_text_keep_their_spelling():
    assert in_memory(["007", "7", "12"]).labels("x").levels == ("007", "7", "12")
    assert in_memory(["1.1", "1.10"]).labels("x").levels == ("1.1", "1.10")


def test_spellings_of_a_level_share_a_key():
    assert level_key(" Fore\u0302t  Nord") == level_key("forêt nord")
    assert level_key("1 1") != level_key("11")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('x,y\n"1,293",a\n873,b\n', [1293, 873]),
        ("x,y\n1.293,a\n873,b\n", [1.293, 873]),
        ("x;y\n1,293;a\n873;b\n", [1.293, 873]),
        ("x;y\n1,293;2.5\n873;1\n", [1293, 873]),
        ("x;y\n1.293;2,5\n873;1\n", [1293, 873]),
        ("x\ty\n1.293\t2.5\n873\t1\n", [1.293, 873]),
        ('x,y\n"1,293","2,5"\n873,1\n', [1.293, 873]),
        ("x;y\n" + "873;1\n" * 300 + "1.293;2,5\n", [873] * 300 + [1293]),
        ("x;y\n1.000;2,5\n500;1\n", [1000, 500]),
        ("x,y\n01/02/2024,31/01/2024\n", [JANUARY_31 + 1]),
    ],
)
def test_the_rest_of_the_file_settles_two_readings(content, expected):
    assert table(content)["x"] == expected


def test_two_readings_are_settled_by_the_option_that_the_refusal_names():
    content = "x;y\n1.293;a\n2.500;b\n"
    with pytest.raises(ShortlistError, match=r'decimal="," \(--decimal ,\)'):
        table(content)
    assert table(content, decimal=",")["x"] == [1293, 2500]
    assert table(content.replace(";", ","), decimal=",")["x"] == [1293, 2500]
    assert table(content, decimal=".")["x"] == [1.293, 2.5]


def test_missing_marks_can_be_set():
    content = "region,x,y\nNA,-999.0,ND\nEU,NA,2\nAS,3,-999\nnone,4,5\n"
    assert table(content, missing=["-999", "ND", "none"]) == {
        "region": ["NA", "EU", "AS", None],
        "x": [None, None, 3, 4],
        "y": [None, 2, None, 5],
    }
    assert "If it is a level" in notes(read("region,x\nNA,1\nEU,2\n"))


@both_ways
def test_a_likely_missing_code_is_pointed_out(source_of):
    source = source_of(["12", "-999", "15"])
    assert plain(source.column("x")) == [12, -999, 15]
    assert "-999 lies far" in source.notes[0]
    ordinary = source_of(["120", "999", "850"])
    ordinary.column("x")
    assert ordinary.notes == []


def test_a_source_notes_only_the_columns_in_use():
    frame = read("a,b\n5%,bog\n6%,Bog\n")
    assert len(frame.attrs["notes"]) == 2
    source = as_source(frame)
    assert source.notes == []
    source.column("a")
    source.labels("a")
    assert source.notes == frame.attrs["notes"][:1]


def test_a_refusal_is_the_same_by_path_and_through_a_sorted_frame(tmp_path):
    path = tmp_path / "birds.csv"
    path.write_text("Survey\n\nsite,mass\nc,1.5\n\nb,<0.5\na,2\n")
    messages = set()
    for data in (path, read_table(path).sort_values("site").reset_index(drop=True)):
        source = as_source(data)
        assert source.path == path
        assert source.column("site").levels == ("a", "b", "c")
        with pytest.raises(ShortlistError, match="row 6") as refusal:
            source.column("mass")
        messages.add(str(refusal.value))
    assert len(messages) == 1
