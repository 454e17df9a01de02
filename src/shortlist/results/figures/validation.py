"""Plots of validation, the bootstrap and ROC curves."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shortlist.core.metrics import Metric
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.errors import ShortlistError
from shortlist.inference.calibration import binned_curve, smooth_curve
from shortlist.inference.roc import THRESHOLDS, Scored
from shortlist.plots.chances import calibration_plot, decision_plot, roc_plot
from shortlist.plots.dots import FAR, Series, interval_plot, share_plot
from shortlist.resampling.validation import Validation
from shortlist.results.chances import require_chances
from shortlist.results.figures.data import observed_figure, part_shown, term_names
from shortlist.results.figures.effects import MOST_ROWS
from shortlist.results.verdicts import error_metric
from shortlist.tables.cells import capitalised, format_value, percent

OF_CHANCES = ("roc", "calibration", "decision")
UNSEEN = "On unseen rows"

Scores = Mapping[str, Scored]  # by procedure


def performance_figure(validation: Validation, level: float) -> Figure:
    metric = error_metric(validation)
    table = validation.table(level)
    rows = table[table.metric == metric.name]
    main = _series(f"Unseen rows, {percent(level)} interval", rows)
    apparent = Series("Training rows", rows.apparent.to_numpy())
    names, axis = list(validation.ran), _axis(metric)
    null, low, high = float(rows.null.iloc[0]), rows.conf_low.min(), rows.conf_high.max()
    if null > high + FAR * (high - low):  # it would squeeze the procedures into a corner
        title = f"Null model: {format_value(null)}, off the scale"
        return interval_plot(names, main, apparent, None, axis, title)
    return interval_plot(names, main, apparent, (null, "Null model"), axis)


def sites_figure(
    table: pd.DataFrame, validation: Validation, metric: Metric, level: float
) -> Figure:
    rows = table[table.metric == metric.name]
    shown = rows.loc[rows.n.nlargest(MOST_ROWS).index.sort_values()]
    overall = validation.estimates[validation.first][metric.name].value, "All sites"
    main = _series(f"Unseen rows, {percent(level)} interval", shown)
    title = part_shown(len(shown), len(rows), "sites")
    return interval_plot(list(shown.site), main, None, overall, _axis(metric), title)


def held_out_figure(
    validation: Validation, outcomes: Sequence[str] | None, naming: Naming
) -> Figure:
    """Of the first procedure."""
    predicted = validation.predictions(validation.first)
    axis = f"Predicted by {validation.first}, on unseen rows"
    return observed_figure(
        validation.target, validation.rows.places, predicted, axis, outcomes, naming
    )


def chance_plots(
    scores: Callable[[], Scores], level: float, title: str
) -> dict[str, Callable[[], Figure]]:
    return {
        "roc": lambda: _roc_figure(scores(), title),
        "calibration": lambda: _calibration_figure(scores(), level, title),
        "decision": lambda: _decision_figure(scores(), title),
    }


def _roc_figure(scores: Scores, title: str) -> Figure:
    curves = {}
    for name, scored in scores.items():
        curve = scored.curve()
        curves[name] = 1 - curve.specificity.to_numpy(), curve.sensitivity.to_numpy(), scored.auc
    return roc_plot(curves, title)


def _calibration_figure(scores: Scores, level: float, title: str) -> Figure:
    """Of the first procedure."""
    name, scored = next(iter(scores.items()))
    count = int(np.clip(len(scored.score) // 20, 4, 10))
    bins, smooth = binned_curve(require_chances(scored), level, count), smooth_curve(scored, level)
    return calibration_plot(
        (bins.predicted.to_numpy(), _series(f"Bins, {percent(level)} interval", bins, "observed")),
        (smooth.predicted.to_numpy(), _series("Smooth curve", smooth, "observed")),
        title + f": {name[:30]}" * (len(scores) > 1),
    )


def _decision_figure(scores: Scores, title: str) -> Figure:
    reach = max(np.quantile(require_chances(each).score, 0.99) for each in scores.values())
    thresholds = THRESHOLDS * min(1.0, 1.2 * reach)  # for rare events
    tables = {name: scored.net_benefit(thresholds) for name, scored in scores.items()}
    benefits = {name: table.net_benefit.to_numpy() for name, table in tables.items()}
    return decision_plot(
        thresholds, benefits, next(iter(tables.values())).treat_all.to_numpy(), title
    )


def inclusion_figure(table: pd.DataFrame, draws: int, design: Design, naming: Naming) -> Figure:
    if table.empty:
        raise ShortlistError("The formula has no terms, so there is nothing to choose.")
    shown = table.head(MOST_ROWS)
    axis = f"Share of {draws:,} bootstrap draws that chose the term"
    title = part_shown(len(shown), len(table), "terms")
    return share_plot(
        term_names(design, naming, shown.term),
        Series("", shown.frequency.to_numpy()),
        None,
        axis,
        title,
    )


def _series(name: str, table: pd.DataFrame, values: str = "estimate") -> Series:
    return Series(name, *(table[column].to_numpy() for column in (values, "conf_low", "conf_high")))


def _axis(metric: Metric) -> str:
    return f"{capitalised(metric.title)} ({'more' if metric.direction > 0 else 'less'} is better)"
