"""The output formats, by name."""

from collections.abc import Callable

from shortlist.errors import choice
from shortlist.tables import csv, html, json, latex, markdown, text
from shortlist.tables.document import Document

_RENDERERS: dict[str, Callable[[Document], str]] = {
    "text": text.render,
    "json": json.render,
    "csv": csv.render,
    "markdown": markdown.render,
    "latex": latex.render,
    "html": html.render,
}
FORMATS = tuple(_RENDERERS)


def render(document: Document, format: str) -> str:
    """The document in one of `FORMATS`, ready for `print`: there is no final newline."""
    return _RENDERERS[choice("format", format, FORMATS)](document)
