"""Columns of pandas, polars and Arrow tables, in the few forms that typing knows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shortlist.data.cells import RawColumn, as_cell, as_cells, text_of
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Labels
from shortlist.data.levels import alphabetical
from shortlist.errors import ShortlistError

Stored = RawColumn | Labels


@dataclass(frozen=True)
class Frame:
    names: tuple[str, ...]
    rows: int
    column: Callable[[int], Stored]
    attrs: dict[Any, Any]


def as_frame(data: object) -> Frame:
    if isinstance(data, pd.DataFrame):
        names = tuple(map(str, data.columns.tolist()))
        return Frame(names, len(data), partial(_from_pandas, data), data.attrs)
    import narwhals as nw

    try:
        table = nw.from_native(data, eager_only=True)  # type: ignore[call-overload]
    except nw.exceptions.DuplicateError as error:
        raise ShortlistError(f"Columns share a name. Rename one of them. {error}") from error
    except TypeError as error:
        fix = (
            "Call .collect() on it." if hasattr(data, "collect") else "Try pandas.DataFrame(data)."
        )
        raise ShortlistError(
            "Data must be a pandas, polars or Arrow table, or the path of a file, "
            f"not {type(data).__name__}. {fix}"
        ) from error
    return Frame(tuple(table.columns), len(table), partial(_from_foreign, data), {})


def _from_pandas(data: pd.DataFrame, place: int) -> Stored:
    # Public access builds a Series and deep-copies attrs, which costs more than a small search.
    return stored(data._get_column_array(place))


def stored(values: Any) -> Stored:
    """From a numpy or pandas array. A numpy array of numbers is not copied."""
    dtype = values.dtype
    if isinstance(values, np.ndarray) and dtype.kind in "fiumM":
        return values
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories(values.codes, values.categories)
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        return stored(values.__arrow_array__().to_pandas().array)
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
        return pd.to_datetime(values, utc=True).tz_localize(None).to_numpy()
    if dtype.kind == "m":
        return pd.to_timedelta(values).to_numpy()
    return as_cells(values if isinstance(dtype, pd.StringDtype) else np.asarray(values, object))


def _numbers(values: Any) -> RawColumn:
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    has_long_ids = values.dtype.kind != "f" and (np.abs(numbers) >= 1e15).any()
    return as_cells(values.to_numpy(object, na_value=None)) if has_long_ids else numbers


def _categories(codes: Any, categories: Any) -> Labels:
    """In their own order. Categories that are spelled alike, such as 1 and "1", are one level."""
    spelled = [
        category
        if isinstance(category, str)
        else text_of(as_cell(category)).removesuffix(" 00:00:00")
        for category in categories
    ]
    place = {level: code for code, level in enumerate(dict.fromkeys(spelled))}
    recode = np.array([*(place[level] for level in spelled), MISSING], np.int64)
    return Labels(recode[codes], tuple(place))


def _from_foreign(data: Any, place: int) -> Stored:
    import narwhals as nw

    series = nw.from_native(data, eager_only=True)[:, place]
    dtype = series.dtype
    if dtype == nw.Enum:
        categories = list(dtype.categories)
        return _categories(pd.Index(categories).get_indexer(series.to_list()), categories)
    if dtype == nw.Categorical and series.implementation.is_pyarrow():
        return stored(series.to_native().to_pandas().array)
    if dtype == nw.Categorical:  # polars gives these no order but the alphabet's
        values = pd.Categorical(series.to_list())
        return stored(values.reorder_categories(sorted(values.categories, key=alphabetical)))
    if dtype.is_float() or (dtype.is_integer() and not series.null_count()):
        return stored(series.to_numpy())
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return stored(pd.Series(series.to_list()).array)
    return as_cells(np.fromiter(series.to_list(), dtype=object, count=len(series)))
