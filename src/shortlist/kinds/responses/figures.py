"""The plot of quantile residuals, and that of the levels' shares in the data."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from shortlist.data.columns import Labels, as_labels, is_missing
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.kinds.responses.diagnosis import influence
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.residuals import cooks_distances, quantile_residuals
from shortlist.plots.clouds import binned_trend
from shortlist.plots.dots import Series
from shortlist.plots.profiles import Key, Profile, profile_plot
from shortlist.plots.residuals import residual_plot

MOST_PANELS, MOST_LEVELS = 12, 12


def residuals_figure(fit: PartsFit, model: str) -> Figure:
    cooks, free, mean = cooks_distances(fit), ~fit.exact_rows, fit.distribution.mean[0]
    fitted = "Fitted mean", mean
    if fit.law.outcomes:
        fitted = "Fitted place among the levels", mean + 1
    elif not fit.law.is_chance(""):
        fitted = "Fitted mean, on the log scale", np.log(np.maximum(mean, np.finfo(float).tiny))
    return residual_plot(
        f"Residuals of {model}",
        ("Quantile residual", np.where(free, quantile_residuals(fit), np.nan)),
        (fitted[0], np.where(free, fitted[1], np.nan)),
        fit.design.rows + 1,
        cooks,
        influence(fit, cooks)[1],
    )


def shares_figure(
    design: Design, levels: Sequence[str], first: Sequence[str], naming: Naming
) -> Figure:
    names = [name for name in design.formula.predictors if not is_missing(design.data[name]).all()]
    shown = sorted(names, key=lambda name: name not in first)[:MOST_PANELS]
    profiles = [_shares(design, levels, name, naming) for name in names if name in shown]
    title = f"{len(shown)} of the {len(names):,} predictors" * (len(shown) < len(names))
    key = Key(outcomes=naming.variable(design.formula.response))
    return profile_plot(profiles, "Share of rows", key, title)


def _shares(design: Design, levels: Sequence[str], name: str, naming: Naming) -> Profile:
    axis, known = naming.column(name), ~is_missing(design.data[name])
    column, weights = design.data[name][known], design.weights[known]
    seen = [1.0 * (design.y[known] == code) for code in range(len(levels))]
    if isinstance(column, Labels) or len(np.unique(column)) <= 2:
        labels = as_labels(column).without_unused()
        totals = np.bincount(labels.codes, weights)
        codes = np.sort(np.argsort(-totals, kind="stable")[:MOST_LEVELS])
        shares = [(np.bincount(labels.codes, weights * own) / totals)[codes] for own in seen]
        axis += f" ({len(codes)} of {len(totals):,} levels)" * (len(codes) < len(totals))
        x, ticks = np.arange(len(codes), dtype=float), [labels.levels[code] for code in codes]
    else:
        trends = [binned_trend(column, own, weights) for own in seen]
        x, ticks, shares = trends[0][0], [], [trend[1] for trend in trends]
    return Profile(axis, x, ticks, (), "", list(map(Series, levels, shares)))
