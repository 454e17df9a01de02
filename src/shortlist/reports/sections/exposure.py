"""The crude and the adjusted effect of the variable that a study is about, whatever they show."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from shortlist.core.kind import described
from shortlist.errors import ShortlistError, listing
from shortlist.inference.marginal.settings import levels_of
from shortlist.inference.marginal.tables import Marginals
from shortlist.inference.variables.effect import QUARTILES, Effect
from shortlist.inference.variables.listing import round_values, variables_in
from shortlist.inference.variables.scales import Estimates
from shortlist.options import ErrorOptions
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, or_gap
from shortlist.reports.sections.means import marginal_table
from shortlist.reports.selections import Selection
from shortlist.results.effect_words import NUMBERS, measure_name, spelled
from shortlist.results.findings import NO_INTERVALS
from shortlist.selection.global_model import GlobalModel
from shortlist.tables.cells import capitalised, percent
from shortlist.tables.document import Table
from shortlist.tables.rounding import with_interval

MOST_SPOKEN = 4  # comparisons
MEASURES = {"ratio": "risk ratio", "difference": "risk difference"}


def in_words(analysis: Analysis) -> Iterator[Block]:
    """For the conclusion."""
    adjusted, findings = _adjusted(analysis), analysis.findings
    words, models = findings.words(adjusted), _both(analysis)
    others = _adjusted_for(analysis)
    verdict = "has a clear effect" if findings.clear[adjusted] else "shows no clear effect"
    sizes = adjusted.against_first()
    spoken = sizes if 0 < len(sizes) <= MOST_SPOKEN else adjusted.overall
    said = [*words.sentences(spoken), *findings.discord(adjusted, spoken), *_one_part(adjusted)]
    opening = f"Adjusted for {others}, " * bool(others) + f"{words.name} {verdict} ({words.p})."
    yield " ".join([opening, *said])
    lines = [" ".join(words.sentences())] * bool(adjusted.partner or adjusted.bends)
    if "crude" in models and others and 0 < len(sizes) <= MOST_SPOKEN:
        crude = findings.words(models["crude"]).sentences(models["crude"].against_first())
        lines.append(
            " ".join(["Without adjustment:", crude[0][0].lower() + crude[0][1:], *crude[1:]])
        )
    if len(risks := _risk_rows(analysis, adjusted)) == len(MEASURES):
        ratio, difference = (with_interval(*row) for row in risks[list(NUMBERS)].to_numpy())
        lines.append(
            f"The {'adjusted ' * bool(others)}risk ratio for {risks.comparison[0]} is {ratio}, and "
            f"the risk difference {difference}. {_horizon(analysis)}".strip()
        )
    if lines:
        yield Items(lines)


def exposure(analysis: Analysis) -> Iterator[Block]:
    models, adjusted, naming = _both(analysis), _adjusted(analysis), analysis.naming
    name, others = naming.name(adjusted.name), _adjusted_for(analysis)
    text = f"The adjusted effect holds {others} fixed." if others else "Nothing is adjusted for."
    if others and isinstance(analysis, Selection):
        text += " It comes from the model with all of them, so no selection affects it."
    yield f"{text} It is an association: a cause of both that is not in the model would bias it."
    frames = []
    for model, effect in models.items():
        rows = analysis.findings.words(effect).rows(effect.against_first())
        rows = rows.assign(
            measure=measure_name(effect.estimates, naming), p_value=effect.test.p_value
        )
        frames.append(pd.concat([rows, _risk_rows(analysis, effect)]).assign(model=model))
    table = pd.concat(frames, ignore_index=True)
    table = table[["measure", "comparison", "model", *NUMBERS, "p_value"]]
    table = table.iloc[np.argsort(pd.factorize(table.measure + table.comparison)[0], kind="stable")]
    caption = f"Intervals are {percent(analysis.level)}. Each p is for {name} as a whole."
    if analysis.gives_chances:
        caption += (
            " Risk ratios and differences are standardised to the rows used. They do not hold if "
            f"rows were sampled by their outcome, as cases and controls are. {_horizon(analysis)}"
        )
    shown = table.assign(measure=table.measure.map(capitalised))
    title = f"Crude and adjusted effect of {name}"
    yield Table("exposure", title, table.reset_index(drop=True), caption.strip(), shown_frame=shown)
    if adjusted.partner or adjusted.bends:
        yield " ".join(analysis.findings.words(adjusted).sentences())
    yield from or_gap("The adjusted means", _means(analysis, adjusted))


def _one_part(effect: Effect) -> list[str]:
    """Even its crude effect may then be far from the ratio of the groups' means."""
    formula = effect.estimates.design.formula
    first, *others = {formula.terms[place].part for place in effect.variable.terms}
    own, other = ("zero", "count") if first else ("count", "zero")
    text = (
        f"The model has it in the {own} part alone, and leaves out any effect in the {other} part."
    )
    return [text] * (formula.two_part and not others)


def _adjusted(analysis: Analysis) -> Effect:
    if analysis.exposure is None:
        raise ShortlistError(NO_INTERVALS)
    return analysis.exposure


def _adjusted_for(analysis: Analysis) -> str:
    effect = _adjusted(analysis)
    others = [name for name in variables_in(effect.estimates.design.formula) if name != effect.name]
    return listing(map(analysis.naming.name, others))


def _both(analysis: Analysis) -> dict[str, Effect]:
    """The crude model keeps any offset, strata and random effects."""
    adjusted = _adjusted(analysis)
    design, own = adjusted.estimates.design, adjusted.variable
    inside = own.unshared(design.formula)
    if inside.all():
        return {"crude": adjusted}
    errors = analysis.whole.errors if analysis.whole else ErrorOptions()
    uncertainty = adjusted.estimates.uncertainty
    if design.response.proportions and uncertainty and not uncertainty.departs:
        errors = replace(errors, robust=errors.robust or False)  # the rows differ by the adjusters
    crude = GlobalModel(design.select(inside), errors).uncertainty if inside.any() else None
    if crude is None:
        return {"adjusted": adjusted}
    variable = variables_in(crude.fit.design.formula)[own.name]
    return {"crude": Effect(variable, Estimates.of(crude, analysis.level)), "adjusted": adjusted}


def _marginals(analysis: Analysis, effect: Effect) -> Marginals | None:
    uncertainty, design, name = effect.estimates.uncertainty, analysis.design, effect.name
    if uncertainty is None or name not in design.data.whole:
        return None
    numeric = levels_of(design, name) is None
    at = round_values(np.asarray(design.data[name]), QUARTILES) if numeric else None
    return Marginals.of(uncertainty, analysis.brief.predicting, analysis.level, name, at=at)


def _risk_rows(analysis: Analysis, effect: Effect) -> pd.DataFrame:
    marginals = _marginals(analysis, effect) if analysis.gives_chances else None
    if marginals is None:
        return pd.DataFrame()
    first, *others = map(spelled, marginals.means().iloc[:, 0])
    names = [f"{other} against {first}" for other in others]
    frames = [
        marginals.contrasts(scale, "none")
        .head(len(names))
        .assign(comparison=names, measure=measure)
        for scale, measure in MEASURES.items()
    ]
    return pd.concat(frames, ignore_index=True)[["measure", "comparison", *NUMBERS]]


def _means(analysis: Analysis, effect: Effect) -> Iterator[Block]:
    marginals = _marginals(analysis, effect)
    if marginals and (analysis.gives_chances or not described(analysis.design).relative):
        table = replace(marginals, original=effect.estimates.measure == "percent").means()
        what = "risk" if analysis.gives_chances else "mean"
        what = "chances" if marginals.uncertainty.fit.predictor.outcomes else what
        title = f"Adjusted {what} at each value of {analysis.naming.name(effect.name)}"
        yield marginal_table(analysis, "exposure_means", title, table)


def _horizon(analysis: Analysis) -> str:
    horizon = analysis.brief.predicting.horizon
    return "" if horizon is None else f"Risks are by time {spelled(float(horizon))}."
