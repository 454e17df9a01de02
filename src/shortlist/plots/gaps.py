"""Plots of missing values: where they are, what filled them, and how the chains went."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from shortlist.arrays import Flags, Floats, Ints
from shortlist.plots.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    drawing,
    grid_shape,
    legend_below,
    panels,
)
from shortlist.plots.labels import name_levels, name_rows, row_labels, rows_height, shortened

BINS = 16
PANEL_ROOM = 78  # characters across the figure


class Spread(NamedTuple):
    name: str
    observed: Floats
    imputed: Floats  # imputations by gaps
    levels: Sequence[str] | None  # if the values are places among labels


def pattern_plot(names: Sequence[str], patterns: Flags, counts: Ints, title: str) -> Figure:
    """A column for each combination of gaps, under a bar for the rows that have it."""
    labels, places = row_labels(names), np.arange(len(counts))
    height = max(rows_height(labels), 0.5)
    with drawing(1.9 + height) as figure:
        bars, grid = figure.subplots(2, sharex=True, height_ratios=[1.0, height])
        bars.bar_label(
            bars.bar(places, counts, 0.85, color=GREY), [f"{c:,}" for c in counts], size=8
        )
        bars.set(ylabel="Rows", title=title, ylim=(0, 1.25 * counts.max()))
        bars.tick_params(axis="x", length=0)
        bars.locator_params(axis="y", nbins=3)
        edges = np.arange(len(counts) + 1) - 0.5, np.arange(len(names) + 1) - 0.5
        shades = ListedColormap(["#f0f0f0", ORANGE])
        grid.pcolormesh(*edges, patterns.T, cmap=shades, vmin=0, vmax=1, ec="white", lw=1.5)
        name_rows(grid, labels)
        grid.set(xticks=[], xlabel="Pattern (dark: the value is missing)")
        grid.spines[:].set_visible(False)
    return figure


def imputed_plot(spreads: Sequence[Spread]) -> Figure:
    rows, columns = grid_shape(len(spreads))
    with drawing(0.6 + 1.9 * rows) as figure:
        for axes, spread in zip(panels(figure, len(spreads)), spreads, strict=True):
            _shares(axes, spread, PANEL_ROOM // columns)
            axes.set_title(shortened(spread.name, PANEL_ROOM // columns))
        figure.supylabel("Share of the values")
        entries = [(Patch(color=PALE), "Observed"), (Line2D([], [], color=ORANGE), "Imputed")]
        legend_below(figure, entries)
    return figure


def _shares(axes: Axes, spread: Spread, room: int) -> None:
    values, imputed = np.unique(spread.observed), spread.imputed.ravel()
    if spread.levels is not None:
        edges = np.arange(len(spread.levels) + 1) - 0.5
    elif 1 < len(values) <= BINS:
        middles = (values[1:] + values[:-1]) / 2
        edges = np.r_[2 * values[0] - middles[0], middles, 2 * values[-1] - middles[-1]]
    else:
        edges = np.histogram_bin_edges(np.r_[values, imputed], BINS)
    seen, drawn = (np.histogram(own, edges)[0] / len(own) for own in (spread.observed, imputed))
    axes.stairs(seen, edges, fill=True, color=PALE)
    axes.stairs(drawn, edges, color=ORANGE, lw=1.6)
    if spread.levels is not None:
        name_levels(axes, spread.levels, room)


def trace_plot(traces: Mapping[str, Floats]) -> Figure:
    """Each holds a value for every chain after every sweep."""
    rows, columns = grid_shape(len(traces))
    with drawing(0.9 + 1.7 * rows) as figure:
        for axes, (name, trace) in zip(panels(figure, len(traces)), traces.items(), strict=True):
            sweeps = np.arange(1, trace.shape[1] + 1)
            chains = axes.plot(sweeps, trace.T, color=BLUE, lw=0.6, alpha=0.4)
            (mean,) = axes.plot(sweeps, trace.mean(axis=0), color=INK, lw=1.8)
            axes.set_title(shortened(name, PANEL_ROOM // columns))
            axes.locator_params(axis="x", integer=True)
        axes.set_xlabel("Sweep")
        figure.supylabel("Standardised mean")
        legend_below(figure, [(chains[0], "One imputation"), (mean, "Their mean")])
    return figure
