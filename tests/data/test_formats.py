import bz2
import datetime
import gzip
import io
import lzma
import sys
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import rdata
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow

from shortlist import limits
from shortlist.data.reading import read_table
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from tests.data.tables import notes, read, table, typed

ROWS = [["site", "mass", "seen"], ["bog", 1.5, True], ["forêt", 2, False], ["bog", "3.5", True]]
BIRDS = {"site": ["bog", "forêt", "bog"], "mass": [1.5, 2, 3.5], "seen": ["TRUE", "FALSE", "TRUE"]}


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_a_table_at_c4_in_each_kind_of_workbook():
    rows = [["Birds"], [], [], *([None, None, *row] for row in ROWS)]
    old = xlwt.Workbook()
    sheet = old.add_sheet("data")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    ods = io.BytesIO()
    pd.DataFrame(map(pd.Series, rows)).to_excel(ods, engine="odf", header=False, index=False)
    for data in (saved(workbook(data=rows)), saved(old), ods.getvalue()):
        frame = read(data)
        assert typed(frame) == BIRDS
        assert "header is row 4" in notes(frame)


def test_sheets():
    data = saved(workbook(intro=[["Made by", "Kim"], ["in", 2024]], birds=ROWS, more=[["x"], [1]]))
    assert 'Read the sheet "birds"' in notes(read(data))
    assert table(data, sheet="More") == table(data, sheet="3") == {"x": [1]}
    with pytest.raises(ShortlistError, match='Did you mean "birds"'):
        read(data, sheet="bird")


def test_a_sheet_of_labels_comes_before_their_counts():
    cases = [["sex", "ill"], *[["M", "no"], ["F", "yes"], ["F", "no"]] * 3]
    counts = [["group", "n"], ["a", 3], ["b", 3], ["c", 3]]
    assert list(read(saved(workbook(cases=cases, counts=counts)))) == ["sex", "ill"]


def test_a_sheet_reads_as_its_csv_does():
    day = datetime.date(2024, 1, 31)
    book = workbook(
        data=[
            ["site", "cover", "day"],
            ["bog", 0.125, day],
            [None, "#DIV/0!", "13/02/2024"],
            ["fen", 0.5, datetime.datetime(2024, 1, 31, 12)],
        ]
    )
    book["data"].merge_cells("A2:A3")
    book["data"]["B2"].number_format = "0.0%"
    text = "site,cover,day\nbog,12.5%,31/01/2024\nbog,,13/02/2024\nfen,50%,31/01/2024 12:00\n"
    assert table(saved(book)) == table(text)


def test_a_stray_cell_is_named_by_its_row_in_the_sheet():
    frame = read(saved(workbook(data=[[], [], *ROWS, [], ["fen", "12?"]])))
    with pytest.raises(ShortlistError, match='"mass", row 8: "12\\?"'):
        as_source(frame).column("mass")


@pytest.mark.parametrize("corner", ["XFD1048576", "T1048576"])
def test_a_sheet_of_huge_extent_is_refused(corner):
    book = workbook(data=ROWS)
    book["data"][corner] = 1
    with pytest.raises(ShortlistError, match="stray cell"):
        read(saved(book))


@pytest.mark.parametrize("packing", [gzip, bz2, lzma])
def test_packed_text(packing):
    packed = packing.compress(b"x,y\n1,2\n")
    assert table(packed) == {"x": [1], "y": [2]}
    with pytest.raises(ShortlistError, match="damaged"):
        read(packed[:-6])


def test_a_file_that_unpacks_past_the_limit_is_refused_in_little_memory(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 20 << 20)
    content = b"0" * (21 << 20)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/sharedStrings.xml", content)
    understated = archive.getvalue().replace(len(content).to_bytes(4, "little"), b"\1\0\0\0")
    for data in (gzip.compress(content, 1), archive.getvalue(), understated):
        tracemalloc.start()
        with pytest.raises(ShortlistError, match="limit"):
            read(data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 8 << 20


def test_a_small_file_cannot_claim_a_huge_table():
    with pytest.raises(ShortlistError, match="limit"):
        read("a,b" + "," * 30_000 + "\n" + "1,2\n" * 20_000)


def test_a_workbook_whose_parts_are_not_under_xl():
    flat = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(saved(workbook(data=ROWS)))) as usual,
        zipfile.ZipFile(flat, "w") as archive,
    ):
        for name in usual.namelist():
            archive.writestr(name.removeprefix("xl/"), usual.read(name).replace(b"xl/", b""))
    assert table(flat.getvalue()) == BIRDS


def test_long_durations_in_workbooks():
    hours = [6, 36, 12_000]
    sheet = Table(name="data")
    cells = [TableCell(valuetype="time", timevalue=f"PT{count:02}H00M00S") for count in hours]
    for cell in [TableCell(valuetype="string", stringvalue="x"), *cells]:
        sheet.addElement(row := TableRow())
        row.addElement(cell)
    ods = OpenDocumentSpreadsheet()
    ods.spreadsheet.addElement(sheet)
    xlsx = workbook(data=[["x"], *([datetime.timedelta(hours=count)] for count in hours)])
    assert table(saved(ods)) == table(saved(xlsx)) == {"x": [0.25, 1.5, 500]}


def test_one_impossible_date_in_a_sheet_blocks_only_its_column():
    book = workbook(data=[["day", "y"], *([datetime.date(2024, 1, day), day] for day in (1, 2, 3))])
    book["data"]["A4"].value = 20240103
    source = as_source(read(saved(book)))
    assert source.column("y").tolist() == [1, 2, 3]
    with pytest.raises(ShortlistError, match='"day", row 4'):
        source.column("day")


def test_far_dates_as_spark_saves_them():
    days = [datetime.datetime(1500, 1, 1), datetime.datetime(9999, 12, 31), None]
    stream = io.BytesIO()
    pq.write_table(pa.table({"x": days}), stream, use_deprecated_int96_timestamps=True)
    assert table(stream.getvalue()) == {"x": [-171664, 2932896, None]}


def test_a_doubled_name_blocks_only_its_columns():
    arrow = pa.table([[1, 4], [2, 5], [3, 6]], names=["a", "b", "a"])
    parquet = io.BytesIO()
    pq.write_table(arrow, parquet)
    sheet = saved(workbook(data=[["a", "b", "a"], [1, 2, 3], [4, 5, 6]]))
    for data in (arrow, *map(read, ("a,b,a \n1,2,3\n4,5,6\n", sheet, parquet.getvalue()))):
        source = as_source(data)
        assert source.column("b").tolist() == [2, 5]
        with pytest.raises(ShortlistError, match='Columns 1 and 3 have the duplicate name "a"'):
            source.column("a")


def test_a_qualtrics_export():
    names = ["StartDate", "Q1", "Q2"]
    wording = ["Start Date", "How rested,\nfrom 1 to 7?", "Hours slept"]
    ids = [f'{{"ImportId":"{name}","timeZone":"Z"}}' for name in names]
    rows = [["1970-01-02 12:00:00", 3, 7.5], ["1970-01-03 00:00:00", 5, 6]]
    text = pd.DataFrame([wording, ids, *rows], columns=names)
    files = (
        text.to_csv(index=False),
        text.to_csv(index=False, sep="\t").encode("utf-16"),
        saved(workbook(data=[names, wording, *rows])),
    )
    for frame in (*map(read, files), read(files[0], header=1)):
        assert typed(frame) == {"StartDate": [1.5, 2], "Q1": [3, 5], "Q2": [7.5, 6]}
        assert as_source(frame).titles["Q1"] == "How rested, from 1 to 7?"
    assert table(text[["Q1", "Q2"]].to_csv(index=False)) == {"Q1": [3, 5], "Q2": [7.5, 6]}


@pytest.mark.parametrize(
    ("write", "module"),
    [
        (pd.DataFrame.to_parquet, "pyarrow.parquet"),
        (lambda frame, path: rdata.write_rds(path, frame.astype({"SITE": "category"})), "rdata"),
        (pyreadstat.write_xport, "pyreadstat"),
        (pyreadstat.write_por, "pyreadstat"),
    ],
)
def test_extras(tmp_path, monkeypatch, write, module):
    path = tmp_path / "table"
    write(pd.DataFrame({"SITE": ["bog", "fen"], "MASS": [1.5, None]}), path)
    assert typed(path) == {"SITE": ["bog", "fen"], "MASS": [1.5, None]}
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ShortlistError, match=f"pip install {module.partition('.')[0]}$"):
        read_table(path)


def test_a_wrong_path(tmp_path):
    (tmp_path / "birds.csv").write_text("x\n1\n")
    with pytest.raises(ShortlistError, match=r'Did you mean "birds\.csv"'):
        read_table(tmp_path / "bird.csv")
    with pytest.raises(ShortlistError, match="Cannot read"):
        read_table(tmp_path)
