import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from shortlist.errors import ShortlistError
from shortlist.tables.document import Document
from shortlist.tables.formats import render
from tests.tables.samples import document_of, everywhere, quick, table_of, texts


def rows(document):
    return list(csv.reader(io.StringIO(render(document, "csv"), newline="")))


def test_the_first_table_reads_back_exactly():
    first = table_of(
        term=["a, b", 'say "c"', "d\ne", "体重", "sex[male]"],
        conf_low=[-1 / 3, -1.3e-13, np.nan, -np.inf, np.inf],
        k=[-1, 0, 1, 2, 3],
        exact=[True, False, True, True, True],
    )
    output = render(Document("Title", ["Prose.", first, table_of(x=[1])], ["Note."]), "csv")
    read = pd.read_csv(io.BytesIO(output.encode()), engine="pyarrow")
    pd.testing.assert_frame_equal(read, first.frame, check_exact=True)


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "-1+1", "@a", "\ta", "\ra", " =1", "＝1"])
def test_formulas_are_defused_in_cells_and_headings(text):
    assert rows(document_of(**{text: [text]})) == [["'" + text.replace("\r", "\n")]] * 2


def test_numbers_among_text_stay_numbers():
    assert rows(document_of(x=["a", -2.5, "-1"])) == [["x"], ["a"], ["-2.5"], ["-1"]]


@quick
@given(texts)
def test_any_text_leaves_a_rectangle(text):
    assert [len(row) for row in rows(everywhere(text))] == [2, 2]


def test_a_document_without_a_table_is_refused():
    with pytest.raises(ShortlistError, match="no table"):
        render(Document("Title", ["Prose."]), "csv")
