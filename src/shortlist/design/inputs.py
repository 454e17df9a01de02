"""The columns that some variables read from a table, and the rows in which they have a value."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

import numpy as np

from shortlist.arrays import Flags
from shortlist.data.columns import Column, Labels, is_missing
from shortlist.data.source import Source
from shortlist.design.binding import find_column
from shortlist.design.codings import numeral
from shortlist.design.evaluation import Evaluator, Transform
from shortlist.design.formula import Formula
from shortlist.design.functions import RESPONSES, arguments, function_of, operands
from shortlist.design.nodes import Coding, Node, columns_in
from shortlist.design.rows import Columns

MATCHES = (("==",), ("!=",), ("%in%",))


def read_columns(
    nodes: Sequence[Node], source: Source, chosen: Flags | None = None
) -> dict[str, Column]:
    """Whole columns. Codes for "unknown" in the `chosen` rows are refused as numbers."""
    columns = typed_columns(nodes, source)
    for name in open_to_codes(nodes, columns):
        source.refuse_codes(find_column(source, name), chosen)
    return columns


def open_to_codes(nodes: Sequence[Node], columns: Mapping[str, Column]) -> list[str]:
    """The columns that a code for "unknown" would spoil, less those that `I(x)` vouches for."""
    vouched = {name for node in nodes for part in node.walk() for name in _taken_as_it_is(part)}
    names = dict.fromkeys(name for node in nodes for name in _measured(node, columns))
    return [name for name in names if name not in vouched]


def _taken_as_it_is(node: Node) -> list[str]:
    """The column in `I(x)` or `I(as.numeric(x))`."""
    if not node.calls("I"):
        return []
    (inner,) = operands(node)
    (inner,) = operands(inner) if inner.calls("as.numeric") else [inner]
    return inner.names() if inner.kind == "name" else []


def _measured(node: Node, columns: Mapping[str, Column]) -> list[str]:
    """The columns whose values count by their size, unless the formula recodes them."""
    if node.kind == "name":
        return [] if isinstance(columns[node.value], Labels) else [node.value]
    parts, function = operands(node), function_of(node)
    if node.calls("as.numeric") and parts[0].kind == "name":
        return parts[0].names()
    if node.operators in MATCHES or node.calls("is.na") or (function and function.takes_labels):
        parts = [part for part in parts if part.kind != "name"]
    names = [name for part in parts for name in _measured(part, columns)]
    if node.calls("ifelse"):
        test, yes, no = (arguments(node)[name] for name in ("test", "yes", "no"))
        # In ifelse(x > 90, NA, x) the test deals with the codes; in ifelse(x > 3, 1, 0) not.
        recodes = any(side.label == "NA" or side.names() for side in (yes, no))
        if recodes and not test.calls("is.na"):
            return [name for name in names if name not in test.names()]
    return names


def typed_columns(nodes: Sequence[Node], source: Source) -> dict[str, Column]:
    """A column that only functions such as `factor` read may hold any mix of labels."""
    typed = {name for node in nodes for name in _typed_names(node)}
    return {
        name: (source.column if name in typed else source.labels)(find_column(source, name))
        for name in columns_in(nodes)
    }


def _typed_names(node: Node) -> Iterator[str]:
    if node.kind == "name":
        yield node.value
    function = function_of(node)
    takes_labels = function.takes_labels if function else _matches_codes(node)
    for part in operands(node):
        if not (takes_labels and part.kind == "name"):
            yield from _typed_names(part)


def _matches_codes(node: Node) -> bool:
    """As `plot == "1.10"` does, with a number in quotes."""
    texts = (part.value for part in node.walk() if part.kind == "text")
    return node.operators in MATCHES and not all(np.isnan(numeral(text)) for text in texts)


def complete_rows(
    columns: Mapping[str, Column],
    count: int,
    nodes: Iterable[Node],
    optional: Container[str] = (),
    among: Flags | None = None,
) -> tuple[Columns, dict[str, int]]:
    """The rows in which all of `nodes` have a value, and how many rows each column costs.

    A column that no node reads, such as the weights, is needed in every row. An `optional` one is
    needed in none.
    """
    everything, incomplete = Columns(columns, np.arange(count)), np.zeros(count, bool)
    lacking = {k: rows for k, rows in costly_gaps(everything, nodes).items() if k not in optional}
    if among is not None:
        lacking, incomplete = {name: rows & among for name, rows in lacking.items()}, ~among
    for rows in lacking.values():
        incomplete |= rows
    gaps = {name: int(rows.sum()) for name, rows in lacking.items() if rows.any()}
    return everything.take(np.flatnonzero(~incomplete)) if incomplete.any() else everything, gaps


def costly_gaps(data: Columns, nodes: Iterable[Node]) -> dict[str, Flags]:
    tolerant, strict = [], set()
    for node in nodes:
        if any(map(_handles_gaps, node.walk())):
            tolerant.append(node)
        else:
            strict.update(node.names())
    excused = {name for node in tolerant for name in node.names()} - strict
    with np.errstate(all="ignore"):
        lacking = {
            name: is_missing(column)
            for name, column in data.whole.items()
            if name not in excused and (isinstance(column, Labels) or np.isnan(column.sum()))
        }
    evaluator = Evaluator(data, {}, whole=False)
    for node in tolerant:
        lost = unexplained = evaluator.missing(node)
        for name in node.names():
            blamed = lost & is_missing(data[name])
            lacking[name], unexplained = blamed | lacking.get(name, False), unexplained & ~blamed
        lacking[node.label] = unexplained  # where the formula itself says NA
    return lacking


def _handles_gaps(node: Node) -> bool:
    function, is_na = function_of(node), node.kind == "constant" and node.value == "NA"
    return bool(function and function.missing) or node.operators == ("%in%",) or is_na


def settled(formula: Formula, data: Columns) -> Formula:
    """With the breaks, lumps and scores that these, all the training rows, give its calls."""
    learned: dict[str, Transform] = {}
    evaluator = Evaluator(data, learned, whole=True)
    for node in formula.nodes:
        if node.parts and any(
            function and function.settles for function in map(function_of, node.walk())
        ):
            for part in operands(node) if node.calls(*RESPONSES) else [node]:
                evaluator.value(part)
    return formula.with_codings({k: v for k, v in learned.items() if isinstance(v, Coding)})
