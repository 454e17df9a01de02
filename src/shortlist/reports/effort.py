"""How far a report's search and resampling go: by rows, terms and family, never by the clock.

Work is counted in steps of about equal cost. docs/report.md states the rule.
"""

import math
from typing import NamedTuple

import numpy as np

from shortlist.core.kind import loss_scale_of
from shortlist.criteria import CV
from shortlist.design.design import Design
from shortlist.resampling.folds import sample_of
from shortlist.selection.constraints import Constraints
from shortlist.selection.search import SearchPlan
from shortlist.splits.holdout import Holdout
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme

DRAWS = (500, 200, 100, 50, 20)
BOOTSTRAP_STEPS = 200_000_000
VALIDATION_STEPS = 600_000_000
WIDE_SEARCH_STEPS = 15_000_000
FEWEST_FOR_HOLDOUT = 2000  # rows or clusters; one hold-out of fewer is too noisy
ROWS_PER_TERM = 10
WIDE_TERMS = (2, 10)


class Costs(NamedTuple):
    fit: int  # steps for each cell of the design
    shrinkage: int  # likewise, for ridge and lasso with their tuning
    model: int  # steps for each model tried
    weighed: int  # the most models that an average visits
    exact: int  # the most models for an exact search by default


class Effort(NamedTuple):
    draws: int
    folds: Scheme
    averages: bool  # whether to weigh all the models, for importance and the average

    @property
    def fewer_draws(self) -> bool:
        return self.draws < DRAWS[0]

    @property
    def fewer_folds(self) -> bool:
        return not isinstance(self.folds, KFold) or self.folds.folds is not None


def is_wide(design: Design) -> bool:
    return len(design.owner) >= design.n


def term_limit(design: Design, kept: int) -> int:
    """For wide data: a term for every ten rows, or ten of the rarer outcome."""
    rows = design.n
    if design.response.classes:
        rows = int(min(design.y.sum(), rows - design.y.sum()))
    return kept + int(np.clip(rows // ROWS_PER_TERM, *WIDE_TERMS))


def feasible_method(design: Design, constraints: Constraints) -> str:
    costs = _costs(design)
    reach = WIDE_SEARCH_STEPS // costs.model if is_wide(design) else costs.exact
    return "exact" if constraints.count.models <= reach else "both"


def effort_for(design: Design, plan: SearchPlan, global_fits: bool) -> Effort:
    costs, cells = _costs(design), design.n * len(design.owner)
    models = plan.constraints.count.models
    tried = models if is_wide(design) else math.isqrt(models)  # bounds prune the rest
    if plan.method != "exact":
        tried = len(design.terms) * plan.constraints.space.max_terms
    search = (costs.fit * cells + costs.model * tried) * (10 if plan.criterion is CV else 1)
    draws = next((count for count in DRAWS if count * search <= BOOTSTRAP_STEPS), DRAWS[-1])
    weighing = costs.model * min(models, costs.weighed)
    averages = global_fits or 5 * weighing <= VALIDATION_STEPS
    fold = search + costs.shrinkage * cells + weighing * averages
    return Effort(draws, _folds(design, fold), averages)


def _costs(design: Design) -> Costs:
    if loss_scale_of(design).squares:
        return Costs(1, 3, 7, 2**24, 2**40)
    fit = 200 if is_wide(design) else 5  # a wide fit separates, which takes long to prove
    sampled = max(2**16, 2000 * len(design.terms))
    return Costs(fit, 200, design.n + 10 * len(design.owner), sampled, 2**24)


def _folds(design: Design, steps: int) -> Scheme:
    units = int(sample_of(design).units().max()) + 1
    if 10 * steps <= VALIDATION_STEPS:
        return KFold()
    if 5 * steps <= VALIDATION_STEPS or units < FEWEST_FOR_HOLDOUT:
        return KFold(min(5, units))
    return Holdout(0.25)
