"""Plots of the rows themselves: the data, and predictions against outcomes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import described, kind_of
from shortlist.data.columns import Column, Labels, as_labels, is_missing
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.plots import clouds
from shortlist.plots.clouds import Scatter, binned_trend
from shortlist.plots.grids import correlation_plot

MOST_PANELS = 12
MOST_LEVELS = 12
MOST_CORRELATED = 16


def predictors_of(design: Design) -> list[str]:
    """The columns that the terms read, which leaves out those of an offset."""
    nodes = design.formula.variables.values()
    read = dict.fromkeys(name for node in nodes for name in node.names())
    names = [name for name in read if not is_missing(design.data[name]).all()]
    if not names:
        raise ShortlistError("The model has no terms, so there is no predictor to plot.")
    return names


def present(column: Column) -> Column:
    """Without the missing cells that `is.na` or `ifelse` let a design keep."""
    return column[~is_missing(column)]


def part_shown(shown: int, count: int, noun: str) -> str:
    """A title for a plot that cannot show everything."""
    return f"{shown:,} of the {count:,} {noun}" if shown < count else ""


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
    names, observed = predictors_of(design), kind_of(design).observed(design)
    if observed is None:
        raise ShortlistError(f"A {design.reader.name} response is no one number to plot.")
    y, weights, label = observed
    shown = _choose(names, first, MOST_PANELS)
    scatters = [_against(name, design.data[name], y, weights) for name in shown]
    title = part_shown(len(shown), len(names), "predictors")
    return clouds.response_plot(scatters, label, bool(design.response.classes), title)


def _choose(names: Sequence[str], first: Sequence[str], most: int) -> list[str]:
    preferred = set(first)
    chosen = set(sorted(names, key=lambda name: name not in preferred)[:most])
    return [name for name in names if name in chosen]


def _against(name: str, column: Column, y: Floats, weights: Floats) -> Scatter:
    known = ~is_missing(column)
    column, y, weights = column[known], y[known], weights[known]
    if not isinstance(column, Labels) and not is_two_valued(column):
        return Scatter(name, column, y, binned_trend(column, y, weights))
    labels = as_labels(column)
    name, codes = commonest_levels(name, labels)
    kept = np.isin(labels.codes, codes)
    places, y, weights = np.searchsorted(codes, labels.codes[kept]), y[kept], weights[kept]
    means = np.bincount(places, weights * y) / np.bincount(places, weights)
    levels = [labels.levels[code] for code in codes]
    return Scatter(
        name, places.astype(float), y, (np.arange(len(codes), dtype=float), means), levels
    )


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
    matrix = pd.DataFrame({name: design.data[name] for name in shown}).corr().to_numpy(copy=True)
    return correlation_plot(shown, matrix, part_shown(len(shown), len(names), "predictors"))


def observed_figure(
    design: Design,
    places: Ints | slice,
    predicted: Floats,
    axis: str,
    outcomes: Sequence[str] | None,
) -> Figure:
    """`places` are the design's rows that were predicted."""
    observed = design.y[places]
    if outcomes:
        trends = {
            outcome: binned_trend(predicted[:, k], 1.0 * (observed == k), design.weights[places])
            for k, outcome in enumerate(outcomes)
        }
        return clouds.shares_plot(trends, axis, design.formula.response.label)
    if design.response.classes:
        raise ShortlistError(
            'A binary outcome is only ever 0 or 1. Use the kind "calibration" in its place.'
        )
    return clouds.observed_plot(predicted, observed, axis, described(design).predicted)
