"""Weighted sums of coefficients over models, which can be made in parts and then combined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.moments import mixture

NEGLIGIBLE = 1e-10  # the total weight of the models that are left out of predictions


class Sums(NamedTuple):
    """By parameter. Squares are taken about `centre`, so that a large mean cancels nothing."""

    finite: Floats  # the weight of the models in which the coefficient is finite
    centre: Floats  # its mean in those
    spread: Floats  # the mean of se² + (b - centre)² in those
    infinite: Floats  # 2 by parameters: the weight of -inf, and of +inf

    def times(self, factor: float) -> "Sums":
        return self._replace(finite=self.finite * factor, infinite=self.infinite * factor)

    @property
    def mean(self) -> Floats:
        return self.finite * self.centre

    @property
    def variance(self) -> Floats:
        return self.finite * (self.spread + (self.centre - self.mean) ** 2)


def add_up(weights: Floats, coefficients: Floats, variances: Floats, infinite: Floats) -> Sums:
    """Every argument is models by parameters, though `weights` may have a single column."""
    signs = np.zeros((2, infinite.shape[1]))
    if infinite.any():
        either = np.isnan(infinite) / 2
        signs[:] = [(weights * ((infinite == sign) + either)).sum(axis=0) for sign in (-1, 1)]
    return Sums(*mixture(weights * (infinite == 0), coefficients, variances), signs)


def combine(parts: Sequence[Sums]) -> Sums:
    finite, centre, spread, infinite = (np.array(field) for field in zip(*parts, strict=True))
    return Sums(*mixture(finite, centre, spread), infinite.sum(axis=0))


def for_prediction(weights: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    """The models that matter, with weights that add up to 1."""
    order = np.argsort(weights, kind="stable")
    kept = order[np.cumsum(weights[order]) > NEGLIGIBLE * weights.sum()][::-1]
    return weights[kept] / weights[kept].sum(), coefficients[kept]
