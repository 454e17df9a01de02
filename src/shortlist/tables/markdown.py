"""Markdown with pipe tables, as GitHub, Quarto and pandoc read it."""

import re

from rich.cells import cell_len

from shortlist.tables.cells import Alignment, cells, footnotes
from shortlist.tables.document import Document, Table
from shortlist.tables.text import one_line

WIDEST_PADDING = 60  # one long cell should not lengthen every row

# Markup, then what would start a link, an emoji code or a dash.
_INLINE = re.compile(r"[\\`*_\[\]<>|$~^&#@{}]|:(?=//|[\w+-]+:)|(?<=www)\.|(?<=-)-", re.IGNORECASE)
# What makes a list, a rule or a definition of a paragraph that starts with it.
_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+:]))")


def render(document: Document) -> str:
    parts = [f"## {_inline(document.title)}"] if document.title else []
    parts += [_table(b) if isinstance(b, Table) else _paragraph(b) for b in document.blocks]
    if document.notes:
        parts += ["### Notes", "\n".join(f"- {_paragraph(note)}" for note in document.notes)]
    return "\n\n".join(filter(None, parts))


def _table(table: Table) -> str:
    headings, alignments, rows = cells(table)
    grid = [[_inline(cell) for cell in row] for row in [headings, *rows]]
    widths = [min(max(3, *map(cell_len, c)), WIDEST_PADDING) for c in zip(*grid, strict=True)]
    rule = [
        ":".ljust(width, "-") if alignment == "left" else ":".rjust(width, "-")
        for alignment, width in zip(alignments, widths, strict=True)
    ]
    lines = (_row(row, alignments, widths) for row in [grid[0], rule, *grid[1:]])
    title = f"### {_inline(table.title)}" if table.title else ""
    body = "\n".join(lines) if headings else ""
    return "\n\n".join(filter(None, [title, body, *map(_paragraph, footnotes(table))]))


def _row(row: list[str], alignments: list[Alignment], widths: list[int]) -> str:
    padded = []
    for cell, alignment, width in zip(row, alignments, widths, strict=True):
        padding = " " * (width - cell_len(cell))
        padded.append(cell + padding if alignment == "left" else padding + cell)
    return f"| {' | '.join(padded)} |"


def _paragraph(text: str) -> str:
    return _BLOCK.sub(r"\1\\", _inline(text))


def _inline(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", one_line(text))
