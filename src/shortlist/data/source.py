"""A user's table, whose columns are typed as a formula asks for them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shortlist.arrays import Flags, Ints
from shortlist.data.cells import EXACT_WHOLE, Cells, Unreadable, flags, quoted, text_of
from shortlist.data.codes import (
    are_codes,
    as_missing,
    code_notes,
    ends_in_a_code,
    has_long_ids,
    names_an_id,
    recurring_codes,
)
from shortlist.data.columns import Column, Labels, as_labels, is_missing
from shortlist.data.conventions import Conventions, Evidence, gather_evidence
from shortlist.data.frames import Frame, as_frame
from shortlist.data.kinds import Typed, mostly_measured, type_as_labels, type_cells
from shortlist.data.levels import name_key
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import numeral
from shortlist.data.origin import Origin, about, origin_of
from shortlist.data.reading import read_table
from shortlist.data.variables import Stored
from shortlist.errors import ShortlistError, listing, suggestion
from shortlist.runtime.lazy import lazy

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")


class Source:
    """`notes` holds the file's repairs, then those of each column that has been asked for."""

    def __init__(self, frame: Frame) -> None:
        origin = origin_of(frame.attrs)
        self._frame = frame
        self._origin = origin or Origin()
        self._is_from_file = origin is not None
        self.names: tuple[str, ...] = frame.names
        self.rows: int = frame.rows
        self.index = pd.RangeIndex(frame.rows) if frame.index is None else frame.index
        self.path: Path | None = Path(self._origin.path) if self._origin.path else None
        self.notes: list[str] = list(self._origin.notes)
        self.titles: Mapping[str, str] = self._origin.titles  # such as SPSS's variable labels
        self.others: tuple[Source, ...] = ()  # the same table, as other imputations filled it
        self._noted: set[str] = set()
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self._places.setdefault(name, []).append(place)
        self._columns: dict[str, Column] = {}
        self._times: set[str] = set()  # the columns whose numbers are days
        self._without_codes: set[str] = set()

    def __reduce__(self) -> tuple[Callable[[object], "Source"], tuple[pd.DataFrame]]:
        """Without its columns, or an index of names: a design has copied all that it uses."""
        index = self.index if self.index.dtype.kind in "iufM" else pd.RangeIndex(self.rows)
        return as_source, (pd.DataFrame(index=index),)

    def find(self, name: str) -> str | None:
        """The column of this name, else the one that differs in case, spaces or Unicode form."""
        if name in self._places:
            return name
        alike = self._names_by_key.get(name_key(name), [])
        if len(alike) > 1:
            raise ShortlistError(
                f"{quoted(name)} could be the column {listing(map(quoted, alike), 'or')}. "
                "Spell it exactly."
            )
        return alike[0] if alike else None

    def column(self, name: str) -> Column:
        """Numbers with NaN where missing, or labels. Refuses a column that cannot be typed."""
        if name not in self._columns:
            values = self._stored(name)
            if isinstance(values, Cells):
                try:
                    values = self._noting(name, type_cells(values, self._conventions))
                except Unreadable as error:
                    raise self._refusal(name, error) from None
            self._columns[name] = (
                values if isinstance(values, Labels) else self._floats(name, values)
            )
        return self._columns[name]

    def labels(self, name: str, codes: Sequence[str] = ()) -> Labels:
        """The column as labels whatever it holds, with numbers in numeric order.

        `codes` are its levels in a model, if some could pass for numbers: here 1.10 may stand
        without 1.1, and "10 mg" without "control".
        """
        values = self._stored(name)
        if isinstance(values, Cells):
            read = partial(type_as_labels, known=codes) if codes else _type_for_labels
            values = self._noting(name, read(values, self._conventions))
        if isinstance(values, Labels):
            return values
        labels = (
            as_labels(values.astype(np.float64)) if values.dtype.kind == "f" else _exact(values)
        )
        return _respelled(name, labels, codes) if codes else labels

    def is_identifier(self, name: str) -> bool:
        """Whether no value recurs, in text, or in whole numbers under a name such as plot_id."""
        if len(self._places[name]) > 1:
            return False
        values = self._frame.column(self._places[name][0])
        if isinstance(values, Cells):
            cells = values
            if (cells.counts[~flags(map(is_number_mark, cells.values))] > 1).any():
                return False
            if has_long_ids(cells.values):
                return True
            try:
                values = type_cells(cells, self._conventions).values
            except Unreadable:  # measurements with a stray cell must be refused, not left out
                return names_an_id(name) or not mostly_measured(cells)
        if isinstance(values, Labels):
            values = values.codes[~is_missing(values)]
        elif values.dtype.kind == "f" and len(values) and float(values[0]) % 1 > 0:
            return False  # spares most columns of a wide table the reading of their names
        elif values.dtype.kind in "fiu" and names_an_id(name):
            values = values[~np.isnan(values)]
        else:
            return False
        return 2 < len(values) == len(pd.unique(values)) and bool((values == values.round()).all())

    def refuse_codes(self, name: str, rows: Ints | Flags | None = None, table: str = "") -> None:
        """For a column that is used as numbers, in these rows: 99 for "unknown" is no number."""
        column = self.column(name)
        numbers = column.as_numbers() if isinstance(column, Labels) else column
        if numbers is None or name in self._times or (rows is None and name in self._without_codes):
            return
        if codes := recurring_codes(numbers if rows is None else numbers[rows]):
            term = _term(name) if numbers is column else f"as.numeric({_term(name)})"
            raise ShortlistError(
                f"Column {quoted(name)}{table} has {listing((f'{c:.10g}' for c in codes), most=20)}"
                ' in several rows, far from its other values, as if to mean "unknown". If so, '
                f"{'' if self._is_from_file else 'make those cells NaN, or '}read the file with "
                f"{as_missing(name, codes)}. To keep them as numbers, write I({term}) in the "
                f"formula, or factor({_term(name)}) for labels."
            )

    def _stored(self, name: str) -> Stored:
        places = self._places.get(name)
        if places is None:
            raise ShortlistError(f"No column named {quoted(name)}. {suggestion(name, self.names)}")
        if len(places) > 1:
            raise ShortlistError(
                f"Columns {listing(place + 1 for place in places)} have the duplicate name "
                f"{quoted(name)}. Give each a name of its own."
            )
        self._note(name, self._origin.column_notes.get(name, []))
        values = self._frame.column(places[0])
        numbers = self._origin.level_numbers.get(name)
        if numbers and isinstance(values, Labels) and numbers.keys() >= set(values.levels):
            return replace(values, numbers=tuple(numbers[level] for level in values.levels))
        return values

    def _floats(self, name: str, values: NDArray[Any]) -> Column:
        if values.dtype.kind in "mM":
            self._times.add(name)
        if values.dtype.kind == "M":
            self._note(name, ["dates count as days since 1970-01-01."])
            return (values - _EPOCH) / _DAY
        if values.dtype.kind == "m":
            self._note(name, ["times count as days, so an hour is 1/24."])
            return values / _DAY
        numbers = values.astype(np.float64, copy=False)
        if ends_in_a_code(numbers):
            self._note(name, code_notes(name, numbers))
        else:
            self._without_codes.add(name)
        return numbers

    def _noting(self, name: str, typed: Typed) -> Labels | NDArray[Any]:
        self._note(name, typed.notes)
        return typed.values

    def _note(self, name: str, notes: list[str]) -> None:
        for note in notes:
            if (text := about(name, note)) not in self._noted:
                self._noted.add(text)
                self.notes.append(text)

    def _refusal(self, name: str, error: Unreadable) -> ShortlistError:
        value, row, _ = self._origin.faults.get(name, (None, 0, ""))
        where = f"row {row}" if value == error.value else f"data row {error.position + 1}"
        return ShortlistError(
            f"Column {quoted(name)}, {where}: {quoted(error.value)} {error.problem}. {error.fix} "
            f"If the column holds labels, write factor({_term(name)}) in the formula."
        )

    @lazy
    def _names_by_key(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self._places:
            names[name_key(name)].append(name)
        return names

    @lazy
    def _conventions(self) -> Conventions:
        return self._origin.conventions(cache(self._evidence))

    def _evidence(self) -> Evidence:
        if self._is_from_file:
            return Evidence(self._origin.decimal_marks, self._origin.date_orders)
        columns = map(self._frame.column, range(len(self.names)))
        return gather_evidence(column for column in columns if isinstance(column, Cells))


def _type_for_labels(cells: Cells, conventions: Conventions) -> Typed:
    try:
        typed = type_cells(cells, conventions)
    except Unreadable:
        return type_as_labels(cells, conventions)
    if isinstance(typed.values, Labels) or not are_codes(cells.values):
        return typed
    return type_as_labels(cells, conventions)


def _respelled(name: str, numbers: Labels, codes: Sequence[str]) -> Labels:
    """Numbers as the codes that they were before their zeros or units were lost."""
    spellings = defaultdict(list)
    for code in codes:
        readings = found[:2] if (found := numeral(code)) else ()
        for reading in {text_of(value) for value in readings if abs(value) < EXACT_WHOLE}:
            spellings[reading].append(code)
    for level in numbers.levels:
        if len(spellings[level]) > 1:
            raise ShortlistError(
                f"Column {quoted(name)} holds the number {level}, which could be the level "
                f"{listing(map(quoted, spellings[level]), 'or')}. Give the column as text, in a "
                "data frame or a workbook."
            )
    return replace(numbers, levels=tuple((spellings[n] or [n])[0] for n in numbers.levels))


def _term(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`"


def _exact(values: NDArray[Any]) -> Labels:
    """Whole numbers, dates or times as labels, with none rounded."""
    codes, distinct = pd.factorize(values, sort=True)
    levels = (
        re.sub("^0 days | 00:00:00$", "", str(value)) for value in pd.Index(distinct).tolist()
    )
    return Labels(codes.astype(np.int64, copy=False), tuple(levels))


def as_source(data: object) -> Source:
    """From a pandas, polars or Arrow table, or the path of a file."""
    if isinstance(data, Source):
        return data
    return Source(as_frame(read_table(data) if isinstance(data, str | os.PathLike) else data))


def as_training(data: object) -> Source:
    """The same, or from a list of such tables that were imputed elsewhere."""
    if not isinstance(data, list | tuple):
        return as_source(data)
    sources = [as_source(table) for table in data]
    if len(sources) < 2:
        raise ShortlistError(
            f"A list of imputed tables needs two or more, and this has {len(sources)}. "
            "Give a single table by itself."
        )
    first = Source(sources[0]._frame)
    first.others = tuple(sources[1:])
    return first
