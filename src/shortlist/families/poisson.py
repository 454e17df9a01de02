"""Counts whose variance equals their mean, or for the quasi family a multiple of it."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy.special import betainc, kl_div, pdtr, xlogy

from shortlist.arrays import Floats
from shortlist.families.family import Family, Fault, fractional, stirling_remainder
from shortlist.rowwise import Derivatives, RowLikelihood, Values, exp, rowwise


@rowwise
def poisson(y: Values, eta: Values, theta: float) -> Derivatives:
    mean = exp(eta)
    return mean - y * eta, y - mean, mean, mean, mean, mean


class Poisson(Family):
    name = "poisson"
    title = "Poisson model"
    links: ClassVar = {"log": RowLikelihood(poisson, canonical=True, one_peak=True)}
    discrete = True

    @property
    def ratio(self) -> str:
        return "rate ratio"

    def variance(self, mu: Floats) -> Floats:
        return mu

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * kl_div(y, mu)

    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        if dispersion > 1:  # the negative binomial with the same mean and variance
            return clumped_cumulative(y, mu, mu / (dispersion - 1))
        return np.where(y < 0, 0.0, pdtr(np.floor(np.abs(y)), mu))

    def saturated(self, y: Floats) -> Floats:
        return y - xlogy(y, y)

    def constant(self, y: Floats, weights: Floats, trials: Floats) -> float:
        counts = y[y > 0]
        return -float(
            weights[y > 0] @ (np.log(2 * np.pi * counts) / 2 + stirling_remainder(counts))
        )

    def start(self, y: Floats, weights: Floats) -> Floats:
        return y + 0.1 * min(1.0, float(y.max()) or 1.0)

    def edge(self, y: Floats) -> Floats:
        return -1.0 * (y == 0)

    def can_be_overdispersed(self, y: Floats, trials: Floats) -> bool:
        return not (self.quasi or self.extra_parameters)

    def faults(self, y: Floats, trials: Floats) -> Iterator[Fault]:
        yield y < 0, "negative", "A count is 0 or more. Correct the row, or use another family."
        if not self.quasi:
            yield (
                fractional(y),
                "fractional",
                "A count is a whole number. For a rate, model the count with offset(log(effort)), "
                'or use the family "quasipoisson".',
            )


class QuasiPoisson(Poisson):
    name = "quasipoisson"
    title = "Quasi-Poisson model"
    estimates_dispersion = True
    quasi = True


def clumped_cumulative(y: Floats, mu: Floats, theta: Floats | float) -> Floats:
    """The negative binomial's distribution function."""
    return np.where(y < 0, 0.0, betainc(theta, np.floor(np.abs(y)) + 1, theta / (theta + mu)))
