"""Predictions along each predictor, with the others held at typical values."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from shortlist.arrays import Floats, Ints
from shortlist.data.columns import Column, Labels
from shortlist.design.design import Design
from shortlist.design.rows import Columns
from shortlist.inference.prediction import predict_with_interval
from shortlist.inference.uncertainty import Uncertainty
from shortlist.plots.dots import Series
from shortlist.plots.profiles import Profile, profile_plot
from shortlist.results.figures.data import (
    MOST_PANELS,
    commonest_levels,
    is_two_valued,
    part_shown,
    predictors_of,
    response_name,
)
from shortlist.tables.cells import format_value

POINTS = 25
MOST_LINES = 4
RUG_MARKS = 100


def typical_row(column: Column) -> int:
    """One with the commonest level or the median. Any transform is defined at an observed value."""
    if isinstance(column, Labels):
        return int((column.codes == np.bincount(column.codes).argmax()).argmax())
    middle = (len(column) - 1) // 2
    return int(np.argpartition(column, middle)[middle])


def value_at(column: Column, row: int) -> str:
    if isinstance(column, Labels):
        return column.levels[column.codes[row]]
    return format_value(column[row], "count")


def predictions_figure(
    whole: Design,
    model: Design,
    predict: Callable[[Columns], Floats],
    uncertainty: Uncertainty | None = None,
    level: float = 0.95,
) -> Figure:
    """For the predictors of `model`. Its intervals may come from the larger design `whole`."""
    names, data = predictors_of(model), whole.data
    typical = {name: typical_row(data[name]) for name in whole.formula.predictors}
    held = {name: data[name][np.array([row])] for name, row in typical.items()}

    def series(label: str, varied: dict[str, Ints]) -> Series:
        first = np.zeros(max(map(len, varied.values())), np.int64)
        columns = {name: column[first] for name, column in held.items()}
        columns |= {name: data[name][rows + first] for name, rows in varied.items()}
        grid = Columns(columns, first)
        if uncertainty is None:
            return Series(label, predict(grid))
        _, low, high = predict_with_interval(uncertainty, grid, "confidence", level).T
        return Series(label, predict(grid), low, high)

    def profile(name: str) -> Profile:
        column, partner = data[name], _partner(model, name)
        axis, rows = _rows_along(name, column)
        lines = [
            series(value_at(data[partner], row), {name: rows, partner: np.array([row])})
            for row in (_rows_for_lines(data[partner]) if partner else ())
        ] or [series("", {name: rows})]
        if isinstance(column, Labels) or is_two_valued(column):
            levels = [value_at(column, row) for row in rows]
            places = np.arange(len(rows), dtype=float)
            return Profile(axis, places, levels, np.empty(0), partner, lines)
        rug = np.unique(np.quantile(column, np.linspace(0, 1, RUG_MARKS), method="nearest"))
        return Profile(axis, column[rows], (), rug, partner, lines)

    profiles = [profile(name) for name in names[:MOST_PANELS]]
    title = part_shown(len(profiles), len(names), "predictors")
    multiplies = whole.family.link.name == "log"
    return profile_plot(profiles, f"Predicted {response_name(whole)}", multiplies, title)


def _partner(model: Design, name: str) -> str:
    """The first column that this one interacts with, if any."""
    for term in model.formula.terms:
        names = [own for node in term.variables for own in node.names()]
        if name in names and (others := [own for own in names if own != name]):
            return others[0]
    return ""


def _rows_along(name: str, column: Column) -> tuple[str, Ints]:
    """The axis's name, and rows whose values span the column."""
    if isinstance(column, Labels):
        axis, codes = commonest_levels(name, column)
        return axis, np.array([(column.codes == code).argmax() for code in codes])
    values, rows = np.unique(column, return_index=True)
    evenly = np.searchsorted(values, np.linspace(values[0], values[-1], POINTS))
    where_dense = np.linspace(0, len(values) - 1, POINTS // 3).astype(np.int64)
    return name, rows[np.union1d(np.minimum(evenly, len(values) - 1), where_dense)]


def _rows_for_lines(column: Column) -> list[int]:
    """Rows with the commonest levels, or with a low and a high value."""
    if isinstance(column, Labels):
        counts = np.bincount(column.codes)
        codes = np.sort(np.argsort(-counts, kind="stable")[:MOST_LINES])
        return [int((column.codes == code).argmax()) for code in codes if counts[code]]
    ends = np.quantile(column, [0.1, 0.9], method="nearest")
    if ends[0] == ends[1]:
        ends = np.unique([column.min(), column.max()])
    return [int((column == end).argmax()) for end in ends]
