"""Plots of a model set."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shortlist.criteria import CV
from shortlist.design.naming import Naming
from shortlist.errors import ShortlistError
from shortlist.plots.curves import size_plot
from shortlist.plots.dots import Series, share_plot
from shortlist.plots.grids import membership_plot
from shortlist.results.figures.data import part_shown, term_names
from shortlist.results.figures.effects import MOST_ROWS, effects_figure
from shortlist.selection.candidates import Candidates
from shortlist.selection.comparison import Comparison
from shortlist.tables.cells import capitalised, percent

MOST_MODELS = 20
MOST_MARKED = 200


def models_figure(candidates: Candidates, naming: Naming) -> Figure:
    terms = np.array(candidates.design.terms, object)
    if not len(terms):
        raise ShortlistError("The formula has no terms, so there is only one model.")
    inside, weighed = candidates.found.models.inside[:MOST_MODELS], candidates.criterion.penalty
    heights = (candidates.weights if weighed else candidates.deltas)[:MOST_MODELS]
    support = (heights if weighed else 1 / np.arange(1, len(inside) + 1)) @ inside
    order = np.argsort(-support.round(9), kind="stable")
    if len(order) > MOST_ROWS:
        order = order[: np.clip(inside.any(axis=0).sum(), 1, MOST_ROWS)]
    names = candidates.names[:MOST_MODELS] if isinstance(candidates, Comparison) else []
    bars = Series("Weight" if weighed else "Δ", heights)
    title = part_shown(len(order), len(terms), "terms")
    return membership_plot(
        term_names(candidates.design, naming, terms[order]), names, inside[:, order], bars, title
    )


def size_figure(candidates: Candidates, table: pd.DataFrame) -> Figure:
    criterion, listed = candidates.criterion, candidates.found.models.size[:MOST_MARKED]
    scores = candidates.scores[:MOST_MARKED]
    errors = candidates.curve.std_error[:MOST_MARKED] if candidates.curve else None
    deltas = criterion is not CV and not criterion.higher_is_better
    if criterion is not CV:  # the sizes that no listed model has
        rest = table[~table["size"].isin(listed)].dropna(subset=criterion.name)
        listed, scores = np.r_[listed, rest["size"]], np.r_[scores, rest[criterion.name]]
    values = scores - scores[0] if deltas else scores
    sizes, leaders = np.unique(listed, return_index=True)  # the list is in order of merit
    name = f"Δ{criterion.title}" if deltas else capitalised(criterion.title)
    best = Series(name, values[leaders])
    if errors is not None:
        best = Series(name, best.values, (values - errors)[leaders], (values + errors)[leaders])
    others = np.delete(listed, leaders).astype(float), np.delete(values, leaders)
    return size_plot(sizes.astype(float), best, others, int(leaders.argmin()), deltas)


def importance_figure(candidates: Candidates, table: pd.DataFrame, naming: Naming) -> Figure:
    if table.empty:
        raise ShortlistError("The formula has no terms, so there is no importance to plot.")
    shown = table.head(MOST_ROWS)
    noise = Series("Noise, 19 times in 20", shown.noise.to_numpy(), None, shown.noise_95.to_numpy())
    axis = f"Summed {candidates.criterion.title} weight"
    title = part_shown(len(shown), len(table), "terms")
    main = Series("The term", shown.weight.to_numpy())
    return share_plot(term_names(candidates.design, naming, shown.term), main, noise, axis, title)


def intervals_figure(candidates: Candidates, table: pd.DataFrame, naming: Naming) -> Figure:
    debiased = candidates.whole.debiased
    source = "Debiased lasso, with approximate" if debiased else "Global model, with"
    name = f"{source} {percent(candidates.level)} interval"
    return effects_figure(candidates.centred, table, name, naming)
