"""The rows over which a prediction is averaged, and the values that a variable is set to."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.data.columns import MISSING, Column, Labels, as_labels, is_missing
from shortlist.design.design import Design
from shortlist.design.evaluation import Evaluator
from shortlist.design.levels import find_level
from shortlist.design.naming import underlying
from shortlist.design.nodes import Node, columns_in
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, suggestion

FEW_VALUES = 8  # a number with no more than this many is shown at each of them
MOST_CELLS = 200_000
CONDITIONS = {  # where it is false, and true
    "<": ("≥ ", "< "),
    "<=": ("> ", "≤ "),
    ">": ("≤ ", "> "),
    ">=": ("< ", "≥ "),
    "==": ("not ", ""),
    "!=": ("", "not "),
    "%in%": ("not in ", "in "),
}
NUDGE = 1e-5  # of a variable's range


class Population(NamedTuple):
    data: Columns
    weights: Floats  # they add up to 1

    def with_values(self, values: Mapping[str, Column]) -> "Population":
        """Each column is a single value, or one for each row."""
        first = np.zeros(len(self.data), np.int64)
        own = {name: self.data[name] for name in self.data.whole if name not in values}
        own |= {name: value[first] if len(value) == 1 else value for name, value in values.items()}
        return self._replace(data=replace(self.data, whole=own, picked=None))


def variables_of(design: Design) -> list[str]:
    """The columns that the terms read."""
    nodes = design.formula.variables.values()
    return columns_in(nodes)


def find_variable(design: Design, given: object, offsets: bool = False) -> str:
    """By a column's name, or by a term that is made of it alone, such as factor(dose)."""
    names = columns_in([*design.formula.variables.values(), *design.formula.offsets * offsets])
    spellings = {name: name for name in names}
    for label, node in design.formula.variables.items():
        if len(set(node.names())) == 1:
            spellings.setdefault(label, node.names()[0])
    text = str(given)
    for spell in (str, lambda name: name.casefold().replace(" ", "").strip("`")):
        for spelling, name in spellings.items():
            if spell(spelling) == spell(text):
                return name
    raise ShortlistError(f'"{text}" is no variable of the model. {suggestion(text, names)}')


def levels_of(design: Design, name: str) -> Column | None:
    """A value for each level, if the model takes this column as a factor or it has two values."""
    column, factors = design.data[name], design.encoding.layout.levels
    known = np.flatnonzero(~is_missing(column))
    own = [node for node in design.formula.variables.values() if set(node.names()) == {name}]
    if len(own) == 1 and own[0].label in factors and not own[0].calls("is.na"):
        evaluator = Evaluator(design.data.take(known), design.encoding.transforms, whole=False)
        levels = as_labels(evaluator.value(own[0]))
        order = [find_level(level, levels.levels) for level in factors[own[0].label]]
        found = [np.flatnonzero(levels.codes == code) for code in order]
        return column[known[[rows[len(rows) // 2] for rows in found if len(rows)]]]
    if isinstance(column, Labels):
        return Labels(np.unique(column.codes[known]), column.levels)
    values = np.unique(column[known])
    stepped = any(
        name in node.names() for key, node in design.formula.variables.items() if key in factors
    )
    return values if len(values) <= 2 or (stepped and len(values) <= FEW_VALUES) else None


def usual_values(design: Design, name: str) -> Column:
    """Its levels, its few values, or its quartiles."""
    if (levels := levels_of(design, name)) is not None:
        return levels
    column = design.data.by_individual(np.asarray(design.data[name]))
    column = column[~np.isnan(column)]
    if len(values := np.unique(column)) <= FEW_VALUES:
        return values
    return np.unique(np.quantile(column, [0.25, 0.5, 0.75], method="nearest"))


def given_values(design: Design, name: str, given: Any) -> Column:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values, column = list(given) if several else [given], design.data[name]
    if not values:
        raise ShortlistError(f"at gives no value for {name}.")
    if isinstance(column, Labels):
        spelled = (f"{value:.15g}" if isinstance(value, float) else str(value) for value in values)
        codes = [(text, find_level(text, column.levels)) for text in spelled]
        for text in (text for text, code in codes if code == MISSING):
            raise ShortlistError(f'{name} has no level "{text}". {suggestion(text, column.levels)}')
        return Labels(np.array([code for _, code in codes]), column.levels)
    try:
        numbers = np.array([float(value) for value in values])
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise ShortlistError(
            f"{name} holds numbers, so at must give finite numbers, not {given!r}."
        )
    return numbers


def shown(design: Design, name: str, values: Column) -> list[str] | list[float]:
    """As a table names them: by the model's own level, where a function such as cut makes it."""
    own = [node for node in design.formula.variables.values() if node.names() == [name]]
    if len(own) == 1 and own[0].label in design.encoding.layout.levels and _merges(design, own[0]):
        data = Columns({name: values}, np.arange(len(values)))
        values = as_labels(Evaluator(data, design.encoding.transforms, whole=False).value(own[0]))
        values = replace(values, levels=tuple(_condition(own[0], each) for each in values.levels))
    return (
        [values.levels[c] for c in values.codes] if isinstance(values, Labels) else values.tolist()
    )


def _merges(design: Design, node: Node) -> bool:
    """Whether a level of this factor may stand for several of its column's values."""
    if node.coding or underlying(node).kind == "name" or node.calls("is.na"):
        return bool(node.coding)
    column = design.data[node.names()[0]]
    known = column[np.flatnonzero(~is_missing(column))]
    return len(np.unique(known.codes if isinstance(known, Labels) else known)) > 2


def _condition(node: Node, level: str) -> str:
    """The levels of I(age >= 65) read "≥ 65" and "< 65"."""
    inner = underlying(node)
    if level not in ("TRUE", "FALSE"):
        return level
    if (words := CONDITIONS.get("".join(inner.operators))) and inner.parts[0].kind == "name":
        return words[level == "TRUE"] + inner.parts[1].label
    return f"{level} for {inner.label}"


def combinations(values: Mapping[str, Column]) -> Iterator[dict[str, Column]]:
    """Of one value from each. The last changes fastest."""
    for places in product(*(range(len(column)) for column in values.values())):
        yield {name: values[name][np.array([at])] for name, at in zip(values, places, strict=True)}


def the_rows(design: Design) -> Population:
    design = design.stacked()  # a gap is filled as it was imputed, whatever the row is set to
    return Population(design.data, design.represented / design.represented.sum())


def the_grid(design: Design, apart: Iterable[str]) -> Population:
    """Every combination of the other factors' levels, with numbers at their means."""
    design = design.stacked()
    rows, factors = the_rows(design), {}
    values: dict[str, Column] = {}
    for name in design.data.whole:
        column = design.data[name]
        varied = name in design.formula.predictors and name not in (
            *apart,
            *design.formula.optional,
        )
        if varied and (levels := levels_of(design, name)) is not None:
            factors[name] = levels
        elif isinstance(column, Labels) or not varied:
            values[name] = column[np.array([is_missing(column).argmin()])]
        else:
            known = ~np.isnan(column)
            values[name] = np.array([np.average(column[known], weights=rows.weights[known])])
    sizes = [len(levels) for levels in factors.values()]
    if (count := math.prod(sizes)) > MOST_CELLS:
        raise ShortlistError(
            f"The grid of all factors has {count:,} cells, and the limit is {MOST_CELLS:,}. Use "
            'over="rows".'
        )
    places = np.indices(sizes).reshape(len(sizes), count)
    values |= {name: factors[name][at] for name, at in zip(factors, places, strict=True)}
    empty = Columns({}, np.zeros(count, np.int64))
    return Population(empty, np.full(count, 1 / count)).with_values(values)


def slope_of(population: Population, name: str, low: float, high: float) -> list[Population]:
    """By differences that stay within the data, past which a logarithm, say, may not exist."""
    values = np.asarray(population.data[name])
    known = np.flatnonzero(~np.isnan(values))
    values, weights, nudge = values[known], population.weights[known], NUDGE * (high - low or 1.0)
    below = np.where((values == low) & (low < high), values, values - nudge)
    above = np.where((values == high) & (low < high), values, values + nudge)
    below = np.where(values > low, np.maximum(below, low), below)
    shares = weights / weights.sum() / (above - below)
    data = population.data.take(known)
    return [
        Population(data, sign * shares).with_values({name: moved})
        for sign, moved in ((1, above), (-1, below))
    ]
