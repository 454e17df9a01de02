"""Plots of the rows themselves: the data, and predictions against outcomes."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import described, kind_of
from shortlist.data.columns import Column, Labels, as_labels, is_missing
from shortlist.design.design import Design
from shortlist.design.evaluation import Evaluator
from shortlist.design.naming import Naming, underlying
from shortlist.design.nodes import columns_in, quoted
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.inference.retransforming import Transform, transform_of
from shortlist.plots import clouds
from shortlist.plots.clouds import Scatter, binned_trend, level_means
from shortlist.plots.grids import correlation_plot
from shortlist.tables.cells import capitalised, format_value

MOST_PANELS = 12
MOST_LEVELS = 12
MOST_CORRELATED = 16
NO_CORRELATIONS = (
    'A plot of correlations needs two or more numeric predictors. Try the kind "data".'
)
NO_OBSERVED = 'A binary outcome is only ever 0 or 1. Use the kind "calibration" in its place.'


def predictors_of(design: Design) -> list[str]:
    """The columns that the terms read, which leaves out those of an offset."""
    nodes = design.formula.variables.values()
    names = [name for name in columns_in(nodes) if not is_missing(design.data[name]).all()]
    if not names:
        raise ShortlistError("The model has no terms, so there is no predictor to plot.")
    return names


def present(column: Column) -> Column:
    """Without the missing cells that `is.na` or `ifelse` let a design keep."""
    return column[~is_missing(column)]


def spelled(values: Column) -> list[str]:
    if isinstance(values, Labels):
        return [(*values.levels, "NA")[code] for code in values.codes]
    texts = (format_value(value, "count") for value in values)
    return [
        text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text for text in texts
    ]


def level_names(design: Design, name: str, values: Column) -> list[str]:
    """Of some values of a column, as any `factor(x, labels = …)` has them."""
    for node in design.formula.variables.values():
        if node.calls("factor", "ordered") and underlying(node).label == quoted(name):
            rows = Columns({name: values}, np.arange(len(values)))
            return spelled(Evaluator(rows, {}, whole=False).value(node))
    return spelled(values)


def part_shown(shown: int, count: int, noun: str) -> str:
    """A title for a plot that cannot show everything."""
    return f"{shown:,} of the {count:,} {noun}" if shown < count else ""


def term_names(design: Design, naming: Naming, labels: Iterable[str]) -> list[str]:
    """Of the terms with these labels."""
    names = dict(zip(design.terms, naming.terms(design.formula.terms), strict=True))
    return [names.get(label, label) for label in labels]


def commonest_levels(name: str, labels: Labels, most: int = MOST_LEVELS) -> tuple[str, Ints]:
    """The axis's name, and the codes of as many levels as a panel has room for, in order."""
    counts = np.bincount(labels.codes, minlength=len(labels.levels))
    used = np.count_nonzero(counts)
    codes = np.sort(np.argsort(-counts, kind="stable")[: min(most, used)])
    return name + f" ({len(codes)} of {used:,} levels)" * bool(len(codes) < used), codes


def is_two_valued(values: Floats) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def logged_response(design: Design) -> Transform | None:
    """Where a linear model's response is a plain logarithm, so that its effects are ratios."""
    log = transform_of(design.formula.response)
    plain = log and log.log_base and not log.constant
    return log if plain and kind_of(design).response_spread(design) is not None else None


def log_shift(design: Design, name: str) -> float | None:
    """c, where a column of numbers enters the terms as log(x + c)."""
    for part in (part for node in design.formula.variables.values() for part in node.walk()):
        log = transform_of(part)
        if log and log.log_base and log.operand.kind == "name" and log.operand.value == name:
            # Inside ifelse(), a log need not apply to every row.
            lowest = np.nanmin(np.asarray(design.data[name]))
            return log.constant if lowest > 0 or (log.constant and lowest == 0) else None
    return None


def response_axis(design: Design, naming: Naming, words: str | None = None) -> str:
    """A kind's words for its response, by default those for its predictions."""
    words = words or described(design).predicted
    own = words.startswith(design.formula.response.label)  # a user's name keeps its case
    return naming.phrase(words if own else capitalised(words), design.formula)


def data_figure(design: Design, naming: Naming, first: Sequence[str] = ()) -> Figure:
    """Where the predictors are too many, those in `first` are sure of a place."""
    names, observed = predictors_of(design), kind_of(design).observed(design)
    if observed is None:
        raise ShortlistError(f"A {design.reader.name} response is no one number to plot.")
    y, weights, label = observed
    shown = _choose(names, first, MOST_PANELS)
    scatters = [_against(design, name, naming, y, weights) for name in shown]
    title = part_shown(len(shown), len(names), "predictors")
    return clouds.response_plot(
        scatters, response_axis(design, naming, label), bool(design.response.classes), title
    )


def _choose(names: Sequence[str], first: Sequence[str], most: int) -> list[str]:
    preferred = set(first)
    chosen = set(sorted(names, key=lambda name: name not in preferred)[:most])
    return [name for name in names if name in chosen]


def _against(design: Design, name: str, naming: Naming, y: Floats, weights: Floats) -> Scatter:
    column, axis = design.data[name], naming.column(name)
    known = ~is_missing(column)
    column, y, weights = column[known], y[known], weights[known]
    if not isinstance(column, Labels) and not is_two_valued(column):
        shift = log_shift(design, name)
        return Scatter(axis, column, y, binned_trend(column, y, weights, shift), (), shift)
    labels = as_labels(column)
    axis, codes = commonest_levels(axis, labels)
    kept = np.isin(labels.codes, codes)
    places, y = np.searchsorted(codes, labels.codes[kept]).astype(float), y[kept]
    levels = level_names(design, name, Labels(codes, labels.levels))
    return Scatter(axis, places, y, level_means(places, y, weights[kept]), levels)


def numeric_predictors(design: Design) -> list[str]:
    names = predictors_of(design) if design.terms else []
    return [name for name in names if design.data.is_numeric(name)]


def correlations_figure(design: Design, naming: Naming, first: Sequence[str] = ()) -> Figure:
    names = numeric_predictors(design)
    if len(names) < 2:
        raise ShortlistError(NO_CORRELATIONS)
    shown = _choose(names, first, MOST_CORRELATED)
    matrix = pd.DataFrame({name: design.data[name] for name in shown}).corr().to_numpy(copy=True)
    title = part_shown(len(shown), len(names), "predictors")
    return correlation_plot(list(map(naming.name, shown)), matrix, title)


def observed_figure(
    design: Design,
    places: Ints | slice,
    predicted: Floats,
    axis: str,
    outcomes: Sequence[str] | None,
    naming: Naming,
) -> Figure:
    """`places` are the design's rows that were predicted."""
    observed = design.y[places]
    if outcomes:
        trends = {
            outcome: binned_trend(predicted[:, k], 1.0 * (observed == k), design.weights[places])
            for k, outcome in enumerate(outcomes)
        }
        return clouds.shares_plot(trends, axis, naming.variable(design.formula.response))
    if design.response.classes:
        raise ShortlistError(NO_OBSERVED)
    response = naming.phrase(described(design).predicted, design.formula)
    return clouds.observed_plot(predicted, observed, axis, response)
