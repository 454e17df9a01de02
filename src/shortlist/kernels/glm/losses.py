"""A family's losses, whatever its link.

Fits minimise a *misfit* (see rows.py). These turn that into the loss and the deviance.
"""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy.special import gammaln, xlogy

from shortlist.arrays import Floats
from shortlist.kernels.glm.problem import Problem
from shortlist.kernels.glm.rows import FIRST_EQUAL, new_table, without_shape
from shortlist.kernels.glm.theta import fit_theta

LEAST_DISPERSION = 1e-14  # of a gamma model; below this its deviance is rounding error
STIRLING_FROM = 1e3  # for a gamma shape, past which log Γ would cancel against the rest


class Losses:
    fit_shape: ClassVar[Callable[[Floats, Floats], float]] = without_shape

    def __init__(self, problem: Problem) -> None:
        self.problem, self.y, self.weights = problem, problem.y, problem.weights

    def saturated(self) -> Floats:
        """The least loss that each row can have."""
        raise NotImplementedError

    def table(self) -> Floats:
        return new_table(self.y, self.weights, self.problem.offset, self.saturated())

    def loss(self, misfit: Floats) -> Floats:
        """-2 log-likelihood, which rises with the misfit."""
        return misfit - 2 * self.problem.constant

    def misfit_rise(self, misfit: float, loss_rise: Floats) -> Floats:
        """At most how far the misfit can rise, if the loss is to rise no further than this."""
        return loss_rise

    def deviance(self, misfit: Floats, theta: Floats) -> Floats:
        return np.maximum(misfit, 0.0)


class Binomial(Losses):
    def saturated(self) -> Floats:
        return -xlogy(self.y, self.y) - xlogy(1 - self.y, 1 - self.y)


class Poisson(Losses):
    def saturated(self) -> Floats:
        return self.y - xlogy(self.y, self.y)


class NegativeBinomial(Poisson):
    """Its misfit is measured from the saturated Poisson model, which has no θ."""

    fit_shape = fit_theta

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.values, first, level = np.unique(self.y, return_index=True, return_inverse=True)
        self.first_equal, self.tally = first[level], np.bincount(level, self.weights)
        self.least_loss = 2 * self.weights @ (self.saturated() + gammaln(self.y + 1))

    def table(self) -> Floats:
        table = super().table()
        table[FIRST_EQUAL] = self.first_equal
        return table

    def loss(self, misfit: Floats) -> Floats:
        return misfit + self.least_loss

    def deviance(self, misfit: Floats, theta: Floats) -> Floats:
        return np.maximum(misfit - [self._saturated_misfit(size) for size in theta], 0.0)

    def _saturated_misfit(self, theta: float) -> float:
        y = self.values
        terms = np.log1p(y / theta) - 2 * (_stirling(y + theta) - _stirling(theta))
        return float(self.tally @ terms)


class Gamma(Losses):
    """The loss is R's: the dispersion is the deviance over the sum of the weights."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.total = self.weights.sum()
        self.fixed_loss = self.total * (1 + np.log(2 * np.pi)) + 2 * self.weights @ np.log(self.y)

    def saturated(self) -> Floats:
        return 1 + np.log(self.y)

    def loss(self, misfit: Floats) -> Floats:
        dispersion = np.clip(misfit / self.total, LEAST_DISPERSION, 1 / LEAST_DISPERSION)
        loss = self.fixed_loss + self.total * (np.log(dispersion) + 2 * _stirling(1 / dispersion))
        return np.where(np.isfinite(misfit), loss, misfit)

    def misfit_rise(self, misfit: float, loss_rise: Floats) -> Floats:
        # The loss rises at least as fast as total * log(misfit).
        with np.errstate(over="ignore"):
            return max(misfit, LEAST_DISPERSION * self.total) * np.expm1(loss_rise / self.total)


def _stirling(z: Floats | float) -> Floats:
    """What log Γ(z) adds to Stirling's formula."""
    direct = gammaln(z) - (z - 0.5) * np.log(z) + z - np.log(2 * np.pi) / 2
    return np.where(z < STIRLING_FROM, direct, (1 / 12 - 1 / (360 * z * z)) / z)
