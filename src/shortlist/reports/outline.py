"""Which sections each kind of study has, and in what order."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from shortlist.errors import listing
from shortlist.inference.marginal.settings import levels_of, variables_of
from shortlist.inference.retransforming import untransformed
from shortlist.reports.analysis import Analysis, Planned
from shortlist.reports.content import Block
from shortlist.reports.sections import (
    candidates,
    checks,
    conclusion,
    data,
    effects,
    exposure,
    means,
    methods,
    performance,
    predictions,
    ranking,
    stability,
)
from shortlist.reports.selections import Compared, Searched


class Part(NamedTuple):
    title: str
    blocks: Callable[[Any], Iterator[Block]]  # of the analysis


def title_of(analysis: Analysis) -> str:
    response, naming = untransformed(analysis.design.formula.response), analysis.naming
    outcome, event = naming.variable(response), analysis.design.response.event or ""
    if len(names := response.names()) > 1:  # as in Surv(time, dead) and cbind(dead, alive)
        outcome = next((naming.name(name) for name in names if name in event.split()), outcome)
    if analysis.brief.exposure:
        return f"How is {naming.name(analysis.brief.exposure)} related to {outcome}?"
    if analysis.brief.test or not (analysis.whole or isinstance(analysis, Searched | Compared)):
        return f"How well can {outcome} be predicted?"
    return f"What explains {outcome}?"


def formula_of(analysis: Analysis) -> str:
    if isinstance(analysis, Compared):
        return f"{analysis.design.formula.response.label}, under {listing(analysis.hypotheses)}"
    return analysis.design.formula.brief


def outline_of(analysis: Analysis) -> dict[str, Part]:
    """By the keys that other sections refer to. What the study is about comes first."""
    brief, own = analysis.brief, _own_parts(analysis)
    lead: dict[str, Part] = {}
    if brief.exposure:
        name = analysis.naming.name(brief.exposure)
        lead["data"] = Part(f"The subjects, by {name}", data.the_data)
        lead["exposure"] = Part(f"The effect of {name}", exposure.exposure)
    if brief.test:
        lead["test"] = Part("Performance on the test table", performance.on_test_table)
    ending = {
        "performance": Part("Performance on unseen rows", performance.performance),
        "predictions": Part("Predictions and the fitted equation", predictions.predictions),
    }
    if brief.exposure and not brief.test:
        own.pop("stability", None)
        ending.clear()
    elif isinstance(analysis, Planned) and _is_experiment(analysis):
        del ending["performance"]
    parts = {"conclusion": Part("Conclusion", conclusion.conclusion)} | lead
    parts |= {key: part for key, part in own.items() if key not in lead}
    return parts | ending | {"methods": Part("Methods", methods.methods)}


def _own_parts(analysis: Analysis) -> dict[str, Part]:
    the_data = {"data": Part("The data", data.the_data)}
    stable = {"stability": Part("Stability of the selection", stability.stability)}
    if isinstance(analysis, Searched):
        return the_data | {
            "candidates": Part("The candidate set", candidates.candidate_set),
            "checks": Part("Checks of the global model", checks.checks),
            "ranking": Part("The comparison", ranking.ranking),
            "effects": Part("Effects and effect sizes", effects.after_search),
            **stable,
        }
    if isinstance(analysis, Compared):
        return {
            "ranking": Part("The hypotheses", ranking.ranking),
            "effects": Part("Each hypothesis's own effects", effects.of_hypotheses),
            **the_data,
            "checks": Part("Checks of the best model", checks.checks),
            **(stable if analysis.draws else {}),
        }
    if isinstance(analysis, Planned):
        tests = {"means": Part("Tests, means and contrasts", means.means)}
        return {
            **(tests if analysis.design.terms else {}),
            **the_data,
            "checks": Part("Checks of the model", checks.checks),
            "effects": Part("Coefficients and effect sizes", effects.as_planned),
        }
    return the_data | {"effects": Part("The shrunken model", effects.shrunken)}


def _is_experiment(analysis: Planned) -> bool:
    """A model of factors alone predicts only the means that the report gives anyway."""
    design, brief = analysis.design, analysis.brief
    asked = brief.test or brief.folds or brief.replicates
    return not asked and all(levels_of(design, name) is not None for name in variables_of(design))
