"""The sentences and tables of a model set's summary. The report uses them too."""

from collections.abc import Mapping
from itertools import compress

import numpy as np
import pandas as pd

from shortlist.core.kind import described
from shortlist.criteria import CV
from shortlist.design.naming import Naming
from shortlist.errors import counted, listing
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.variables.curves import readable_parameters
from shortlist.resampling import folds
from shortlist.results.findings import RATE
from shortlist.results.model import Model
from shortlist.results.wording import capitalised, percent, rows_used
from shortlist.selection.candidates import Candidates
from shortlist.selection.remarks import allowed_for
from shortlist.selection.search import Search
from shortlist.selection.tabulation import standing_table
from shortlist.selection.uninformative import NEAR_BEST
from shortlist.tables.cells import format_value
from shortlist.tables.document import Kind, Table
from shortlist.tables.rounding import times, with_interval

SHOWN_MODELS = 10
SHOWN_TERMS = 60
DECISIVE = 0.9  # the weight at which one model stands alone
SHARES: dict[str, Kind] = dict.fromkeys(("noise", "noise_95", "mc_error"), "share")


def what_was_tried(candidates: Candidates) -> str:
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
        return (
            f"Fitted all {count} models {by}. Such a likelihood can have several peaks, so the "
            "ranking is not proven exact."
        )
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
            if of_all and first.weight >= DECISIVE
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


def source_of_effects(candidates: Candidates) -> str:
    """Where there are intervals: a sentence that lacks its full stop."""
    whole, level = candidates.whole, percent(candidates.level)
    assert whole.intervals is not None
    kind, source = ("approximate ", "debiased lasso") if whole.debiased else ("", "global model")
    return (
        f"Estimates and {kind}{level} confidence intervals come from the {source} "
        f"({whole.intervals.method})"
    )


def effects_table(candidates: Candidates, table: pd.DataFrame) -> Table:
    whole, sentences = candidates.whole, []
    if whole.intervals:
        alone = "; a kept term is judged alone" * bool(whole.kept)
        sentences.append(f"{source_of_effects(candidates)}, so the search does not affect them.")
        sentences.append(f"A clear effect passes {RATE}{alone}.")
    if "frequency" in table:
        sentences.append(
            "Frequency is the share of bootstrap draws in which the selection chose the term."
        )
    if "averaged" in table and candidates.criterion.penalty:
        sentences.append("Averaged is the mean over all models by weight.")
    if (about := described(candidates.design)).scale:
        sentences.append(about.reading or f"Effects are on the {about.scale} scale.")
    shown = [name for name in table.dropna(axis=1, how="all") if whole.intervals or name != "clear"]
    table, rows = _shortened(candidates, table)
    return Table("effects", "Effects", table, " ".join(sentences), {}, rows, shown)


def _shortened(candidates: Candidates, table: pd.DataFrame) -> tuple[pd.DataFrame, int | None]:
    """Some rows of `tidy()`, and how many to show. If not all, the kept and the clearest lead."""
    whole = candidates.whole
    if whole.intervals and (whole.fit or len(table) <= SHOWN_TERMS):
        return table, None
    doubt = table.p_value if whole.intervals else -table.frequency
    searched = ~np.isin(whole.parameters.owner[table.index], [-1, *whole.kept])
    return table.iloc[np.lexsort([doubt, searched])], SHOWN_TERMS


def hypotheses_table(models: Mapping[str, Model], level: float) -> Table:
    """Each hypothesis's own effects, side by side."""
    tables, columns = [], {}
    units: dict[str, list[str]] = {}
    for name, model in models.items():
        description, effects = described(model.design), model.fit.parameters.effects
        unit = (
            f"{description.ratio}s"
            if description.ratio
            else f"effects on the {description.scale} scale"
            if description.scale
            else "differences"
        )
        units.setdefault(unit, []).append(name)
        own = model.tidy(exponentiate=bool(description.ratio))[effects]
        own = own[[*model.fit.parameters.labels(), "estimate", "conf_low", "conf_high"]]
        tables.append(own.assign(model=name, scale=unit))
        cells = map(with_interval, own.estimate, own.conf_low, own.conf_high)
        columns[name] = dict(zip(model.fit.parameters.named(effects), cells, strict=True))
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "model", table.pop("model"))
    beside = pd.DataFrame({name: cells for name, cells in columns.items() if cells}).fillna("")
    beside.insert(0, " " if "term" in beside else "term", beside.index)
    what = listing(
        unit + f" ({listing(names)})" * (len(units) > 1) for unit, names in units.items()
    )
    caption = (
        f"{capitalised(what)}, with {percent(level)} intervals. Each holds for its "
        "hypothesis as planned; those of the winner alone would flatter it."
    )
    shown = beside.reset_index(drop=True)
    return Table("hypotheses", "Each hypothesis's own effects", table, caption, shown_frame=shown)


def ratios_table(candidates: Candidates, table: pd.DataFrame) -> Table | None:
    ratio, effects = described(candidates.design).ratio, readable_parameters(candidates.centred)
    if not (ratio and candidates.whole.intervals and effects.any()):
        return None
    table, rows = _shortened(candidates, as_ratios(table[effects], candidates.design))
    table = table.drop(columns=table.columns.intersection(["std_error", "p_value", "weight"]))
    shown = list(table.dropna(axis=1, how="all"))
    caption = "The same effects as ratios, where 1 means no effect."
    return Table("ratios", f"{capitalised(ratio)}s", table, caption, {}, rows, shown)
