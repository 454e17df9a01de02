"""From scikit-learn's arrays to a formula and a table, and from a result back to coefficients."""

from abc import ABCMeta, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.kind import described
from shortlist.data.frames import as_frame
from shortlist.data.source import Source
from shortlist.design.nodes import quoted
from shortlist.errors import ShortlistError, counted
from shortlist.families.links import link_named
from shortlist.results.result import Trained


class Features(Source):
    """Every column is a measurement: `coef_` has a place for each, whatever it looks like."""

    def is_identifier(self, name: str) -> bool:
        return False

    def refuse_codes(self, name: str, rows: Ints | Flags | None = None, table: str = "") -> None:
        pass


class Linear(BaseEstimator, metaclass=ABCMeta):
    """Fitting sets `coef_`, `intercept_`, `support_` and `notes_`, and keeps no training rows."""

    keep: Any

    @abstractmethod
    def _run(self, formula: str, table: Source, **options: Any) -> tuple[Trained, Floats]:
        """The library's result, and finite coefficients with the intercept first."""

    def _read(self, X: Any, y: Any, numeric: bool = False) -> tuple[Floats, Any]:
        return validate_data(self, X, y, dtype=float, y_numeric=numeric, ensure_min_samples=2)

    def _fit(self, X: Floats, y: Any, family: str | None) -> None:
        names = list(getattr(self, "feature_names_in_", (f"x{j}" for j in range(X.shape[1]))))
        response = "y"
        while response in names:
            response += "_"
        table = pd.DataFrame(np.column_stack([y, X]), columns=[response, *names], dtype=float)
        keep = [self.keep] if isinstance(self.keep, str | Integral) else self.keep
        kept = [quoted(_name_of(each, names)) for each in (() if keep is None else keep)]
        result, coefficients = self._run(
            f"{response} ~ .", Features(as_frame(table)), family=family, keep=kept
        )
        self.support_, self.notes_ = result.outcome.included.copy(), result.notes
        self._link = link_named(described(result.design).scale or "identity")
        self.intercept_: Any = float(coefficients[0])
        self.coef_ = coefficients[1:].copy()

    def _linear_predictor(self, X: Any) -> Floats:
        check_is_fitted(self)
        return (
            validate_data(self, X, dtype=float, reset=False) @ self.coef_.ravel() + self.intercept_
        )

    def _mean(self, X: Any) -> Floats:
        eta = self._linear_predictor(X)
        return self._link.mean(eta)


class Regressor(RegressorMixin, Linear):
    family: str

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(*self._read(X, y, numeric=True), self.family)
        return self

    def predict(self, X: Any) -> Floats:
        """The mean response."""
        return self._mean(X)


class Classifier(ClassifierMixin, Linear):
    """Logistic regression, in which the second of `classes_` is the event."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._read(X, y)
        check_classification_targets(y)
        self.classes_, events = two_classes(y)
        self._fit(X, events, "binomial")
        self.coef_, self.intercept_ = self.coef_[None], np.array([self.intercept_])
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log odds of the event."""
        return self._linear_predictor(X)

    def predict_proba(self, X: Any) -> Floats:
        chance = self._mean(X)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Any) -> Any:
        called = self.decision_function(X) > 0
        return self.classes_[called.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def two_classes(y: Any) -> tuple[Any, Any]:
    """The classes, and each row's place among them."""
    classes, places = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        found = counted(len(classes), "class", "classes")
        raise ShortlistError(
            f"Only binary classification is supported. y has {found}; for more than two, wrap the "
            "estimator in OneVsRestClassifier."
        )
    return classes, places


def _name_of(feature: Any, names: list[str]) -> str:
    if not isinstance(feature, Integral):
        return str(feature)
    if isinstance(feature, bool) or not 0 <= int(feature) < len(names):
        raise ShortlistError(
            f"keep holds {feature}. Give features' names, or places from 0 to {len(names) - 1}."
        )
    return names[int(feature)]
