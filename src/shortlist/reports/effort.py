"""How far a report's search and resampling go: by counting work, never by the clock.

Work is counted as the seconds that it should take on one core. docs/report.md outlines the rule.
"""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from shortlist.core.kind import FEW_EVENTS, kind_of, loss_scale_of
from shortlist.criteria import CV
from shortlist.design.design import Design
from shortlist.impute.design import imputations_of
from shortlist.impute.imputations import FEW
from shortlist.resampling.folds import sample_of
from shortlist.runtime.workers import Workers
from shortlist.selection.constraints import Constraints
from shortlist.selection.search import Search
from shortlist.splits.holdout import Holdout
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme

DRAWS = (500, 200, 100, 50, 20)
SEARCH_SECONDS, WEIGHING_SECONDS, BOOTSTRAP_SECONDS, VALIDATION_SECONDS = 6.0, 30.0, 8.0, 14.0
FEWEST_FOR_HOLDOUT = 2000  # rows or clusters; one hold-out of fewer is too noisy
ENOUGH_FOR_HOLDOUT = 30_000  # or events; with so many, further folds would tell nothing new
ROWS_PER_TERM = 10
WIDE_TERMS = (2, 10)
TERM_SECONDS = 3e-4  # to code one term in a resample
COLUMN_SECONDS = 5e-9  # for each cell, where ridge and lasso have many columns
PLAIN_FIT = 10  # times a fit in the search, which starts from a near one
SAMPLED_FITS, ROUGHLY_SAMPLED_FITS = 1000, 75  # for each term
CV_SEARCHES = 10
GAP_SECONDS, GAP_CELL_SECONDS = 1.5e-3, 1.5e-7  # to impute a column, and for each cell that it uses
WIDE_FIT = 40  # times the usual, unless linear: such a fit separates, which takes long to prove


class Costs(NamedTuple):
    cell: float  # seconds for each cell of the design, to set out a resample
    shrinkage: float  # likewise, for ridge and lasso with their tuning
    sure: int  # the most models for which a proof is expected
    hopeful: int  # the most for which it is tried
    wide: int  # the most for wide data, where every model is fitted


LINEAR = Costs(4e-8, 1.2e-7, 2**40, 2**100, 2**21)
ITERATED = Costs(2e-7, 8e-6, 2**24, 2**35, 2**13)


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


def separating_size(design: Design, kept: int) -> int | None:
    """For a long stepwise search of events: the terms past which draws of the rows separate.

    Such fits are slow, and mean nothing.
    """
    count, unit = kind_of(design).information(design)
    most = kept + max(int(count // FEW_EVENTS), WIDE_TERMS[1])
    return most if unit != "rows" and most < len(design.terms) else None


def feasible_search(
    design: Design, constraints: Constraints, by_size: bool
) -> tuple[Literal["exact", "both"], float]:
    """The method, and the work after which it is to settle for the best so far."""
    costs, models = _costs(design), constraints.count.models
    if models <= (costs.wide if is_wide(design) else costs.sure):
        return "exact", math.inf
    if is_wide(design) or by_size or models > costs.hopeful:
        return "both", math.inf
    return "exact", SEARCH_SECONDS


def effort_for(search: Search) -> Effort:
    design, costs = search.design, _costs(search.design)
    cells, terms = design.n * len(design.owner), len(design.terms)
    model = search.engine.seconds(int(search.found.models.size[0]))
    setting_out = costs.cell * cells * (WIDE_FIT if is_wide(design) and costs is ITERATED else 1)
    selection = TERM_SECONDS * terms + setting_out + PLAIN_FIT * model + _searching(search, model)
    selection *= CV_SEARCHES if search.criterion is CV else 1
    imputing, budget = _imputing(design), BOOTSTRAP_SECONDS
    if imputing:
        selection += imputing + 2 * (FEW * setting_out + PLAIN_FIT * search.global_seconds)
        selection += (CV_SEARCHES - 1) * imputing * (search.criterion is CV)
        budget *= 2
    draws = next((count for count in DRAWS if count * selection <= budget), DRAWS[-1])
    averages = search.enumerable or SAMPLED_FITS * terms * model <= WEIGHING_SECONDS
    weighed = search.count.models if search.enumerable else ROUGHLY_SAMPLED_FITS * terms
    shrinkage = cells * max(costs.shrinkage, COLUMN_SECONDS * len(design.owner))
    shrinkage = FEW * shrinkage + CV_SEARCHES * imputing if imputing else shrinkage
    fold = selection + shrinkage + averages * (selection + weighed * model)
    return Effort(draws, _folds(design, fold), averages)


def _imputing(design: Design) -> float:
    """The work of imputing one resample."""
    imputations = imputations_of(design)
    columns = len(imputations.gaps) + 3 * len(imputations.weighed) if imputations else 0
    return columns * (GAP_SECONDS + GAP_CELL_SECONDS * design.n * min(len(design.owner), 50))


def _searching(search: Search, model: float) -> float:
    """The work of one resample's search. Where that is long and hard to foresee, one is run."""
    design, models = search.design, search.count.models
    if search.plan.method == "exact" and is_wide(design):
        return min(models, 2**60) * model
    if search.plan.method != "exact":
        return search.meter.spent
    if search.plan.work_limit == math.inf:
        return math.isqrt(min(models, 2**120)) * model  # bounds prune the rest
    plan = replace(search.plan.for_resamples(), criterion=search.criterion)
    trial = plan.apply(design, search.seed, Workers())
    _ = trial.found
    return trial.meter.spent


def _costs(design: Design) -> Costs:
    return LINEAR if loss_scale_of(design).squares else ITERATED


def _folds(design: Design, seconds: float) -> Scheme:
    units = int(sample_of(design).units().max()) + 1
    if min(units, kind_of(design).information(design)[0]) >= ENOUGH_FOR_HOLDOUT:
        return Holdout(0.25)
    if 10 * seconds <= VALIDATION_SECONDS:
        return KFold()
    if 5 * seconds <= VALIDATION_SECONDS or units < FEWEST_FOR_HOLDOUT:
        return KFold(min(5, units))
    return Holdout(0.25)
