"""Ridge, lasso and elastic net estimators."""

from typing import Any

import numpy as np

from shortlist.api.shrinking import shrink
from shortlist.arrays import Floats
from shortlist.data.source import Source
from shortlist.results.result import Trained
from shortlist.sklearn.base import Classifier, Linear, Regressor
from shortlist.splits.kfold import FEWEST_BY_DEFAULT, KFold


class _Shrinkage(Linear):
    def __init__(
        self,
        alpha: float = 1.0,
        penalty: float | None = None,
        *,
        criterion: str = "cv",
        folds: Any = None,
        rule: str = "min",
        relax: bool = False,
        gamma: float | None = None,
        keep: Any = None,
        seed: int = 0,
        jobs: int | None = 1,
    ) -> None:
        self.alpha, self.penalty, self.criterion = alpha, penalty, criterion
        self.folds, self.rule, self.relax, self.gamma = folds, rule, relax, gamma
        self.keep, self.seed, self.jobs = keep, seed, jobs

    def _run(self, formula: str, table: Source, **options: Any) -> tuple[Trained, Floats]:
        result = shrink(formula, table, **self.get_params() | options)
        self.penalty_ = result.penalty
        return result, result.fit.coefficients


class ShrinkageRegressor(Regressor, _Shrinkage):
    """`shortlist.shrink` for a numeric response, with its options.

    `alpha` mixes ridge (0) and the lasso (1), as scikit-learn's `l1_ratio` does, and `penalty` is
    the strength. `keep` takes features' names or places. `penalty_` is the one that was used.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        penalty: float | None = None,
        *,
        family: str = "gaussian",
        link: str | None = None,
        criterion: str = "cv",
        folds: Any = None,
        rule: str = "min",
        relax: bool = False,
        gamma: float | None = None,
        keep: Any = None,
        seed: int = 0,
        jobs: int | None = 1,
    ) -> None:
        self.alpha, self.penalty, self.criterion = alpha, penalty, criterion
        self.folds, self.rule, self.relax, self.gamma = folds, rule, relax, gamma
        self.keep, self.seed, self.jobs, self.family, self.link = keep, seed, jobs, family, link


class ShrinkageClassifier(Classifier, _Shrinkage):
    """Penalised logistic regression, for two classes. The options are `ShrinkageRegressor`'s."""

    def _run(self, formula: str, table: Source, **options: Any) -> tuple[Trained, Floats]:
        # An outer split may leave few events, and a refusal would then fail a whole grid search.
        rarer = np.bincount(table.labels(table.names[0]).codes).min()
        if self.folds is None and self.criterion == "cv" and rarer < FEWEST_BY_DEFAULT:
            options["folds"] = KFold(stratify=False) if rarer < 2 else int(rarer)
        return super()._run(formula, table, **options)
