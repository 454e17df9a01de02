"""One linear or generalised linear model's numbers."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.fit import Fit
from shortlist.core.losses import PERFECT
from shortlist.core.parameters import Parameters
from shortlist.design.design import Design
from shortlist.families.family import Family
from shortlist.kinds.glm.predictor import GlmPredictor
from shortlist.runtime.lazy import lazy


def total_squares(design: Design) -> float:
    """What R² is a share of: about the mean, or without an intercept about zero."""
    y = design.y - design.offset
    if design.formula.intercept:
        y = y - y @ design.weights / design.weights.sum()
    return float(design.weights @ y**2)


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmFit(Fit):
    family: Family  # with its θ, if it has one

    @lazy
    def parameters(self) -> Parameters:
        return Parameters.of_columns(self.design)

    @property
    def predictor(self) -> GlmPredictor:
        return GlmPredictor(self.design.encoding, self.solution, self.family)

    @property
    def extra_parameters(self) -> int:
        return self.family.extra_parameters

    @property
    def has_spare_rows(self) -> bool:
        design, family = self.design, self.family
        if self.df_residual > 0 or family.estimates_dispersion or family.extra_parameters:
            return self.df_residual > 0
        grouped = design.response.classes is None or design.unequal_weights is not None
        return grouped and len(self.redundant) <= design.n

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
    def _rounding(self) -> float:
        return PERFECT * total_squares(self.design) if self.family.least_squares else 0.0

    @property
    def is_perfect(self) -> bool:
        return self.family.estimates_dispersion and self.deviance <= self._rounding

    @property
    def loss(self) -> float:
        if self.family.least_squares:  # so that of several perfect fits, the smallest wins
            return max(self.deviance, self._rounding)
        return -2 * self.loglik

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
