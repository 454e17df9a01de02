"""Positive measurements whose spread grows in step with their mean."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy.special import gammainc

from shortlist.arrays import Flags, Floats
from shortlist.families.family import Family, Fault, stirling_remainder
from shortlist.rowwise import Derivatives, RowLikelihood, Values, exp, log_near, rowwise, where

LEAST_DISPERSION = 1e-14  # below this the deviance is rounding error


@rowwise
def gamma_inverse(y: Values, eta: Values, theta: float) -> Derivatives:
    mean = where(eta > 0, 1 / eta, 0.0)
    loss = where(eta > 0, y * eta - log_near(eta, eta - 1), np.inf)
    square = mean * mean
    return loss, mean - y, square, square, -2 * square * mean, -2 * square * mean


@rowwise
def gamma_log(y: Values, eta: Values, theta: float) -> Derivatives:
    ratio = y * exp(-eta)
    return ratio + eta, ratio - 1, ratio, 1.0, -ratio, 0.0


class Gamma(Family):
    name = "gamma"
    title = "Gamma model"
    links: ClassVar = {
        "inverse": RowLikelihood(gamma_inverse, canonical=True, one_peak=True, positive=True),
        "log": RowLikelihood(gamma_log, one_peak=True),
    }
    extra_parameters = 1
    estimates_dispersion = True

    @property
    def ratio(self) -> str | None:
        return "mean ratio" if self.link.name == "log" else None

    def variance(self, mu: Floats) -> Floats:
        return mu**2

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(mu > 0, 2 * ((y - mu) / mu - np.log(y / mu)), np.inf)

    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        shape = trials / dispersion
        return gammainc(shape, shape * np.maximum(y / mu, 0))

    def saturated(self, y: Floats) -> Floats:
        return 1 + np.log(y)

    def constant(self, y: Floats, weights: Floats, trials: Floats) -> float:
        return -float(weights @ (np.log(y) + (1 + np.log(2 * np.pi)) / 2))

    def loss(self, deviance: Floats, total_weight: float) -> Floats:
        """At R's estimate of the dispersion, which is close to the maximum likelihood one."""
        dispersion = np.clip(deviance / total_weight, LEAST_DISPERSION, 1 / LEAST_DISPERSION)
        loss = total_weight * (np.log(dispersion) + 2 * stirling_remainder(1 / dispersion))
        return np.where(np.isfinite(deviance), loss, deviance)

    def deviance_rise(self, deviance: float, loss_rise: Floats, total_weight: float) -> Floats:
        # The loss rises at least as fast as total_weight * log(deviance).
        with np.errstate(over="ignore"):
            growth = np.expm1(loss_rise / total_weight)
        return max(deviance, LEAST_DISPERSION * total_weight) * growth

    def is_impossible(self, mu: Floats) -> Flags:
        return mu <= 0

    def faults(self, y: Floats, trials: Floats) -> Iterator[Fault]:
        yield y <= 0, "zero or negative", "A gamma response must be positive. Use another family."
