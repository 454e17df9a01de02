"""Plots made of cells: correlations, and which terms the best models hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure

from shortlist.arrays import Flags, Floats
from shortlist.plots.canvas import BLUE, GREY, INK, ORANGE, WIDTH, drawing
from shortlist.plots.dots import Series
from shortlist.plots.labels import name_rows, row_labels, rows_height, told_apart

MOST_WITH_DECIMALS = 10  # variables; beyond this, a cell has room only for hundredths
SLANTED: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "#f4f4f4", BLUE])


def correlation_plot(names: Sequence[str], matrix: Floats, title: str = "") -> Figure:
    """The lower triangle. Each cell holds its number, so that the sign survives greyscale."""
    labels, cells = row_labels(names, 24, 1 + (len(names) <= MOST_WITH_DECIMALS)), matrix[1:, :-1]
    count, margin = len(cells), 0.07 * min(max(map(len, labels)), 24)
    side, roomy = min(0.55 * count, 4.5), len(names) <= MOST_WITH_DECIMALS
    width = min(max(side + margin + 0.8, 3.8), WIDTH)
    with drawing(0.75 * side + 0.7 * margin + 0.7, width) as figure:
        axes, edges = figure.subplots(), np.arange(count + 1) - 0.5
        lower = np.where(np.tri(count, dtype=bool), cells, np.nan)
        axes.pcolormesh(edges, edges, lower, cmap=_SIGNED, vmin=-1, vmax=1, ec="white", lw=1)
        for row, column in np.argwhere(np.tri(count)).tolist():
            r = cells[row, column]
            text = "–" if np.isnan(r) else f"{r:z.2f}" if roomy else f"{100 * r:z.0f}"
            look: Any = {"color": "white" if abs(r) > 0.75 else INK, "size": 9 if roomy else 7.5}
            text = text.replace("-", "−")
            axes.text(column, row, text, ha="center", va="center", in_layout=False, **look)
        name_rows(axes, labels[1:])
        axes.set_xticks(range(count), labels[:-1], **SLANTED)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        figure.suptitle(f"Pearson's r{'' if roomy else ' × 100'}{title and ': '}{title}")
    return figure


def membership_plot(
    terms: Sequence[str], names: Sequence[str], inside: Flags, heights: Series, title: str
) -> Figure:
    """A column for each model, best first, under a bar for its weight or Δ. Names are optional."""
    labels, ranks = row_labels(terms), np.arange(1, len(inside) + 1)
    height = max(rows_height(labels), 0.5)
    with drawing(1.8 + height + 0.8 * bool(names)) as figure:
        bars, grid = figure.subplots(2, sharex=True, height_ratios=[0.9, height])
        bars.bar(ranks, heights.values, 0.85, color=GREY)
        bars.set(ylabel=heights.name, title=title)
        bars.tick_params(axis="x", length=0)
        bars.locator_params(axis="y", nbins=3)
        edges = np.arange(len(inside) + 1) + 0.5, np.arange(len(terms) + 1) - 0.5
        shades = ListedColormap(["#f0f0f0", BLUE])
        grid.pcolormesh(*edges, inside.T, cmap=shades, vmin=0, vmax=1, ec="white", lw=1.5)
        name_rows(grid, labels)
        if names:
            grid.set_xticks(ranks, told_apart(names, 24), **SLANTED)
        else:
            grid.set_xticks(ranks if len(ranks) <= 12 else [1, *ranks[4::5]])
        grid.set_xlabel("Rank of the model (dark: it holds the term)")
        grid.spines[:].set_visible(False)
    return figure
