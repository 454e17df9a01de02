import json

import numpy as np
import pandas as pd
import pytest

from shortlist.tables.document import Document, Table
from shortlist.tables.formats import render
from tests.tables.samples import AWKWARD, document_of, table_of


def read(document):
    return json.loads(render(document, "json"), parse_constant=pytest.fail)


def test_named_tables_summary_and_notes():
    table = table_of(p_value=[1 / 3], k=[2**62 + 1], exact=[True])
    content = read(Document("Title", ["One.", table, "Two."], ["Note."]))
    assert content == {
        "results": [{"p_value": 1 / 3, "k": 2**62 + 1, "exact": True}],
        "summary": ["One.", "Two."],
        "notes": ["Note."],
    }
    assert content["results"][0]["exact"] is True


def test_values_that_json_lacks():
    values = [np.nan, pd.NA, np.inf, np.float32("-inf"), np.int8(3), (1, np.nan)]
    rows = read(document_of(x=values))["results"]
    assert [row["x"] for row in rows] == [None, None, "Infinity", "-Infinity", 3, [1, None]]


def test_text_is_unchanged():
    values = [*AWKWARD, "=1", "a\r\n\x1b"]
    assert [row["x"] for row in read(document_of(x=values))["results"]] == values


@pytest.mark.parametrize("names", [["notes"], ["summary"], ["models", "models"]])
def test_no_table_is_silently_overwritten(names):
    with pytest.raises(ValueError, match="name of its own"):
        read(Document("", [Table(name, "", pd.DataFrame()) for name in names]))
