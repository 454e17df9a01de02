"""Tying an expression's names to a table's columns."""

import math
from collections.abc import Iterable

from shortlist.data.columns import Labels
from shortlist.data.source import Source
from shortlist.design.codings import Scores, numeral
from shortlist.design.functions import operands
from shortlist.design.levels import holds_words
from shortlist.design.nodes import Coding, Node
from shortlist.design.syntax import Misread
from shortlist.errors import ShortlistError, listing, suggestion


def find_column(source: Source, name: str) -> str:
    column = source.find(name)
    if column is None:
        raise ShortlistError(f'No column named "{name}". {suggestion(name, source.names)}')
    return column


def bound(expression: Node, source: Source, spelling: dict[str, str]) -> Node:
    """With one spelling for each column: that in `spelling`, which gains any that it lacks."""
    written = {}
    for node in expression.walk():
        if node.kind == "name" and node.value not in written:
            try:
                column = find_column(source, node.value)
            except ShortlistError as error:
                raise Misread(str(error), node.span) from None
            written[node.value] = spelling.setdefault(column, node.value)
    return expression.renamed(written)


def scores_of(nodes: Iterable[Node], source: Source) -> tuple[dict[str, Coding], list[str]]:
    """The numbers that `as.numeric` gives to columns of labels, and notes that list them."""
    codings: dict[str, Coding] = {}
    notes = []
    calls = {part.label: part for node in nodes for part in node.walk() if part.calls("as.numeric")}
    for label, call in calls.items():
        (operand,) = operands(call)
        if operand.kind != "name":
            continue
        column = source.column(find_column(source, operand.value))
        if isinstance(column, Labels) and holds_words(column):
            scores = codings[label] = _scores(column)
            pairs = zip(scores.levels, scores.numbers, strict=True)
            notes.append(f"{label} counts {listing(f'{level} as {n:g}' for level, n in pairs)}.")
    return codings, notes


def _scores(column: Labels) -> Scores:
    numbers = column.numbers or tuple(map(numeral, column.levels))
    if any(map(math.isnan, numbers)):
        return Scores.by_place(column.levels)
    return Scores(column.levels, tuple(map(float, numbers)), numerals=True)
