"""Plots of the rows themselves: the data, a fit's residuals, and predictions against outcomes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from shortlist.arrays import Floats, Ints
from shortlist.data.columns import Column, Labels, as_labels
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.diagnostics.influence import influence
from shortlist.inference.diagnostics.residuals import Residuals
from shortlist.models.fit import Fit
from shortlist.plots import clouds
from shortlist.plots.clouds import Scatter, Trend
from shortlist.plots.grids import correlation_plot

MOST_PANELS = 12
MOST_LEVELS = 12
MOST_CORRELATED = 16
MOST_QUANTILES = 400
MOST_NAMED_ROWS = 5


def predictors_of(design: Design) -> list[str]:
    """The columns that the terms read, which leaves out those of an offset."""
    nodes = design.formula.variables.values()
    names = list(dict.fromkeys(name for node in nodes for name in node.names()))
    if not names:
        raise ShortlistError("The model has no terms, so there is no predictor to plot.")
    return names


def part_shown(shown: int, count: int, noun: str) -> str:
    """A title for a plot that cannot show everything."""
    return f"{shown:,} of the {count:,} {noun}" if shown < count else ""


def response_name(design: Design) -> str:
    response = design.response
    if response.classes:
        return f"chance of {response.event}"
    label = design.formula.response.label
    return f"share of successes in {label}" if design.family.proportions else label


def commonest_levels(name: str, labels: Labels) -> tuple[str, Ints]:
    """The axis's name, and the codes of as many levels as a panel has room for, in order."""
    counts = np.bincount(labels.codes, minlength=len(labels.levels))
    used = np.count_nonzero(counts)
    codes = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, used)])
    return name + f" ({len(codes)} of {used:,} levels)" * bool(len(codes) < used), codes


def is_two_valued(values: Floats) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def data_figure(design: Design, first: Sequence[str] = ()) -> Figure:
    """Where the predictors are too many, those in `first` are sure of a place."""
    names, (y, weights, label) = predictors_of(design), _net_of_offset(design)
    shown = _choose(names, first, MOST_PANELS)
    scatters = [_against(name, design.data[name], y, weights) for name in shown]
    title = part_shown(len(shown), len(names), "predictors")
    return clouds.response_plot(scatters, label, bool(design.response.classes), title)


def _choose(names: Sequence[str], first: Sequence[str], most: int) -> list[str]:
    preferred = set(first)
    chosen = set(sorted(names, key=lambda name: name not in preferred)[:most])
    return [name for name in names if name in chosen]


def _net_of_offset(design: Design) -> tuple[Floats, Floats, str]:
    """Counts with an exposure are comparable only as rates."""
    label, link = response_name(design), design.family.link.name
    if design.formula.offsets and link == "log":
        exposure, inner = np.exp(design.offset), design.formula.offsets[0].parts[0]
        plain = len(design.formula.offsets) == 1 and inner.calls("log") and len(inner.parts) == 1
        unit = inner.parts[0].label if plain else "exp(offset)"
        return design.y / exposure, design.weights * exposure, f"{label} per unit of {unit}"
    if design.formula.offsets and link == "identity":
        return design.y - design.offset, design.weights, f"{label} less the offset"
    return design.y, design.weights, label


def _against(name: str, column: Column, y: Floats, weights: Floats) -> Scatter:
    if not isinstance(column, Labels) and not is_two_valued(column):
        return Scatter(name, column, y, _trend(column, y, weights))
    labels = as_labels(column)
    name, codes = commonest_levels(name, labels)
    kept = np.isin(labels.codes, codes)
    places, y, weights = np.searchsorted(codes, labels.codes[kept]), y[kept], weights[kept]
    means = np.bincount(places, weights * y) / np.bincount(places, weights)
    levels = [labels.levels[code] for code in codes]
    return Scatter(
        name, places.astype(float), y, (np.arange(len(codes), dtype=float), means), levels
    )


def _trend(x: Floats, y: Floats, weights: Floats) -> Trend:
    """The means of bins that hold equally many rows."""
    finite = np.isfinite(x) & np.isfinite(y)
    x, y, weights = x[finite], y[finite], weights[finite]
    bins = int(np.clip(len(x) ** (1 / 3), 2, 20))
    places = np.searchsorted(np.quantile(x, np.arange(1, bins) / bins), x)
    totals = np.bincount(places, weights)
    used = totals > 0
    across, up = (np.bincount(places, weights * values)[used] / totals[used] for values in (x, y))
    return across, up


def numeric_predictors(design: Design) -> list[str]:
    names = predictors_of(design) if design.terms else []
    return [name for name in names if design.data.is_numeric(name)]


def correlations_figure(design: Design, first: Sequence[str] = ()) -> Figure:
    names = numeric_predictors(design)
    if len(names) < 2:
        raise ShortlistError(
            'A plot of correlations needs two or more numeric predictors. Try the kind "data".'
        )
    shown = _choose(names, first, MOST_CORRELATED)
    with np.errstate(divide="ignore", invalid="ignore"):
        matrix = np.corrcoef(np.array([design.data[name] for name in shown]))
    return correlation_plot(shown, matrix, part_shown(len(shown), len(names), "predictors"))


def residuals_figure(fit: Fit, model: str = "the model") -> Figure:
    residuals, design = Residuals(fit), fit.design
    if not residuals.informative:
        raise ShortlistError(
            f"There are no residuals to plot: {model} fits (nearly) every row exactly."
        )
    normal, ones = np.where(residuals.free, residuals.normal, np.nan), np.ones(design.n)
    x, name = np.where(residuals.free, fit.linear_predictor, np.nan), "Fitted value"
    if not fit.family.least_squares:
        name += f", on the {fit.family.link.name} scale"
    root, ordered = np.sqrt(np.abs(normal)), np.sort(normal[np.isfinite(normal)])
    expected = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    places = np.arange(len(ordered))
    if len(ordered) > MOST_QUANTILES:  # evenly along the axis, which keeps every row in the tails
        steps = np.linspace(expected[0], expected[-1], MOST_QUANTILES)
        places = np.unique(np.searchsorted(expected, steps))
    cooks, rows = residuals.cooks_distance, design.rows + 1
    flagged = np.flatnonzero(influence(residuals)[1] & np.isfinite(cooks))
    worst = flagged[np.argsort(-cooks[flagged])][:MOST_NAMED_ROWS]
    plain = fit.family.least_squares or (fit.family.quasi and not design.response.classes)
    return clouds.residual_plot(
        clouds.Residuals(
            f"Residuals of {model}",
            "Standardised residual" if plain else "Quantile residual",
            Scatter(name, x, normal, _trend(x, normal, ones)),
            Scatter(name, x, root, _trend(x, root, ones)),
            expected[places],
            ordered[places],
            (rows.astype(float), cooks),
            [(int(rows[place]), float(cooks[place])) for place in worst],
        )
    )


def observed_figure(design: Design, observed: Floats, predicted: Floats, axis: str) -> Figure:
    if design.response.classes:
        raise ShortlistError(
            'A binary outcome is only ever 0 or 1. Use the kind "calibration" in its place.'
        )
    return clouds.observed_plot(predicted, observed, axis, response_name(design))
