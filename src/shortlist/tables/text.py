"""Plain text for a terminal."""

import re

from rich.cells import cell_len

from shortlist.tables.cells import Cells, cells, footnotes
from shortlist.tables.document import Document, Table
from shortlist.tables.layout import GAP, Panel, panels, wrap

WIDTH = 100

_LINE_BREAK = re.compile(r"\r\n?|[\u2028\u2029]")
# Controls, the marks that reorder text, and the code points that an encoding or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""Text that cannot command a terminal: an escape shows as `\x1b`. Lines and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], _LINE_BREAK.sub("\n", text))


def one_line(text: str) -> str:
    """Printable text, with a space for each line break or tab."""
    return re.sub(r"[\n\t]", " ", printable(text)).strip()


def render(document: Document) -> str:
    parts = [_paragraph(document.title)]
    parts += [_table(b) if isinstance(b, Table) else _paragraph(b) for b in document.blocks]
    if document.notes:
        parts.append("\n".join(["Notes", *map(_note, document.notes)]))
    return "\n\n".join(filter(None, parts))


def _paragraph(text: str) -> str:
    return "\n".join(wrap(one_line(text), WIDTH))


def _note(text: str) -> str:
    return ("- " + "\n  ".join(wrap(one_line(text), WIDTH - 2))).rstrip()


def _table(table: Table) -> str:
    headings, alignments, rows = cells(table)
    shown = Cells([*map(one_line, headings)], alignments, [[*map(one_line, row)] for row in rows])
    body = "\n\n".join(_panel(shown, panel) for panel in panels(shown, WIDTH))
    parts = [_paragraph(table.title), body, *map(_paragraph, footnotes(table))]
    return "\n".join(filter(None, parts))


def _panel(shown: Cells, panel: Panel) -> str:
    lines = _row(shown.headings, shown, panel)
    lines.append((" " * GAP).join("─" * width for width in panel.values()))
    for row in shown.rows:
        lines += _row(row, shown, panel)
    return "\n".join(lines)


def _row(row: list[str], shown: Cells, panel: Panel) -> list[str]:
    wrapped = {column: _cell(row[column], width) for column, width in panel.items()}
    lines = []
    for line in range(max(map(len, wrapped.values()))):
        parts = []
        for column, width in panel.items():
            text = wrapped[column][line] if line < len(wrapped[column]) else ""
            padding = " " * (width - cell_len(text))
            parts.append(text + padding if shown.alignments[column] == "left" else padding + text)
        lines.append((" " * GAP).join(parts).rstrip())
    return lines


def _cell(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    if " + " not in text:
        return wrap(text, width)
    # The indent tells the rest of a model from the start of the next.
    first, *rest = wrap(text, width - 2, terms=True)
    return [first, *(f"  {line}" for line in rest)]
