"""Which cells are to be filled, and filling them with the values of other rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.data.columns import MISSING, Column, Labels, is_missing
from shortlist.design.evaluation import Evaluator
from shortlist.design.functions import function_of, operands
from shortlist.design.inputs import costly_gaps
from shortlist.design.nodes import Node, columns_in
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError

TRIES = 30  # at a first fill for which the formula has a value

Gaps = Mapping[str, Flags]  # by column: the rows in which it needs a value
Sources = Mapping[str, Ints]  # by column: for each row, the row whose value it holds


def named(name: str) -> Node:
    return Node("name", name)


def lone_column(node: Node) -> str | None:
    names = set(node.names())
    return names.pop() if len(names) == 1 else None


def blanked(data: Columns, nodes: Sequence[Node]) -> tuple[Columns, Gaps]:
    """The rows, without the values that the formula itself turns into NA, and their gaps.

    A gap that the formula deals with, as by `is.na`, is not one of them.
    """
    names = columns_in(nodes)
    lacking = costly_gaps(Columns({name: data[name] for name in names}, data.rows), nodes)
    gaps = {name: lacking[name] for name in names if name in lacking and lacking[name].any()}
    changed = {}
    for node in nodes:
        rows, name = lacking.get(node.label), lone_column(node)
        if name and node.kind != "name" and rows is not None and rows.any():
            gaps[name] = rows | gaps.get(name, False)
            changed[name] = without(data[name], gaps[name])
    return with_columns(data, changed), gaps


def incomplete_rows(gaps: Gaps, auxiliary: Sequence[str], count: int) -> Flags:
    """Those that lack a variable of the model."""
    own = (rows for name, rows in gaps.items() if name not in auxiliary)
    return np.logical_or.reduce([np.zeros(count, bool), *own])


def without(column: Column, rows: Flags) -> Column:
    if isinstance(column, Labels):
        return replace(column, codes=np.where(rows, MISSING, column.codes))
    return np.where(rows, np.nan, column)


def with_columns(data: Columns, changed: Mapping[str, Column]) -> Columns:
    if not changed:
        return data
    whole = {name: changed[name] if name in changed else data[name] for name in data.whole}
    return replace(data, whole=whole, picked=None)


def filled(data: Columns, sources: Sources) -> Columns:
    return with_columns(data, {name: data[name][rows] for name, rows in sources.items()})


def first_sources(data: Columns, gaps: Gaps, nodes: Sequence[Node]) -> dict[str, Ints]:
    """A fill that knows nothing but each column's own values, and is always the same."""
    rng, sources = np.random.default_rng(0), {}
    lenders = {name: np.flatnonzero(~is_missing(data[name])) for name in gaps}
    for name, known in lenders.items():
        if not len(known):
            raise ShortlistError(
                f"{name} has no value in any row in use, so it cannot be imputed. Leave it out."
            )
        sources[name] = np.arange(len(data))
    faulty = np.ones(len(data), bool)
    for _ in range(TRIES):
        for name, rows in gaps.items():
            sources[name][rows & faulty] = rng.choice(lenders[name], (rows & faulty).sum())
        if not (faulty := undefined(nodes, filled(data, sources))).any():
            break
    return sources


def undefined(nodes: Iterable[Node], data: Columns) -> Flags:
    """The rows in which something such as `log(a - b)` has no value."""
    evaluator, faulty = Evaluator(data, {}, whole=False).only(False), np.zeros(len(data), bool)
    for part in (part for node in nodes for part in _row_by_row(node)):
        value = evaluator.value(part)
        faulty |= is_missing(value) if isinstance(value, Labels) else ~np.isfinite(value)
    return faulty


def _row_by_row(node: Node) -> Iterator[Node]:
    """The largest calculations in it that learn nothing from other rows."""
    if any(function and function.learns for function in map(function_of, node.walk())):
        for part in operands(node):
            yield from _row_by_row(part)
    elif node.parts and node.names():
        yield node


def stacked(columns: Sequence[Column]) -> Column:
    """One after another. Labels must have the same levels."""
    first = columns[0]
    if isinstance(first, Labels):
        codes = np.concatenate([each.codes for each in columns if isinstance(each, Labels)])
        return replace(first, codes=codes)
    return np.concatenate(columns)  # type: ignore[arg-type]
