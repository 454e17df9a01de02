"""Rows that a model was not trained on, read with the training rows' types and encoding."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from shortlist.data.columns import MISSING, Column, Labels
from shortlist.data.source import Source
from shortlist.design.building import SharedRows
from shortlist.design.design import Design
from shortlist.design.nodes import Node
from shortlist.design.ranges import Ranges
from shortlist.design.weighting import AMOUNTS
from shortlist.errors import ShortlistError, suggestion


def designs_for_testing(
    designs: Sequence[Design], source: Source, inputs: Sequence[Node], optional: Collection[str]
) -> list[Design]:
    """A table's rows that have the response and these inputs, as each design reads its response.

    They hold no terms: predictors encode the rows for themselves.
    """
    first = designs[0]
    nodes = [*(design.formula.response for design in designs), *first.formula.offsets, *inputs]
    wanted = dict.fromkeys(name for node in nodes for name in node.names())
    columns: dict[str, Column] = {}
    for design in designs:
        own = [name for name in wanted if name in design.data.whole and name not in columns]
        needed = [name for name in own if name not in optional]
        columns |= new_columns(design.ranges, source, needed, set(own) - set(needed))
    roles = {
        role: _found(source, name)
        for role, name in first.origin.roles.items()
        if role == AMOUNTS[0] or source.find(name)  # new rows may be individuals, from anywhere
    }
    shared, tests = SharedRows.complete(nodes, columns, source, roles, optional=optional), []
    shared = replace(shared, data=replace(shared.data, unseen={}))
    for design in designs:
        data, sampling, response, _ = shared.weighted(design.reader, design.formula, roles)
        rows = replace(design, data=data, response=response, sampling=sampling).null()
        tests.append(replace(rows, origin=shared.origin, notes=shared.notes))
    return tests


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
