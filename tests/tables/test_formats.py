import pandas as pd
import pytest

from shortlist.errors import ShortlistError
from shortlist.tables.document import Document, Table
from shortlist.tables.formats import FORMATS, render
from tests.tables.samples import document_of, everywhere


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_passes_on_an_escape_sequence(format):
    output = render(everywhere("a\x1b[2J\x00\x9b\u202e"), format)
    assert output.replace("\n", "").isprintable()
    assert not output.endswith("\n")


@pytest.mark.parametrize("format", FORMATS)
def test_empty_tables(format):
    assert ("Estimate" in render(document_of(estimate=[]), format)) == (
        format not in ("json", "csv")
    )
    assert ("results" in render(document_of(), format).lower()) == (format != "csv")


@pytest.mark.parametrize("format", FORMATS)
def test_people_see_a_part_and_programs_the_whole(format):
    frame = pd.DataFrame({"term": ["first", "second", "third"], "extra": ["hidden"] * 3})
    table = Table("t", "T", frame, shown_rows=1, shown_columns=["term"])
    output = render(Document("", [table]), format)
    whole = format in ("json", "csv")
    assert "first" in output
    assert ("third" in output, "hidden" in output) == (whole, whole)
    assert ("and 2 more rows" in output) != whole


def test_an_unknown_format_is_refused():
    with pytest.raises(ShortlistError, match=r'"xml".*text, json'):
        render(Document("", []), "xml")


def test_only_picks_a_table_by_name():
    models, effects = (Table(name, name, pd.DataFrame()) for name in ("models", "effects"))
    document = Document("Search", ["Prose.", models, effects], ["A note."])
    picked = document.only("effects")
    assert (picked.title, picked.blocks, picked.notes) == ("Search", [effects], ["A note."])
    with pytest.raises(ShortlistError, match=r'"model".*models or effects'):
        document.only("model")
