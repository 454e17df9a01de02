"""Predictions along each predictor, with the others held at typical values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.kind import described
from shortlist.core.predictor import Predictor
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.columns import MISSING, Column, Labels, is_missing
from shortlist.design.design import Design
from shortlist.design.evaluation import Evaluator
from shortlist.design.naming import Naming
from shortlist.design.rows import Columns
from shortlist.errors import listing
from shortlist.plots.canvas import COLOURS
from shortlist.plots.dots import Series
from shortlist.plots.profiles import Key, Profile, profile_plot
from shortlist.results.figures import data as figures
from shortlist.results.figures.backdrop import Backdrop, spread_values
from shortlist.results.figures.data import MOST_LEVELS, MOST_PANELS, level_names, present, spelled
from shortlist.runtime.lazy import lazy
from shortlist.tables.cells import percent

POINTS = 24
MOST_LINES = len(COLOURS)
FEW_VALUES = 3  # of a number, each of which then gets a line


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


def predictions_caption(model: Design, naming: Naming) -> str:
    """Where the other predictors are held, and what the marks behind the lines are."""
    formula, sentences = model.formula, []
    names = [name for name in formula.predictors if name not in formula.optional]
    if _holds_some(model, names):
        values = (f"{naming.name(own)} = {spelled(typical(model.data[own]))[0]}" for own in names)
        sentences.append(
            f"What a panel does not vary is at its median or commonest level: {listing(values)}. "
            "Some of these combinations may not occur in the data."
        )
        unadjusted = "The observations are not adjusted for the other predictors."
        sentences += [unadjusted] * (not described(model).relative)
    sentences += ["Predictions are means over the groups."] * bool(formula.optional)
    return " ".join(sentences)


def predictions_figure(
    whole: Design,
    model: Design,
    predictor: Predictor,
    naming: Naming,
    uncertainty: Uncertainty | None = None,
    level: float = 0.95,
) -> Figure:
    """For the predictors of `model`. Its intervals may come from the larger design `whole`."""
    names, description = figures.predictors_of(model), described(whole)
    panels = _Panels(whole, model, predictor, naming, uncertainty, level)
    profiles, shown = list[Profile](), 0
    for name in names[:MOST_PANELS]:
        if len(more := [*profiles, *panels.along(name)]) > MOST_PANELS:
            break
        profiles, shown = more, shown + 1
    log = figures.logged_response(whole)
    key = Key(
        "Predicted" + ", others at typical values" * _holds_some(model, names),
        f"{percent(level)} interval",
        *panels.backdrop.words,
        naming.variable(whole.formula.response) * bool(predictor.outcomes),
    )
    axis = naming.variable(log.operand, True) if log else figures.response_axis(whole, naming)
    axis = "Chance" if predictor.outcomes else axis
    if exposures := [name for node in whole.formula.offsets for name in node.names()]:
        values = (f"{naming.name(own)} = {spelled(panels.held[own])[0]}" for own in exposures)
        axis += f", at {listing(dict.fromkeys(values))}"
    multiplies = description.scale == "log"
    on_log = True if log or description.relative else None if multiplies else False
    title = figures.part_shown(shown, len(names), "predictors")
    return profile_plot(profiles, axis, key, title, on_log)


@dataclass(frozen=True, eq=False)
class _Panels:
    whole: Design
    model: Design
    predictor: Predictor
    naming: Naming
    uncertainty: Uncertainty | None
    level: float

    @lazy
    def held(self) -> dict[str, Column]:
        data = self.whole.data
        held = {name: typical(data[name]) for name in self.whole.formula.predictors}
        return held | {name: _unknown(data[name]) for name in self.predictor.optional_columns}

    @lazy
    def backdrop(self) -> Backdrop:
        offset = self.whole.encoding.offset(Columns(self.held, np.zeros(1, np.int64)))
        return Backdrop(self.whole, float(offset[0]), self.predictor.outcomes)

    def along(self, name: str) -> Iterator[Profile]:
        """One panel; or where the outcomes take the lines, one for each value of the partner."""
        column, shift = self.whole.data[name], figures.log_shift(self.whole, name)
        axis, along, levels = self._axis(name, shift)
        x = np.arange(len(along), dtype=float) if levels else np.asarray(along)
        across = _places(column, along) if levels else np.asarray(column)
        base = Profile(axis, x, levels, (), "", (), (), None if levels else shift)
        partner = _partner(self.model, name)
        if not partner:
            yield self.backdrop.behind(base, across, [self._series(name, along, {})], [slice(None)])
            return
        others = self.whole.data[partner]
        title, values = _for_lines(self.naming.column(partner), present(others))
        labels, nearest = level_names(self.whole, partner, values), _nearest(others, values)
        groups = [
            self._series(name, along, {partner: values[np.array([k])]}, label)
            for k, label in enumerate(labels)
        ]
        rows: list[Flags] = [nearest == k for k in range(len(values))]
        if not self.predictor.outcomes:
            yield self.backdrop.behind(base._replace(partner=title), across, groups, rows)
            return
        for label, group, own in zip(labels, groups, rows, strict=True):
            panel = base._replace(name=f"{axis}, at {title} = {label}")
            yield self.backdrop.behind(panel, across, [group], [own])

    def _series(
        self, name: str, along: Column, fixed: dict[str, Column], label: str = ""
    ) -> list[Series]:
        """One with this label, or one for each outcome."""
        first = np.zeros(len(along), np.int64)
        columns = {other: value[first] for other, value in (self.held | fixed).items()}
        grid = Columns(columns | {name: along}, first)
        defined = _defined(self.whole, grid)
        grid, names = grid.take(defined), self.predictor.outcomes or (label,)
        parts = [estimates := self.predictor.predict(grid)]
        if self.uncertainty is not None:
            low, high = self.uncertainty.bands.bounds(grid, "confidence", self.level)
            parts += [np.minimum(low, estimates), np.maximum(high, estimates)]
        values = np.full((len(names), len(parts), len(along)), np.nan)
        values[..., defined] = np.reshape(parts, (len(parts), -1, len(names))).transpose(2, 0, 1)
        lines = [Series(own, *ends) for own, ends in zip(names, values, strict=True)]
        log = figures.logged_response(self.whole)
        return [line.through(log.inverse) for line in lines] if log else lines

    def _axis(self, name: str, shift: float | None) -> tuple[str, Column, list[str]]:
        """Its name, values that span the column, and their names if they are to be levels."""
        column, axis = present(self.whole.data[name]), self.naming.column(name)
        if isinstance(column, Labels):
            axis, codes = figures.commonest_levels(axis, column)
            along = Labels(codes, column.levels)
            return axis, along, level_names(self.whole, name, along)
        factors = (self.whole.formula.variables[own] for own in self.whole.encoding.layout.levels)
        stepped = any(name in node.names() for node in factors)
        if stepped or figures.is_two_valued(column):  # which allow only the values that occur
            values = np.unique(column)
            if len(values) <= MOST_LEVELS:
                return axis, values, level_names(self.whole, name, values)
            return axis, spread_values(values, 8 * POINTS), []
        low, high = column.min(), column.max()
        evenly = np.linspace(low, high, POINTS)
        if shift is not None:
            evenly = (np.geomspace(low + shift, high + shift, POINTS) - shift).clip(low, high)
        return axis, np.union1d(evenly, spread_values(column, POINTS // 3)), []  # finer in the bulk


def _places(column: Column, levels: Column) -> Floats:
    """Each row's place among these levels, and NaN if it has another."""
    rows, own = (each.codes if isinstance(each, Labels) else each for each in (column, levels))
    return np.where(np.isin(rows, own), np.searchsorted(own, rows), np.nan)


def _nearest(column: Column, values: Column) -> Floats:
    """The line that each row belongs with."""
    if isinstance(column, Labels) or isinstance(values, Labels):
        return _places(column, values)
    middles = (values[1:] + values[:-1]) / 2
    return np.where(np.isnan(column), np.nan, np.searchsorted(middles, column))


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


def _holds_some(model: Design, names: list[str]) -> bool:
    """Whether a panel leaves any of these fixed. It varies its own, and a partner."""
    return len(names) > 2 or (len(names) == 2 and not _partner(model, names[0]))


def _partner(model: Design, name: str) -> str:
    """The first column that this one interacts with, if any."""
    for term in model.formula.terms:
        names = [own for node in term.variables for own in node.names()]
        if name in names and (
            others := [own for own in names if own != name and len(present(model.data[own]))]
        ):
            return others[0]
    return ""


def _for_lines(name: str, column: Column) -> tuple[str, Column]:
    """The legend's title, and the commonest levels, a few values, or a low and a high one."""
    if isinstance(column, Labels):
        title, codes = figures.commonest_levels(name, column, MOST_LINES)
        return title, Labels(codes, column.levels)
    if len(values := np.unique(column)) <= FEW_VALUES:
        return name, values
    ends = np.quantile(column, [0.1, 0.9], method="nearest")
    return name, ends if ends[0] < ends[1] else values[[0, -1]]
