"""Confidence and prediction intervals, from a fit's covariance and not from its rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from shortlist.arrays import Flags, Floats
from shortlist.core.predictor import PredictorBands
from shortlist.core.uncertainty import critical_value
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.predictor import GlmPredictor
from shortlist.kinds.glm.spread import Spread

NODES = 40  # equally likely values of the mean, over which a new observation is mixed
BISECTIONS = 50


@dataclass(frozen=True, eq=False)
class GlmBands(PredictorBands):
    predictor: GlmPredictor
    root: Floats  # takes a row of the design to the coordinates of the fit's basis
    inner: Floats  # the covariance there
    blind: Floats  # directions there in which `inner` knows nothing, and the model's own stands in
    df: Floats  # by coordinate
    relations: Floats  # combinations of the columns in which the training rows tell nothing
    slack: Floats  # by relation: what rounding may leave of it
    dispersion: float
    model_df: float
    spread: Spread | None
    weighted: bool

    @classmethod
    def of(
        cls,
        fit: GlmFit,
        inner: Floats,
        blind: Floats,
        df: Floats,
        dispersion: float,
        model_df: float,
        spread: Spread | None,
    ) -> "GlmBands":
        blind = np.linalg.qr(blind)[1] if len(blind) else blind
        weighted = "weights" in fit.design.origin.roles
        known = fit.predictor, fit.root, inner, blind, df, *_relations(fit)
        return cls(*known, dispersion, model_df, spread, weighted)

    def notes(self, interval: str) -> list[str]:
        notes = ["The interval is for a new observation of weight 1."] * self.weighted
        notes += ["The variance is clearly unequal, and the intervals follow it."] * bool(
            self.spread
        )
        return notes if interval == "prediction" else []

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        family, encoding = self.predictor.family, self.predictor.encoding
        if interval == "prediction" and family.proportions:
            raise ShortlistError(
                "A prediction interval for a binary outcome says only that either may happen. "
                'Use interval="confidence" for the chance of the event.'
            )
        x = encoding.encode(data)
        eta, (variances, df) = x @ self.predictor.solution + encoding.offset(data), self._errors(x)
        if interval == "prediction":
            own, own_df = (
                self.spread.at(x, eta) if self.spread else (self.dispersion, self.model_df)
            )
            if not family.least_squares:
                return self.new_observation(eta, np.sqrt(variances), own, level)
            # Satterthwaite's df for the sum of the two variances; the model's own if they share it.
            total = variances + own
            vagueness = variances**2 / df + (total**2 - variances**2) / own_df
            variances, df = total, total**2 / np.where(vagueness > 0, vagueness, np.nan)
        margin = critical_value(level, df) * np.sqrt(variances)
        low, high = np.sort([self.mean(eta - margin), self.mean(eta + margin)], axis=0)
        return low, high

    def _errors(self, x: Floats) -> tuple[Floats, Floats]:
        """The variance of each row's linear predictor, and its degrees of freedom."""
        contrasts = x @ self.root
        squares = contrasts**2
        lengths = squares.sum(axis=1)
        blind = ((contrasts @ self.blind.T) ** 2).sum(axis=1) > 1e-6 * lengths
        variances = np.maximum(np.einsum("ij,ij->i", contrasts @ self.inner, contrasts), 0.0)
        variances[blind] = self.dispersion * lengths[blind]
        variances[self.is_unestimable(x)] = np.nan
        vagueness = squares @ (1 / self.df) / np.maximum(lengths, 1e-300)
        with np.errstate(divide="ignore"):
            return variances, np.where(blind, self.model_df, 1 / vagueness)

    def is_unestimable(self, x: Floats) -> Flags:
        """Rows in a cell that had none, or whose mean separation sends to its limit."""
        allowed = 1e-6 * (np.abs(x) @ np.abs(self.relations) + self.slack)
        return (np.abs(x @ self.relations) > allowed).sum(axis=1) > 0

    def mean(self, eta: Floats) -> Floats:
        """Past zero, the inverse link's mean is unbounded and not negative."""
        link = self.predictor.family.link
        with np.errstate(divide="ignore"):
            return link.mean(np.maximum(eta, 0.0) if link.name == "inverse" else eta)

    def new_observation(
        self, eta: Floats, errors: Floats, dispersion: Floats | float, level: float
    ) -> tuple[Floats, Floats]:
        """Quantiles of the family's distribution, mixed over the uncertainty in its mean."""
        family, nodes = self.predictor.family, ndtri((np.arange(NODES) + 0.5) / NODES)
        means = self.mean(eta + np.outer(nodes / nodes.std(), errors))
        # A row's own dispersion enters as a precision.
        precisions = self.dispersion / np.atleast_1d(dispersion)

        def quantile(chance: float) -> Floats:
            centre = np.log(np.abs(family.link.mean(eta)))
            low, high = np.minimum(centre - 40, -1 if family.discrete else np.inf), centre + 40
            for _ in range(BISECTIONS):
                middle = (low + high) / 2
                below = family.cumulative(np.exp(middle), means, self.dispersion, precisions)
                reached = below.mean(axis=0) >= chance
                low, high = np.where(reached, low, middle), np.where(reached, middle, high)
            bound = np.floor(np.exp(high) + 1e-6) if family.discrete else np.exp(high)
            return np.where(np.isnan(errors), np.nan, bound)

        return quantile((1 - level) / 2), quantile((1 + level) / 2)


def _relations(fit: GlmFit) -> tuple[Floats, Floats]:
    if fit.separation:
        return fit.separation.direction[:, None], np.zeros(1)
    spare = fit.design.x[:, fit.redundant]
    if not spare.size:
        return np.zeros((len(fit.solution), 0)), np.zeros(0)
    recipes = fit.root @ (fit.basis().T @ (spare * fit.root_weights[:, None]))
    return np.eye(len(recipes))[:, fit.redundant] - recipes, np.abs(spare).max(axis=0)
