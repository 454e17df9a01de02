"""The sentences and tables of a model set's ranking, for its summary and for the report."""

from itertools import compress

import numpy as np
import pandas as pd

from shortlist.criteria import CV
from shortlist.design.naming import Naming
from shortlist.errors import counted
from shortlist.resampling import folds
from shortlist.results.set_effects import (
    SHOWN_TERMS,
)
from shortlist.results.wording import rows_used
from shortlist.selection.candidates import Candidates
from shortlist.selection.remarks import allowed_for
from shortlist.selection.search import Search
from shortlist.selection.tabulation import standing_table
from shortlist.selection.uninformative import NEAR_BEST
from shortlist.tables.cells import format_value
from shortlist.tables.document import Kind, Table
from shortlist.tables.rounding import times

SHOWN_MODELS = 10
DECISIVE = 0.9  # the weight at which one model stands alone
SHARES: dict[str, Kind] = dict.fromkeys(("noise", "noise_95", "mc_error"), "share")


def what_was_tried(candidates: Candidates, briefly: bool = False) -> str:
    total = candidates.count.models
    count = "about " * (not candidates.count.exact) + format_value(total, "count")
    by = f"by {candidates.criterion.title} on {rows_used(candidates.design)}"
    if candidates.adjusted:
        by += f", adjusted for {allowed_for(candidates.design)}"
    if candidates.criterion is CV:
        by += f" ({folds.described(candidates.plan.folds, candidates.design)})"
    if not isinstance(candidates, Search):
        return f"Compared {counted(total, 'model')} {by}."
    if total == 1:
        return f"Scored the only admissible model {by}."
    if candidates.plan.method != "exact":
        way = {"both": "two-way"}.get(candidates.plan.method, candidates.plan.method)
        return f"Made a {way} stepwise search among {count} models {by}; this is not proven exact."
    if candidates.found.local:
        doubt = " Such a likelihood can have several peaks, so the ranking is not proven exact."
        return f"Fitted all {count} models, and ranked them {by}." + doubt * (not briefly)
    if not candidates.found.proven:
        return f"Searched among {count} models {by}; this is not proven exact."
    if candidates.criterion is CV:
        return f"Found the best model of each size among {count}, and compared the sizes {by}."
    return f"Searched all {count} models {by}; the ranking is proven exact."


def verdict(candidates: Candidates, table: pd.DataFrame, naming: Naming) -> str:
    first = table.iloc[0]
    name = f'"{first.model}"' if "model" in table else _spoken(candidates, naming)
    if candidates.criterion is CV and candidates.plan.rule == "1se":
        return f"The simplest model within one standard error of the least error is {name}."
    best = f"The best {'' if candidates.found.proven else 'found '}is {name}"
    if not candidates.criterion.penalty or len(table) == 1:
        return f"{best}."
    # A redundant term makes another model with the very same fit, which is no rival.
    same_fit = np.isclose(table.loglik, first.loglik, rtol=1e-12) & (table.k == first.k)
    inside = candidates.found.models.inside
    same_fit &= (inside >= inside[0]).all(axis=1)
    others = table[~same_fit]
    if others.empty:
        return f"{best}."
    rivals = int((others.delta <= NEAR_BEST).sum())
    of_all = candidates.best_score() is not None
    weight = f", with a weight of {format_value(first.weight, 'share')}" * of_all
    if rivals:
        more = rivals == len(others) and len(table) < candidates.count.models
        count = f"{'at least ' * more}{rivals:,}"
        lie = "other lies" if rivals == 1 else "others lie"
        lead = f"But {count} {lie} within Δ = 2, so these data do not choose between the models."
    else:
        ratio = times(others.evidence_ratio.iloc[0]).replace(">", "more than ")
        lead = f"It has {ratio} times the support of the next"
        lead += (
            ", and stands alone."
            if of_all and table.weight[same_fit].sum() >= DECISIVE
            else ", which is not decisive."
        )
    whole = of_all and candidates.found.proven
    return f"{best}{weight}. {lead}{_confidence_set(table) if whole else ''}"


def _spoken(candidates: Candidates, naming: Naming) -> str:
    """The first model."""
    terms = list(compress(candidates.design.formula.terms, candidates.found.models.inside[0]))
    if not 0 < len(terms) <= 12:
        return f"a model of {len(terms)} terms" if terms else "the null model"
    return " + ".join(naming.terms(terms) if naming.labels else (term.label for term in terms))


def _confidence_set(table: pd.DataFrame) -> str:
    count = int(np.searchsorted(table.cumulative, 0.95)) + 1
    size = (
        f"more than {counted(len(table), 'model')}"
        if count > len(table)
        else counted(count, "model")
    )
    return f" The 95% set holds {size}."


def standing_sentence(candidates: Candidates) -> str:
    standing, kind = standing_table(candidates), _delta_kind(candidates)
    descriptions = ("The null model (no terms)", "The global model (all terms)")
    sentences = []
    for description, (_, row) in zip(descriptions, standing.iterrows(), strict=True):
        if np.isnan(row.delta):
            sentences.append(f"{description} has too few rows to be scored.")
        else:
            rank = "" if np.isnan(row["rank"]) else f"ranks {int(row['rank']):,} and "
            sentences.append(f"{description} {rank}has Δ = {format_value(row.delta, kind)}.")
    if candidates.criterion.penalty and standing.delta[0] <= NEAR_BEST:
        sentences.append("No model is clearly better than having no terms at all.")
    return " ".join(sentences)


def models_table(candidates: Candidates, table: pd.DataFrame, rows: int | None = None) -> Table:
    criterion = candidates.criterion
    caption = f"Δ is the distance from the best {criterion.title}."
    if criterion.penalty:
        caption += " A weight is a model's share of the evidence"
        caption += "." if candidates.best_score() is not None else " among those listed."
    hidden = {"deviance", "cumulative", "evidence_ratio"} | (
        set() if criterion.penalty else {"weight"}
    )
    if "model" in table and (table.model == table.terms).all():
        hidden.add("model")
    shown = [name for name in table if name not in hidden]
    rows = rows or (SHOWN_MODELS if isinstance(candidates, Search) else None)
    return Table(
        "models", "Best models", table, caption, {"delta": _delta_kind(candidates)}, rows, shown
    )


def size_table(table: pd.DataFrame, criterion: str) -> Table:
    wanted = ("size", "terms", "deviance", "deviance_bound", "r2", criterion, "status")
    caption = " ".join(
        ["Size counts the coefficients besides the intercept.", *table.attrs["notes"]]
    )
    shown = [name for name in table if name in wanted]
    return Table("by_size", "Best model of each size", table, caption, shown_columns=shown)


def _delta_kind(candidates: Candidates) -> Kind:
    return "number" if candidates.criterion.name in ("cv", "adj_r2") else "score"


def importance_table(table: pd.DataFrame) -> Table:
    caption = (
        "Weight sums those of the models that hold the term. Noise is what a term of pure noise "
        "would earn in its place on average, and Noise 95 what it passes one time in twenty."
    )
    return Table("importance", "Importance of each term", table, caption, SHARES, SHOWN_TERMS)
