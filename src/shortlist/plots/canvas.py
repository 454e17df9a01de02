"""Figures that need no display, and leave pyplot and the caller's settings alone."""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

WIDTH = 6.5  # inches: the text width of a page
DPI = 200

# From Okabe and Ito's palette for colour-blind vision. A dash or a marker always says the same.
BLUE, ORANGE, INK, GREY, PALE = "#0072b2", "#d55e00", "#222222", "#777777", "#d9d9d9"
COLOURS = (BLUE, ORANGE, INK, "#009e73", "#cc79a7")
DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
MARKERS = "osD^v"
PLAIN_NUMBERS = "{x:,.10g}"
ROUND_STEPS = [1, 2, 5, 10]

_LOG_STEPS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
_STYLE = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # finding a place for each title would take a third of the drawing time
    "figure.titlesize": 10,
    "figure.labelsize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 5,
    "svg.fonttype": "none",
    "svg.hashsalt": "shortlist",  # else each file gets random ids
    "pdf.fonttype": 42,
}
_OTHER_SCRIPTS = ("Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS")
_NO_DATE: dict[str, Any] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
_lock = threading.RLock()  # matplotlib has one set of settings for all threads


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return exported(self, "png"), {"width": round(100 * self.get_figwidth())}


@cache
def _settings() -> Any:
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed), "sans-serif"]
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return defaults | _STYLE | {"font.family": fonts, "font.sans-serif": ["Arial", "DejaVu Sans"]}


@contextmanager
def drawing(height: float, width: float = WIDTH) -> Iterator[Figure]:
    """A new figure, in the house style. All that is written on it stays plain text."""
    with _lock, mpl.rc_context(_settings()):
        figure = Plot((width, height), layout="constrained")
        FigureCanvasAgg(figure)
        yield figure
        for text in figure.findobj(Text):
            text.set_parse_math(False)


def panels(figure: Figure, count: int, share_y: bool = False) -> list[Axes]:
    rows, columns = grid_shape(count)
    grid = list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).ravel())
    for spare in grid[count:]:
        spare.remove()
    for axes in grid[:count]:
        axes.locator_params(axis="x", nbins=3 + 6 // columns, steps=ROUND_STEPS)
        axes.locator_params(axis="y", nbins=6, steps=ROUND_STEPS)
    return grid[:count]


def grid_shape(count: int) -> tuple[int, int]:
    columns = 2 if count == 4 else min(count, 3)
    return math.ceil(count / columns), columns


def legend_below(figure: Figure, entries: Sequence[tuple[Any, str]]) -> None:
    fits = sum(len(name) + 6 for _, name in entries) <= 13.5 * figure.get_figwidth()
    columns = len(entries) if fits else 2
    add_legend(figure, entries, loc="outside lower center", ncols=columns, columnspacing=1.2)


def line_style(k: int, count: int) -> tuple[Any, Any, str]:
    """The colour, dashes and marker of one among several lines. Many get shades, in order."""
    colour = COLOURS[k] if count <= len(COLOURS) else colormaps["viridis"](0.9 * k / (count - 1))
    return colour, DASHES[k % len(DASHES)], MARKERS[k % len(MARKERS)]


def add_legend(owner: Figure | Axes, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    # Named afterwards, since matplotlib drops a label that starts with an underscore.
    legend = owner.legend([handle for handle, _ in entries], ["-"] * len(entries), **options)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(name)


def text_width(figure: Figure, text: Text) -> float:
    """In points."""
    text.set_parse_math(False)
    with warnings.catch_warnings():  # saving it warns of missing glyphs, where they matter
        warnings.simplefilter("ignore", UserWarning)
        return text.get_window_extent().width * 72 / figure.dpi


def log_ticks(axis: Axis, most: int = 7, start: float = 0.0) -> None:
    """Round and plain numbers, where matplotlib would typeset powers of ten.

    A scale of log(x + `start`) gets a tick at zero, and no other below `start`.
    """
    low, high = axis.get_view_interval()
    ticks = _round_ratios(max(low, start), high, most - bool(start))
    axis.set_major_locator(FixedLocator([0.0] * bool(start) + ticks))
    axis.set_major_formatter(PLAIN_NUMBERS)
    axis.set_minor_locator(NullLocator())


def _round_ratios(low: float, high: float, most: int) -> list[float]:
    if not low < high:
        return []
    if high < 2.5 * low:  # nearly a straight scale
        evenly = MaxNLocator(most - 2, steps=ROUND_STEPS).tick_values(low, high)
        return [float(tick) for tick in evenly if low <= tick <= high]
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = _LOG_STEPS[1:] if high > 10 * low else _LOG_STEPS
    sets = [[step * 10.0**power for power in powers for step in own] for own in steps]
    sets += [[10.0**p for p in powers if p % gap == 0] for gap in range(2, len(powers) + 1)]
    within = ([tick for tick in ticks if low <= tick <= high] for ticks in sets)
    # Long numbers, such as 100,000, need the room of more than one.
    return next(own for own in within if sum(max(len(f"{t:,g}"), 4) for t in own) <= 4 * most + 2)


def exported(figure: Figure, format: str) -> bytes:
    """As png, svg or pdf: the same bytes every time."""
    buffer = io.BytesIO()
    with _lock, mpl.rc_context(_settings()), warnings.catch_warnings():
        if format == "svg":  # whose text is drawn by the viewer, with fonts of its own
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        figure.savefig(buffer, format=format, dpi=DPI, metadata=_NO_DATE.get(format))
    return buffer.getvalue()
