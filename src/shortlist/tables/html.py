"""HTML fragments, for notebooks and the report. Pages style them by their classes."""

from html import escape

from shortlist.tables.cells import Alignment, cells, footnotes
from shortlist.tables.document import Document, Table
from shortlist.tables.text import one_line

# Inline, since notebooks drop style sheets and align every cell to the right.
_ATTRIBUTES = {
    "left": 'class="text" style="text-align:left"',
    "right": 'class="number" style="text-align:right;white-space:nowrap"',
}


def render(document: Document) -> str:
    # The two "ignore" classes stop a notebook from typesetting text between dollar signs.
    parts = ['<div class="shortlist tex2jax_ignore mathjax_ignore">']
    if document.title:
        parts.append(f"<h3>{_text(document.title)}</h3>")
    parts += [table_html(b) if isinstance(b, Table) else _paragraph(b) for b in document.blocks]
    if document.notes:
        notes = (f"<li>{_text(note)}</li>" for note in document.notes)
        parts += ["<h4>Notes</h4>", '<ul class="notes">', *notes, "</ul>"]
    return "\n".join([*parts, "</div>"])


def table_html(table: Table) -> str:
    """One table, with its title as `<caption>` and its caption in a paragraph below."""
    headings, alignments, rows = cells(table)
    return "\n".join(
        [
            "<table>",
            f"<caption>{_text(table.title)}</caption>",
            f"<thead>{_row('th', headings, alignments)}</thead>",
            "<tbody>",
            *(_row("td", row, alignments) for row in rows),
            "</tbody>",
            "</table>",
            *(f'<p class="caption">{_text(line)}</p>' for line in footnotes(table)),
        ]
    )


def _row(tag: str, row: list[str], alignments: list[Alignment]) -> str:
    scope = ' scope="col"' if tag == "th" else ""
    tagged = (
        f"<{tag}{scope} {_ATTRIBUTES[alignment]}>{_text(cell)}</{tag}>"
        for cell, alignment in zip(row, alignments, strict=True)
    )
    return f"<tr>{''.join(tagged)}</tr>"


def _paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>"


def _text(text: str) -> str:
    return escape(one_line(text))
