"""Predictions along each predictor."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shortlist.arrays import Floats
from shortlist.plots.canvas import (
    COLOURS,
    GREY,
    add_legend,
    drawing,
    grid_shape,
    line_style,
    log_ticks,
    panels,
)
from shortlist.plots.dots import Series
from shortlist.plots.labels import figure_legend, folded, name_levels, shortened, told_apart

FAR = 2  # times the range of the predictions: a band that reaches further is cut off
STEEP = 15  # a ratio of predictions past which one panel would flatten the others
_SMALL_LEGEND = {
    **dict.fromkeys(("fontsize", "title_fontsize"), 8),
    **dict.fromkeys(("labelspacing", "borderaxespad", "borderpad", "handletextpad"), 0.2),
    "columnspacing": 0.6,
}


class Profile(NamedTuple):
    name: str
    x: Floats
    levels: Sequence[str]  # if it is a factor
    rug: Floats  # where the data lie
    partner: str  # the predictor that it interacts with, and whose values name the lines
    lines: Sequence[Series]


def profile_plot(
    profiles: Sequence[Profile], response: str, multiplies: bool, title: str, legend: str = ""
) -> Figure:
    """`multiplies` says that effects are ratios, which may call for a logarithmic scale.

    `legend` titles one for the whole figure, where every panel has the same lines.
    """
    rows, columns = grid_shape(len(profiles))
    with drawing(0.7 + 2.1 * rows + 0.5 * any(profile.partner for profile in profiles)) as figure:
        grid = panels(figure, len(profiles), share_y=True)
        for axes, profile in zip(grid, profiles, strict=True):
            handles = _panel(axes, profile, 72 // columns)
        if legend:
            figure_legend(figure, handles, [line.name for line in profiles[0].lines], legend)
        response += " (log scale)" * _fit_axis(grid[0], profiles, multiplies)
        figure.supylabel(folded(response, 16 + 18 * rows))
        if title:
            figure.suptitle(title)
    return figure


def _panel(axes: Axes, profile: Profile, room: int) -> list[Any]:
    handles = [_line(axes, profile, k) for k in range(len(profile.lines))]
    if profile.levels:
        name_levels(axes, profile.levels, room)
    else:
        floor = np.full(len(profile.rug), 0.015)
        axes.plot(
            profile.rug, floor, "|", color=GREY, mew=0.6, transform=axes.get_xaxis_transform()
        )
    axes.set_xlabel(folded(profile.name, room))
    if profile.partner:
        names = told_apart([line.name for line in profile.lines], room - 10)
        title, entries = shortened(profile.partner, room - 4), zip(handles, names, strict=True)
        across = min(max((room + 6) // (max(map(len, names)) + 5), 1), len(names))
        # Above the panel, where its marks cannot be taken for predictions.
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": across}
        add_legend(axes, list(entries), title=title, **place, **_SMALL_LEGEND)
    return handles


def _line(axes: Axes, profile: Profile, k: int) -> Any:
    series, count = profile.lines[k], len(profile.lines)
    colour, dashes, marker = line_style(k, count)
    if count > len(COLOURS):  # so many bands would hide each other
        series = series._replace(low=None)
    if profile.levels:
        x = profile.x + min(0.16, 0.7 / count) * (k - (count - 1) / 2)
        if series.low is not None and series.high is not None:
            axes.vlines(x, series.low, series.high, color=colour, lw=1.2)
        face = "white" if k % 2 else colour
        return axes.plot(x, series.values, marker, color=colour, mfc=face, ms=4.5)[0]
    if series.low is not None and series.high is not None:
        axes.fill_between(profile.x, series.low, series.high, color=colour, alpha=0.17, lw=0)
    return axes.plot(profile.x, series.values, color=colour, ls=dashes)[0]


def _fit_axis(axes: Axes, profiles: Sequence[Profile], multiplies: bool) -> bool:
    """Cuts off far bands. Returns whether the scale had to be logarithmic."""
    values = np.concatenate([line.values for profile in profiles for line in profile.lines])
    values = values[np.isfinite(values)]
    if not len(values) or not (reach := FAR * np.ptp(values)) > 0:
        return False
    least, most = values.min(), values.max()
    if logarithmic := bool(multiplies and most > STEEP * least > most / STEEP**3):
        axes.set_yscale("log")
    low, high = axes.get_ylim()
    if logarithmic:
        axes.set_ylim(max(low, least / STEEP), min(high, most * STEEP))
        log_ticks(axes.yaxis)
    else:
        axes.set_ylim(max(low, least - reach), min(high, most + reach))
    return logarithmic
