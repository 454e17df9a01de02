"""Plots with a row for each term or procedure."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shortlist.arrays import Floats
from shortlist.plots.canvas import BLUE, GREY, INK, ORANGE, PALE, drawing, legend_below
from shortlist.plots.labels import folded, name_rows, row_labels, rows_height

FAR = 6  # times the usual reach of the intervals: one that goes further runs off the plot


class Series(NamedTuple):
    name: str
    values: Floats
    low: Floats | None = None
    high: Floats | None = None

    def through(self, function: Callable[[Floats], Floats]) -> "Series":
        """On another scale. The function must rise."""
        with np.errstate(over="ignore"):
            low, high = (None if end is None else function(end) for end in (self.low, self.high))
            return Series(self.name, function(self.values), low, high)


def interval_plot(
    names: Sequence[str],
    main: Series,
    second: Series | None,
    reference: tuple[float, str] | None,
    axis: str,
    title: str = "",
) -> Figure:
    """Estimates with any intervals. An arrowhead marks what is infinite or off the scale."""
    labels, rows = row_labels(names), np.arange(len(names), dtype=np.float64)
    with drawing(1.3 + (1.25 if second else 1) * rows_height(labels)) as figure:
        axes = figure.subplots()
        left, right = reach_of(main, second, reference[0] if reference else main.values[0])
        shift = 0.15 if second else 0.0
        entries = [(draw_estimates(axes, main, rows - shift, left, right), main.name)]
        if second:
            marks = draw_second(axes, second, rows + 1.6 * shift, left, right)
            entries.append((marks, second.name))
        if reference:
            line = axes.axvline(reference[0], color=GREY, ls="--", lw=1)
            entries += [(line, reference[1])] * bool(reference[1])
        _word_undrawn(axes, main.values, rows)
        axes.set_xlim(left, right)
        _finish(axes, labels, axis, title)
        legend_below(figure, entries)
    return figure


def reach_of(main: Series, second: Series | None, reference: float) -> tuple[float, float]:
    parts = [main.values, main.low, main.high, second and second.values]
    offsets = np.concatenate([part for part in parts if part is not None]) - reference
    offsets = offsets[np.isfinite(offsets)]
    if not offsets.any():
        return reference - 1, reference + 1
    estimates = np.abs(main.values - reference)
    usual = max(
        np.quantile(np.abs(offsets), 0.75), estimates[np.isfinite(estimates)].max(initial=0)
    )
    shown = np.clip(np.append(offsets, 0), -FAR * usual or None, FAR * usual or None)
    margin = 0.07 * np.ptp(shown)
    # An infinite estimate gets room for its arrow on its own side.
    below, above = (margin * (1 + 3 * (main.values == end).any()) for end in (-np.inf, np.inf))
    return reference + shown.min() - below, reference + shown.max() + above


def draw_estimates(axes: Axes, series: Series, rows: Floats, left: float, right: float) -> Any:
    (points,) = axes.plot(_within(series.values, left, right), rows, "o", color=BLUE)
    ends = [series.values]
    if series.low is not None and series.high is not None:
        axes.hlines(rows, *np.clip([series.low, series.high], left, right), color=BLUE, lw=1.6)
        ends += [series.low, series.high]
    for edge, beyond, head in ((left, np.less, "<"), (right, np.greater, ">")):
        if (off := beyond(ends, edge).any(axis=0)).any():
            axes.plot(np.full(off.sum(), edge), rows[off], head, color=BLUE, clip_on=False)
    return points


def draw_second(axes: Axes, series: Series, rows: Floats, left: float, right: float) -> Any:
    seen = _within(series.values, left, right)
    return axes.plot(seen, rows, "D", color=ORANGE, mfc="white", ms=4)[0]


def _within(values: Floats, left: float, right: float) -> Floats:
    return np.where((left < values) & (values < right), values, np.nan)


def _word_undrawn(axes: Axes, values: Floats, rows: Floats) -> None:
    words: Any = {"size": 8, "style": "italic", "va": "center", "backgroundcolor": "white"}
    for row, value in zip(rows, values, strict=True):
        if not np.isfinite(value):
            word = "not estimated" if np.isnan(value) else "+∞" if value > 0 else "−∞"
            x, side = (0.97, "right") if value > 0 else (0.03, "left")
            axes.text(x, row, word, ha=side, transform=axes.get_yaxis_transform(), **words)


def share_plot(
    names: Sequence[str], main: Series, noise: Series | None, axis: str, title: str = ""
) -> Figure:
    """Shares from 0 to 1, beside the mean that noise earns and the upper end of its range."""
    labels, rows = row_labels(names), np.arange(len(names))
    with drawing(1.3 + rows_height(labels)) as figure:
        axes = figure.subplots()
        (points,) = axes.plot(main.values, rows, "o", color=BLUE, ms=6.5, zorder=3, clip_on=False)
        if noise is not None and noise.high is not None:
            band = axes.barh(rows, np.nan_to_num(noise.high), 0.6, color=PALE)
            (mean,) = axes.plot(noise.values, rows, "|", color=INK, ms=9)
            entries = [(points, main.name), (mean, "Mean for noise"), (band, noise.name)]
            legend_below(figure, entries)
        else:
            axes.hlines(rows, 0, main.values, color=BLUE, lw=1)
        axes.set_xlim(0, 1.02)
        _finish(axes, labels, axis, title)
    return figure


def _finish(axes: Axes, labels: Sequence[str], axis: str, title: str) -> None:
    name_rows(axes, labels)
    axes.grid(axis="y", color="#eeeeee")
    axes.locator_params(axis="x", nbins=6)
    axes.set(xlabel=folded(axis, 52), title=title)
