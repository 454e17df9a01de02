"""Best-subset estimators, and a feature selector."""

from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from shortlist.api.searching import search
from shortlist.arrays import Flags, Floats
from shortlist.data.source import Source
from shortlist.results.result import Trained
from shortlist.sklearn.base import Classifier, Linear, Regressor, two_classes


class _BestSubset(Linear):
    def __init__(
        self,
        criterion: str | None = None,
        *,
        method: str = "exact",
        max_terms: int | None = None,
        keep: Any = None,
        time_limit: float | None = None,
        seed: int = 0,
        jobs: int | None = 1,
    ) -> None:
        self.criterion, self.method, self.max_terms, self.keep = criterion, method, max_terms, keep
        self.time_limit, self.seed, self.jobs = time_limit, seed, jobs

    def _run(self, formula: str, table: Source, **options: Any) -> tuple[Trained, Floats]:
        models = search(formula, table, top=1, **self.get_params() | options)
        coefficients = np.zeros(len(models.design.owner))
        coefficients[models.design.columns_of(models.outcome.included)] = models.best.fit.solution
        return models.best, coefficients


class BestSubsetRegressor(Regressor, _BestSubset):
    """The best model of `shortlist.search`, with its options. `keep` takes names or places."""

    def __init__(
        self,
        criterion: str | None = None,
        *,
        family: str = "gaussian",
        link: str | None = None,
        method: str = "exact",
        max_terms: int | None = None,
        keep: Any = None,
        time_limit: float | None = None,
        seed: int = 0,
        jobs: int | None = 1,
    ) -> None:
        self.criterion, self.method, self.max_terms, self.keep = criterion, method, max_terms, keep
        self.time_limit, self.seed, self.jobs = time_limit, seed, jobs
        self.family, self.link = family, link


class BestSubsetClassifier(Classifier, _BestSubset):
    """The best logistic model, for two classes. The options are `BestSubsetRegressor`'s."""


class BestSubsetSelector(SelectorMixin, _BestSubset):
    """Passes on the best model's features. By default a target of two values is binomial."""

    def __init__(
        self,
        criterion: str | None = None,
        *,
        family: str | None = None,
        method: str = "exact",
        max_terms: int | None = None,
        keep: Any = None,
        time_limit: float | None = None,
        seed: int = 0,
        jobs: int | None = 1,
    ) -> None:
        self.criterion, self.method, self.max_terms, self.keep = criterion, method, max_terms, keep
        self.time_limit, self.seed, self.jobs, self.family = time_limit, seed, jobs, family

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._read(X, y)
        binary = self.family in (None, "binomial") and len(np.unique(y)) == 2
        if binary or isinstance(y[0], str):
            y = two_classes(y)[1]
        self._fit(X, y, self.family)
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
