"""Measurements with constant variance."""

from typing import ClassVar

import numpy as np
from scipy.special import ndtr

from shortlist.arrays import Floats
from shortlist.families.family import Family
from shortlist.rowwise import Derivatives, RowLikelihood, Values, rowwise


@rowwise
def gaussian(y: Values, eta: Values, theta: float) -> Derivatives:
    residual = y - eta
    return 0.5 * residual * residual, residual, 1.0, 1.0, 0.0, 0.0


class Gaussian(Family):
    name = "gaussian"
    title = "Linear model"
    links: ClassVar = {"identity": RowLikelihood(gaussian, canonical=True, one_peak=True)}
    extra_parameters = 1
    estimates_dispersion = True
    least_squares = True

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        return ndtr((y - mu) * np.sqrt(trials / dispersion))

    def loglik(self, y: Floats, deviance: float, weights: Floats, trials: Floats) -> float:
        return float(gaussian_loglik(np.array(deviance), weights))


def gaussian_loglik(rss: Floats, weights: Floats) -> Floats:
    n = len(weights)
    with np.errstate(divide="ignore"):
        return (np.log(weights).sum() - n * (np.log(2 * np.pi * rss / n) + 1)) / 2
