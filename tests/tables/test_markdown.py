import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from shortlist.tables.formats import render
from shortlist.tables.text import one_line
from tests.tables.samples import AWKWARD, document_of, everywhere, quick, texts

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parse(document):
    return PARSER.parse(render(document, "markdown"))


def assert_stays_text(text, shown):
    tokens = parse(everywhere(text))
    assert [token.type for token in tokens] == [token.type for token in parse(everywhere("a"))]
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inlines for child in children} == {"text"}
    read = ["".join(child.content for child in children) for children in inlines]
    assert read == [shown, shown, shown, f"A{shown}", "k", shown, "1", shown, "Notes", shown]


@pytest.mark.parametrize("text", AWKWARD)
def test_markup_stays_text(text):
    assert_stays_text(text, text)


def test_a_line_break_stays_inside_its_cell():
    assert_stays_text("a\n\n# b\r\n| c", "a  # b | c")


@quick
@given(texts.map(one_line).filter(bool))
def test_any_text_stays_text(text):
    assert_stays_text(text, text)


def test_extensions_for_mathematics_links_and_citations_are_escaped():
    output = render(document_of(x=["$a$ @b www.c http://d :e: ^f^"]), "markdown")
    assert r"\$a\$ \@b www\.c http\://d \:e: \^f\^" in output


def test_numbers_align_right():
    tokens = parse(document_of(term=["a"], k=[1]))
    styles = [token.attrs["style"] for token in tokens if token.type == "td_open"]
    assert styles == ["text-align:left", "text-align:right"]
