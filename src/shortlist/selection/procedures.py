"""Selecting and averaging, as procedures that validation can redo."""

from dataclasses import dataclass

import numpy as np

from shortlist.core.kind import fit_design
from shortlist.criteria import CV
from shortlist.design.design import Design
from shortlist.inference.translation import translate
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.resampling.refit import converged
from shortlist.runtime.workers import Workers
from shortlist.selection.averaging import average
from shortlist.selection.candidates import Candidates, Plan
from shortlist.selection.comparison import Comparison
from shortlist.selection.remarks import centring_notes
from shortlist.selection.search import SearchPlan


@dataclass(frozen=True)
class Selecting(Procedure):
    plan: Plan

    def caveats(self, design: Design) -> list[str]:
        return [
            *centring_notes(design.centred()),
            "A draw that leaves a term out counts it as zero. The spread shows how the selection "
            "varies; for intervals that cover weak effects too, use the model set's tidy().",
        ]

    def candidates(self, design: Design, rng: np.random.Generator) -> Candidates:
        design.reader.check_varies(design.formula, design.response)
        return self.plan.for_resamples().apply(design, int(rng.integers(2**32)), Workers())


@dataclass(frozen=True)
class BestSubset(Selecting):
    @property
    def label(self) -> str:
        if not isinstance(self.plan, SearchPlan):
            return "best hypothesis"
        return "best subset" if self.plan.method == "exact" else f"stepwise ({self.plan.method})"

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        return best_outcome(self.candidates(design, rng), strict=True)


@dataclass(frozen=True)
class Averaging(Selecting):
    kind: str = "full"

    @property
    def label(self) -> str:
        return "average"

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        return averaged_outcome(self.candidates(design, rng), self.kind)


def draws_for_stability(candidates: Candidates) -> int:
    """Fewer bootstrap draws where each search is slow, by a rule that repeats on any computer."""
    plan, effort = candidates.plan, candidates.count.models
    if isinstance(plan, SearchPlan) and (plan.method != "exact" or plan.time_limit):
        effort = (
            2**30
            if plan.time_limit
            else candidates.design.n * len(candidates.design.terms) ** 2 // 8
        )
    effort *= 1 if candidates.whole.losses.squares else 256
    if len(candidates.design.completions) > 1:  # each draw, and each fold in it, is imputed
        effort = 2**30 if candidates.criterion is CV else max(effort, 2**20)
    return 200 if effort <= 2**17 else 50 if effort <= 2**20 else 20


def best_outcome(candidates: Candidates, strict: bool = False) -> Outcome:
    fit = fit_design(candidates.design_of(0, centred=True))
    fit, inside, name = converged(fit) if strict else fit, candidates.found.models.inside[0], None
    if isinstance(candidates, Comparison):
        name = candidates.names[0]
        if not candidates.is_on_scale(fit):
            unknown = np.full(len(candidates.whole.parameters), np.nan)
            return Outcome(unknown, inside, candidates.predictor_of(fit), None, name)
    part = translate(fit, candidates.centred)
    return Outcome(part.estimates, inside, candidates.predictor_of(fit), part.entangled, name)


def averaged_outcome(candidates: Candidates, kind: str) -> Outcome:
    """A term counts as included if the models that hold it have most of the weight."""
    design, moments = candidates.design, candidates.moments
    estimates = average(candidates, kind).estimates
    fit = candidates.whole.fit if design.absent_levels() else None
    entangled = fit.entangled if fit else None
    return Outcome(estimates, moments.importance > 0.5, candidates.averaged(), entangled)
