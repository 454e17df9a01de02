"""Seeded properties: any spelling of a table reads back the same, and no content crashes."""

import contextlib
import csv
import datetime
import gzip
import io
import random

import pytest

from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from tests.data.tables import read, typed
from tests.data.test_formats import ROWS, saved, workbook

EPOCH = datetime.date(1970, 1, 1)


def random_table(rng):
    count = rng.choice([6, 15, 40, 260])
    columns = {
        "site": rng.choices(["bog", "forêt", "St. John, East", "None", 'the "pit"'], k=count),
        "mass": [12.25] + [round(rng.gauss(0, 3000), 2) for _ in range(count - 1)],
        "count": [873] + [rng.randrange(1, 5000) for _ in range(count - 1)],
        "cover": [rng.randrange(1000) / 1000 for _ in range(count)],
        "day": [19753] + [rng.randrange(20000) for _ in range(count - 1)],
        "alive": rng.choices(["TRUE", "FALSE"], k=count),
    }
    for name in ("mass", "day"):
        columns[name][rng.randrange(1, count)] = None
    return dict(rng.sample(list(columns.items()), len(columns)))


def written_rows(table, rng):
    decimal = rng.choice(".,")
    group = rng.choice(["", " ", "\xa0", "," if decimal == "." else "."])
    marks = str.maketrans({".": decimal, ",": group})
    date_format = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
    currency, percent = rng.choice(["", "€"]), rng.random() < 0.5
    spell = {
        "site": lambda value: value + rng.choice(["", " "]),
        "mass": lambda value: f"{value:,.2f}".translate(marks) + currency,
        "count": lambda value: f"{value:,}".translate(marks),
        "cover": lambda value: (f"{value:.1%}" if percent else f"{value}").translate(marks),
        "day": lambda value: (EPOCH + datetime.timedelta(value)).strftime(date_format),
        "alive": rng.choice([str.lower, str.title, str]),
    }
    absent = rng.choice(["", "NA", "n/a", ".", "-", "#N/A"])
    columns = [[absent if v is None else spell[name](v) for v in table[name]] for name in table]
    rows = [list(row) for row in zip(*columns, strict=True)]
    if rng.random() < 0.3:
        sums = {name: spell[name](sum(filter(None, table[name]))) for name in ("mass", "count")}
        rows.append([(sums | {"site": "Total"}).get(name, "") for name in table])
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), [""] * len(table))
    if rng.random() < 0.3:
        rows.insert(0, [{"mass": "g", "cover": "%"}.get(name, "") for name in table])
    title = rng.choice([[], [["Bird survey, 2024"]], [["Birds"], [], ["Observer:", "Kim"], []]])
    left, right = [""] * rng.choice([0, 0, 2]), [""] * rng.choice([0, 0, 1])
    return [left + row + right for row in [*title, list(table), *rows]]


def as_text(rows, rng):
    stream = io.StringIO()
    separator = rng.choice(",;\t|")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    end = rng.choice(["\n", "\r\n", "\r"])
    stream.write(f"sep={separator}{end}" if rng.random() < 0.1 else "")
    csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    data = stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if rng.random() < 0.1 else data


@pytest.mark.parametrize("seed", range(120))
def test_a_table_reads_back_the_same(seed):
    rng = random.Random(seed)
    table = random_table(rng)
    rows = written_rows(table, rng)
    data = as_text(rows, rng) if seed % 20 else saved(workbook(data=rows))
    assert typed(read(data)) == table


@pytest.mark.parametrize("seed", range(40))
def test_one_stray_cell_never_makes_labels_of_numbers(seed):
    rng = random.Random(seed)
    rows = [["bog", str(rng.randrange(rng.choice([2, 900])))] for _ in range(rng.randint(3, 300))]
    place = rng.randrange(len(rows))
    rows[place][1] = rng.choice(["<0.5", "12?", "1..2", "ca. 5", "dead", "TRUE", "5-6", "3 kg"])
    frame = read(as_text([["site", "x"], *rows], rng))
    assert len(frame) == len(rows)
    with pytest.raises(ShortlistError, match=f"row {place + 2}:"):
        as_source(frame).column("x")


PIECES = [
    *',,,;;\t| \n\n\n\r""\'.-%$()#:/\0\x1f\x85\ufeffé²٣０',
    *[
        "a",
        "b",
        "0",
        "1",
        "12",
        "1,293",
        "1.5",
        "1e999",
        "inf",
        "-inf",
        "NA",
        "TRUE",
        "Total",
        "Mean",
        "SD",
        "kg",
        "31/01/2024",
        "9999-99-99",
        "10:15",
    ],
    "9" * 25,
    "9" * 400,
    "sep=",
]


def use(data, **options):
    with contextlib.suppress(ShortlistError):
        source = as_source(read(data, **options))
        for name in source.names:
            assert len(source.labels(name)) == source.rows
            with contextlib.suppress(ShortlistError):
                assert len(source.column(name)) == source.rows


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(data) + 1)
        piece = rng.choice([rng.choice(PIECES).encode(), rng.randbytes(1)])
        data[start : start + rng.choice([0, 1, len(piece), 9])] = piece
    return bytes(data)


@pytest.mark.parametrize("seed", range(8))
def test_no_content_raises_anything_but_a_refusal(seed):
    rng = random.Random(seed)
    for _ in range(20):
        options = rng.choice([{}, {}, {"decimal": ","}, {"header": 2}, {"missing": ["1", "a"]}])
        cells = [[rng.choice(PIECES[20:]) for _ in range(2)] for _ in range(rng.randint(1, 6))]
        use("x,y\n" + "\n".join(map(",".join, cells)), **options)
        use("".join(rng.choices(PIECES, k=rng.randint(1, 40))), **options)
        use(damaged(as_text(written_rows(random_table(rng), rng)[:12], rng), rng), **options)
        use(rng.randbytes(rng.randint(1, 60)))
    use(damaged(saved(workbook(data=ROWS)), rng))
