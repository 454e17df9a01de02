"""One model's numbers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.parameters import Parameters
from shortlist.core.predictor import LinearPredictor
from shortlist.design.design import Design
from shortlist.kernels.separation import Separation
from shortlist.runtime.lazy import lazy


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(ABC):
    """Its arrays run over the parameters. What can be said of it is its kind's to say."""

    design: Design
    solution: Floats  # finite, and giving the predictions; 0 for a redundant parameter
    root: Floats  # root @ root.T is the covariance of the finite part, at dispersion 1
    redundant: Flags
    entangled: Flags  # redundant, or changed in meaning by a parameter that is
    deviance: float
    converged: bool = True
    separation: Separation | None = None
    firth: bool = False

    @property
    @abstractmethod
    def parameters(self) -> Parameters: ...

    @property
    @abstractmethod
    def predictor(self) -> LinearPredictor: ...

    @property
    def loglik(self) -> float:
        """The maximum likelihood, by which models are ranked and tested."""
        return -self.deviance / 2

    @property
    def at_maximum(self) -> "Fit":
        """The estimates that go with `loglik`, and so are averaged, where others are reported."""
        return self

    @property
    def loss(self) -> float:
        """As the search's engines measure it."""
        return -2 * self.loglik

    @property
    def extra_parameters(self) -> int:
        """Those that count in k and are not coefficients: σ, θ, or variances."""
        return 0

    @property
    def dispersion(self) -> float:
        """The factor on the covariance that the model itself estimates."""
        return 1.0

    @property
    def pearson_dispersion(self) -> float:
        """How much the rows vary, against the model at dispersion 1. NaN if that has no meaning."""
        return np.nan

    @property
    def rank(self) -> int:
        return int((~self.redundant).sum())

    @property
    def k(self) -> int:
        return self.rank + self.extra_parameters

    @property
    def df_residual(self) -> int:
        return self.design.observations - self.rank

    @property
    def has_spare_rows(self) -> bool:
        """Whether anything is left from which to tell the fit's uncertainty."""
        return self.df_residual > 0

    @property
    def is_perfect(self) -> bool:
        """Whether what is left of the response is only rounding."""
        return False

    @lazy
    def coefficients(self) -> Floats:
        """As they are reported: NaN if redundant, and infinite if separation sends them there."""
        values = np.where(self.redundant, np.nan, self.solution)
        if self.separation:
            return np.where(self.separation.unbounded, self.separation.limits, values)
        return values

    @lazy
    def unscaled_variances(self) -> Floats:
        """Of the coefficients, at dispersion 1. NaN where there is no finite estimate."""
        return np.where(np.isfinite(self.coefficients), (self.root**2).sum(axis=1), np.nan)
