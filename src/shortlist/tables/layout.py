"""Fitting text and tables to a width, counted in a terminal's columns."""

import re
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells

from shortlist.tables.cells import Cells

GAP = 2  # between columns
NARROWEST_TEXT = 28  # a table is cut into panels before its text is squeezed further
LONGEST_HEADING_WORD = 16

# Where a line may break, best first. A sum breaks after its sign, so it is seen to go on.
_WORD_BREAKS = (re.compile(r"(?<= )"), re.compile(r"(?<=:)"))
_TERM_BREAKS = (re.compile(r"(?<= \+ )"), *_WORD_BREAKS)

Panel = dict[int, int]  # each column's position in the table, and its width


def wrap(text: str, width: int, terms: bool = False) -> list[str]:
    """One line cut to `width`: between terms if asked, else between words, else anywhere."""
    lines, used = [""], 0
    for piece in _pieces(text, width, _TERM_BREAKS if terms else _WORD_BREAKS):
        if used and used + cell_len(piece.rstrip()) > width:
            lines.append("")
            used = 0
        lines[-1] += piece
        used += cell_len(piece)
    return [line.rstrip() for line in lines]


def _pieces(text: str, width: int, breaks: tuple[re.Pattern[str], ...]) -> Iterator[str]:
    if cell_len(text.rstrip()) <= width:
        yield text
    elif breaks:
        for part in filter(None, breaks[0].split(text)):
            yield from _pieces(part, width, breaks[1:])
    else:
        yield from chop_cells(text, width)


def panels(shown: Cells, width: int) -> list[Panel]:
    """The columns in groups that each fit `width`. Each group repeats the rows' labels."""
    ranges = [_width_range(shown, column) for column in range(len(shown.headings))]
    # A rank, or a group such as a model's part, may stand before the text that names a row.
    named = shown.alignments[:1] == ["left"] and len({r[0] for r in shown.rows}) == len(shown.rows)
    labels = [0, 1] if shown.alignments[1:2] == ["left"] and not named else [0]
    groups: list[list[int]] = []
    for column in range(len(ranges)):
        if not groups:
            groups.append([])
        elif sum(ranges[c][0] + GAP for c in groups[-1]) + ranges[column][0] > width:
            groups.append(labels[:column])
        groups[-1].append(column)
    return [_widen({c: ranges[c] for c in group}, width) for group in groups]


def _width_range(shown: Cells, column: int) -> tuple[int, int]:
    """The least width that a column can do with, and the width at which nothing wraps."""
    values = max((cell_len(row[column]) for row in shown.rows), default=0)
    whole = max(values, cell_len(shown.headings[column]), 1)
    word = max(map(cell_len, shown.headings[column].split()), default=1)
    # No number is as wide as NARROWEST_TEXT, so none wraps.
    return max(min(values, NARROWEST_TEXT), min(word, LONGEST_HEADING_WORD), 1), whole


def _widen(ranges: dict[int, tuple[int, int]], width: int) -> Panel:
    """Shares out the spare room. Columns that need little go first, and leave more to the rest."""
    widths = {column: least for column, (least, _) in ranges.items()}
    spare = max(0, width - sum(widths.values()) - GAP * (len(widths) - 1))
    needs = sorted((whole - least, column) for column, (least, whole) in ranges.items())
    for served, (need, column) in enumerate(needs):
        extra = min(need, spare // (len(needs) - served))
        widths[column] += extra
        spare -= extra
    return widths
