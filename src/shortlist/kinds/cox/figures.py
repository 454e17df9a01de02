"""The plots of a model of time to an event."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from shortlist.arrays import Floats
from shortlist.core.predictor import Predictor
from shortlist.design.design import Design
from shortlist.design.functions import survival_arguments
from shortlist.design.naming import Naming
from shortlist.errors import ShortlistError
from shortlist.kinds.cox import curves, diagnosis
from shortlist.kinds.cox.curves import Curve
from shortlist.kinds.cox.fit import PartialFit
from shortlist.kinds.cox.life_table import round_times
from shortlist.kinds.cox.predicting import times_of
from shortlist.kinds.cox.proportional import effects_over_time, proportional_hazards
from shortlist.plots import canvas
from shortlist.plots.canvas import COLOURS, DASHES, GREY, INK, ORANGE, drawing, grid_shape, panels
from shortlist.plots.clouds import Scatter, binned_trend, cloud, scatter_panel
from shortlist.plots.labels import folded, told_apart
from shortlist.plots.residuals import influence_panel

MOST_PANELS = 9
SURVIVAL = "Share without the event"


def _draw(axes: Axes, curve: Curve, colour: str, dash: object = "-") -> Line2D:
    if curve.low is not None and curve.high is not None:
        look: dict[str, Any] = {"color": colour, "alpha": 0.13, "lw": 0}
        axes.fill_between(curve.times, curve.low, curve.high, step="post", **look)
    return axes.step(curve.times, curve.survival, where="post", color=colour, ls=dash, lw=1.3)[0]


def _frame(axes: Axes, end: float) -> None:
    """Where events are rare, the axis starts near the curves."""
    lowest = axes.dataLim.y0
    bottom = max(1 - 1.6 * (1 - lowest), 0.0) if lowest < 1 else 0.0
    margin = 0.02 * (1 - bottom)
    axes.set(xlim=(0, end * 1.02 or 1), ylim=(bottom - margin, 1 + margin))


def survival_figure(design: Design, predictor: Predictor, model: str, naming: Naming) -> Figure:
    eta, times = curves.log_hazards(predictor, design.data), times_of(design)
    groups = curves.risk_groups(eta)
    end = float(times.stop.max())
    ticks = round_times(end)
    with drawing(3.7 + 0.2 * len(groups)) as figure:
        axes, table = figure.subplots(2, height_ratios=[3, 0.2 * len(groups)])
        entries = []
        for k, (name, rows) in enumerate(groups.items()):
            line = _draw(axes, curves.kaplan_meier(design, name, rows, banded=True), COLOURS[k])
            _draw(axes, curves.expected(design, eta, name, rows), COLOURS[k], ":")
            entries.append((line, name))
            for time, count in zip(ticks, curves.at_risk(times.take(rows), ticks), strict=True):
                table.text(time, k, f"{count:,.0f}", ha="center", va="center", size=8.5)
        entries.append((Line2D([], [], color=GREY, ls=":"), "Predicted"))
        _frame(axes, end)
        axes.set(xlabel=_time_axis(design, naming), ylabel=SURVIVAL, xticks=ticks)
        axes.set_title(f"Survival by the risk that {model} gives")
        table.set(xlim=axes.get_xlim(), ylim=(len(groups) - 0.5, -0.5), xticks=[], frame_on=False)
        table.set_yticks(range(len(groups)), list(groups), size=8.5)
        table.tick_params(length=0, pad=24)
        table.set_title(
            "Weight at risk" if design.sampling.is_survey else "Number at risk", size=8.5, pad=3
        )
        canvas.legend_below(figure, entries)
    return figure


def kaplan_meier_figure(design: Design, first: Sequence[str], naming: Naming) -> Figure:
    offered = design.formula.predictors
    shown = sorted(offered, key=lambda name: name not in first)[:MOST_PANELS]
    names = [name for name in offered if name in shown]
    everything = {"": [curves.kaplan_meier(design, "", np.ones(design.n, bool), banded=True)]}
    by_name = {
        name: [
            curves.kaplan_meier(design, *group)
            for group in curves.groups_by(design.data[name]).items()
        ]
        for name in names
    }
    return _curve_panels(design, by_name or everything, SURVIVAL, len(offered), naming)


def adjusted_figure(design: Design, predictor: Predictor, naming: Naming) -> Figure:
    formula, adjusted = design.formula, curves.Adjusted(design, predictor)
    fixed = {name for node in formula.strata for name in node.names()}
    names = [name for name in formula.predictors if name not in fixed]
    if not names:
        raise ShortlistError("This model has no predictors along which to draw curves.")
    by_name = {name: adjusted.along(name) for name in names[:MOST_PANELS]}
    return _curve_panels(design, by_name, f"Predicted {SURVIVAL.lower()}", len(names), naming)


def _curve_panels(
    design: Design, by_name: dict[str, list[Curve]], axis: str, offered: int, naming: Naming
) -> Figure:
    rows, columns = grid_shape(len(by_name))
    with drawing(1.0 + 2.1 * rows) as figure:
        grid = panels(figure, len(by_name), share_y=True)
        for axes, (name, own) in zip(grid, by_name.items(), strict=True):
            lines = [_draw(axes, curve, COLOURS[k], DASHES[k]) for k, curve in enumerate(own)]
            axes.set_title(folded(naming.column(name), 72 // columns, 2))
            if name:
                labels = told_apart([curve.name for curve in own], 42 // columns)
                entries = list(zip(lines, labels, strict=True))
                canvas.add_legend(axes, entries, loc="best", fontsize=8, labelspacing=0.2)
        for axes in sorted(grid, key=lambda axes: -axes.dataLim.y0):
            _frame(axes, float(times_of(design).stop.max()))
        _label(figure, _time_axis(design, naming), axis, len(by_name), offered, "predictors")
    return figure


def _time_axis(design: Design, naming: Naming) -> str:
    return folded(naming.variable(survival_arguments(design.formula.response)[1], unit=True), 60)


def _label(figure: Figure, across: str, up: str, shown: int, offered: int, what: str) -> None:
    figure.supxlabel(across)
    figure.supylabel(folded(up, 16 + 18 * grid_shape(shown)[0]))
    if shown < offered:
        figure.suptitle(f"{shown} of the {offered:,} {what}")


def proportional_figure(fit: PartialFit, naming: Naming) -> Figure:
    """Time is spaced by the events, so that the few late ones do not take most of the axis."""
    finite = np.flatnonzero(np.isfinite(fit.coefficients))
    if not len(finite):
        raise ShortlistError("This model has no finite hazard ratio to follow over time.")
    p_values = proportional_hazards(fit).p_value.to_numpy()[fit.parameters.owner[finite]]
    shown = np.sort(finite[np.argsort(p_values, kind="stable")[:MOST_PANELS]])
    times, effects = effects_over_time(fit)
    order, (rows, columns) = np.argsort(times), grid_shape(len(shown))
    ranks = np.argsort(order).astype(float)
    names = naming.coefficients(fit.design.encoding.layout)
    marks = np.linspace(0, len(times) - 1, 4).round()
    with drawing(0.8 + 2.0 * rows) as figure:
        for axes, column in zip(panels(figure, len(shown)), shown, strict=True):
            values: Floats = effects[:, column]
            cloud(axes, ranks, values)
            axes.axhline(fit.coefficients[column], color=ORANGE, ls="--", lw=1.2)
            axes.plot(*binned_trend(ranks, values, np.ones(len(ranks))), color=INK, lw=1.5)
            axes.set_xticks(
                marks,
                [
                    f"{time:.3g}" if time < 100 else f"{time:,.0f}"
                    for time in times[order][marks.astype(int)]
                ],
            )
            axes.set_title(folded(names[fit.parameters.column[column]], 72 // columns, 2))
        across = f"{_time_axis(fit.design, naming)}, spaced by events"
        _label(figure, across, "Log hazard ratio", len(shown), len(finite), "coefficients")
    return figure


def residuals_figure(fit: PartialFit, model: str, ratio: str) -> Figure:
    """Deviance residuals lean to one side under censoring, so the trend is of martingale ones."""
    design, (pull, flagged) = fit.design, diagnosis.pulls(fit)
    martingale = diagnosis.residuals(fit, "martingale")
    trend = binned_trend(fit.eta, martingale, design.weights)
    with drawing(3.0) as figure:
        location, influence = panels(figure, 2)
        scatter_panel(
            location, Scatter(f"Log {ratio}, to the average row", fit.eta, martingale, trend), 40
        )
        location.axhline(0, color=GREY, ls="--", lw=1)
        location.set(title="Curvature", ylabel="Observed less expected events")
        influence_panel(influence, design.rows + 1, pull / max(fit.rank, 1), flagged)
        figure.suptitle(f"Residuals of {model}")
    return figure


FIGURES: dict[str, Callable[..., Figure]] = {
    "survival": survival_figure,
    "kaplan_meier": kaplan_meier_figure,
    "curves": adjusted_figure,
    "proportional_hazards": proportional_figure,
    "residuals": residuals_figure,
}
