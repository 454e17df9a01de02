"""The cells under a header, and the table that is left once all that is not data is taken out."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.data.cells import Cells, RawColumn, is_filled, quoted, text_of
from shortlist.data.footer import data_rows
from shortlist.data.header import Header, no_rows
from shortlist.data.levels import tidy
from shortlist.data.sums import subtotal_rows
from shortlist.errors import ShortlistError, counted, listing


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
    columns: dict[str, RawColumn]
    row_numbers: Ints
    notes: list[str]


def table_in(grid: Grid) -> RawTable:
    notes = grid.notes + grid.header.notes
    columns = _named_columns(grid, notes)
    numbers = grid.row_numbers
    filled = np.zeros(len(numbers), dtype=bool)
    for column in columns.values():
        filled |= is_filled(column)
        if filled.all():
            break
    if not filled.any():
        raise no_rows()
    if not filled.all():
        columns, numbers = _taken(columns, filled), numbers[filled]
    totals, repeats = numbers[subtotal_rows(list(columns.values()))], numbers[_repeats(columns)]
    if len(totals):
        notes.append(f"Left out the totals in row {listing(totals, most=6)}.")
    if len(repeats):
        notes.append(f"Left out the header where it recurs, in row {listing(repeats, most=6)}.")
    if len(left_out := np.union1d(totals, repeats)):
        rest = ~np.isin(numbers, left_out)
        if not rest.any():
            raise no_rows()
        columns, numbers = _taken(columns, rest), numbers[rest]
    count, footer_notes = data_rows(list(columns.values()), numbers)
    if count < len(numbers):
        columns, numbers = _taken(columns, slice(count)), numbers[:count]
    spanned = int(numbers[-1]) - grid.header.last_row
    if empty := spanned - count - int((left_out < numbers[-1]).sum()):
        notes.append(f"Left out {counted(empty, 'empty row')}.")
    return RawTable(columns, numbers, notes + footer_notes)


def _repeats(columns: dict[str, RawColumn]) -> Ints:
    """The rows that hold the names again, as where files were joined."""
    texts = {name: column for name, column in columns.items() if isinstance(column, Cells)}
    if len(texts) < max(len(columns), 2) or any(name not in texts[name].values for name in texts):
        return np.empty(0, np.int64)
    named = [column.codes == column.values.index(name) for name, column in texts.items()]
    # Columns called case and exposed may have levels of those names.
    are_levels = all(len(column.values) <= 2 for column in texts.values())
    return np.flatnonzero(named[0] & (not are_levels and (named == named[0]).all()))


def _taken(columns: dict[str, RawColumn], rows: Flags | slice) -> dict[str, RawColumn]:
    return {name: column[rows] for name, column in columns.items()}


def _named_columns(grid: Grid, notes: list[str]) -> dict[str, RawColumn]:
    written = {place: tidy(text_of(cell)) for place, cell in grid.header.names.items()}
    names = {place: name for place, name in written.items() if name}
    _refuse_duplicates(names, grid.header.row)
    if any(isinstance(cell, str) and cell != written[at] for at, cell in grid.header.names.items()):
        notes.append("Tidied the spaces or accents in the column names.")
    counts = {
        place: int(np.count_nonzero(is_filled(column))) for place, column in grid.columns.items()
    }
    most = max(counts.values(), default=0)
    taken = set(names.values())
    columns = {}
    for place, column in grid.columns.items():
        letter = column_letter(place)
        if place in names:
            columns[names[place]] = column
        elif not counts[place]:
            continue
        elif not columns and 2 * counts[place] > most and _are_row_names(column):
            notes.append(f"Left out column {letter}, which holds row names.")
        elif 2 * counts[place] <= most or f"column_{letter}" in taken:
            cells = counted(counts[place], "filled cell")
            notes.append(f"Left out column {letter}, which has no name and {cells}.")
        else:
            columns[f"column_{letter}"] = column
            notes.append(f'Column {letter} has no name, so it is called "column_{letter}".')
    return columns


def _refuse_duplicates(names: dict[int, str], row: int) -> None:
    letters = defaultdict(list)
    for place, name in names.items():
        letters[name].append(column_letter(place))
    for name, shared in letters.items():
        if len(shared) > 1:
            raise ShortlistError(
                f"Columns {listing(shared)} have the duplicate name {quoted(name)} in the header "
                f"(row {row}). Give each a name of its own."
            )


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
