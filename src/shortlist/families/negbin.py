"""Clumped counts, with variance μ + μ²/θ."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import betaln, xlog1py, xlogy

from shortlist.arrays import Floats
from shortlist.families.family import Family
from shortlist.families.poisson import Poisson, clumped_cumulative
from shortlist.rowwise import (
    LARGEST_EXPONENT,
    Derivatives,
    RowLikelihood,
    Values,
    each,
    exp,
    log_near,
    rowwise,
    summed,
    where,
)

THETA_RANGE = (1e-8, 1e8)  # at the top, the counts are Poisson's
LOG_LIMIT = math.log(THETA_RANGE[1])
LONGEST_STEP, SETTLED, ITERATIONS = 3.0, 1e-6, 60  # of Newton's method on log θ
RUNAWAY_STEP = 0.9  # Newton's steps towards an infinite θ have length 1
STIRLING_FROM = 16.0  # where four terms of Stirling's series give 1e-14


@rowwise
def negbin(y: Values, eta: Values, theta: float) -> Derivatives:
    mean = exp(eta)
    odds, shrink = mean / theta, theta / (theta + mean)
    loss = (y + theta) * log_near(1 + odds, odds) - y * eta
    loss = where(eta < LARGEST_EXPONENT, loss, np.inf)  # where `exp` stops rising, this would fall
    information = mean * shrink
    curvature = (1 + y / theta) * information * shrink
    skew = curvature * (2 * shrink - 1)
    return loss, (y - mean) * shrink, curvature, information, skew, information * shrink


@rowwise
def stirling_series(z: Values) -> tuple[Values, Values, Values]:
    """What log Γ(z) adds to Stirling's formula, and its two derivatives."""
    r = 1 / z
    s = r * r
    return (
        r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s / 1680))),
        -s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s / 240))),
        r * s * (1 / 6 - s * (1 / 30 - s * (1 / 42 - s / 30))),
    )


@rowwise
def rising(y: Values, theta: float) -> tuple[Values, Values, Values]:
    """log(Γ(y + θ) / Γ(θ) / θ^y) and its two derivatives in log θ, accurate for any θ."""
    z, product, first, second = theta, 1.0, 0.0, 0.0
    while z < STIRLING_FROM:
        below, above = 1 / z, 1 / (z + y)
        product *= z * above
        first += below - above
        second += above * above - below * below
        z += 1.0
    growth, share = np.log1p(y / z), y / (y + z)
    high, low = stirling_series(y + z), stirling_series(z)
    value = (y + z - 0.5) * growth - y + high[0] - low[0]
    value += y * np.log(z / theta) + np.log(product)
    first += growth + 0.5 * share / z + high[1] - low[1]
    second += -share / z - 0.5 * share * (2 - share) / (z * z) + high[2] - low[2]
    return value, theta * first - y, theta * (first + theta * second)


@rowwise
def fit_theta(
    y: Floats, eta: Floats, weights: Floats, values: Floats, tally: Floats, theta: float
) -> tuple[float, float]:
    """A `rowwise.FitShape`, by Newton's method on log θ within a shrinking bracket."""
    at, low, high, value = math.log(theta), -np.inf, np.inf, 0.0
    for _ in range(ITERATIONS):
        size, value, value_slope, value_bend = math.exp(at), 0.0, 0.0, 0.0
        for i in each(len(values)):
            terms = rising(values[i], size)
            value = summed(value, tally[i] * terms[0])
            value_slope = summed(value_slope, tally[i] * terms[1])
            value_bend = summed(value_bend, tally[i] * terms[2])
        slope, bend = value_slope, value_bend
        for i in each(len(y)):
            odds = exp(eta[i] - at)
            share, spread = odds / (1 + odds), size * log_near(1 + odds, odds)
            pull = (y[i] + size) * share
            slope = summed(slope, weights[i] * (pull - spread))
            bend = summed(bend, weights[i] * (2 * size * share - spread - pull * (1 - share)))
        low, high = (at, high) if slope > 0 else (low, at)
        step = -slope / bend if bend < 0 else (LONGEST_STEP if slope > 0 else -LONGEST_STEP)
        step = LONGEST_STEP if step > RUNAWAY_STEP else max(step, -LONGEST_STEP)
        target = at + min(max(step, (low - high) / 2), (high - low) / 2)
        target = min(max(target, -LOG_LIMIT), LOG_LIMIT)
        step, at = target - at, target
        value += step * (value_slope + step * value_bend / 2)
        if abs(step) < SETTLED:
            break
    return math.exp(at) if at < LOG_LIMIT else THETA_RANGE[1], -2 * value


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    theta: float = THETA_RANGE[1]

    name = "negbin"
    title = "Negative binomial model"
    links: ClassVar = {"log": RowLikelihood(negbin, fit_shape=fit_theta)}
    extra_parameters = 1

    @property
    def limit(self) -> Poisson:
        return Poisson(self.link)

    def variance(self, mu: Floats) -> Floats:
        return mu + mu**2 / self.theta

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (xlogy(y, y / mu) - xlog1py(y + self.theta, (y - mu) / (mu + self.theta)))

    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        return clumped_cumulative(y, mu, self.theta)

    def saturated(self, y: Floats) -> Floats:
        return (y + self.theta) * np.log1p(y / self.theta) - xlogy(y, y)

    def constant(self, y: Floats, weights: Floats, trials: Floats) -> float:
        return float(self.constants(y, weights, np.array([self.theta]))[0])

    def constants(self, y: Floats, weights: Floats, thetas: Floats) -> Floats:
        counts, theta = y[y > 0], thetas[:, None]
        orderings = -betaln(theta, counts) - np.log(counts)
        chances = counts * np.log1p(theta / counts) + theta * np.log1p(counts / theta)
        return (orderings - chances) @ weights[y > 0]

    def restarts(self) -> list[Family]:
        if self.theta < THETA_RANGE[1]:
            return []
        return [replace(self, theta=theta) for theta in np.logspace(-1.5, 2.5, 9).tolist()]
