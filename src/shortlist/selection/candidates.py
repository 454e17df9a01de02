"""What a search and a comparison share: ranked models of one response, and their weights."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design
from shortlist.core.predictor import Predictor
from shortlist.criteria import AICC, CV, QAICC, Criterion, akaike_weights
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.kernels.subsets import Found, Models, Moments
from shortlist.options import ErrorOptions
from shortlist.resampling.tuning import Curve, tuning_curve
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.selection.counting import Count
from shortlist.selection.global_model import GlobalModel
from shortlist.selection.plain_fits import as_models
from shortlist.selection.scoring import Scoring
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan(ABC):
    """The options of a selection, apart from any rows, so that a resample can repeat it."""

    criterion: Criterion | None = None  # unless the data are to choose it
    folds: Scheme = field(default_factory=KFold)  # these two serve the criterion cv
    rule: str = "min"
    errors: ErrorOptions = field(default_factory=ErrorOptions)

    @property
    def kept(self) -> tuple[int, ...]:
        """The places of the terms that every model must hold."""
        return ()

    def for_resamples(self) -> "Plan":
        """The same, without precision that one resample of many has no use for."""
        return self

    @abstractmethod
    def apply(self, design: Design, seed: int, workers: Workers, top: int = 1) -> "Candidates": ...

    def global_design(self, design: Design) -> Design:
        """That of the model whose effects are reported."""
        return design


class Candidates(ABC):
    """Nothing is computed until it is asked for. `design` is that of the global model."""

    def __init__(self, plan: Plan, design: Design, seed: int, workers: Workers) -> None:
        self.plan, self.design, self.seed, self.workers = plan, design, seed, workers
        self.reported, self.level = plan.global_design(design), plan.errors.level
        self.centred = self.reported.centred()
        self.whole = GlobalModel(self.centred, plan.errors, plan.kept)

    @property
    @abstractmethod
    def count(self) -> Count: ...

    @abstractmethod
    def rank(self) -> tuple[Found, Floats, Curve | None]:
        """The models listed, best first; their scores; and under cv, those with their errors."""

    @abstractmethod
    def weigh(self) -> Moments: ...

    @abstractmethod
    def design_of(self, row: int, centred: bool = False) -> Design:
        """Of a listed model."""

    @abstractmethod
    def by_size(self) -> Found: ...

    @abstractmethod
    def likelihoods(self) -> tuple[Models, Ints, Floats]:
        """The listed models as they are fitted, with each one's k and log-likelihood."""

    @abstractmethod
    def averaged(self) -> Predictor: ...

    @abstractmethod
    def noise(self, inflation: Floats) -> Floats:
        """By term, draws of the importance that it would have as pure noise.

        `inflation` is, by term, how much the rows' true variation magnifies chance gains.
        """

    def start(self) -> None:
        """Rank the models now, so that progress and refusals come with the user's call."""
        _ = self.found

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C cut any of the work short."""
        return False

    def leading(self) -> Models:
        """Enough of the best models to stand for the set, whatever `top` is."""
        return self.found.models

    def as_fitted(self, models: Models) -> Models:
        """With their own losses, where the ranking's are adjusted."""
        return models

    def predictor_of(self, fit: Fit) -> Predictor:
        """A listed model's, in the units of `design`."""
        return fit.predictor

    def holding(self) -> Floats:
        """By term: the weight of the models that hold it, among those that are averaged."""
        return self.moments.importance

    @lazy
    def _ranked(self) -> tuple[Found, Floats, Curve | None]:
        return self.rank()

    @property
    def found(self) -> Found:
        return self._ranked[0]

    @property
    def scores(self) -> Floats:
        return self._ranked[1]

    @property
    def curve(self) -> Curve | None:
        return self._ranked[2]

    @lazy
    def criterion(self) -> Criterion:
        if self.plan.criterion:
            return self.plan.criterion
        misjudged = self.whole.kind.ranks_by_wald(self.design) and self.design.terms
        return CV if misjudged and not self.can_adjust() else self.usual_criterion()

    def usual_criterion(self) -> Criterion:
        plain = not self.whole.kind.ranks_by_wald(self.design)
        return QAICC if self.whole.losses.quasi or (plain and self.whole.c_hat > 1) else AICC

    @lazy
    def global_fits(self) -> bool:
        return len(self.whole.parameters) < self.design.n or self.whole.fit is not None

    def can_adjust(self) -> bool:
        return self.whole.distances is not None

    @lazy
    def adjusted(self) -> bool:
        """Whether models are ranked by Wald's statistics, which allow for the design."""
        return self.criterion.penalty is not None and self.can_adjust()

    @lazy
    def scoring(self) -> Scoring:
        return self.scoring_by(self.usual_criterion() if self.criterion is CV else self.criterion)

    def scoring_by(self, criterion: Criterion) -> Scoring:
        if self.adjusted and criterion.penalty:
            return self.whole.wald_scoring(criterion)
        return self.whole.scoring(criterion)

    @property
    def widening(self) -> float:
        """The factor on each model's variances under QAIC, where its family has none of its own."""
        widens = self.scoring.criterion.quasi and not self.whole.losses.quasi
        return self.scoring.dispersion if widens else 1.0

    def require_weights(self) -> None:
        if self.criterion.penalty is not None:
            return
        way_out = 'Use the criterion "aicc" or "bic".'
        if self.plan.criterion is None:
            way_out = "One can allow for this design only where the global model can be fitted."
        raise ShortlistError(
            f"Weights, importance and averages need an information criterion, and "
            f"{self.criterion.title} is none. {way_out}"
        )

    @lazy
    def moments(self) -> Moments:
        self.require_weights()
        return self.weigh()

    def score(self, fit: Fit) -> float:
        """Of a model that is part of the global one, by a criterion other than cv."""
        return scored(fit, self.scoring, self.whole if self.adjusted else None)

    def score_of(self, inside: Flags) -> float:
        """Of any submodel of the global one. NaN if it cannot be fitted or scored."""
        if self.whole.fit is None and inside.all():
            return np.nan
        if self.criterion is CV:
            train = partial(_train_submodel, inside)
            curve = tuning_curve(train, self.design, self.plan.folds, self.seed, self.workers)
            return float(curve.error[0])
        fit = self.whole.fit if inside.all() else None
        return self.score(fit or fit_design(self.design.select(inside)))

    def best_score(self) -> float | None:
        """Of all admissible models, if the weights run over all of them."""
        return float(self.scores.min())

    @lazy
    def deltas(self) -> Floats:
        losses = -self.scores if self.criterion.higher_is_better else self.scores
        return losses - np.nanmin(losses)

    @lazy
    def weights(self) -> Floats:
        if self.criterion.penalty is None:
            return np.full(len(self.scores), np.nan)
        best = self.best_score()
        if best is None:
            return akaike_weights(self.scores)
        return self.moments.best_weight * np.exp(-np.maximum(self.scores - best, 0) / 2)

    def undefined(self) -> ShortlistError:
        count = self.whole.losses.n
        unit = "events" if count < self.design.n else "rows"
        return ShortlistError(
            f"{self.criterion.title} is undefined for every model: too few {unit} ({count:,.0f}) "
            f'for even the smallest. Use more {unit}, fewer kept terms, or the criterion "aic".'
        )


def scored(fit: Fit, scoring: Scoring, adjusted_by: GlobalModel | None) -> float:
    alone = as_models([fit], np.ones((1, 0), bool), scoring.losses.base)
    if adjusted_by and adjusted_by.distances:
        alone = alone._replace(loss=np.array([adjusted_by.distances.to(fit.design)]))
    return float(scoring.scores(alone)[0])


def _train_submodel(inside: Flags, train: Design) -> list[Predictor]:
    return [fit_design(train.select(inside)).predictor]


def in_order(curve: Curve, rule: str) -> Ints:
    """Candidates by their cross-validated error, but the one that the rule chooses first."""
    if not np.isfinite(curve.error).any():
        raise ShortlistError(
            "No model could be fitted and scored in every fold. Use more folds, or fewer terms."
        )
    order, chosen = np.argsort(curve.error, kind="stable"), curve.chosen(rule)
    return np.r_[chosen, order[(order != chosen) & ~np.isnan(curve.error[order])]]
