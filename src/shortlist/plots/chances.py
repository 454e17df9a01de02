"""Plots that judge predicted chances: discrimination, calibration and usefulness."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shortlist.arrays import Floats
from shortlist.plots.canvas import (
    BLUE,
    COLOURS,
    DASHES,
    GREY,
    INK,
    PALE,
    add_legend,
    drawing,
    legend_below,
)
from shortlist.plots.dots import Series
from shortlist.plots.labels import shortened

MOST_CORNERS = 1000  # of a ROC curve


def roc_plot(curves: Mapping[str, tuple[Floats, Floats, float]], title: str) -> Figure:
    """By name: the false positive rate, the sensitivity and the AUC."""
    with drawing(4.2, 4.6) as figure:
        axes, entries = _unit_square(figure, title), []
        for k, (name, (false, true, auc)) in enumerate(curves.items()):
            along = np.round((false + true) * MOST_CORNERS / 2)
            kept = np.r_[True, np.diff(along) != 0] | (len(along) <= MOST_CORNERS)
            (line,) = axes.plot(false[kept], true[kept], **_look(k))
            entries.append((line, f"{shortened(name, 24)}{name and ', '}AUC {auc:.3f}"))
        axes.set(xlabel="False positive rate (1 − specificity)", ylabel="Sensitivity")
        add_legend(axes, entries, loc="lower right", fontsize=8, handlelength=3)
    return figure


def calibration_plot(
    bins: tuple[Floats, Series], smooth: tuple[Floats, Series], title: str
) -> Figure:
    """Each is the predicted chances, and the observed shares with their intervals."""
    (predicted, observed), (along, curve) = bins, smooth
    with drawing(4.5, 4.6) as figure:
        axes = _unit_square(figure, title)
        assert observed.low is not None and observed.high is not None
        axes.vlines(predicted, observed.low, observed.high, color=INK, lw=0.9)
        entries = [(axes.plot(predicted, observed.values, "o", color=INK, ms=4)[0], observed.name)]
        if len(along) and curve.low is not None and curve.high is not None:
            axes.fill_between(along, curve.low, curve.high, color=PALE, lw=0, zorder=0)
            entries.append((axes.plot(along, curve.values, color=BLUE, lw=1.6)[0], curve.name))
        reach = min(1.0, 1.1 * np.nanmax(np.r_[observed.high, predicted, along]))  # for rare events
        limits = -0.02 * reach, 1.02 * reach
        axes.set(xlabel="Predicted chance", ylabel="Observed share", xlim=limits, ylim=limits)
        legend_below(figure, entries)
    return figure


def decision_plot(
    thresholds: Floats, benefits: Mapping[str, Floats], of_all: Floats, title: str
) -> Figure:
    with drawing(3.7) as figure:
        axes = figure.subplots()
        entries = [
            (axes.plot(thresholds, benefit, **_look(k))[0], shortened(name, 24) or "Model")
            for k, (name, benefit) in enumerate(benefits.items())
        ]
        entries.append((axes.plot(thresholds, of_all, color=GREY, lw=0.9)[0], "Treat all"))
        entries.append((axes.axhline(0, color=PALE, lw=2.5, zorder=0), "Treat none"))
        top = max(of_all.max(), *(benefit.max() for benefit in benefits.values()), 1e-9)
        axes.set(xlabel="Chance from which one would treat", ylabel="Net benefit", title=title)
        axes.set(xlim=(0, thresholds[-1]), ylim=(-0.2 * top, 1.08 * top))
        add_legend(figure, entries, loc="outside right upper", fontsize=8, handlelength=3)
    return figure


def _look(place: int) -> dict[str, Any]:
    return {"color": COLOURS[place % 5], "ls": DASHES[place % 5], "lw": 1.3}


def _unit_square(figure: Figure, title: str) -> Axes:
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, lw=0.8)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), title=title)
    return axes
