from xml.etree import ElementTree

import pytest

from shortlist.tables.formats import render
from shortlist.tables.html import table_html
from tests.tables.samples import AWKWARD, everywhere, table_of


@pytest.mark.parametrize("text", AWKWARD)
def test_markup_stays_text(text):
    root = ElementTree.fromstring(render(everywhere(text), "html"))
    assert [(node.tag, node.text) for node in root.iter() if (node.text or "").strip()] == [
        ("h3", text),
        ("p", text),
        ("caption", text),
        ("th", f"A{text}"),
        ("th", "k"),
        ("td", text),
        ("td", "1"),
        ("p", text),
        ("h4", "Notes"),
        ("li", text),
    ]


def test_one_table_has_a_caption_and_classes_for_styling():
    root = ElementTree.fromstring(table_html(table_of(term=["a"], p_value=[0.0])))
    assert root.find("caption").text == "Results"
    assert [(td.get("class"), td.text) for td in root.iter("td")] == [
        ("text", "a"),
        ("number", "<0.001"),
    ]
