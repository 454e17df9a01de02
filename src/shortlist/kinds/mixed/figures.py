"""Plots that show the groups."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from shortlist.arrays import Floats
from shortlist.core.description import Observed
from shortlist.core.uncertainty import critical_value
from shortlist.errors import ShortlistError
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.kinds.mixed.variances import effects_table
from shortlist.plots.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    drawing,
    grid_shape,
    legend_below,
    panels,
)
from shortlist.plots.labels import folded, shortened, told_apart

MOST_PANELS, MOST_NAMED, MOST_SHOWN = 6, 30, 300  # of effects; of groups in one; of their intervals
GROUP_PANELS, ACROSS, MOST_POINTS = 20, 5, 300


def effects_figure(fit: MixedFit, model: str) -> Figure:
    parts = list(effects_table(fit).groupby(["group", "term"], sort=False))[:MOST_PANELS]
    named = max((len(part) for _, part in parts if len(part) <= MOST_NAMED), default=0)
    rows, columns = grid_shape(len(parts))
    with drawing(0.5 + rows * max(2.6, 0.8 + 0.14 * named)) as figure:
        for axes, ((group, term), part) in zip(panels(figure, len(parts)), parts, strict=True):
            part = part.sort_values("estimate", kind="stable")
            ranks = np.unique(np.linspace(0, len(part) - 1, MOST_SHOWN).round().astype(int))
            estimate, error = part.estimate.to_numpy()[ranks], part.std_error.to_numpy()[ranks]
            margin, few = critical_value(0.95) * error, len(part) <= MOST_NAMED
            axes.axvline(0, color=GREY, ls="--", lw=1)
            width, alpha = (1.2, 1.0) if few else (0.6, 0.4)
            axes.hlines(
                ranks + 1, estimate - margin, estimate + margin, BLUE, lw=width, alpha=alpha
            )
            axes.plot(estimate, ranks + 1, "o", color=BLUE, ms=3.5 if few else 1.5)
            if few:
                axes.set_yticks(ranks + 1, told_apart(list(part.level), 14), size=7.5)
            else:
                axes.set_ylabel("Rank")
            what = "intercept" if term == "(Intercept)" else f"slope of {term}"
            axes.set_title(folded(f"{group}: {what}", 66 // columns))
        figure.supxlabel("Difference from the typical group, with its 95% interval")
        figure.suptitle(f"Each group's own effects in {model}")
    return figure


def groups_figure(fit: MixedFit, observed: Observed | None, model: str) -> Figure:
    """A panel for each of some groups, evenly spread from the lowest to the highest."""
    predictor, design = fit.predictor, fit.design
    if observed is None or predictor.outcomes:
        raise ShortlistError(
            'This model has no single mean to plot. Use the kind "random_effects".'
        )
    slopes = [
        g
        for g, term in zip(fit.random.grouping, fit.random.terms, strict=True)
        if term in design.terms
    ]
    place = slopes[0] if slopes else int(fit.structure.levels.argmin())
    grouping, codes = fit.random.groupings[place], fit.structure.codes[place]
    shift, none = predictor.shifts(design.data)[0], np.zeros(design.n)
    own, typical = (
        predictor.means_at(design.data, fit.solution[None], effects - design.offset, none)[0]
        for effects in (shift, none)
    )
    name, x, alone = _axis(fit, typical)
    order = np.argsort(np.bincount(codes, shift) / np.bincount(codes))
    shown = order[np.unique(np.linspace(0, len(order) - 1, GROUP_PANELS).round().astype(int))]
    columns = min(ACROSS, len(shown))
    rows = -(-len(shown) // columns)
    with drawing(1.3 + 1.25 * rows) as figure:
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, level in zip(grid, shown, strict=False):
            members = np.flatnonzero(codes == level)
            members = members[:: len(members) // MOST_POINTS + 1]
            members = members[np.argsort(x[members], kind="stable")]
            marks = _panel(
                axes, x[members], observed.values[members], own[members], typical[members], alone
            )
            axes.set_title(shortened(grouping.levels[level], 14), size=8.5)
        for spare in range(len(shown), len(grid)):
            grid[spare].remove()
            grid[spare - columns].tick_params(labelbottom=True)
        some = f"{len(shown)} of the {len(order):,}" if len(shown) < len(order) else "The"
        figure.suptitle(f"{some} groups of {shortened(grouping.label)} in {model}")
        grid[
            len(shown) - 1 - (len(shown) - 1) % columns + (len(shown) - 1) % columns // 2
        ].set_xlabel(folded(name, 40))
        figure.supylabel(folded(observed.label, 16 + 12 * rows))
        legend_below(
            figure,
            list(zip(marks, ("Observed", "This group's fit", "A typical group's"), strict=True)),
        )
    return figure


def _axis(fit: MixedFit, typical: Floats) -> tuple[str, Floats, bool]:
    """The one number that the terms rest on, or else their fit; and whether fits are lines."""
    design, names = (
        fit.design,
        {n for v in fit.design.formula.variables.values() for n in v.names()},
    )
    alone = len(fit.random.groupings) == 1 and set(fit.random.terms) <= {"(Intercept)"}
    if len(names) == 1 and design.data.is_numeric(name := min(names)):
        return name, np.asarray(design.data[name]), len(fit.random.groupings) == 1
    return "Fit for a typical group", typical, alone and bool(names)


def _panel(
    axes: Axes, x: Floats, y: Floats, own: Floats, typical: Floats, lines: bool
) -> list[Line2D]:
    axes.locator_params(nbins=3)
    axes.tick_params(labelsize=8)
    joined = lines and np.ptp(x) > 0
    return [
        *axes.plot(x, y, "o", color=BLUE, ms=2.8, mew=0, alpha=0.7),
        *axes.plot(x, own, "-" if joined else "_", color=ORANGE, lw=1.4, ms=6),
        *axes.plot(x, typical, "--" if np.ptp(x) > 0 else "x", color=INK, lw=0.9, ms=4),
    ]
