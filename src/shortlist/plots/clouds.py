"""Plots with a mark for each row of the data, or a shade where the rows are many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from shortlist.arrays import Floats
from shortlist.plots.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PLAIN_NUMBERS,
    drawing,
    grid_shape,
    panels,
)
from shortlist.plots.labels import folded, name_levels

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


class Residuals(NamedTuple):
    title: str
    name: str  # of the kind of residual
    location: Scatter  # against the fitted value
    spread: Scatter
    expected: Floats  # normal quantiles, and the sorted residuals at them
    ordered: Floats
    influence: tuple[Floats, Floats]  # each row's number and Cook's distance
    flagged: Sequence[tuple[int, float]]


def cloud(axes: Axes, x: Floats, y: Floats) -> None:
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    if len(x) > MOST_POINTS:
        (across, x_edges), (up, y_edges) = _binned(x), _binned(y)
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


def _jitter(values: Floats, reach: float, seed: int) -> Floats:
    return values + np.random.default_rng(seed).uniform(-reach, reach, len(values))


def _scatter(axes: Axes, scatter: Scatter, room: int, binary: bool = False) -> None:
    x = _jitter(scatter.x, 0.25, 0) if scatter.levels else scatter.x
    cloud(axes, x, _jitter(scatter.y, 0.04, 1) if binary else scatter.y)
    if scatter.levels:
        axes.plot(*scatter.trend, "D", color=INK, mec="white", ms=6.5)
        name_levels(axes, scatter.levels, room)
    else:
        axes.plot(*scatter.trend, color=INK, lw=1.5)
    axes.set_xlabel(folded(scatter.name, room))


def response_plot(scatters: Sequence[Scatter], response: str, binary: bool, title: str) -> Figure:
    """The response against each predictor."""
    rows, columns = grid_shape(len(scatters))
    with drawing(0.7 + 2.1 * rows) as figure:
        for axes, scatter in zip(panels(figure, len(scatters), True), scatters, strict=True):
            _scatter(axes, scatter, 72 // columns, binary)
        figure.supylabel(folded(response, 16 + 18 * rows))
        if title:
            figure.suptitle(title)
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


def residual_plot(residuals: Residuals) -> Figure:
    with drawing(5.0) as figure:
        location, shape, spread, influence = panels(figure, 4)
        _scatter(location, residuals.location, 40)
        location.axhline(0, color=GREY, ls="--", lw=1)
        location.set(title="Curvature", ylabel=residuals.name)

        cloud(shape, residuals.expected, residuals.ordered)
        shape.axline((0, 0), slope=1, color=GREY, ls="--", lw=1)
        shape.set(title="Shape", xlabel="Normal quantile", ylabel=residuals.name)

        _scatter(spread, residuals.spread, 40)
        spread.set(title="Spread", ylabel="√|residual|")

        cloud(influence, *residuals.influence)
        for row, distance in residuals.flagged:
            influence.plot(row, distance, "^", color=ORANGE)
            influence.annotate(
                f"{row:,}", (row, distance), (5, -3), textcoords="offset points", size=8
            )
        influence.set(title="Influence", xlabel="Row", ylabel="Cook's distance")
        for axis in (influence.xaxis, influence.yaxis):  # a power of ten would hit the title
            axis.set_major_formatter(PLAIN_NUMBERS)
        figure.suptitle(residuals.title)
    return figure
