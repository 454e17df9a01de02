"""The submodels of one formula."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import Searcher, fit_design
from shortlist.core.predictor import Predictor
from shortlist.criteria import AIC, CP, CV, Criterion
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.kernels.admissible import droppable
from shortlist.kernels.listing import distinct, joined, rows_of
from shortlist.kernels.subsets import Engine, Found, Meter, Models, Moments, Ranking
from shortlist.resampling.tuning import Curve, tuning_curve
from shortlist.runtime.blas import single_threaded_blas
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.selection.candidates import Candidates, Plan, in_order
from shortlist.selection.constraints import Constraints
from shortlist.selection.counting import Count
from shortlist.selection.engines import engine_for, leaning_terms, wald_engine
from shortlist.selection.noise import noise_among_subsets
from shortlist.selection.scoring import Scoring
from shortlist.selection.stepwise import Walk
from shortlist.selection.waiting import Allowance, unwieldy_term

METHODS = ("exact", "forward", "backward", "both")
ENUMERATE_WITHIN = 16  # times `top`: so few models are quicker visited once than bounded first
CENSUS_SECONDS, CENSUS_SHARE = 20.0, 0.1  # of a time limit
LEADING_ROWS = 500
WIDE_EFFORT = 256  # times what can be enumerated: without a global fit, bounds prune little
RESAMPLE_SHARE = 0.03  # of a limit on work: the best model is found long before it is proven
FOLD_SHARE = 0.1  # of a time limit, for each fold of the criterion cv


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchPlan(Plan):
    constraints: Constraints
    method: str = "exact"
    time_limit: float | None = None
    work_limit: float = math.inf  # for the ranking, on a `Meter`
    rough: bool = False  # sampled averages need only be good enough to predict with

    @property
    def kept(self) -> tuple[int, ...]:
        return self.constraints.kept

    def for_resamples(self) -> "SearchPlan":
        return replace(self, rough=True, work_limit=RESAMPLE_SHARE * self.work_limit)

    def apply(self, design: Design, seed: int, workers: Workers, top: int = 1) -> "Search":
        return Search(self, design, seed, workers, top)


class Search(Candidates):
    plan: SearchPlan

    def __init__(
        self, plan: SearchPlan, design: Design, seed: int, workers: Workers, top: int
    ) -> None:
        super().__init__(plan, design, seed, workers)
        self.top, self.constraints = top, plan.constraints
        self.allowance = Allowance(plan.time_limit, plan.rough)
        self.meter = Meter(plan.work_limit)

    @property
    def count(self) -> Count:
        return self.constraints.count

    @property
    def interrupted(self) -> bool:
        return self.allowance.interrupted

    @lazy
    def _fitting(self) -> Searcher:
        widening = 1.0 if self.whole.losses.squares else self.widening
        return engine_for(self.centred, self.constraints, widening)

    @lazy
    def _chosen(self) -> Searcher:
        if self.adjusted and self.whole.distances:
            return wald_engine(self.whole.distances, self.constraints.space)
        return self._fitting

    @property
    def engine(self) -> Engine:
        return self._chosen.engine

    @property
    def global_seconds(self) -> float:
        """What its own engine takes for the largest model, even where Wald's statistics rank."""
        return self._fitting.engine.seconds(self.largest_size)

    def can_adjust(self) -> bool:
        return super().can_adjust() and not leaning_terms(self.design, self.constraints.space)

    def as_fitted(self, models: Models) -> Models:
        return self._fitting.engine.evaluate(models.inside) if self.adjusted else models

    @lazy
    def _listed_as_fitted(self) -> Models:
        return self.as_fitted(self.found.models)

    def likelihoods(self) -> tuple[Models, Ints, Floats]:
        models, scoring = self._listed_as_fitted, Scoring(AIC, self.whole.losses)
        return models, scoring.parameters(models.size), scoring.loglik(models)

    def scoring_by(self, criterion: Criterion) -> Scoring:
        if criterion is not CP or not self.global_fits:
            return super().scoring_by(criterion)
        # The engine has reduced the rows already.
        whole = self._fitting.engine.evaluate(np.ones((1, len(self.design.terms)), bool))
        spare = self.design.n - whole.size[0] - self.whole.losses.base
        return self.whole.scoring(CP, float(whole.loss[0] / spare))

    @lazy
    def size_cap(self) -> int | None:
        """Near saturation any terms fit well, so wide data stop at half as many as rows."""
        limited = self.constraints.space.max_terms < len(self.design.terms)
        few = self.plan.method == "exact" and self.criterion is not CV
        return None if self.global_fits or limited or few else self.design.n // 2

    @lazy
    def ranking(self) -> Ranking:
        return self.scoring.ranking(len(self.whole.parameters), self.size_cap)

    @single_threaded_blas()
    def start(self) -> None:
        if self.plan.time_limit is not None:
            with self.allowance.preparing(self.design):
                _ = self.ranking
        plain = self.plan.method == "exact" and self.global_fits and self.criterion is not CV
        local = self.plan.time_limit is None and self.workers.executor is None
        # A caller who lists one model often wants only by_size() or resamples, which search anew.
        if not (
            self.top == 1 and plain and local and np.isfinite(self.ranking.scale[self.largest_size])
        ):
            super().start()
        _ = self.engine

    def rank(self) -> tuple[Found, Floats, Curve | None]:
        self._check_within_reach()
        if self.criterion is CV:
            return self._cross_validated()
        found = self._best_found
        if not len(found.models.size):
            raise self.undefined()
        return found, self.scoring.scores(found.models), None

    @lazy
    def _best_found(self) -> Found:
        few = self.count.models <= min(ENUMERATE_WITHIN * self.top, self._chosen.enumerable)
        # A visit to each model that is cut short has seen only the largest, so it must be quick.
        time = min(CENSUS_SECONDS, CENSUS_SHARE * self.allowance.limit)
        few = few and self.count.models * self.engine.seconds(self.largest_size // 2) <= time
        if self.plan.method == "exact" and self.criterion.penalty and self.top > 1 and few:
            return self._census[0]
        with self.allowance.part(self.workers, self.describe_gap) as control:
            control = replace(control, meter=self.meter)
            if self.plan.method != "exact":
                return self._walk.run(self.global_fits, control)
            return self.engine.best(self.ranking, self.top, control)

    @lazy
    def _walk(self) -> Walk:
        return Walk(self.engine, self.constraints.space, self.ranking, self.top, self.plan.method)

    @lazy
    def _by_size(self) -> Found:
        if self.plan.method != "exact":
            _ = self._best_found
            with self.allowance.part(self.workers, anew=True) as control:
                return self._walk.by_size(control)
        spare = self.design.n - self.whole.losses.base - self.whole.losses.extra
        largest = min(len(self.whole.parameters) - self.whole.losses.base, self.size_cap or spare)
        with self.allowance.part(
            self.workers, lambda _: unwieldy_term(self.design), anew=True
        ) as control:
            return self.engine.best_by_size(largest, control)

    def by_size(self) -> Found:
        return self._by_size

    @lazy
    def _census(self) -> tuple[Found, Moments | None]:
        with self.allowance.part(self.workers) as control:
            return self.engine.enumerate(self.ranking, self.top, control)

    @property
    def enumerable(self) -> bool:
        return self.count.models <= self._chosen.enumerable

    @property
    def enumerated(self) -> bool:
        """Whether weights and averages run over every admissible model."""
        return self.enumerable and self._census[1] is not None

    def weigh(self) -> Moments:
        if not (self.enumerated and (moments := self._census[1])):
            start = self.found.models.inside[0]
            with self.allowance.part(self.workers) as control:
                moments = self.engine.sample(self.ranking, start, self.seed, control)
        distances = self.whole.distances if self.adjusted else None
        return distances.completed(moments) if distances else moments

    def best_score(self) -> float | None:
        if not self.enumerated:
            return None
        return float(self.scoring.scores(rows_of(self._census[0].models, slice(1)))[0])

    @property
    def failures(self) -> int:
        """How many fits did not converge, among those that the table and its weights rest on."""
        weighed = self.criterion.penalty and self.enumerated
        return max(self.found.failures, self._census[0].failures if weighed else 0)

    @property
    def gap(self) -> float:
        """By how much, in the criterion's units, an unlisted model may beat the first."""
        return self._gap_of(self.found)

    def _gap_of(self, found: Found) -> float:
        if found.proven or found.bound is None or not len(found.models.size):
            return 0.0 if found.proven and not found.local else math.inf
        best = self.ranking.scores(found.models.size, found.models.loss)[0]
        return self.scoring.gap(float(best), float(found.bound[0]))

    def describe_gap(self, found: Found) -> str:
        """Of a search that has not ended."""
        if (gap := self._gap_of(found)) == 0:
            return "The first model is proven to be the best; better runners-up may exist."
        words = f"No model can beat the first by more than {gap:.3g} in {self.criterion.title}."
        return " ".join(filter(None, [words * math.isfinite(gap), unwieldy_term(self.design)]))

    @property
    def largest_size(self) -> int:
        """No admissible model is larger."""
        widths = np.sort(np.bincount(self.whole.parameters.owner + 1, minlength=1)[1:])[::-1]
        return min(int(widths[: self.constraints.space.max_terms].sum()), self.design.n)

    def exact_and_longer(self, top: int) -> "Search":
        plan = replace(self.plan, method="exact", time_limit=None, work_limit=math.inf)
        return plan.apply(self.design, self.seed, self.workers, top)

    def design_of(self, row: int, centred: bool = False) -> Design:
        return (self.centred if centred else self.design).select(self.found.models.inside[row])

    def averaged(self) -> Predictor:
        return self.whole.kind.averaged(self.centred, self.moments)

    def leading(self) -> Models:
        if self.enumerated and self.top < min(LEADING_ROWS, self.count.models):
            with self.allowance.part(self.workers) as control:
                return self.engine.enumerate(self.ranking, LEADING_ROWS, control)[0].models
        return (self._census[0] if self.enumerated else self.found).models

    def noise(self, inflation: Floats) -> Floats:
        listed = self.leading()
        best = listed.inside[0]
        if len(drops := np.flatnonzero(droppable(self.constraints.space, best))):
            # Under max_terms, noise gets in only where another term has left.
            listed = distinct(joined([listed, self.engine.neighbours(best, drops)]))
        return noise_among_subsets(
            listed, self.scoring, self.constraints.space, inflation, self.enumerated
        )

    def _check_within_reach(self) -> None:
        if self.global_fits or self.plan.method != "exact" or self.plan.time_limit:
            return
        reach, terms = WIDE_EFFORT * self._chosen.enumerable, len(self.design.terms)
        if self.count.models > reach:
            most = next(
                k for k in range(terms) if math.comb(terms, k + 1) > reach / 100 or 2 * k >= terms
            )
            columns = len(self.whole.parameters)
            raise ShortlistError(
                f"There are more columns ({columns:,}) than {self.design.n:,} rows "
                f"can fit, and too many models for an exact search. Set max_terms to {most} or "
                'less, set a time_limit, use method="forward", or use shrink.'
            )

    def _cross_validated(self) -> tuple[Found, Floats, Curve]:
        """Chooses a size. Each fold finds its own best model of each size."""
        by_size = self.by_size()
        loss = by_size.models.loss
        models = rows_of(by_size.models, loss <= np.minimum.accumulate(loss))
        limit = self.plan.time_limit
        plan = replace(self.plan, time_limit=limit and FOLD_SHARE * limit)
        train = partial(_train_each_size, plan, models.size)
        curve = tuning_curve(train, self.design, self.plan.folds, self.seed, self.workers)
        order = in_order(curve, self.plan.rule)
        found = by_size._replace(models=rows_of(models, order), bound=None)
        return found, curve.error[order], Curve(curve.error[order], curve.std_error[order])


def _train_each_size(plan: SearchPlan, sizes: Ints, train: Design) -> list[Predictor | None]:
    """For each size, the best model that is no larger."""
    search = plan.apply(train, 0, Workers())
    models = search.by_size().models
    predictors: list[Predictor | None] = [None] * len(sizes)
    for place, size in enumerate(sizes):
        losses = np.where(models.size <= size, models.loss, np.inf)
        if np.isfinite(losses).any():
            fit = fit_design(search.centred.select(models.inside[losses.argmin()]))
            predictors[place] = fit.predictor
    return predictors
