"""Plots with a mark for each row of the data, or a shade where the rows are many."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from shortlist.arrays import Floats
from shortlist.plots.canvas import (
    BLUE,
    INK,
    drawing,
    grid_shape,
    line_style,
    log_ticks,
    panels,
)
from shortlist.plots.labels import figure_legend, folded, name_levels, name_response

MOST_VECTOR_POINTS = 500
MOST_POINTS = 5000
BINS = 70
_SHADES = LinearSegmentedColormap.from_list("density", ["#a9cbe2", "#1f6fa3"])

Trend = tuple[Floats, Floats]


class Scatter(NamedTuple):
    name: str
    x: Floats  # for a factor, places in `levels`
    y: Floats
    trend: Trend
    levels: Sequence[str] = ()
    log_shift: float | None = None  # c, where the scale is that of log(x + c)


def binned_trend(x: Floats, y: Floats, weights: Floats, log_shift: float | None = None) -> Trend:
    """The means of bins that hold equally many rows."""
    if log_shift is not None:
        across, up = binned_trend(np.log(x + log_shift), y, weights)
        return np.exp(across) - log_shift, up
    finite = np.isfinite(x) & np.isfinite(y)
    x, y, weights = x[finite], y[finite], weights[finite]
    if not len(x):
        return x, y
    bins = int(np.clip(len(x) ** (1 / 3), 2, 20))
    places = np.searchsorted(np.quantile(x, np.arange(1, bins) / bins), x)
    totals = np.bincount(places, weights)
    used = totals > 0
    across, up = (np.bincount(places, weights * values)[used] / totals[used] for values in (x, y))
    return across, up


def level_means(places: Floats, y: Floats, weights: Floats) -> Trend:
    """At each of the places that occur."""
    found, codes = np.unique(places, return_inverse=True)
    return found, np.bincount(codes, weights * y) / np.bincount(codes, weights)


def log_across(axes: Axes, shift: float | None, room: int) -> str:
    """Spaces a panel as log(x + shift), if there is a shift. Returns the words for its name."""
    if shift is None:
        return ""
    if shift:
        axes.set_xscale("function", functions=(partial(_log, shift), partial(_exp, shift)))
    else:
        axes.set_xscale("log")
    axes.autoscale(axis="x")
    log_ticks(axes.xaxis, min(room // 5, 10), shift)
    return ", on a log scale"


def _log(shift: float, values: Floats) -> Floats:
    return np.log(np.maximum(values + shift, shift / 1e3))


def _exp(shift: float, logs: Floats) -> Floats:
    return np.exp(logs) - shift


def cloud(axes: Axes, x: Floats, y: Floats) -> None:
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    if len(x) > MOST_POINTS:
        scale = axes.xaxis.get_transform()
        (across, x_edges), (up, y_edges) = _binned(scale.transform(x)), _binned(y)
        x_edges = scale.inverted().transform(x_edges)
        counts = np.bincount(up * BINS + across, minlength=BINS**2).reshape(BINS, BINS)
        norm = LogNorm(1, max(counts.max(), 2))
        mesh = axes.pcolormesh(x_edges, y_edges, counts, cmap=_SHADES, norm=norm, rasterized=True)
        mesh.sticky_edges.x[:] = mesh.sticky_edges.y[:] = []
        return
    size, alpha = (4, 0.65) if len(x) <= 100 else (3, 0.45) if len(x) <= 1000 else (2, 0.3)
    dense = len(x) > MOST_VECTOR_POINTS
    axes.plot(x, y, "o", color=BLUE, ms=size, mew=0, alpha=alpha, rasterized=dense)


def _binned(values: Floats) -> tuple[np.ndarray, Floats]:
    low, span = values.min(), np.ptp(values) or 1.0
    places = np.minimum(((values - low) * (BINS / span)).astype(np.int64), BINS - 1)
    return places, np.linspace(low, low + span, BINS + 1)


def jitter(values: Floats, reach: float, seed: int) -> Floats:
    return values + np.random.default_rng(seed).uniform(-reach, reach, len(values))


def scatter_panel(axes: Axes, scatter: Scatter, room: int, binary: bool = False) -> None:
    x = jitter(scatter.x, 0.25, 0) if scatter.levels else scatter.x
    if scatter.log_shift is not None:  # before the cloud, whose bins follow the scale
        axes.update_datalim([(x.min(), 0), (x.max(), 0)], updatey=False)
    scale = log_across(axes, scatter.log_shift, room)
    cloud(axes, x, jitter(scatter.y, 0.04, 1) if binary else scatter.y)
    if scatter.levels:
        axes.plot(*scatter.trend, "D", color=INK, mec="white", ms=6.5)
        name_levels(axes, scatter.levels, room)
    else:
        axes.plot(*scatter.trend, color=INK, lw=1.5)
    axes.set_xlabel(folded(scatter.name + scale, room))


def response_plot(scatters: Sequence[Scatter], response: str, binary: bool, title: str) -> Figure:
    """The response against each predictor."""
    rows, columns = grid_shape(len(scatters))
    breaks = max(folded(scatter.name, 72 // columns).count("\n") for scatter in scatters)
    with drawing(0.7 + (2.1 + 0.15 * breaks) * rows) as figure:
        grid = panels(figure, len(scatters), share_y=True)
        for axes, scatter in zip(grid, scatters, strict=True):
            scatter_panel(axes, scatter, 72 // columns, binary)
        name_response(figure, grid, response)
        if title:
            figure.suptitle(title)
    return figure


def shares_plot(trends: Mapping[str, Trend], axis: str, legend: str) -> Figure:
    """For each outcome, how often it happened against its predicted chance."""
    with drawing(3.8, 5.4) as figure:
        axes, handles = figure.subplots(), []
        for k, trend in enumerate(trends.values()):
            colour, dashes, marker = line_style(k, len(trends))
            handles += axes.plot(*trend, color=colour, ls=dashes, marker=marker, ms=4, lw=1)
        axes.axline((0, 0), slope=1, color=INK, ls="--", lw=1)
        axes.set(xlabel=folded(axis, 55), ylabel="Observed share, in bins of rows")
        figure_legend(figure, handles, list(trends), legend)
    return figure


def observed_plot(predicted: Floats, observed: Floats, axis: str, response: str) -> Figure:
    with drawing(3.8, 4.6) as figure:
        axes = figure.subplots()
        cloud(axes, predicted, observed)
        middle = float(np.nanmedian(predicted))
        axes.axline((middle, middle), slope=1, color=INK, ls="--", lw=1)
        axes.locator_params(nbins=5)
        axes.set(xlabel=folded(axis, 55), ylabel=folded(f"Observed {response}", 40))
    return figure
