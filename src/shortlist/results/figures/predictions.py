"""Predictions along each predictor, with the others held at typical values."""

import numpy as np
from matplotlib.figure import Figure

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import described
from shortlist.core.predictor import Predictor
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.columns import MISSING, Column, Labels, is_missing
from shortlist.design.design import Design
from shortlist.design.evaluation import Evaluator
from shortlist.design.rows import Columns
from shortlist.plots.dots import Series
from shortlist.plots.profiles import Profile, profile_plot
from shortlist.results.figures.data import (
    MOST_PANELS,
    commonest_levels,
    is_two_valued,
    part_shown,
    predictors_of,
    present,
)
from shortlist.tables.cells import format_value

POINTS = 24
MOST_LINES = 4
RUG_MARKS = 100


def typical(column: Column) -> Column:
    """Its commonest level or its lower median: any transform is defined at an observed value."""
    if not len(known := present(column)):
        return column[np.zeros(1, np.int64)]
    if isinstance(known, Labels):
        return Labels(np.array([np.bincount(known.codes).argmax()]), known.levels)
    return np.quantile(known, [0.5], method="lower")


def _unknown(column: Column) -> Column:
    """In place of a group, so that a prediction is for no particular one."""
    if isinstance(column, Labels):
        return Labels(np.array([MISSING]), column.levels)
    return np.array([np.nan])


def spelled(values: Column) -> list[str]:
    if isinstance(values, Labels):
        return [(*values.levels, "NA")[code] for code in values.codes]
    return [format_value(value, "count") for value in values]


def predictions_figure(
    whole: Design,
    model: Design,
    predictor: Predictor,
    uncertainty: Uncertainty | None = None,
    level: float = 0.95,
) -> Figure:
    """For the predictors of `model`. Its intervals may come from the larger design `whole`."""
    names, data = predictors_of(model), whole.data
    held = {name: typical(data[name]) for name in whole.formula.predictors}
    held |= {name: _unknown(data[name]) for name in predictor.optional_columns}
    factors = (whole.formula.variables[label] for label in whole.encoding.layout.levels)
    stepped = {name for node in factors for name in node.names()}

    outcomes = predictor.outcomes

    def series(label: str, name: str, along: Column, fixed: dict[str, Column]) -> list[Series]:
        """One with this label, or one for each outcome."""
        first = np.zeros(len(along), np.int64)
        columns = {other: value[first] for other, value in (held | fixed).items()}
        grid = Columns(columns | {name: along}, first)
        defined = _defined(whole, grid)
        grid, names = grid.take(defined), outcomes or (label,)
        parts = [estimates := predictor.predict(grid)]
        if uncertainty is not None:
            low, high = uncertainty.bands.bounds(grid, "confidence", level)
            parts += [np.minimum(low, estimates), np.maximum(high, estimates)]
        values = np.full((len(names), len(parts), len(along)), np.nan)
        values[..., defined] = np.reshape(parts, (len(parts), -1, len(names))).transpose(2, 0, 1)
        return [Series(own, *lines) for own, lines in zip(names, values, strict=True)]

    def profiles_of(name: str) -> list[Profile]:
        column, partner = present(data[name]), _partner(model, name)
        axis, along = _along(name, column, name in stepped)
        values = _for_lines(present(data[partner])) if partner else np.empty(0)
        groups = {
            label: series(label, name, along, {partner: values[np.array([k])]})
            for k, label in enumerate(spelled(values))
        } or {"": series("", name, along, {})}
        lines = [line for group in groups.values() for line in group]
        if isinstance(along, Labels) or len(along) <= 2:
            places = np.arange(len(along), dtype=float)
            whole = Profile(axis, places, spelled(along), np.empty(0), partner, lines)
        else:
            assert not isinstance(column, Labels)
            whole = Profile(axis, along, (), _observed(column, RUG_MARKS), partner, lines)
        if not (outcomes and partner):
            return [whole]
        # The lines are taken by the outcomes, so each value of the partner has a panel.
        return [
            whole._replace(name=f"{axis}, at {partner} = {label}", partner="", lines=group)
            for label, group in groups.items()
        ]

    profiles, shown = list[Profile](), 0
    for name in names[:MOST_PANELS]:
        if len(more := profiles + profiles_of(name)) > MOST_PANELS:
            break
        profiles, shown = more, shown + 1
    title = part_shown(shown, len(names), "predictors")
    description = described(whole)
    multiplies = description.scale == "log" or description.relative
    axis, legend = (
        f"Predicted {description.predicted}",
        whole.formula.response.label * bool(outcomes),
    )
    return profile_plot(profiles, axis, multiplies, title, legend)


def _defined(design: Design, grid: Columns) -> Ints:
    """The points that have a value. With two columns, as in log(a - b), not every pair has."""
    quiet = Evaluator(grid, design.encoding.transforms, whole=False).only(False)
    undefined = np.zeros(len(grid), bool)
    for node in (*design.formula.variables.values(), *design.formula.offsets):
        if isinstance(value := quiet.value(node), Labels):
            undefined |= is_missing(value)
        else:
            undefined |= ~np.isfinite(value.reshape(len(grid), -1)).all(axis=1)
    return np.flatnonzero(~undefined)


def _partner(model: Design, name: str) -> str:
    """The first column that this one interacts with, if any."""
    for term in model.formula.terms:
        names = [own for node in term.variables for own in node.names()]
        if name in names and (
            others := [own for own in names if own != name and len(present(model.data[own]))]
        ):
            return others[0]
    return ""


def _along(name: str, column: Column, stepped: bool) -> tuple[str, Column]:
    """The axis's name, and values that span the column. `stepped` allows only observed ones."""
    if isinstance(column, Labels):
        axis, codes = commonest_levels(name, column)
        return axis, Labels(codes, column.levels)
    if stepped or is_two_valued(column):
        return name, _observed(np.unique(column), POINTS)
    evenly = np.linspace(column.min(), column.max(), POINTS)
    return name, np.union1d(evenly, _observed(column, POINTS // 3))  # finer where the data lie


def _observed(values: Floats, count: int) -> Floats:
    return np.unique(np.quantile(values, np.linspace(0, 1, count), method="nearest"))


def _for_lines(column: Column) -> Column:
    """The commonest levels, or a low and a high value."""
    if isinstance(column, Labels):
        counts = np.bincount(column.codes)
        codes = np.sort(np.argsort(-counts, kind="stable")[:MOST_LINES])
        return Labels(codes[counts[codes] > 0], column.levels)
    ends = np.quantile(column, [0.1, 0.9], method="nearest")
    return ends if ends[0] < ends[1] else _observed(column, 2)
