"""Rows that a model was not trained on, read with the training rows' types and encoding."""

from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shortlist.data.columns import MISSING, Column, Labels
from shortlist.data.source import Source
from shortlist.design.building import SharedRows
from shortlist.design.design import Design
from shortlist.design.encoding import Encoding
from shortlist.design.formula import Formula
from shortlist.design.inputs import open_to_codes
from shortlist.design.layout import Layout
from shortlist.design.nodes import Node, columns_in
from shortlist.design.ranges import Ranges
from shortlist.design.response import ResponseReader
from shortlist.design.weighting import AMOUNTS
from shortlist.errors import ShortlistError, suggestion


class Reading(NamedTuple):
    """How a model reads a table's response and weights. It holds no rows."""

    formula: Formula
    reader: ResponseReader
    ranges: Ranges
    roles: Mapping[str, str]

    @classmethod
    def of(cls, design: Design) -> "Reading":
        return cls(design.formula, design.reader, design.ranges, design.origin.roles)


def designs_for_testing(
    models: Sequence[Reading], source: Source, inputs: Sequence[Node], optional: Collection[str]
) -> list[Design]:
    """A table's rows that have the response and these inputs, as each model reads its response.

    They hold no terms: predictors encode the rows for themselves.
    """
    first = models[0]
    nodes = [*(model.formula.response for model in models), *first.formula.offsets, *inputs]
    nodes += (node for piece in first.formula.structure for node in piece.nodes)
    optional = {*optional, *first.formula.optional}
    wanted = columns_in(nodes)
    ranges = Ranges(
        ChainMap(*(dict(model.ranges.ends) for model in models)),
        ChainMap(*(dict(model.ranges.codes) for model in models)),
    )
    needed = [name for name in wanted if name not in optional]
    columns = new_columns(ranges, source, needed, set(wanted) - set(needed))
    for name in open_to_codes(nodes, columns):
        # What the model has seen is no code, however few other values the test rows hold.
        if (found := source.find(name)) and ranges.far(name, columns[name]).any():
            source.refuse_codes(found, table=" of the test table")
    roles = {
        role: _found(source, name)
        for role, name in first.roles.items()
        if role == AMOUNTS[0] or source.find(name)  # new rows may be individuals, from anywhere
    }
    shared, tests = SharedRows.complete(nodes, columns, source, roles, optional=optional), []
    shared = replace(shared, data=replace(shared.data, unseen={}))
    for formula, reader, _, _ in models:
        data, sampling, response, _ = shared.weighted(reader, formula, roles)
        encoding = Encoding(Layout(replace(formula, terms=(), intercept=True), {}, {}))
        rows = data, encoding.encode(data), encoding.offset(data), reader, response, sampling
        tests.append(Design(encoding, *rows, shared.origin, shared.notes))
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
