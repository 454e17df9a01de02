"""Effects as a journal prints them: names, marks with intervals, and the same in numbers."""

import re
from collections.abc import Sequence
from textwrap import indent
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shortlist.arrays import Floats
from shortlist.plots.canvas import GREY, INK, drawing, legend_below, log_ticks, text_width
from shortlist.plots.dots import Series, draw_estimates, draw_second, reach_of
from shortlist.plots.labels import folded, told_apart

LINE, GAP = 0.155, 0.075  # inches: a line of text, and between rows
NAME_WIDTH, NAME_LINES = 32, 4
LARGEST_LOG = np.log(1e6)  # a ratio beyond it runs off the plot
INDENT, NO_BREAK = "    ", "\xa0"
_SMALL: Any = {"size": 8.5, "va": "center"}

Role = Literal["part", "heading", "effect", "reference", "curve"]


class Row(NamedTuple):
    name: str
    role: Role
    under: bool = False  # whether it belongs to the heading above
    text: str = ""  # its numbers, or what stands in their place
    where: str = ""  # the values of other variables at which it holds


def forest_plot(
    rows: Sequence[Row], main: Series, second: Series | None, axis: str, ratios: bool, title: str
) -> Figure:
    """The series have a value for each row that is an effect. With `ratios`, they are logs."""
    labels = _labels(rows)
    heights = np.array([GAP + LINE * (1 + label.count("\n")) for label in labels])
    heights += 0.06 * bool(second) * np.array([row.role == "effect" for row in rows])
    places, roles = heights.cumsum() - heights / 2, np.array([row.role for row in rows])
    axis = folded(axis + ", on a log scale" * ratios, 40)
    with drawing(0.95 + LINE * axis.count("\n") + heights.sum() + 0.22 * bool(title)) as figure:
        axes = figure.subplots()
        limits, null = np.array(reach_of(main, second, 0.0)), float(ratios)
        if ratios:
            limits = np.exp(limits.clip(-LARGEST_LOG, LARGEST_LOG))
            main, second = main.through(np.exp), second and second.through(np.exp)
            axes.set_xscale("log")
        at, shift = places[roles == "effect"], 0.035 * bool(second)
        entries = [(draw_estimates(axes, main, at - shift, *limits), main.name)]
        if second:
            entries.append((draw_second(axes, second, at + 1.6 * shift, *limits), second.name))
        own = places[roles == "reference"]
        axes.plot(np.full(len(own), null), own, "s", color=GREY, mfc="white", ms=4, zorder=3)
        axes.set(xlim=tuple(limits), ylim=(heights.sum(), 0), xlabel=axis)
        if ratios:
            log_ticks(axes.xaxis, 8)
        else:
            axes.locator_params(axis="x", nbins=5)
        _name_rows(figure, axes, rows, labels, places)
        _annotate(axes, rows, places, heights)
        if title:
            figure.suptitle(title)
        if len(at):
            axes.axvline(null, color=GREY, ls="--", lw=1, zorder=1)
            legend_below(figure, entries)
        else:
            axes.xaxis.set_visible(False)
            axes.spines[:].set_visible(False)
    return figure


def _labels(rows: Sequence[Row]) -> list[str]:
    names = told_apart([row.name for row in rows], (NAME_WIDTH - 8) * NAME_LINES)
    return [
        indent(_lines(name), INDENT * row.under) + (row.where and "\n" + _lines(f"({row.where})"))
        for row, name in zip(rows, names, strict=True)
    ]


def _lines(text: str) -> str:
    """Never broken within such as "per 10" or "1 vs 0"."""
    tied = re.sub(r" (?=vs |= )|(?<= vs) |(?<= =) |(?<=\bper) ", NO_BREAK, text)
    return folded(tied, NAME_WIDTH, NAME_LINES).replace(NO_BREAK, " ")


def _name_rows(
    figure: Figure, axes: Axes, rows: Sequence[Row], labels: Sequence[str], places: Floats
) -> None:
    axes.set_yticks(places, labels, ha="left", va="center")
    texts = axes.get_yticklabels()
    for text, row in zip(texts, rows, strict=True):
        text.set_fontweight("bold" if row.role == "part" else "normal")
    axes.tick_params(axis="y", length=0, pad=10 + max(text_width(figure, own) for own in texts))
    axes.spines["left"].set_visible(False)


def _annotate(axes: Axes, rows: Sequence[Row], places: Floats, heights: Floats) -> None:
    across = axes.get_yaxis_transform()
    for row, place, height in zip(rows, places, heights, strict=True):
        if row.role == "part":
            axes.axhspan(place - height / 2, place + height / 2, color="#f0f0f0", lw=0, zorder=0)
        elif row.role != "heading":
            axes.axhline(place, color="#f0f0f0", lw=0.8, zorder=0)
        if row.role == "curve":
            look: Any = {"style": "italic", "color": GREY, "in_layout": False, "ha": "center"}
            look["bbox"] = {"color": "white", "pad": 1}
            axes.text(0.5, place, row.text, transform=across, **look, **_SMALL)
        elif row.text:
            colour = INK if row.role == "effect" else GREY
            axes.text(1.04, place, row.text, transform=across, color=colour, **_SMALL)
