"""Finds the row of column names among a file's first rows, and any row of units under it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from shortlist.data.cells import Cell, is_blank, quoted, text_of
from shortlist.data.dates import date_parts
from shortlist.data.kinds import looks_measured
from shortlist.data.marks import is_number_mark
from shortlist.data.options import spelled
from shortlist.data.units import is_unit_heading
from shortlist.errors import ShortlistError, counted, listing

_SAMPLE = 20  # rows that tell the kinds of the columns
_DASHES = re.compile(r":?[-–=]+:?")  # "no unit", or a rule under the names

_USUAL_NAME = re.compile(
    r"(?:\w+[ _.])?(?:id|name)|sample|site|plot|subject|patient|species|group|treatment|sex", re.I
)
_SURVEY_COLUMNS = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}

Row = dict[int, Cell]  # the filled cells, by column


@dataclass(frozen=True)
class Header:
    row: int  # as a spreadsheet numbers it
    last_row: int  # of the header with its units
    names: Row
    notes: list[str]
    titles: Row = field(default_factory=dict)


def filled_cells(cells: Iterable[Cell], start: int = 0) -> Row:
    return {column: cell for column, cell in enumerate(cells, start) if not is_blank(cell)}


def head_rows(width: int, chosen: int | None) -> int:
    """How many filled rows to search for the header."""
    return min(200, max(40, 50_000 // max(width, 1))) + (chosen or 0)


def no_rows() -> ShortlistError:
    return ShortlistError(
        "It has no rows of data. A table needs a row of column names, and rows of values below it."
    )


def find_header(rows: dict[int, Row], chosen: int | None) -> Header:
    """`rows` are the first filled rows by number, and `chosen` is the user's choice of them."""
    if not rows:
        raise no_rows()
    if chosen is not None and chosen not in rows:
        raise ShortlistError(
            f"Row {chosen} is empty, so it cannot be the header. Rows count from 1, empty ones too."
        )
    if survey := _survey_header(rows, chosen or next(iter(rows))):
        return survey
    usual, measured = _column_kinds(list(rows.values()))
    number = chosen or _header_row(rows, usual, measured)
    first, notes = number, []
    if chosen is None:
        _refuse_table_above(rows, number)
        tiers = (at for at in (number - 1, number) if _are_tiers(rows, at, usual, measured))
        if upper := next(tiers, None):
            first, number = upper, upper + 1
            notes.append(f"The names are in rows {first} and {number}; the lower one counts first.")
    names = rows[first] | rows[number]
    if above := [row for at, row in rows.items() if at < first]:
        title = quoted(next(iter(above[0].values())))
        notes.append(
            f"The header is row {number}. Left out {counted(len(above), 'row')} above it ({title})."
        )
    below = [at for at in rows if at > number]
    if below and _is_units(rows[below[0]], names, [rows[at] for at in below[1:]], measured):
        units = listing(map(quoted, rows[below[0]].values()), most=6)
        notes.append(f"Left out row {below[0]}, which holds units and no data ({units}).")
        return Header(number, below[0], names, notes)
    return Header(number, number, names, notes)


def _survey_header(rows: dict[int, Row], number: int) -> Header | None:
    """Qualtrics writes names, then the questions, then import ids, which its workbooks lack."""
    names, *below = (rows.get(number + step, {}) for step in range(3))
    ids = [any(str(cell).startswith('{"ImportId"') for cell in row.values()) for row in below]
    pairs = {(name, below[0].get(column)) for column, name in names.items()}
    if not any(ids) and pairs.isdisjoint(_SURVEY_COLUMNS):
        return None
    last = number + 1 + ids[1]
    left_out = f"rows {number + 1} and {last}" if ids[1] else f"row {last}"
    note = f"Left out {left_out}, where a Qualtrics export describes its questions."
    return Header(number, last, names, [note], {} if ids[0] else below[0])


def _are_tiers(rows: dict[int, Row], number: int, usual: set[int], measured: set[int]) -> bool:
    """Whether this row and the next name the columns between them, as merged cells are saved."""
    upper, lower = rows.get(number, {}), rows.get(number + 1, {})
    return (
        min(len(upper), len(lower)) > 1
        and bool(usual - lower.keys())
        and bool((measured & usual) - upper.keys())
        and usual <= upper.keys() | lower.keys()
        and bool(upper.keys() & lower.keys())
        and not _is_remark(upper)
        and not _is_data(lower, measured)
        and not any(map(looks_measured, [*upper.values(), *lower.values()]))
    )


def _refuse_table_above(rows: dict[int, Row], header: int) -> None:
    """Export details have a number or so each. More than that is data, which must not be lost."""
    above = (row for number, row in rows.items() if number < header and not _is_remark(row))
    numbers = [sum(map(looks_measured, row.values())) for row in above]
    if sum(count > 1 for count in numbers) > 1 or sum(map(bool, numbers)) > 5:
        raise ShortlistError(
            f"Row {header} looks like the header, but there are rows of values above it. Keep one "
            f"table to a file or sheet, or choose the header, as in {spelled('header', header)}."
        )


def _column_kinds(rows: list[Row]) -> tuple[set[int], set[int]]:
    """The columns that most rows fill, and those that hold numbers or dates."""
    wide = [row for row in rows if len(row) > 1]
    body = wide if 4 * len(wide) > len(rows) else rows
    sample = body[len(body) // 2 :][-_SAMPLE:]
    filled = Counter(column for row in sample for column in row)
    values = [item for row in sample for item in row.items() if not is_number_mark(item[1])]
    present = Counter(column for column, _ in values)
    numbers = Counter(column for column, cell in values if looks_measured(cell))
    usual = {column for column, count in filled.items() if 2 * count > len(sample)}
    return usual, {column for column, count in numbers.items() if 2 * count >= present[column]}


def _header_row(rows: dict[int, Row], usual: set[int], measured: set[int]) -> int:
    # The first column has no name when it holds row names, and a title sits in it.
    named = usual - {min(usual)} if len(usual) > 1 else usual
    cover = {number: len(named & row.keys()) for number, row in rows.items()}
    if not measured:
        plain = [number for number, row in rows.items() if not _is_remark(row)]
        wide = [number for number in plain if 2 * cover[number] > len(named)]
        return _first_over_labels(rows, wide or [next(iter(rows))])
    candidates: list[int] = []
    first_data = None
    for number, row in rows.items():
        if not _is_data(row, measured):
            candidates.append(number)
        elif usual <= row.keys() and not _is_remark(row):
            first_data = number
            break
    if first_data is not None:
        has_names = any(2 * cover[number] >= len(named) for number in candidates)
        if not has_names and _is_series(rows[first_data], measured):
            return first_data
    if not candidates:
        return _only_choice(rows, first_data or next(iter(rows)), measured)
    return _best(rows, candidates, cover)


def _first_over_labels(rows: dict[int, Row], wide: list[int]) -> int:
    """A title may fill two cells. A gap then follows, and a row unlike the labels under it."""
    first, *others = wide
    if first + 1 in rows or len(others) < 4:
        return first
    names, *body = (rows[number] for number in others)
    labels = Counter(item for row in body for item in row.items())
    repeating = {column for (column, _), count in labels.items() if count > 1}
    is_unlike = repeating >= names.keys() and labels.keys().isdisjoint(names.items())
    return others[0] if is_unlike else first


def _best(rows: dict[int, Row], candidates: list[int], cover: dict[int, int]) -> int:
    last = list(rows)[-_SAMPLE:]  # a value that recurs among these is no name

    def merit(number: int) -> tuple[int, ...]:
        row = rows[number]
        is_units = 2 * sum(is_unit_heading(text_of(cell)) for cell in row.values()) > len(row)
        follows_names = any(
            (at == number - 1 or len(rows[at]) > len(row))
            and 2 * cover[at] > cover[number]
            and not _groups_next(rows[at], row)
            for at in candidates
            if at < number
        )
        return (
            not (is_units and follows_names),
            cover[number],
            not _is_remark(row),
            not any(
                row.items() & rows[at].items() for at in last if at > number and rows[at] != row
            ),
            number + 1 in rows or number == candidates[-1] or not cover[number],
            not _groups_next(row, rows.get(number + 1, {})),
            -number,
        )

    return max(candidates, key=merit)


def _groups_next(row: Row, following: Row) -> bool:
    """Whether a row repeats the names of groups (Size, Size) over a row of distinct names."""
    names = list(following.values())
    are_distinct = len(set(names)) == len(names) >= len(row) > len(set(row.values()))
    return are_distinct and not any(map(looks_measured, names))


def _only_choice(rows: dict[int, Row], number: int, measured: set[int]) -> int:
    """The first row, though it has numbers, unless it is data like the rest."""
    row = rows[number]
    if all(looks_measured(row[column]) for column in measured & row.keys()):
        raise ShortlistError(
            f"Row {number} holds values ({listing(map(quoted, row.values()), most=4)}), so the "
            "columns seem to have no names. Add a row of names above it or, if these are the "
            f"names, use {spelled('header', number)}."
        )
    return number


def _is_data(row: Row, measured: set[int]) -> bool:
    cells = [row[column] for column in measured & row.keys()]
    return 2 * sum(looks_measured(cell) or is_number_mark(cell) for cell in cells) > len(cells)


def _is_remark(row: Row) -> bool:
    first, *others = map(text_of, row.values())
    is_key = first.endswith(":") and not (others and others[-1].endswith(":"))
    return is_key or first.startswith(("# ", "```"))


def _is_series(row: Row, measured: set[int]) -> bool:
    """Whether the values of a row name columns: dates, years, even steps, or what follows "id"."""
    if any(_USUAL_NAME.fullmatch(text_of(row[column])) for column in row.keys() - measured):
        return True
    texts = [text_of(cell) for column, cell in row.items() if column in measured]
    numbers = [int(text) for text in texts if re.fullmatch("[0-9]{1,9}", text)]
    steps = {after - before for before, after in pairwise(numbers)}
    if len(numbers) < len(texts):
        return not all(map(looks_measured, texts)) or (
            len(texts) > 1 and all(map(date_parts, texts))
        )
    are_years = all(1800 < number < 2200 for number in numbers)
    return min(steps, default=0) > 0 and (are_years or (len(steps) == 1 and len(numbers) > 3))


def _is_units(row: Row, names: Row, below: list[Row], measured: set[int]) -> bool:
    if all(_DASHES.fullmatch(text_of(cell)) for cell in row.values()):
        return bool(measured) or all(len(text_of(cell)) > 2 for cell in row.values())
    texts = {
        column: text_of(cell)
        for column, cell in row.items()
        if not is_number_mark(cell) and cell != names.get(column)  # a merged cell repeats the name
    }
    known = {column for column, text in texts.items() if is_unit_heading(text)}
    # A number or a value that recurs makes it a row of data, as does a label beside one unit.
    return (
        bool(known & measured)
        and (texts.keys() - known <= measured or len(known & measured) > 1)
        and not any(looks_measured(row[column]) for column in texts)
        and not any(other.get(column) == row[column] for other in below for column in texts)
    )
