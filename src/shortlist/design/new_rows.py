"""Rows that a model was not trained on, read with the training rows' types and encoding."""

from collections.abc import Iterable

import numpy as np

from shortlist.data.columns import MISSING, Column, Labels
from shortlist.data.source import Source, as_source
from shortlist.design.building import SharedRows
from shortlist.design.design import Design
from shortlist.design.ranges import Ranges
from shortlist.design.weighting import AMOUNTS
from shortlist.errors import ShortlistError, suggestion


def design_for_testing(design: Design, table: object) -> Design:
    """A table's complete rows, response included, encoded with what `design` has learned."""
    source, formula, encoding = as_source(table), design.formula, design.encoding
    columns = new_columns(design.ranges, source, [*formula.response.names(), *formula.predictors])
    roles = {
        role: _found(source, name)
        for role, name in design.origin.roles.items()
        if role == AMOUNTS[0] or source.find(name)  # new rows may be individuals, from anywhere
    }
    shared = SharedRows.complete([formula], columns, source, roles)
    data, sampling, response, _ = shared.weighted(design.reader, formula, roles)
    x, offset = encoding.encode(data), encoding.offset(data)
    return Design(
        encoding, data, x, offset, design.reader, response, sampling, shared.origin, shared.notes
    )


def new_columns(
    ranges: Ranges, source: Source, names: Iterable[str], optional: Iterable[str] = ()
) -> dict[str, Column]:
    """An optional column that the table lacks is missing in every row."""
    columns = {name: _like(ranges, source, name) for name in names}
    for name in optional:
        if source.find(name):
            columns[name] = _like(ranges, source, name)
        elif name in ranges.ends:
            columns[name] = np.full(source.rows, np.nan)
        else:
            columns[name] = Labels(np.full(source.rows, MISSING), ())
    return columns


def _found(source: Source, name: str) -> str:
    if (found := source.find(name)) is None:
        raise ShortlistError(
            f'The new table has no column "{name}", which the model needs. '
            + suggestion(name, source.names)
        )
    return found


def _like(ranges: Ranges, source: Source, name: str) -> Column:
    if name not in ranges.ends:
        return source.labels(_found(source, name), ranges.codes.get(name, ()))
    column = source.column(_found(source, name))
    if not isinstance(column, Labels):
        return column
    if all(map(str.isdecimal, column.levels)) and (padded := column.as_numbers()) is not None:
        return padded
    if levels := column.without_unused().levels:
        raise ShortlistError(
            f'{name} held numbers when the model was fitted, but the new table has "{levels[0]}" '
            "in it. Give numbers there too."
        )
    return np.full(len(column), np.nan)
