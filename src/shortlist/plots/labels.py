"""Users' names, made to fit."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shortlist.plots.canvas import add_legend, grid_shape
from shortlist.tables.layout import wrap
from shortlist.tables.text import one_line

MOST_ENTRIES, ENTRY_WIDTH = 10, 16  # of a legend
ROW_LABEL = 32  # characters in a line
LEVEL_LABEL = 14


def shortened(name: str, most: int = ROW_LABEL) -> str:
    """Cut in the middle, since levels and powers differ at the end."""
    text = one_line(name)
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


def folded(name: str, width: int = ROW_LABEL, lines: int = 3) -> str:
    """Broken between words. What would need more lines loses its middle."""
    for most in range(lines * width, width, -2):
        if len(wrapped := wrap(shortened(name, most), width)) <= lines:
            return "\n".join(wrapped)
    return shortened(name, width)


def told_apart(names: Sequence[str], most: int) -> list[str]:
    """Shortened. Those that would then be alike are shown from where they differ."""
    short = [shortened(name, most) for name in names]
    for label in set(short):
        alike = [place for place, own in enumerate(short) if own == label]
        if len(distinct := {names[place] for place in alike}) == 1:
            continue
        letters = zip(*distinct, strict=False)
        start = len(list(takewhile(lambda same: len(set(same)) == 1, letters)))
        for place in alike if start > 3 else ():
            short[place] = "…" + one_line(names[place][start - 3 :])[: most - 1]
    return short


def row_labels(names: Sequence[str], width: int = ROW_LABEL, lines: int = 2) -> list[str]:
    return [folded(name, width, lines) for name in told_apart(names, lines * width)]


def rows_height(labels: Sequence[str]) -> float:
    """In inches."""
    return len(labels) * (0.34 if any("\n" in label for label in labels) else 0.23)


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """From the top down."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def name_levels(axes: Axes, levels: Sequence[str], room: int) -> None:
    """Along the bottom of a panel that is `room` characters wide."""
    labels = told_apart(levels, max(LEVEL_LABEL, room // len(levels) - 1))
    if (max(map(len, labels)) + 1) * len(labels) <= room + 1:
        axes.set_xticks(range(len(labels)), labels)
    else:
        angle = 35 if 3 * len(labels) <= room else 70
        axes.set_xticks(
            range(len(labels)), labels, rotation=angle, ha="right", rotation_mode="anchor", size=8
        )
    axes.set_xlim(-0.6, len(labels) - 0.4)


def name_response(figure: Figure, grid: Sequence[Axes], name: str) -> None:
    """Beside panels that share their upright axis."""
    rows, _ = grid_shape(len(grid))
    if rows == 1:  # which centres it on the panels, whatever stands above and below them
        grid[0].set_ylabel(folded(name, 26))
    else:
        figure.supylabel(folded(name, 16 + 18 * rows), multialignment="center")


def figure_legend(figure: Figure, handles: Sequence[Any], names: Sequence[str], title: str) -> None:
    """Beside the panels. Of many lines, it names some that are evenly spread."""
    places = np.unique(np.linspace(0, len(names) - 1, MOST_ENTRIES).round().astype(int))
    names = told_apart(names, ENTRY_WIDTH)
    entries = [(handles[k], names[k]) for k in places]
    add_legend(figure, entries, title=folded(title, ENTRY_WIDTH), loc="outside right center")
