"""Plots along a size or a penalty."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from shortlist.arrays import Floats
from shortlist.plots.canvas import (
    BLUE,
    COLOURS,
    DASHES,
    GREY,
    INK,
    ORANGE,
    PALE,
    PLAIN_NUMBERS,
    add_legend,
    drawing,
    legend_below,
    log_ticks,
)
from shortlist.plots.dots import Series
from shortlist.plots.labels import row_labels

NAMED_PATHS = 10

Entries = list[tuple[object, str]]  # of a legend


def size_plot(
    sizes: Floats, best: Series, others: tuple[Floats, Floats], chosen: int, deltas: bool
) -> Figure:
    """A criterion by size. Distances from the best go on a scale that spreads out small ones."""
    with drawing(3.3) as figure:
        axes = figure.subplots()
        (line,) = axes.plot(sizes, best.values, "o-", color=BLUE, ms=4, lw=1.3, zorder=3)
        entries = [(line, "Best of its size"), (_star(axes, sizes, best, chosen), "Chosen")]
        if len(others[0]):
            entries.append((axes.plot(*others, "_", color=GREY, ms=7)[0], "Other models"))
        if best.low is not None and best.high is not None:
            entries.append((axes.vlines(sizes, best.low, best.high, color=BLUE, lw=1), "± 1 SE"))
        if deltas:
            entries.append((axes.axhline(2, color=GREY, ls="--", lw=1), "Δ = 2"))
            _spread_small(axes, float(np.nanmax(np.r_[best.values, others[1], 2.0])))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Coefficients besides the intercept", ylabel=best.name)
        legend_below(figure, entries)
    return figure


def _spread_small(axes: Axes, most: float) -> None:
    if most <= 20:
        return
    axes.set_yscale("symlog", linthresh=2, linscale=0.5)
    steps = (1, 2, 5) if most < 1000 else (1,)
    ticks = [step * 10**power for power in range(16) for step in steps]
    axes.set_yticks(sorted({0, 2, *(tick for tick in ticks if 2 < tick < 1.5 * most)}))
    axes.yaxis.set_major_formatter(PLAIN_NUMBERS)
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(-0.4, 1.5 * most)


def _star(axes: Axes, x: Floats, series: Series, place: int) -> object:
    point = x[place], series.values[place]
    return axes.plot(*point, "*", color=ORANGE, mec=INK, mew=0.5, ms=13, zorder=4)[0]


def tuning_plot(penalties: Floats, error: Series, chosen: float) -> Figure:
    with drawing(3.2) as figure:
        axes = figure.subplots()
        entries: Entries = [(axes.plot(penalties, error.values, color=BLUE)[0], error.name)]
        if error.low is not None and error.high is not None:
            band = axes.fill_between(penalties, error.low, error.high, color=PALE, lw=0)
            entries.append((band, "± 1 SE"))
        axes.set_ylabel(error.name)
        legend_below(figure, [*entries, *_penalty_axis(axes, chosen)])
    return figure


def path_plot(penalties: Floats, paths: Floats, names: Sequence[str], chosen: float) -> Figure:
    """`paths` has a row for each coefficient, and the first few are named."""
    with drawing(3.7) as figure:
        axes = figure.subplots()
        entries: Entries = []
        axes.axhline(0, color=GREY, lw=0.8)
        if len(rest := paths[NAMED_PATHS:]):
            lines = axes.plot(penalties, rest.T, color="#c4c4c4", lw=0.7, rasterized=len(rest) > 40)
            entries.append((lines[0], f"{len(rest):,} more"))
        for k, name in reversed(list(enumerate(row_labels(names[:NAMED_PATHS], 28)))):
            look = {"color": COLOURS[k % 5], "ls": DASHES[k % 5], "marker": "o" if k >= 5 else ""}
            (line,) = axes.plot(penalties, paths[k], ms=3.5, markevery=0.12, lw=1.4, **look)
            entries.insert(0, (line, name))
        axes.set_ylabel("Coefficient, per SD of its column")
        entries += _penalty_axis(axes, chosen)
        add_legend(figure, entries, loc="outside right upper", fontsize=8, handlelength=3)
    return figure


def _penalty_axis(axes: Axes, chosen: float) -> Entries:
    axes.set(xscale="log", xlabel="Penalty (simpler fits to the right)")
    log_ticks(axes.xaxis)
    return [(axes.axvline(chosen, color=GREY, lw=1), "Chosen penalty")] if chosen > 0 else []
