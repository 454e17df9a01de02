"""Four panels that show whether a model suits its rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from shortlist.arrays import Flags, Floats, Ints
from shortlist.plots.canvas import GREY, ORANGE, PLAIN_NUMBERS, drawing, panels
from shortlist.plots.clouds import MOST_VECTOR_POINTS, Scatter, binned_trend, cloud, scatter_panel

MOST_QUANTILES = 400
MOST_NAMED_ROWS = 5


def residual_plot(
    title: str,
    residuals: tuple[str, Floats],
    fitted: tuple[str, Floats],
    rows: Ints,
    cooks: Floats,
    flagged: Flags,
) -> Figure:
    """`residuals` and `fitted` come with their names. The first are normal if all is well."""
    (name, normal), (axis, x), ones = residuals, fitted, np.ones(len(rows))
    root = np.sqrt(np.abs(normal))
    with drawing(5.0) as figure:
        location, shape, spread, influence = panels(figure, 4)
        scatter_panel(location, Scatter(axis, x, normal, binned_trend(x, normal, ones)), 40)
        if flagged.any():
            _mark(location, x[flagged], normal[flagged])
        location.axhline(0, color=GREY, ls="--", lw=1)
        location.set(title="Curvature", ylabel=name)

        cloud(shape, *_quantiles(normal))
        shape.axline((0, 0), slope=1, color=GREY, ls="--", lw=1)
        shape.set(title="Shape", xlabel="Normal quantile", ylabel=name)

        scatter_panel(spread, Scatter(axis, x, root, binned_trend(x, root, ones)), 40)
        spread.set(title="Spread", ylabel="√|residual|")

        influence_panel(influence, rows, cooks, flagged)
        figure.suptitle(title)
    return figure


def influence_panel(axes: Axes, rows: Ints, cooks: Floats, flagged: Flags) -> None:
    named = np.flatnonzero(flagged & np.isfinite(cooks))
    cloud(axes, rows.astype(float), cooks)
    if len(named):
        _mark(axes, rows[named].astype(float), cooks[named])
    for place in named[np.argsort(-cooks[named])][:MOST_NAMED_ROWS]:
        point = int(rows[place]), float(cooks[place])
        axes.annotate(f"{point[0]:,}", point, (5, -3), textcoords="offset points", size=8)
    axes.set(title="Influence", xlabel="Row", ylabel="Cook's distance")
    for each in (axes.xaxis, axes.yaxis):  # a power of ten would hit the title
        each.set_major_formatter(PLAIN_NUMBERS)


def _mark(axes: Axes, x: Floats, y: Floats) -> None:
    axes.plot(x, y, "^", color=ORANGE, rasterized=len(x) > MOST_VECTOR_POINTS)


def _quantiles(residuals: Floats) -> tuple[Floats, Floats]:
    """Normal quantiles, and the sorted residuals at them."""
    ordered = np.sort(residuals[np.isfinite(residuals)])
    expected = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    if len(ordered) <= MOST_QUANTILES:
        return expected, ordered
    steps = np.linspace(expected[0], expected[-1], MOST_QUANTILES)  # which keeps the tails whole
    places = np.unique(np.searchsorted(expected, steps))
    return expected[places], ordered[places]
