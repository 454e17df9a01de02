"""Plots of validation, the bootstrap and ROC curves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.calibration import calibration_curve
from shortlist.inference.roc import Scored, tied_when_equal
from shortlist.plots.curves import calibration_plot, roc_plot
from shortlist.plots.dots import FAR, Series, interval_plot, share_plot
from shortlist.resampling.folds import scheme_for
from shortlist.resampling.metrics import counts_events
from shortlist.resampling.validation import Entrant, on_folds
from shortlist.results.bootstrap import Bootstrap
from shortlist.results.cross_validation import CrossValidation
from shortlist.results.figures.data import observed_figure, part_shown
from shortlist.results.figures.effects import MOST_ROWS, effects_figure
from shortlist.results.result import Trained
from shortlist.results.wording import METRIC_TITLES, capitalised, percent
from shortlist.runtime.workers import Workers
from shortlist.tables.cells import format_value

UNSEEN, TRAINING = "On unseen rows", "On the rows that trained the model"


def performance_figure(validated: CrossValidation) -> Figure:
    metric = "rmse" if validated.main_metric == "mse" else validated.main_metric
    table = validated.tidy()
    rows = table[table.metric == metric]
    name = f"Unseen rows, {percent(validated.level)} interval"
    main = Series(name, *(rows[c].to_numpy() for c in ("estimate", "conf_low", "conf_high")))
    apparent = Series("Training rows", rows.apparent.to_numpy())
    axis = f"{capitalised(METRIC_TITLES[metric])} (less is better)"
    null, low, high = float(rows.null.iloc[0]), rows.conf_low.min(), rows.conf_high.max()
    if null > high + FAR * (high - low):  # it would squeeze the procedures into a corner
        title = f"Null model: {format_value(null)}, off the scale"
        return interval_plot(validated.procedures, main, apparent, None, axis, title)
    return interval_plot(validated.procedures, main, apparent, (null, "Null model"), axis)


def held_out_figure(validated: CrossValidation) -> Figure:
    """Of the first procedure."""
    validation = validated.validation
    predicted = validation.held[validated.place(None)].predictions
    observed = validation.target.y[validation.rows.places]
    axis = f"Predicted by {validated.procedures[0]}, on unseen rows"
    return observed_figure(validation.target, observed, predicted, axis)


def held_out_scores(validated: CrossValidation) -> dict[str, Scored]:
    _require_events(validated.validation.target)
    scores = validated.validation.scores
    return {name: scores(validated.place(name)) for name in validated.procedures}


def own_scores(result: Trained) -> dict[str, Scored]:
    """As `roc` has them: cross-validated after a selection, whose own rows would flatter it."""
    design = result.design
    _require_events(design)
    if result.procedure.selects:
        entrant = Entrant("", result.procedure, design, result.outcome)
        scheme = scheme_for(None, design, result.source)
        return {"": on_folds([entrant], scheme, 0, Workers.of(), 0.5).scores(0)}
    events, chances = design.weights * design.y, result.outcome.predictor.predict(design.data)
    return {"": Scored(events, design.weights - events, tied_when_equal(chances))}


def _require_events(design: Design) -> None:
    if not counts_events(design.response):
        raise ShortlistError(
            f"ROC and calibration plots need a binary response, and this is a {design.family.name} "
            f'model of {design.formula.response.label}. Try the kind "observed".'
        )


def roc_figure(scores: Mapping[str, Scored], title: str) -> Figure:
    curves = {}
    for name, scored in scores.items():
        curve = scored.curve()
        curves[name] = 1 - curve.specificity.to_numpy(), curve.sensitivity.to_numpy(), scored.auc
    return roc_plot(curves, title)


def calibration_figure(scores: Mapping[str, Scored], level: float, title: str) -> Figure:
    """Of the first procedure."""
    name, scored = next(iter(scores.items()))
    bins = calibration_curve(scored, level, int(np.clip(len(scored.score) // 20, 4, 10)))
    values = (bins[column].to_numpy() for column in ("observed", "conf_low", "conf_high"))
    observed = Series(f"Observed share, with {percent(level)} interval", *values)
    title += f": {name[:30]}" * (len(scores) > 1)
    return calibration_plot(bins.predicted.to_numpy(), observed, title)


def inclusion_figure(draws: Bootstrap) -> Figure:
    table = draws.inclusion()
    if table.empty:
        raise ShortlistError("The formula has no terms, so there is nothing to choose.")
    shown = table.head(MOST_ROWS)
    axis = f"Share of {draws.replicates - draws.failed:,} bootstrap draws that chose the term"
    title = part_shown(len(shown), len(table), "terms")
    return share_plot(list(shown.term), Series("", shown.frequency.to_numpy()), None, axis, title)


def draws_figure(draws: Bootstrap) -> Figure:
    name = f"Estimate, with the middle {percent(draws.level)} of the draws"
    return effects_figure(draws.design, draws.tidy(), name)
