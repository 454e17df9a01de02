import pytest

from shortlist.errors import ShortlistError
from tests.data.tables import notes, read, table

HEADER = "site,mass,count\n"
ROWS = "bog,1.5,3\nbig fen,2.25,4\nbog,4,8\nheath,0.5,6\n"
BIRDS = {
    "site": ["bog", "big fen", "bog", "heath"],
    "mass": [1.5, 2.25, 4, 0.5],
    "count": [3, 4, 8, 6],
}


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Birds of the north\n" + HEADER + ROWS, "header is row 2"),
        ("Birds, north, May\n\n" + HEADER + ROWS, "header is row 3"),
        ("Year,2024\nObserver,Kim\n\n" + HEADER + ROWS, "header is row 4"),
        ("# made by a, b, c\n" + HEADER + ROWS, "header is row 2"),
        (",Size,\n" + HEADER + ROWS, "header is row 2"),
        ("site,Size,\n,mass,count\n" + ROWS, "names are in rows 1 and 2"),
        ("Place,Size,Size\n" + HEADER + ROWS, "header is row 2"),
        ("sep=;\n" + (HEADER + ROWS).replace(",", ";"), "sep="),
        (HEADER + ",g,ind/m2\n" + ROWS, "units"),
        (HEADER + "-,(g),[n]\n" + ROWS, "units"),
        (HEADER + "---,---,---\n" + ROWS, "row 2"),
        (HEADER + "bog/fen,Grams,individuals\n" + ROWS, "units"),
        (HEADER + "\n,KG,n\n\n" + ROWS, "units"),
        (HEADER + ROWS.replace("4\n", "4\n" + HEADER), "header where it recurs, in row 4"),
        (HEADER + ROWS + "Total,8.25,21\nChecked by Kim\n", "remark"),
        (HEADER + ROWS + "Source: Smith,2020\n", "remark"),
        (HEADER + ROWS + "\nObserver:,Kim,\n", "remark"),
        (HEADER + ROWS + "Mean value,2.06,-\n", "summary"),
        (HEADER + ROWS + "\n,2.06,5.25\n", "means"),
        (HEADER + ROWS + "Total,8.25,21\n", "totals"),
        (HEADER + ROWS + "\nTOTAL:,2.06,21\n", "totals"),
        (HEADER + ROWS + ",8.25,21\n", "totals"),
        (
            HEADER
            + ROWS.replace("4\n", "4\nSubtotal,3.75,7\n")
            + "Subtotal,4.5,14\nGrand total,8.25,21\n",
            "totals in row 4 and 7",
        ),
        (HEADER + "Total,8.25,21\n" + ROWS, "totals in row 2"),
        (HEADER + ROWS + "All sites,8.25,21\n", "All sites"),
        (HEADER + ",mg C/L,\n" + ROWS, "units"),
        (HEADER + ROWS + "Total,,\n", "totals"),
        (HEADER + ROWS + "Mean,2.06,5.25\nSD,1.48,2.2\nn,4,4\n", '"SD"'),
        (HEADER + ROWS + "Total,8.25,21\n\nSource: a survey\nKim\n", "remark"),
        (HEADER + "\n" + ROWS.replace("3\n", "3\n,,\n  \n"), "3 empty rows"),
        ("site,mass,count,,\n" + ROWS.replace("8\n", "8,,check this\n"), "column E"),
        (
            "," + HEADER + "".join(f"{i},{r}\n" for i, r in enumerate(ROWS.splitlines())),
            "row names",
        ),
        (
            '"site" "mass" "count"\n"1" "bog" 1.5 3\n"2" "big fen" 2.25 4\n'
            '"3" "bog" 4 8\n"4" "heath" 0.5 6\n',
            "row names",
        ),
        (
            '"site" "mass" "count"\n"1" "bog" 1,5 3\n"2" "big fen" 2,25 4\n'
            '"3" "bog" 4 8\n"4" "heath" 0,5 6\n',
            "decimal",
        ),
        (' site  mass count\n bog 1.5   3 \n"big fen" 2.25 4\n\nbog  4 8\n heath 0.5 6', "space"),
        ("".join(f"|{r.replace(',', ' | ')}|\n" for r in (HEADER + ROWS).splitlines()), "bar"),
    ],
)
def test_the_table_is_found_and_the_repair_noted(content, note):
    assert table(content) == BIRDS
    assert note in notes(read(content))


def test_a_clean_file_has_no_notes():
    assert read(HEADER + ROWS + "fen,NA,\n").attrs["notes"] == []


@pytest.mark.parametrize(
    "row",
    [
        "Total,3,5",
        "Max,3,5",
        "Max,4,8",
        "N,4,4",
        "SD,1.5,2",
        "combined,2,",
        "*Corvus corax,3,5",
        "Mean,9,1",
        "total burn,1,2",
        ",3,5",
        "fen,,",
        "bog,8.25,21",
        "n,4,7",
        "bog,g,4",
        "fen,ND,ND",
        "m,NA,NA",
        "fen,<1,<2",
    ],
)
def test_a_row_of_data_is_never_left_out(row):
    for content in (f"{HEADER}{ROWS}{row}\n", f"{HEADER}{row}\n{ROWS}"):
        frame = read(content)
        assert list(frame) == list(BIRDS)
        assert len(frame) == 5


def test_exact_sums_of_many_rows_are_totals_under_any_label():
    assert len(read(HEADER + ROWS * 2 + "Yhteensä,16.5,42\n")) == 8


def test_a_row_called_mean_is_never_kept_without_a_word():
    assert "kept as data" in notes(read(HEADER + ROWS + "Average,9,1\n"))
    with pytest.raises(ShortlistError, match='Row 10 is called "Mean" but is not the mean'):
        read(HEADER + ROWS * 2 + "Mean,2.3,5.5\n")


def test_labels_alone_lose_a_title_of_two_cells_and_a_count():
    found = table("Survey,by Kim\n\nsex,ill\nM,yes\nF,no\nM,no\nF,yes\nTotal,4\n")
    assert found == {"sex": list("MFMF"), "ill": ["yes", "no", "no", "yes"]}


def test_a_stray_cell_after_a_gap_makes_no_header():
    assert list(read("site,mass\n\nbog,dead\nfen,2\nbog,3\n")) == ["site", "mass"]


def test_a_level_called_total_is_data():
    assert len(read("knee,score\npartial,1\ntotal,2\npartial,1\ntotal,4\n")) == 4
    assert len(read("op,days,age\nHip,3,60\nAnkle,4,55\nWrist,2,41\nTotal knee,9,70\n")) == 4


def test_a_chance_sum_is_data():
    assert len(read("a,b\n0,1\n1,0\n0,0\n0,0\n1,1\n")) == 5
    assert len(read("a,b\n1,1\n2,2\n4,4\n")) == 3


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("mass\n1,5\n2,5\n", {"mass": [1.5, 2.5]}),
        ("day\n2 Jan 1970\n3 Jan 1970\n", {"day": [1, 2]}),
        ("a,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        ("Title\na,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        ("Title\nsite,2019,2020\nbog,5,3\n", {"site": ["bog"], "2019": [5], "2020": [3]}),
        ("id,0,2.5,24h\na,1,5,3\n", {"id": ["a"], "0": [1], "2.5": [5], "24h": [3]}),
        ("Bird,Size,Size\nname,count,score\na,1,2\n", {"name": ["a"], "count": [1], "score": [2]}),
        ("site\nbig wet fen\nbog\nold heath\n", {"site": ["big wet fen", "bog", "old heath"]}),
        ("mass\n1\n2\n\nSource: Kim\n", {"mass": [1, 2]}),
        ("Site:,Sex:\na,M\nb,F\n", {"Site:": ["a", "b"], "Sex:": ["M", "F"]}),
        ("case,ill\ncase,ill\nno,well\n", {"case": ["case", "no"], "ill": ["ill", "well"]}),
        ("id,y\n1,3\n2,4\nEND,\n", {"id": [1, 2], "y": [3, 4]}),
        ("m,g,h\n1,2,3\n", {"m": [1], "g": [2], "h": [3]}),
        ("a, g;b, m\n1,5;2,5\n3,5;4,5\n", {"a, g": [1.5, 3.5], "b, m": [2.5, 4.5]}),
        ("a b c\n1  3\n4 5 6\n", {"a": [1, 4], "b": [None, 5], "c": [3, 6]}),
        ('"a"\n"1" 2.5\n"2" 3.5\n', {"a": [2.5, 3.5]}),
        ('"a" "b"\n7 1970-01-01 12:00:00\n8 1970-01-02 06:00:00', {"a": [7, 8], "b": [0.5, 1.25]}),
        ("a,b\n1,2,\n3,4,\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b,c\n1,2\n3,4,5\n", {"a": [1, 3], "b": [2, 4], "c": [None, 5]}),
        ("a,,c\n1,2.5,3\n4,5,6\n", {"a": [1, 4], "column_B": [2.5, 5], "c": [3, 6]}),
        ('a,b\n"x\ny",1\n5" pot,2\n', {"a": ["x y", '5" pot'], "b": [1, 2]}),
        ("a,b\n\n" + "1,2\n" * 300 + "3,4,,\n", {"a": [1] * 300 + [3], "b": [2] * 300 + [4]}),
        ("°C,µm\n1,2\n".encode("cp1252"), {"°C": [1], "µm": [2]}),
    ],
)
def test_small_and_odd_tables(content, expected):
    assert table(content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (HEADER + ",,\n", "no rows"),
        (ROWS, "no names"),
        (HEADER + ROWS + "\na,b,c,d\n" + "1,2,3,4\n" * 9, "one table to a file"),
        (HEADER + ROWS * 2 + "Total,16.5,42\nQ1,1.25,3.75\n", "Row 10 .* sums up the rows above"),
        (HEADER + ROWS * 2 + "Mean,2.06,5.25\nCV,0.66,0.39\n", "more follow, as in row 11"),
        (HEADER + ROWS + "Total,9.5,30\n", 'Row 6 is called "Total" but is not the sum'),
        (HEADER + ROWS * 100 + "fen,1,5,3\n", "Row 402 has 4 cells but the header has 3"),
        ("id,mass\n1,15,6\n2,14,1\n", "Row 2 has 3 cells"),
        ("a  b c\n1 2 3\n4   6\n7 8 9\n", "Row 3 has 2 cells"),
        (HEADER + 'fen,1,2\n"bog,1,2\n' + ROWS, "row 3 runs on"),
        (HEADER + ROWS * 100 + '",1,2\n",3,4\n', "row 402 runs on"),
        ("<html><table>", "web page"),
        ('[{"a": 1}]', "JSON"),
        (b"a,b\n\x81\x8d,1\n", "--encoding"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(ShortlistError, match=message):
        read(content)


def test_options_are_taken_outright():
    content = "a:b\nc:d\nŘ:1,5\n".encode("cp1250")
    found = table(content, separator=":", header=2, encoding="cp1250", decimal=",")
    assert found == {"c": ["Ř"], "d": [1.5]}
    assert table("1\t2.5\n3\t4\n", separator="tab", header=1) == {"1": [3], "2.5": [4]}


@pytest.mark.parametrize(
    "option",
    [
        {"separator": "ab"},
        {"decimal": ";"},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"header": 0},
        {"header": 99},
        {"missing": [None]},
        {"sheet": "one"},
    ],
)
def test_a_bad_option_is_refused_by_name(option):
    with pytest.raises(ShortlistError, match=next(iter(option))):
        read(HEADER + ROWS, **option)


def test_a_late_cell_changes_the_column_of_a_long_file():
    rows = "1,TRUE,a\n" * 300_000
    frame = read(f"x,flag,y\n{rows}n/a,,forêt\n".encode("cp1252"))
    assert frame["x"].sum() == frame["flag"].sum() == 300_000
    assert frame["y"].iloc[-1] == "forêt"
