"""One model's numbers."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.design import Design
from shortlist.design.rows import Columns
from shortlist.families.family import Family
from shortlist.kernels.separation import Separation
from shortlist.runtime.lazy import lazy


@dataclass(frozen=True, eq=False)
class Fit:
    design: Design
    family: Family  # with its θ, if it has one
    solution: Floats  # finite coefficients that give the predictions; 0 for a redundant column
    root: Floats  # root @ root.T is the covariance of the finite part, at dispersion 1
    redundant: Flags
    entangled: Flags  # redundant, or changed in meaning by a column that is
    deviance: float
    converged: bool = True
    separation: Separation | None = None
    firth: bool = False

    @property
    def rank(self) -> int:
        return int((~self.redundant).sum())

    @property
    def k(self) -> int:
        return self.rank + self.family.extra_parameters

    @property
    def df_residual(self) -> int:
        return self.design.n - self.rank

    @lazy
    def coefficients(self) -> Floats:
        """As they are reported: NaN if redundant, and infinite if separation sends them there."""
        values = np.where(self.redundant, np.nan, self.solution)
        if self.separation:
            return np.where(self.separation.unbounded, self.separation.limits, values)
        return values

    @lazy
    def linear_predictor(self) -> Floats:
        return self.design.x @ self.solution + self.design.offset

    @lazy
    def fitted(self) -> Floats:
        return self.family.link.mean(self.linear_predictor)

    @lazy
    def loglik(self) -> float:
        """For a quasi family, that of its parent."""
        response = self.design.response
        return self.family.loglik(response.y, self.deviance, response.weights, response.trials)

    @lazy
    def pearson_residuals(self) -> Floats:
        scale = np.sqrt(self.design.weights / self.family.variance(self.fitted))
        return (self.design.y - self.fitted) * scale

    @lazy
    def pearson_dispersion(self) -> float:
        if self.df_residual < 1:
            return np.nan
        if self.family.least_squares:
            return self.deviance / self.df_residual
        return float(self.pearson_residuals @ self.pearson_residuals) / self.df_residual

    @property
    def dispersion(self) -> float:
        return self.pearson_dispersion if self.family.estimates_dispersion else 1.0

    @lazy
    def unscaled_variances(self) -> Floats:
        """Of the coefficients, at dispersion 1. NaN where there is no finite estimate."""
        return np.where(np.isfinite(self.coefficients), (self.root**2).sum(axis=1), np.nan)

    @lazy
    def root_weights(self) -> Floats:
        """The signed square roots of the working weights; 0 in separated rows."""
        scale = np.sqrt(self.design.weights / self.family.variance(self.fitted))
        roots = self.family.link.slope(self.linear_predictor) * scale
        return np.where(self.separation.rows, 0.0, roots) if self.separation else roots

    def basis(self) -> Floats:
        """Orthonormal columns that span the weighted design. Its rows' squares are leverages."""
        basis = self.design.x @ self.root
        basis *= self.root_weights[:, None]
        return basis

    def means(self, x: Floats, offset: Floats) -> Floats:
        return self.family.link.mean(x @ self.solution + offset)

    def predict(self, data: Columns) -> Floats:
        """The mean response in any rows that have this model's columns."""
        encoding = self.design.encoding
        return self.means(encoding.encode(data), encoding.offset(data))
