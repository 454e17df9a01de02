"""Weighted sums of coefficients over models, which can be made in parts and then combined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.glm.fitter import Fits, Fitter
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.terms import Terms
from shortlist.kernels.subsets import Ranking

NEGLIGIBLE = 1e-10  # the total weight of the models that are left out of predictions


class Weighing(NamedTuple):
    """The models to average over, and what gives each its weight and its variances."""

    data: Prepared
    terms: Terms
    ranking: Ranking
    dispersion: float | None  # None: each model's own

    def scores(self, fits: Fits) -> Floats:
        scale, shift = self.ranking.scale[fits.size], self.ranking.shift[fits.size]
        barred = np.isinf(scale) | ~np.isfinite(fits.loss)
        return np.where(barred, np.inf, np.where(barred, 1.0, scale) * fits.loss + shift)

    def variances(self, fits: Fits) -> Floats:
        if self.dispersion is not None:
            return fits.variances * self.dispersion
        # A saturated model has no residuals to give it a dispersion, and counts as having none.
        residual_df = np.maximum(self.data.rows - self.terms.base - fits.size, 1)
        return fits.variances * (np.nan_to_num(fits.pearson) / residual_df)[:, None]

    def fit_global(self, fitter: Fitter) -> Fits | None:
        """The fit of all the terms, unless that model is far larger than the admissible ones."""
        terms = self.terms
        if terms.possible.bit_count() > 2 * terms.max_terms or self.data.width >= self.data.rows:
            return None
        return fitter.fit(terms.held([terms.possible]))


class Sums(NamedTuple):
    """By column. Squares are taken about `centre`, so that a large mean cancels nothing."""

    finite: Floats  # the weight of the models in which the coefficient is finite
    centre: Floats  # its mean in those
    spread: Floats  # the mean of se² + (b - centre)² in those
    infinite: Floats  # 2 by columns: the weight of -inf, and of +inf

    def times(self, factor: float) -> "Sums":
        return self._replace(finite=self.finite * factor, infinite=self.infinite * factor)

    @property
    def mean(self) -> Floats:
        return self.finite * self.centre

    @property
    def variance(self) -> Floats:
        return self.finite * (self.spread + (self.centre - self.mean) ** 2)


def add_up(weights: Floats, coefficients: Floats, variances: Floats, infinite: Floats) -> Sums:
    """Every argument is models by columns, though `weights` may have a single column."""
    signs = np.array([(weights * (infinite == sign)).sum(axis=0) for sign in (-1, 1)])
    return Sums(*_pooled(weights * (infinite == 0), coefficients, variances), signs)


def combine(parts: Sequence[Sums]) -> Sums:
    finite, centre, spread, infinite = (np.array(field) for field in zip(*parts, strict=True))
    return Sums(*_pooled(finite, centre, spread), infinite.sum(axis=0))


def for_prediction(weights: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    """The models that matter, with weights that add up to 1."""
    order = np.argsort(weights, kind="stable")
    kept = order[np.cumsum(weights[order]) > NEGLIGIBLE * weights.sum()][::-1]
    return weights[kept] / weights[kept].sum(), coefficients[kept]


def _pooled(weights: Floats, values: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
    total = weights.sum(axis=0)
    shares = weights / np.where(total > 0, total, 1.0)
    values = np.where(shares > 0, values, 0.0)
    centre = (shares * values).sum(axis=0)
    return total, centre, (shares * (variances + (values - centre) ** 2)).sum(axis=0)
