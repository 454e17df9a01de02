"""A paragraph to paste into a paper, and the call that repeats the report."""

import math
from collections.abc import Iterator

from shortlist.core.kind import kind_of
from shortlist.criteria import CV
from shortlist.errors import counted, listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Code
from shortlist.reports.sections import missing
from shortlist.reports.sections.data import family_words, how_drawn, model_count, rules_of
from shortlist.resampling.folds import described, grouping_of, groups_of
from shortlist.results.findings import RATE
from shortlist.results.set_summary import source_of_effects
from shortlist.results.wording import by_horizon, rows_used
from shortlist.selection.remarks import allowed_for
from shortlist.selection.search import Search

SEARCHES = {
    "forward": "a forward stepwise search",
    "backward": "a backward stepwise search",
    "both": "a stepwise search in both directions",
}


def methods(analysis: Analysis) -> Iterator[Block]:
    parts = (_model, _search, _inference, _resampling)
    software = f"We used shortlist {analysis.call.version}, with the random seed {analysis.seed}."
    sentences = [*(sentence for part in parts for sentence in part(analysis)), software]
    yield " ".join([*sentences, analysis.credit]).strip()
    call = analysis.call
    where = f", where {listing(call.unspelled)}" * bool(call.unspelled)
    folder = ", in the folder that holds the file" * bool(call.data.file)
    limit = " With a time limit, a faster or slower computer may find other models."
    yield f"This call repeats the report{folder}{where}.{limit * bool(analysis.plan.time_limit)}"
    yield Code(call.python)
    if command := call.command:
        yield "So does this command:"
        yield Code(command)


def _model(analysis: Analysis) -> Iterator[str]:
    design = analysis.models.design
    event = design.response.event
    weighted = f", {how_drawn(design)}" * bool(how_drawn(design))
    yield (
        f"The global model was the {family_words(design)} {design.formula.brief}, "
        f"with {rows_used(design)}{weighted}."
    )
    if event:
        yield f"The event was {event}."
    yield from filter(None, [kind_of(design).describe(design).fitting])
    yield from missing.in_methods(design)


def _search(analysis: Analysis) -> Iterator[str]:
    models, plan = analysis.models, analysis.plan
    candidates = models.candidates
    criterion = candidates.criterion.title
    if candidates.criterion.quasi and not candidates.adjusted:
        criterion += f" (ĉ = {candidates.scoring.dispersion:.2f}, from the global model)"
    if candidates.adjusted:
        criterion += (
            f", adjusted for {allowed_for(models.design)} (each model's Wald statistic against the "
            "global model, scaled by each term's design effect, stood in for its deviance)"
        )
    among = f"{model_count(analysis)} made from its terms"
    if plan.method != "exact":
        yield f"We chose among {among} by {criterion}, with {SEARCHES[plan.method]}."
    elif candidates.found.local:
        yield f"We fitted {among}, and ranked them by {criterion}."
    elif not models.exact and plan.time_limit is None:
        yield f"We searched {among} by {criterion}, without proof that none is better."
    elif not models.exact:
        limit = f"for at most {plan.time_limit:g} s" if plan.time_limit else "by branch and bound"
        yield f"We searched {among} by {criterion}, {limit}, without proving the whole ranking."
    elif candidates.criterion is CV:
        rule = "the one-standard-error rule" if plan.rule == "1se" else "the least error"
        scheme = described(plan.folds, models.design)
        yield f"Among {among}, we found the best of each size, and chose by {rule} in {scheme}."
    else:
        yield f"We ranked {among} by {criterion}, with an exact search."
    if plan.work_limit < math.inf:
        yield "In resamples, a long search gave its best model after a fixed amount of work."
    yield from (f"{rule}." for rule in rules_of(analysis))
    if analysis.averaged:
        enumerated = isinstance(candidates, Search) and candidates.enumerated
        how = "computed over all candidates" if enumerated else "estimated by MCMC over models"
        yield (
            f"Summed weights and full model averages were {how}, and each term's weight was "
            "compared with that of pure noise in its place."
        )


def _inference(analysis: Analysis) -> Iterator[str]:
    models = analysis.models
    if models.candidates.whole.intervals is None:
        yield "The global model could not be fitted, so we report no intervals for effects."
        return
    yield f"{source_of_effects(models)}, so that the selection does not affect them."
    alone = ", judging each kept term alone" * bool(analysis.plan.kept)
    if models.design.terms:
        yield f"We called an effect clear if it passed {RATE} (Benjamini–Hochberg){alone}."


def _resampling(analysis: Analysis) -> Iterator[str]:
    design = analysis.models.design
    if (draws := analysis.bootstrap.value) and analysis.models.n_models > 1:
        unit = "rows" if groups_of(design) is None else f"whole {grouping_of(design)}"
        failed = f", of which {draws.failed:,} failed" * bool(draws.failed)
        count = counted(draws.replicates, "bootstrap draw")
        yield f"To judge its stability, we repeated the selection on {count} of {unit}{failed}."
    if validated := analysis.validation.value:
        yield (
            f"We measured prediction ({listing(validated.procedures)}) by "
            f"{validated.method.scheme}, repeating all selection and tuning on the training "
            "rows alone."
        )
        yield from filter(None, [by_horizon(analysis.predicting)])
        if {"ridge", "lasso"} & set(validated.procedures):
            yield f"Penalties were tuned by {described(analysis.effort.folds, design)}."
    yield from missing.in_resampling(design)
