"""A column as a file gives it, with what the file says about it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shortlist.data.cells import Cell, Cells, RawColumn, flags, quoted, text_of
from shortlist.data.columns import MISSING, Labels
from shortlist.data.dates import iso_dates
from shortlist.data.numerals import numeral
from shortlist.errors import listing

Stored = RawColumn | Labels


class Variable(NamedTuple):
    name: str
    values: Stored
    title: str = ""
    labels: Mapping[Cell, str] = {}  # of its values


Reading = tuple[list[Variable], list[str]]  # with notes on the file


def without_marks(variable: Variable, marks: list[str]) -> tuple[Stored, int]:
    """The values, and how many were marks. These match as text, as numbers and as labels."""
    column = variable.values
    marks = marks + [text_of(code) for code, label in variable.labels.items() if label in marks]
    numbers = [found[:2] for found in map(numeral, marks) if found and not found.unit]
    codes = {comma if np.isnan(point) else point for point, comma in numbers}

    def is_marked(cell: Cell) -> bool:
        found = numeral(cell) if codes else None
        values = {value for value in found[:2] if value == value} if found else set()
        return text_of(cell) in marks or (bool(values) and values <= codes)

    if isinstance(column, Labels):
        kept = column.only(np.flatnonzero(~flags(map(is_marked, column.levels))))
        return kept, int((kept.codes == MISSING).sum() - (column.codes == MISSING).sum())
    if isinstance(column, Cells):
        marked = flags(map(is_marked, column.values))
        return column.only(~marked), int(column.counts[marked].sum())
    if column.dtype.kind in "mM":
        marked = np.zeros(len(column), bool)
        for moments in (iso_dates([mark]) for mark in marks if column.dtype.kind == "M"):
            marked |= moments is not None and column == moments[0]
        return np.where(marked, np.array("NaT", column.dtype), column), int(marked.sum())
    with np.errstate(over="ignore", invalid="ignore"):  # -99.9 in single precision is -99.90000153
        is_single = column.dtype.kind == "f" and not (abs(column.astype("f4") - column) > 0).any()
        marked = np.isin(column, np.array(list(codes), "f4" if is_single else "f8"))
    return np.where(marked, np.nan, column) if marked.any() else column, int(marked.sum())


def with_labels(column: Stored, labels: Mapping[Cell, str]) -> tuple[Stored, list[str]]:
    """Value labels as levels, in the order of their codes."""
    if not labels or isinstance(column, Labels):
        return column, []
    codes = (
        column.spread(np.array(column.values, object), None)
        if isinstance(column, Cells)
        else column
    )
    places, distinct = pd.factorize(codes, sort=True)
    used = distinct.tolist()
    named = [code for code in used if labels.get(code)]
    if not named:
        return column, []
    # An age with a label for 99 alone, or a scale with labels at its ends, is still a number.
    if len(named) < len(used) and 2 * len(named) <= len(used):
        pairs = listing((f"{text_of(code)} is {quoted(labels[code])}" for code in named), most=6)
        return column, [f"the values were kept, as few of them have a label ({pairs})."]
    words = [labels.get(code) or text_of(code) for code in used]
    uses = Counter(words)
    levels = tuple(
        word if uses[word] == 1 else f"{word} ({text_of(code)})"
        for word, code in zip(words, used, strict=True)
    )
    numbers = None if isinstance(column, Cells) else tuple(map(float, used))
    note = "value labels became the levels, in the order of their codes."
    return Labels(places.astype(np.int64), levels, numbers), [note]


def elapsed(counts: NDArray[Any], seconds: float, since: str | None = None) -> NDArray[Any]:
    """Counts of so many seconds, as durations or as the moments that long after a date."""
    micros = np.round(counts.astype(np.float64) * seconds * 1e6)
    whole = np.nan_to_num(micros.clip(-(2.0**62), 2.0**62)).astype(np.int64)
    lengths = np.where(np.isnan(micros), np.timedelta64("NaT"), whole.astype("m8[us]"))
    return lengths if since is None else np.datetime64(since, "us") + lengths
