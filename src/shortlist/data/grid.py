"""The cells under a header, and the table that is left once all that is not data is taken out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.data.cells import Cells, RawColumn, is_filled, text_of
from shortlist.data.footer import data_rows
from shortlist.data.header import Header, no_rows
from shortlist.data.levels import tidy
from shortlist.data.sums import subtotal_rows
from shortlist.data.variables import Variable
from shortlist.errors import counted, listing


@dataclass(frozen=True)
class Grid:
    header: Header
    columns: dict[int, RawColumn]  # by their place in the file, from 0
    row_numbers: Ints  # as a spreadsheet shows them
    notes: list[str]
    separator: str | None = None
    parsed_marks: list[str] = field(default_factory=list)  # in the columns already read as numbers


@dataclass(frozen=True)
class RawTable:
    variables: list[Variable]
    row_numbers: Ints
    notes: list[str]


def table_in(grid: Grid) -> RawTable:
    notes = grid.notes + grid.header.notes
    names = _names(grid, notes)
    columns = [grid.columns[place] for place in names]
    numbers = grid.row_numbers
    filled = np.zeros(len(numbers), dtype=bool)
    for column in columns:
        filled |= is_filled(column)
        if filled.all():
            break
    if not filled.any():
        raise no_rows()
    if not filled.all():
        columns, numbers = _taken(columns, filled), numbers[filled]
    totals, repeats = numbers[subtotal_rows(columns)], numbers[_repeats(names.values(), columns)]
    if len(totals):
        notes.append(f"Left out the totals in row {listing(totals, most=6)}.")
    if len(repeats):
        notes.append(f"Left out the header where it recurs, in row {listing(repeats, most=6)}.")
    if len(left_out := np.union1d(totals, repeats)):
        rest = ~np.isin(numbers, left_out)
        if not rest.any():
            raise no_rows()
        columns, numbers = _taken(columns, rest), numbers[rest]
    count, footer_notes = data_rows(columns, numbers)
    if count < len(numbers):
        columns, numbers = _taken(columns, slice(count)), numbers[:count]
    spanned = int(numbers[-1]) - grid.header.last_row
    if empty := spanned - count - int((left_out < numbers[-1]).sum()):
        notes.append(f"Left out {counted(empty, 'empty row')}.")
    variables = [
        Variable(name, column, text_of(grid.header.titles.get(place, "")))
        for (place, name), column in zip(names.items(), columns, strict=True)
    ]
    return RawTable(variables, numbers, notes + footer_notes)


def _repeats(names: Iterable[str], columns: list[RawColumn]) -> Ints:
    """The rows that hold the names again, as where files were joined."""
    pairs = zip(names, columns, strict=True)
    texts = [(name, c) for name, c in pairs if isinstance(c, Cells) and name in c.values]
    if len(texts) < max(len(columns), 2):
        return np.empty(0, np.int64)
    named = [column.codes == column.values.index(name) for name, column in texts]
    # Columns called case and exposed may have levels of those names.
    are_levels = all(len(column.values) <= 2 for _, column in texts)
    return np.flatnonzero(named[0] & (not are_levels and (named == named[0]).all()))


def _taken(columns: list[RawColumn], rows: Flags | slice) -> list[RawColumn]:
    return [column[rows] for column in columns]


def _names(grid: Grid, notes: list[str]) -> dict[int, str]:
    """Of the columns to keep, by place."""
    written = {place: tidy(text_of(cell)) for place, cell in grid.header.names.items()}
    names = {place: name for place, name in written.items() if name}
    if any(isinstance(cell, str) and cell != written[at] for at, cell in grid.header.names.items()):
        notes.append("Tidied the spaces or accents in the column names.")
    counts = {
        place: int(np.count_nonzero(is_filled(column))) for place, column in grid.columns.items()
    }
    most = max(counts.values(), default=0)
    taken = set(names.values())
    kept = {}
    for place, column in grid.columns.items():
        letter = column_letter(place)
        if place in names:
            kept[place] = names[place]
        elif not counts[place]:
            continue
        elif not kept and 2 * counts[place] > most and _are_row_names(column):
            notes.append(f"Left out column {letter}, which holds row names.")
        elif 2 * counts[place] <= most or f"column_{letter}" in taken:
            cells = counted(counts[place], "filled cell")
            notes.append(f"Left out column {letter}, which has no name and {cells}.")
        else:
            kept[place] = f"column_{letter}"
            notes.append(f'Column {letter} has no name, so it is called "column_{letter}".')
    return kept


def _are_row_names(column: RawColumn) -> bool:
    filled = is_filled(column)
    if isinstance(column, Cells):
        is_whole = all(isinstance(value, str) or value.is_integer() for value in column.values)
        return is_whole and len(column.values) == filled.sum()
    values = column[filled]
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)


def column_letter(place: int) -> str:
    before, last = divmod(place, 26)
    return (column_letter(before - 1) if before else "") + chr(ord("A") + last)
