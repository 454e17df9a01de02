import re
import unicodedata

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from shortlist.tables.cells import format_value
from shortlist.tables.document import Document, Table
from shortlist.tables.formats import render
from shortlist.tables.text import printable
from tests.tables.samples import document_of, everywhere, quick, texts


def assert_fits(output):
    for line in output.split("\n"):
        assert cell_len(line) <= 100
        assert line == line.rstrip()
        assert "Cc" not in map(unicodedata.category, line)


def test_a_whole_document():
    frame = pd.DataFrame({"term": ["sex[male]", "体重", "c"], "estimate": [-1.5, 20, 3]})
    table = Table("effects", "Effects", frame, "In grams.", shown_rows=2)
    assert render(Document("Fit", ["[red]Good[/red].", table], ["One."]), "text").split("\n") == [
        "Fit",
        "",
        "[red]Good[/red].",
        "",
        "Effects",
        "Term       Estimate",
        "─────────  ────────",
        "sex[male]    -1.500",
        "体重          20.00",
        "… and 1 more row",
        "In grams.",
        "",
        "Notes",
        "- One.",
    ]


def test_a_long_model_wraps_between_its_terms():
    terms = [f"poly(depth_{i}, 2)" for i in range(20)]
    output = render(document_of(k=[3], terms=[" + ".join(terms)]), "text")
    assert_fits(output)
    *continued, last = output.split("\n")[3:]
    assert all(line.endswith(" +") for line in continued)
    assert last.endswith(terms[-1])
    assert all(term in output for term in terms)


def test_a_wide_table_becomes_panels_that_repeat_the_labels():
    numbers = {f"x{i}": [-123456789.0 - i] for i in range(12)}
    output = render(document_of(rank=[1], term=["depth"], **numbers), "text")
    assert_fits(output)
    assert [line.split()[:2] for line in output.split("\n") if "456" in line] == [
        ["1", "depth"]
    ] * 2


@quick
@given(texts)
def test_any_text_fits(text):
    assert_fits(render(everywhere(text * 5), "text"))


@quick
@given(st.lists(texts, max_size=5), st.integers(0, 30))
def test_no_number_is_cut_whatever_stands_beside_it(labels, count):
    rng = np.random.default_rng(count)
    values = rng.normal(size=count) * 10.0 ** rng.integers(-14, 14, count)
    columns = {f"{label}{i}": [label] for i, label in enumerate(labels)}
    columns |= {"Long heading " * (i % 5) + "_" * i: [value] for i, value in enumerate(values)}
    output = render(document_of(**columns), "text")
    assert_fits(output)
    assert {format_value(value, "number") for value in values} <= set(output.split())


@quick
@given(st.text("ab体+: ", min_size=1, max_size=40))
def test_wrapping_loses_nothing(text):
    body = render(document_of(terms=[text * 12]), "text").rpartition("─")[2]
    assert re.sub(r"\s", "", body) == text.replace(" ", "") * 12


def test_printable_shows_controls_and_keeps_lines():
    assert printable("\x1b[31ma\x07\x9b\u202e\udc80") == r"\x1b[31ma\x07\x9b\u202e\udc80"
    assert printable("y ~ größe\r\n    ^^^\rx") == "y ~ größe\n    ^^^\nx"


def test_panels_repeat_the_term_where_a_part_stands_before_it():
    labels = {"part": ["count", "count", "zero"], "term": ["light", "soil", "soil"]}
    frame = pd.DataFrame(labels | {f"number_{k}": 1234.5 for k in range(12)})
    text = render(Document("", [Table("effects", "", frame)]), "text")
    assert text.count("Part") == text.count("Term") == text.count("light") > 1
