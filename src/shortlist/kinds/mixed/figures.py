"""Plots that show the groups."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from shortlist.arrays import Floats, Ints
from shortlist.core.description import Observed
from shortlist.core.uncertainty import critical_value
from shortlist.design.formula import INTERCEPT
from shortlist.design.naming import Naming
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.kinds.mixed.groups import is_nested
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
WITHIN = 0.1  # the share of the terms' variation within groups from which each gets a panel
MARKS = "Observed", "This group's fit", "A typical group's"
POINTS: dict[str, Any] = {"color": BLUE, "ms": 2.8, "mew": 0, "alpha": 0.7}
OWN: dict[str, Any] = {"color": ORANGE, "lw": 1.4, "ms": 6}
TYPICAL: dict[str, Any] = {"color": INK, "lw": 0.9, "ms": 4}


def effects_figure(fit: MixedFit, model: str, naming: Naming) -> Figure:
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
            what = "intercept" if term == INTERCEPT else f"slope of {naming.name(term)}"
            axes.set_title(folded(f"{naming.name(group)}: {what}", 66 // columns))
        figure.supxlabel("Difference from the typical group, with its 95% interval")
        figure.suptitle(f"Each group's own effects in {model}")
    return figure


class _Rows(NamedTuple):
    observed: Floats
    own: Floats  # fitted with the effects of the grouping that is shown, and of those that hold it
    typical: Floats


def groups_figure(fit: MixedFit, observed: Observed, model: str, naming: Naming) -> Figure:
    """Some groups, evenly spread from the lowest to the highest."""
    predictor, design, structure = fit.predictor, fit.design, fit.structure
    sloped = structure.grouping[np.isin(fit.random.terms, design.terms)]
    place = int(sloped[0] if len(sloped) else structure.levels.argmin())
    grouping, codes = fit.random.groupings[place], structure.codes[place]
    holding = np.array([is_nested(codes, other) for other in structure.codes])[structure.grouping]
    shift, none = structure.effects(fit.triangle * holding, fit.modes), np.zeros(design.n)
    own, typical = (
        predictor.means_at(design.data, fit.solution[None], effects - design.offset, none)[0]
        for effects in (shift, none)
    )
    rows, sizes = _Rows(observed.values, own, typical), np.bincount(codes)
    apart = typical - (np.bincount(codes, typical) / sizes)[codes]
    within = np.median(np.bincount(codes, apart**2) / sizes)
    varies = np.ptp(typical) > 0 and within > WITHIN * np.var(typical)
    order = np.argsort(np.bincount(codes, shift if varies else own) / sizes)
    most = GROUP_PANELS if varies else MOST_NAMED
    shown = order[np.unique(np.linspace(0, len(order) - 1, most).round().astype(int))]
    members = [
        np.flatnonzero(codes == level)[:: sizes[level] // MOST_POINTS + 1] for level in shown
    ]
    names = told_apart([grouping.levels[level] for level in shown], 14)
    response = naming.phrase(observed.label, design.formula)
    lines = -(-len(shown) // ACROSS)
    with drawing(1.3 + (1.25 * lines if varies else 0.17 * max(len(shown), 10))) as figure:
        if varies:
            marks = _panels(figure, fit, rows, members, names, naming)
            figure.supylabel(folded(response, 16 + 12 * lines))
        else:
            marks = _strips(figure.subplots(), rows, members, names, response)
        some = f"{len(shown)} of the {len(order):,}" if len(shown) < len(order) else "The"
        figure.suptitle(f"{some} groups of {shortened(naming.name(grouping.label))} in {model}")
        legend_below(figure, list(zip(marks, MARKS, strict=True)))
    return figure


def _panels(
    figure: Figure,
    fit: MixedFit,
    rows: _Rows,
    members: list[Ints],
    names: list[str],
    naming: Naming,
) -> list[Line2D]:
    """Along the one number that the terms rest on, or else along their fit."""
    design, lines = fit.design, -(-len(names) // ACROSS)
    columns = -(-len(names) // lines)
    read = {name for node in design.formula.variables.values() for name in node.names()}
    axis, x = "Fit for a typical group", rows.typical
    joined = set(fit.random.terms) == {INTERCEPT}
    if len(read) == 1 and design.data.is_numeric(min(read)):
        axis, x = naming.column(min(read)), np.asarray(design.data[min(read)])
        joined = set(fit.random.terms) <= {INTERCEPT, *design.terms}
    grid = figure.subplots(lines, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, own, name in zip(grid, members, names, strict=False):
        own = own[np.argsort(x[own], kind="stable")]
        alone = np.ptp(x[own]) == 0
        marks = [
            *axes.plot(x[own], rows.observed[own], "o", **POINTS),
            *axes.plot(x[own], rows.own[own], "-" if joined and not alone else "_", **OWN),
            *axes.plot(x[own], rows.typical[own], "x" if alone else "--", **TYPICAL),
        ]
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=8)
        axes.set_title(name, size=8.5)
    for spare in range(len(names), len(grid)):
        grid[spare].remove()
        grid[spare - columns].tick_params(labelbottom=True)
    grid[((lines - 1) * columns + len(names) - 1) // 2].set_xlabel(folded(axis, 40))
    return marks


def _strips(
    axes: Axes, rows: _Rows, members: list[Ints], names: list[str], axis: str
) -> list[Line2D]:
    """Where the terms hardly vary within groups, each group needs only a line."""
    places = np.arange(len(names))
    lines = np.repeat(places, [len(own) for own in members])
    heights = lines + np.random.default_rng(0).uniform(-0.2, 0.2, len(lines))
    own, typical = ([fits[each].mean() for each in members] for fits in rows[1:])
    axes.set_yticks(places, names, size=7.5)
    axes.set_xlabel(folded(axis, 60))
    return [
        *axes.plot(rows.observed[np.concatenate(members)], heights, "o", **POINTS),
        *axes.plot(own, places, "|", color=ORANGE, ms=10, mew=2),
        *axes.plot(typical, places, "x", **TYPICAL),
    ]
