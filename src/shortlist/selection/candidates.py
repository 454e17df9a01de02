"""What a search and a comparison share: ranked models of one response, and a global model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.criteria import AICC, CP, CV, QAICC, Criterion, akaike_weights
from shortlist.design.design import Design
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.inference.overdispersion import overdispersion
from shortlist.kernels.subsets import Found, Models, Moments
from shortlist.models.fit import Fit
from shortlist.models.fitting import fit_design, has_spare_rows
from shortlist.resampling.tuning import Curve, tuning_curve
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.selection.counting import Count
from shortlist.selection.plain import as_models
from shortlist.selection.yardstick import Yardstick
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan(ABC):
    """The options of a selection, apart from any rows, so that a resample can repeat it."""

    criterion: Criterion | None = None  # unless the data are to choose it
    folds: Scheme = field(default_factory=KFold)  # these two serve the criterion cv
    rule: str = "min"

    @abstractmethod
    def apply(self, design: Design, seed: int, workers: Workers, top: int = 1) -> "Candidates": ...


class Candidates(ABC):
    """Nothing is computed until it is asked for. `design` is that of the global model."""

    def __init__(self, plan: Plan, design: Design, seed: int, workers: Workers) -> None:
        self.plan, self.design, self.seed, self.workers = plan, design, seed, workers
        self.centred = design.centred()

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
    def predict_average(self, data: Columns) -> Floats: ...

    @abstractmethod
    def noise(self, inflation: Floats) -> Floats:
        """By term, draws of the importance that it would have as pure noise.

        `inflation` is, by term, how much clustering or overdispersion magnifies chance gains.
        """

    def start(self) -> None:
        """Rank the models now, so that progress and refusals come with the user's call."""
        _ = self.found

    def leading(self) -> Models:
        """Enough of the best models to stand for the set, whatever `top` is."""
        return self.found.models

    def likelihoods(self) -> tuple[Ints, Floats]:
        """Each listed model's k and log-likelihood."""
        models = self.found.models
        return self.yardstick.parameters(models.size), self.yardstick.loglik(models)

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
    def global_fit(self) -> Fit | None:
        """On the centred design. None if there are too few rows for it."""
        if len(self.design.owner) > 4 * self.design.n:
            return None
        fit = fit_design(self.centred)
        return fit if has_spare_rows(fit) else None

    @lazy
    def c_hat(self) -> float:
        """The global model's overdispersion where it is clear, and otherwise 1."""
        response = self.design.response
        if not self.design.family.can_be_overdispersed(response.y, response.trials):
            return 1.0
        excess = self.global_fit and overdispersion(self.global_fit)
        return excess.c_hat if excess and excess.is_clear else 1.0

    @lazy
    def criterion(self) -> Criterion:
        return self.plan.criterion or self.usual_criterion()

    def usual_criterion(self) -> Criterion:
        return QAICC if self.design.family.quasi or self.c_hat > 1 else AICC

    @lazy
    def yardstick(self) -> Yardstick:
        return self.yardstick_for(
            self.usual_criterion() if self.criterion is CV else self.criterion
        )

    def yardstick_for(self, criterion: Criterion) -> Yardstick:
        if not (criterion.quasi or criterion is CP):
            return Yardstick(criterion, self.design)
        dispersion = self.global_dispersion()
        if not dispersion > 0:
            raise ShortlistError(
                f"{criterion.title} needs the global model's residual variance, and that model has "
                f"{len(self.design.owner):,} coefficients for {self.design.n:,} rows. Use fewer "
                'terms, or the criterion "aicc".'
            )
        floored = criterion.quasi and not self.design.family.quasi
        return Yardstick(criterion, self.design, max(dispersion, 1.0) if floored else dispersion)

    def global_dispersion(self) -> float:
        return self.global_fit.pearson_dispersion if self.global_fit else np.nan

    @property
    def widening(self) -> float:
        """The factor on each model's variances under QAIC, where its family has none of its own."""
        widens = self.yardstick.criterion.quasi and not self.design.family.quasi
        return self.yardstick.dispersion if widens else 1.0

    def require_weights(self) -> None:
        if self.criterion.penalty is None:
            raise ShortlistError(
                f"Weights, importance and averages need an information criterion, and "
                f'{self.criterion.title} is none. Use the criterion "aicc" or "bic".'
            )

    @lazy
    def moments(self) -> Moments:
        self.require_weights()
        return self.weigh()

    def score_of(self, inside: Flags) -> float:
        """Of any submodel of the global one. NaN if it cannot be fitted or scored."""
        if self.global_fit is None and inside.all():
            return np.nan
        if self.criterion is CV:
            predict = partial(_predict_submodel, inside)
            curve = tuning_curve(predict, self.design, self.plan.folds, self.seed, self.workers)
            return float(curve.error[0])
        fit = self.global_fit if inside.all() else None
        models = as_models(
            [fit or fit_design(self.design.select(inside))], inside[None], self.design
        )
        return float(self.yardstick.scores(models)[0])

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
        return ShortlistError(
            f"{self.criterion.title} is undefined for every model: too few rows ({self.design.n}) "
            'for even the smallest. Use more rows, fewer kept terms, or the criterion "aic".'
        )


def _predict_submodel(inside: Flags, train: Design, test: Columns) -> Floats:
    return fit_design(train.select(inside)).predict(test)[None]


def in_order(curve: Curve, rule: str) -> Ints:
    """Candidates by their cross-validated error, but the one that the rule chooses first."""
    if not np.isfinite(curve.error).any():
        raise ShortlistError(
            "No model could be fitted and scored in every fold. Use more folds, or fewer terms."
        )
    order, chosen = np.argsort(curve.error, kind="stable"), curve.chosen(rule)
    return np.r_[chosen, order[(order != chosen) & ~np.isnan(curve.error[order])]]
