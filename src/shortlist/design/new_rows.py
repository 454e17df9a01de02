"""Rows that a model was not trained on, read with the training rows' types and encoding."""

from collections.abc import Callable, Iterable

import numpy as np

from shortlist.arrays import Floats
from shortlist.data.columns import MISSING, Column, Labels
from shortlist.data.source import Source, as_source
from shortlist.design.binding import find_column
from shortlist.design.building import SharedRows
from shortlist.design.design import Design
from shortlist.design.inputs import complete_rows
from shortlist.design.response import encode_response
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, suggestion


def for_each_new_row(design: Design, new: object, compute: Callable[[Columns], Floats]) -> Floats:
    """What `compute` gives for a table's complete rows, and NaN for the others."""
    source, formula = as_source(new), design.formula
    columns = _like(design, source, formula.predictors)
    data, _ = complete_rows(columns, source.rows, formula.inputs, formula.optional)
    computed = compute(data)
    values = np.full((source.rows, *computed.shape[1:]), np.nan)
    values[data.rows] = computed
    return values


def design_for_testing(design: Design, table: object) -> Design:
    """A table's complete rows, response included, encoded with what `design` has learned."""
    source, formula, weights = as_source(table), design.formula, design.origin.weights
    columns = _like(design, source, [*formula.response.names(), *formula.predictors])
    cluster = design.origin.cluster and source.find(design.origin.cluster)
    shared = SharedRows.complete(
        columns, formula.nodes, source, weights and find_column(source, weights), cluster
    )
    response = encode_response(
        formula.response,
        shared.data,
        shared.prior_weights(),
        design.family,
        design.response.classes,
    )
    counting = np.flatnonzero(response.weights)
    data, encoding = shared.data.take(counting), design.encoding
    x, offset, clusters = encoding.encode(data), encoding.offset(data), shared.clusters(data)
    response = response.take(counting)
    return Design(encoding, data, x, offset, response, clusters, shared.origin, shared.notes)


def _like(design: Design, source: Source, names: Iterable[str]) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for name in names:
        found = source.find(name)
        if found is None and name in design.formula.optional:
            columns[name] = Labels(np.full(source.rows, MISSING), ())
            continue
        if found is None:
            raise ShortlistError(
                f'The new table has no column "{name}", which the model needs. '
                + suggestion(name, source.names)
            )
        numeric = design.data.is_numeric(name)
        column = columns[name] = source.column(found) if numeric else source.labels(found)
        if numeric and isinstance(column, Labels):
            if levels := column.without_unused().levels:
                raise ShortlistError(
                    f'{name} held numbers when the model was fitted, but the new table has "'
                    f'{levels[0]}" in it. Give numbers there too.'
                )
            columns[name] = np.full(len(column), np.nan)
    return columns
