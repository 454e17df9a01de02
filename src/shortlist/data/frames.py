"""Columns of pandas, polars and Arrow tables, in the few forms that typing knows."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shortlist.data.cells import RawColumn, as_cell, as_cells, text_of
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Labels
from shortlist.data.levels import alphabetical
from shortlist.data.variables import Stored
from shortlist.errors import ShortlistError

SHORT, PAGE = 2000, 256  # rows, and columns
FEW_COLUMNS = 8  # are taken one by one as fast
_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")


@dataclass(frozen=True)
class Frame:
    names: tuple[str, ...]
    rows: int
    column: Callable[[int], Stored]
    attrs: dict[Any, Any]
    index: pd.Index | None = None


def as_frame(data: object) -> Frame:
    if isinstance(data, pd.DataFrame):
        names = tuple(map(str, data.columns.tolist()))
        bare = pd.DataFrame(data, copy=False)  # without attrs, which each access would deep-copy
        bare.columns = pd.RangeIndex(len(names))  # names may be doubled, and iloc is slow
        return Frame(names, len(data), _PandasColumns(bare), data.attrs, data.index)
    if (arrow := sys.modules.get("pyarrow")) and isinstance(data, arrow.Table | arrow.RecordBatch):
        return Frame(tuple(data.schema.names), len(data), partial(_from_table, data), {})
    import narwhals as nw

    try:
        table = nw.from_native(data, eager_only=True)  # type: ignore[call-overload]
    except TypeError as error:
        fix = (
            "Call .collect() on it." if hasattr(data, "collect") else "Try pandas.DataFrame(data)."
        )
        raise ShortlistError(
            "Data must be a pandas, polars or Arrow table, or the path of a file, "
            f"not {type(data).__name__}. {fix}"
        ) from error
    return Frame(tuple(table.columns), len(table), partial(_from_foreign, data), {})


class _PandasColumns:
    """pandas takes longer to hand over a short column than to copy it, so those come in pages."""

    def __init__(self, data: pd.DataFrame) -> None:
        self._data, self._copied = data, dict[int, Stored]()
        short_and_wide = len(data) <= SHORT and data.shape[1] > FEW_COLUMNS
        self._paged = data.dtypes.to_numpy() == np.dtype(float) if short_and_wide else None

    def __call__(self, place: int) -> Stored:
        if self._paged is None or not self._paged[place]:
            column = self._data[place]
            return stored(column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array)
        if place not in self._copied:
            first = place - place % PAGE
            places = first + np.flatnonzero(self._paged[first : first + PAGE])
            page = np.ascontiguousarray(self._data.take(places, axis=1).to_numpy().T)
            self._copied.update(zip(places.tolist(), page, strict=True))
        return self._copied[place]


def stored(values: Any) -> Stored:
    """From a numpy or pandas array. A numpy array of numbers is not copied."""
    dtype = values.dtype
    if isinstance(values, np.ndarray) and dtype.kind in "fiumM":
        return _moments(values) if dtype.kind == "M" else values
    if isinstance(dtype, pd.CategoricalDtype):
        return categorical(values.codes, values.categories, values.ordered)
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(values.__arrow_array__())
    if isinstance(dtype, pd.PeriodDtype):
        return stored(values.to_timestamp())
    if dtype.kind == "b":
        truths = pd.array(values, "boolean").to_numpy(np.int64, na_value=MISSING)
        return Labels(truths, LOGICAL_LEVELS)
    if dtype.kind in "fiu":
        return _numbers(
            pd.array(np.asarray(values)) if isinstance(dtype, pd.SparseDtype) else values
        )
    if dtype.kind == "M":
        return stored(pd.to_datetime(values, utc=True).tz_localize(None).to_numpy())
    return as_cells(values if isinstance(dtype, pd.StringDtype) else np.asarray(values, object))


def _moments(values: NDArray[Any]) -> RawColumn:
    """As text if one is beyond the calendar, like an infinite date, so that typing names it."""
    days = values.astype("M8[D]")
    if not ((days < _FIRST_DAY) | (days > _LAST_DAY)).any():
        return values
    return as_cells(np.where(np.isnat(values), "", values.astype("M8[s]").astype(str)).astype("O"))


def _numbers(values: Any) -> RawColumn:
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    has_long_ids = values.dtype.kind != "f" and (np.abs(numbers) >= 1e15).any()
    return as_cells(values.to_numpy(object, na_value=None)) if has_long_ids else numbers


def categorical(codes: Any, categories: Any, ordered: bool) -> Labels:
    """In their own order. Categories that are spelled alike, such as 1 and "1", are one level."""
    spelled = [
        category
        if isinstance(category, str)
        else text_of(as_cell(category)).removesuffix(" 00:00:00") or None
        for category in categories
    ]
    levels = tuple(level for level in dict.fromkeys(spelled) if level is not None)
    place: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    recode = np.array([*(place.get(level, MISSING) for level in spelled), MISSING], np.int64)
    return Labels(recode[codes], levels, ordered=bool(ordered))


def _from_table(table: Any, place: int) -> Stored:
    import pyarrow as pa

    return _from_arrow(pa.chunked_array(table.column(place)))


def _from_arrow(column: Any) -> Stored:
    from pyarrow import types

    kind = column.type
    if types.is_dictionary(kind):  # each chunk has its own, and any may hold a null
        categories: list[Any] = []
        codes = [np.empty(0, np.int64)]
        for chunk in column.chunks:
            places = chunk.indices.cast("int64").fill_null(MISSING).to_numpy()
            codes.append(np.where(places == MISSING, MISSING, places + len(categories)))
            categories += chunk.dictionary.to_pylist()
        return categorical(np.concatenate(codes), categories, kind.ordered)
    is_whole = types.is_integer(kind) and not column.null_count
    if is_whole or types.is_floating(kind) or types.is_temporal(kind) or types.is_string(kind):
        return stored(column.to_numpy())
    return _from_objects(column.to_pylist())


def _from_foreign(data: Any, place: int) -> Stored:
    import narwhals as nw

    series = nw.from_native(data, eager_only=True)[:, place]
    dtype = series.dtype
    if dtype in (nw.Enum, nw.Categorical):
        values, is_enum = series.to_list(), dtype == nw.Enum
        # polars gives other categories no order but the alphabet's.
        levels = dtype.categories if is_enum else sorted(set(values) - {None}, key=alphabetical)
        return categorical(pd.Index(levels).get_indexer(values), levels, is_enum)
    is_whole = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)  # numpy lacks these
    if dtype.is_float() or dtype in (nw.Date, nw.Datetime, nw.Duration):
        return stored(series.to_numpy())
    if is_whole and not series.null_count():
        return stored(series.to_numpy())
    return _from_objects(series.to_list())


def _from_objects(values: list[Any]) -> Stored:
    return as_cells(np.fromiter(values, dtype=object, count=len(values)))
