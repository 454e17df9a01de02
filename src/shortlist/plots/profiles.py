"""Predictions along each predictor, over the rows that they came from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from shortlist.arrays import Floats
from shortlist.plots.canvas import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    add_legend,
    drawing,
    grid_shape,
    legend_below,
    line_style,
    log_ticks,
    panels,
)
from shortlist.plots.clouds import MOST_VECTOR_POINTS, jitter, log_across
from shortlist.plots.dots import Series
from shortlist.plots.labels import figure_legend, folded, name_levels, name_response, told_apart

FAR = 2  # times the range of what is plotted: a band or a stray row beyond it is cut off
STEEP = 15  # a ratio of predictions past which one panel would flatten the others
MOST_CAPPED = 10  # intervals in a panel; more would leave no room for caps
_SMALL_LEGEND = {
    **dict.fromkeys(("fontsize", "title_fontsize"), 8),
    **dict.fromkeys(("labelspacing", "borderaxespad", "borderpad", "handletextpad"), 0.2),
    "columnspacing": 0.6,
}


class Seen(NamedTuple):
    """What was observed, for one line of a panel."""

    x: Floats
    y: Floats
    binned: bool = False  # shares among several rows, and not single rows


class Profile(NamedTuple):
    name: str
    x: Floats
    levels: Sequence[str]  # if it is a factor
    rugs: Sequence[Floats]  # where the rows lie: along the floor, and any events along the top
    partner: str  # the predictor that it interacts with, and whose values name the lines
    lines: Sequence[Series]
    seen: Sequence[Seen] = ()  # by line
    log_shift: float | None = None  # c, where it enters as log(x + c)


class Key(NamedTuple):
    """What the legend calls each thing. That without a name is not listed."""

    line: str = ""
    band: str = ""
    seen: str = ""
    rug: str = ""
    outcomes: str = ""  # titles a legend of the lines, where every panel has the same


def profile_plot(
    profiles: Sequence[Profile], response: str, key: Key, title: str, log: bool | None = False
) -> Figure:
    """With `log` None, effects are ratios, and the scale is logarithmic if they are steep."""
    rows, columns = grid_shape(len(profiles))
    room = (72 - 14 * bool(key.outcomes)) // columns
    extra = 0.15 * max(folded(profile.name, room).count("\n") for profile in profiles)
    extra += 0.45 * any(profile.partner for profile in profiles)
    with drawing(1.0 + (2.0 + extra) * rows + 0.6 * (len(profiles) == 1)) as figure:
        grid = panels(figure, len(profiles), share_y=True)
        for axes, profile in zip(grid, profiles, strict=True):
            handles = _panel(axes, profile, room)
        log = _fit_axis(grid[0], profiles, log)
        strays = [_draw_seen(axes, profile) for axes, profile in zip(grid, profiles, strict=True)]
        if key.outcomes:
            figure_legend(figure, handles, [line.name for line in profiles[0].lines], key.outcomes)
        if entries := _entries(profiles, key, any(strays)):
            legend_below(figure, entries)
        name_response(figure, grid, response + ", on a log scale" * log)
        if title:
            figure.suptitle(title)
    return figure


def _panel(axes: Axes, profile: Profile, room: int) -> list[Any]:
    handles = [_line(axes, profile, k) for k in range(len(profile.lines))]
    if profile.levels:
        name_levels(axes, profile.levels, room)
    for rug, height in zip(profile.rugs, (0.018, 0.982), strict=False):
        heights, across = np.full(len(rug), height), axes.get_xaxis_transform()
        axes.plot(rug, heights, "|", color=GREY, mew=0.6, transform=across)
    axes.set_xlabel(folded(profile.name + log_across(axes, profile.log_shift, room), room))
    if profile.partner:
        names = told_apart([line.name for line in profile.lines], room - 10)
        title, entries = folded(profile.partner, room, 2), zip(handles, names, strict=True)
        columns = min(max((room + 6) // (max(map(len, names)) + 5), 1), len(names))
        # Above the panel, where its marks cannot be taken for predictions.
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": columns}
        add_legend(axes, list(entries), title=title, **place, **_SMALL_LEGEND)
    return handles


def _dodge(profile: Profile, k: int) -> tuple[float, float]:
    """At a level: how far aside a line's marks stand, and the room that they have."""
    count = len(profile.lines)
    width = min(0.4, 0.75 / count)
    return width * (k - (count - 1) / 2), width


def _line(axes: Axes, profile: Profile, k: int) -> Any:
    series, count = profile.lines[k], len(profile.lines)
    colour, dashes, marker = line_style(k, count)
    if count > len(COLOURS):  # so many bands would hide each other
        series = series._replace(low=None)
    if profile.levels:
        x = profile.x + _dodge(profile, k)[0]
        if series.low is not None and series.high is not None:
            axes.vlines(x, series.low, series.high, color=colour, lw=1.4, zorder=3)
            if len(x) * count <= MOST_CAPPED:
                ends = np.r_[x, x], np.r_[series.low, series.high]
                axes.plot(*ends, "_", color=colour, ms=8, mew=1.2, zorder=3)
        return axes.plot(x, series.values, marker, color=colour, ms=4.5, zorder=4)[0]
    if series.low is not None and series.high is not None:
        alpha = min(0.17, 0.45 / count)
        axes.fill_between(profile.x, series.low, series.high, color=colour, alpha=alpha, lw=0)
    return axes.plot(profile.x, series.values, color=colour, ls=dashes, lw=1.7, zorder=3)[0]


def _draw_seen(axes: Axes, profile: Profile) -> bool:
    """Returns whether any lie off the scale, and so stand at its edge."""
    (low, high), strays = axes.get_ylim(), False
    faint = float(np.interp(sum(len(seen.x) for seen in profile.seen), [50, 1000], [0.55, 0.2]))
    for k, (x, y, binned) in enumerate(profile.seen):
        colour, _, marker = line_style(k, len(profile.lines))
        colour = colour if len(profile.lines) > 1 else GREY
        if profile.levels:
            aside, width = _dodge(profile, k)
            x = x + aside + 0.35 * width if binned else jitter(x + aside, 0.4 * width, k)
        look: Any = {"mew": 0, "ms": 1.6 + 4 * faint, "alpha": faint}
        if binned:
            look = {"mfc": "none", "mew": 0.8, "ms": 4}
        inside, dense = (low <= y) & (y <= high), len(x) > MOST_VECTOR_POINTS / len(profile.seen)
        axes.plot(x[inside], y[inside], marker, color=colour, rasterized=dense, **look)
        for off, edge, head in ((y < low, low, "v"), (y > high, high, "^")):
            if off.any():
                axes.plot(x[off], np.full(off.sum(), edge), head, color=INK, ms=4, clip_on=False)
                strays = True
    return strays


def _entries(profiles: Sequence[Profile], key: Key, strays: bool) -> list[tuple[Any, str]]:
    lines = [line for profile in profiles for line in profile.lines]
    seen = [own for profile in profiles for own in profile.seen]
    colour = BLUE if len(lines) == len(profiles) else INK
    banded = any(
        own.lines[0].low is not None and len(own.lines) <= len(COLOURS) for own in profiles
    )
    line, band = Line2D([], [], color=colour), Patch(color=colour, alpha=0.17, lw=0)
    if all(profile.levels for profile in profiles):
        line, band = _mark("o", colour), _mark("|", colour, ms=10, mew=1.6)  # type: ignore[assignment]
    hollow = any(own.binned for own in seen)
    entries = [
        (line, key.line),
        (band, key.band * banded),
        (_mark("o", GREY, ms=4, mfc="none" if hollow else GREY), key.seen * bool(seen)),
        (_mark("|", GREY), key.rug * any(profile.rugs for profile in profiles)),
        (_mark("^", INK, ms=4), "Off the scale" * strays),
    ]
    return [(handle, name) for handle, name in entries if name]


def _mark(marker: str, colour: str, **look: Any) -> Line2D:
    return Line2D([], [], ls="", marker=marker, color=colour, **look)


def _fit_axis(axes: Axes, profiles: Sequence[Profile], log: bool | None) -> bool:
    """Cuts off far bands and stray rows. Returns whether the scale is logarithmic."""
    lines = [line for profile in profiles for line in profile.lines]
    values = _finite([line.values for line in lines])
    seen = _finite([own.y for profile in profiles for own in profile.seen])
    bands = _finite([end for line in lines for end in (line.low, line.high) if end is not None])
    if not len(values):
        return False
    if log is None:
        least, most = values.min(), values.max()
        log = bool(most > STEEP * least > most / STEEP**3 and (seen > 0).all())
    if log:
        axes.set_yscale("log")
        values, seen, bands = (np.log(own[own > 0]) for own in (values, seen, bands))
    bulk = np.r_[values, np.quantile(seen, [0.02, 0.98]) if len(seen) else []]
    reach = FAR * np.ptp(bulk) or np.inf
    near = np.r_[values, bands, seen[np.abs(seen - seen.clip(bulk.min(), bulk.max())) <= reach]]
    near = near.clip(bulk.min() - reach, bulk.max() + reach)
    if margin := (0.08 if any(profile.rugs for profile in profiles) else 0.05) * np.ptp(near):
        limits = np.array([near.min() - margin, near.max() + margin])
        axes.set_ylim(*(np.exp(limits) if log else limits))
    if log:
        log_ticks(axes.yaxis)
    return log


def _finite(parts: Sequence[Floats]) -> Floats:
    values = np.concatenate([np.empty(0), *parts])
    return values[np.isfinite(values)]
