"""Positive measurements whose spread grows in step with their mean."""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammainc, gammaln

from shortlist.arrays import Flags, Floats
from shortlist.families.family import Family, Fault


class Gamma(Family):
    name = "gamma"
    title = "Gamma model"
    links = ("inverse", "log")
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

    def loglik(self, y: Floats, deviance: float, weights: Floats, trials: Floats) -> float:
        if deviance == 0:
            return np.inf
        total = weights.sum()
        shape = total / deviance  # R's estimate, which is close to the maximum likelihood one
        each = shape * (np.log(shape) - 1) - gammaln(shape) - 0.5
        return float(total * each - weights @ np.log(y))

    def is_impossible(self, mu: Floats) -> Flags:
        return mu <= 0

    def faults(self, y: Floats, trials: Floats) -> Iterator[Fault]:
        yield y <= 0, "zero or negative", "A gamma response must be positive. Use another family."
