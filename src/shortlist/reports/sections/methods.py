"""A paragraph to paste into a paper, its references, and the call that repeats the report."""

import math
from collections.abc import Iterator

from shortlist.core.kind import described, kind_of
from shortlist.criteria import CV
from shortlist.errors import counted, listing
from shortlist.inference.retransforming import transform_of
from shortlist.reports.analysis import Analysis, Planned, Shrunk
from shortlist.reports.content import Block, Code, Items
from shortlist.reports.references import Bibliography
from shortlist.reports.sections import missing
from shortlist.reports.sections.candidates import a_model, model_count, rules_of
from shortlist.reports.sections.data import how_drawn
from shortlist.reports.sections.means import factors_shown
from shortlist.reports.selections import Compared, Searched, Selection
from shortlist.reports.subjects import Group
from shortlist.resampling import folds
from shortlist.results.findings import RATE
from shortlist.results.set_effects import source_of_effects
from shortlist.results.shrinkage_summary import choice_of_penalty
from shortlist.results.verdicts import spoken
from shortlist.results.wording import by_horizon, rows_used
from shortlist.selection.remarks import allowed_for
from shortlist.selection.search import Search
from shortlist.tables.cells import format_value, percent

SEARCHES = {
    "forward": "a forward stepwise search",
    "backward": "a backward stepwise search",
    "both": "a stepwise search in both directions",
}
# Of a fit's own measures, those that a reader needs to repeat or judge it.
SHAPES = {"theta": "θ", "precision": "The precision φ", "dispersion": "The dispersion"}


def methods(analysis: Analysis) -> Iterator[Block]:
    brief, call, design = analysis.brief, analysis.brief.call, analysis.design
    bibliography = Bibliography(design.data.whole)
    opening = bibliography.citing(_opening(analysis), described(design).sources)
    parts = (_model, _selection, _inference, _resampling)
    sentences = [bibliography.citing(each) for part in parts for each in part(analysis) if each]
    software = f"We used shortlist {call.version}, with the random seed {brief.seed}."
    yield " ".join([opening, *sentences, software, brief.credit]).strip()
    if bibliography.references:
        yield Items(bibliography.references)
    where = f", where {listing(call.unspelled)}" * bool(call.unspelled)
    folder = ", in the folder that holds the file" * bool(call.data.file)
    timed = isinstance(analysis, Searched) and bool(analysis.plan.time_limit)
    limit = " With a time limit, a faster or slower computer may find other models."
    yield f"This call repeats the report{folder}{where}.{limit * timed}"
    yield Code(call.python)
    if command := call.command:
        yield "So does this command:"
        yield Code(command)


def _opening(analysis: Analysis) -> str:
    design = analysis.design
    rows = rows_used(design) + f", {how_drawn(design)}" * bool(how_drawn(design))
    if isinstance(analysis, Compared):
        models = (
            f'"{name}", {a_model(model.design)}, {model.design.formula.brief}'
            for name, model in analysis.models.models.items()
        )
        return f"On the same {rows}, we fitted these hypotheses: {'; '.join(models)}."
    fitted = "The global model was" if isinstance(analysis, Searched) else "We fitted"
    return f"{fitted} {a_model(design)}, {design.formula.brief}, with {rows}."


def _model(analysis: Analysis) -> Iterator[str]:
    design, model = analysis.design, analysis.checked
    response, own = design.response, kind_of(model.design).glance(model.fit) if model else {}
    if response.proportions or response.classes:
        events = own.get("events") or round(float(Group(design).counts @ design.y), 6)
        what = f"The event was {response.event}, and there" if response.event else "There"
        yield f"{what} were {format_value(events, 'count')} events."
    for name in SHAPES.keys() & own.keys():
        yield f"{SHAPES[name]} was estimated as {own[name]:.3g}."
    yield described(model.design if model else design).fitting
    yield from missing.in_methods(design)


def _selection(analysis: Analysis) -> Iterator[str]:
    if isinstance(analysis, Searched):
        yield from _search(analysis)
    elif isinstance(analysis, Compared):
        weights = ", and gave them Akaike weights" * analysis.weighed
        yield f"We ranked them by {_criterion(analysis)}{weights}."
    elif isinstance(analysis, Shrunk):
        yield f"Its coefficients were shrunk by {spoken(analysis.result.procedure.label)}."
        yield choice_of_penalty(analysis.result.tuning)


def _criterion(analysis: Selection) -> str:
    candidates = analysis.models.candidates
    if candidates.adjusted:
        return (
            f"{candidates.criterion.title}, adjusted for {allowed_for(analysis.design)}: each "
            "model's Wald statistic against the global model, scaled by each term's design effect, "
            "stood in for its deviance"
        )
    if candidates.criterion.quasi:
        dispersion = candidates.scoring.dispersion
        return f"{candidates.criterion.title} (ĉ = {dispersion:.2f}, from the global model)"
    return candidates.criterion.title


def _search(analysis: Searched) -> Iterator[str]:
    models, plan, candidates = analysis.models, analysis.plan, analysis.models.candidates
    among, criterion = f"{model_count(analysis)} made from its terms", _criterion(analysis)
    if plan.method != "exact":
        yield f"With {SEARCHES[plan.method]}, we chose among {among} by {criterion}."
    elif candidates.found.local:
        yield f"We fitted {among}, and ranked them by {criterion}."
    elif not models.exact:
        limit = f"for at most {plan.time_limit:g} s" if plan.time_limit else "by branch and bound"
        yield f"We searched {among} {limit}, and ranked those that we found by {criterion}."
        yield "The whole ranking was not proven."
    elif candidates.criterion is CV:
        rule = "the one-standard-error rule" if plan.rule == "1se" else "the least error"
        scheme = folds.described(plan.folds, models.design)
        yield f"Among {among}, we found the best of each size, and chose by {rule} in {scheme}."
    else:
        yield f"With an exact search, we ranked {among} by {criterion}."
    if plan.work_limit < math.inf:
        yield "In resamples, a long search gave its best model after a fixed amount of work."
    yield from (f"{rule}." for rule in rules_of(analysis))
    if analysis.averaged and "stability" in analysis.numbers:
        enumerated = isinstance(candidates, Search) and candidates.enumerated
        how = "computed over all candidates" if enumerated else "estimated by MCMC over models"
        yield (
            f"Summed weights and full model averages were {how}, and each term's weight was "
            "compared with that of pure noise in its place."
        )


def _inference(analysis: Analysis) -> Iterator[str]:
    design, model, effects = analysis.design, analysis.checked, analysis.findings.effects
    if isinstance(analysis, Searched):
        if analysis.models.candidates.whole.intervals is None:
            yield "The global model could not be fitted, so we report no intervals for effects."
            return
        source = source_of_effects(analysis.models.candidates)
        yield f"{source}, so that the selection does not affect them."
    elif model:
        method = model.uncertainty.method
        yield f"The {percent(analysis.level)} confidence intervals are from {method}."
    if model and model.fit.firth:
        yield "The estimates have Firth's penalty."
    if len(effects) > 1:
        alone = ", judging alone any that was named beforehand" * any(e.planned for e in effects)
        yield (
            "We tested all the terms of each variable jointly, and called its effect clear if it "
            f"passed {RATE}{alone}."
        )
    means = isinstance(analysis, Planned) and bool(factors_shown(analysis))
    if means or (
        analysis.brief.exposure and (analysis.gives_chances or not described(design).relative)
    ):
        what = "Risks" if analysis.gives_chances else "Means"
        yield f"{what} were standardised to the rows used, with errors by the delta method."
        if transform_of(design.formula.response) and effects and effects[0].estimates.log_base:
            yield "They were put in the response's own units by smearing."
    if any(size.change.among > 2 for effect in effects[:50] for size in effect.overall):
        yield "Contrasts among three or more levels allowed for their number by Tukey's rule."


def _resampling(analysis: Analysis) -> Iterator[str]:
    design, selects = analysis.design, analysis.result.procedure.selects
    if draws := analysis.drawn:
        unit = "rows" if folds.groups_of(design) is None else f"whole {folds.grouping_of(design)}"
        failed = f", of which {draws.failed:,} failed" * bool(draws.failed)
        count = counted(draws.replicates, "bootstrap draw")
        yield f"We repeated the {'selection' if selects else 'fit'} on {count} of {unit}{failed}."
    validated = analysis.validated
    if validated:
        redone = "repeating all selection and tuning" if selects else "refitting"
        names = f" ({listing(validated.procedures)})" * (len(validated.procedures) > 1)
        yield (
            f"We measured prediction{names} by {validated.method.scheme}, {redone} on the training "
            "rows alone."
        )
        if isinstance(analysis, Searched) and {"ridge", "lasso"} & set(validated.procedures):
            yield f"Penalties were tuned by {folds.described(analysis.effort.folds, design)}."
        yield from missing.in_resampling(design)
    if analysis.tested:
        yield f"We validated {analysis.predicts}, unchanged, on {analysis.tested.method.scheme}."
    if (validated or analysis.tested) and analysis.gives_chances:
        yield "We judged its chances by their discrimination, calibration and net benefit."
        yield by_horizon(analysis.brief.predicting)
