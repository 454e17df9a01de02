"""The likelihoods. A new one is a row function (see rows.Row) and a line in LIKELIHOODS.

A row function must be convex in η, and use `elementary` and conditional expressions only, so that
the pass over the rows vectorises.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from shortlist.kernels.glm.elementary import (
    LARGEST_EXPONENT,
    LN2,
    exp,
    expm1_over_x,
    inlined,
    log1p_fraction,
    log_near,
    mills_ratio,
)
from shortlist.kernels.glm.losses import Binomial, Gamma, Losses, NegativeBinomial, Poisson
from shortlist.kernels.glm.rows import Row, compile_pass

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2

Terms = tuple[float, float, float, float]


@inlined
def logit(y: float, eta: float, theta: float) -> Terms:
    odds = exp(-abs(eta))  # of the less likely outcome
    likely = 1 / (1 + odds)
    unlikely, against = odds * likely, 1 - y if eta > 0 else y
    surprise, variance = against - unlikely, likely * unlikely
    loss = log1p_fraction(odds) + against * abs(eta)
    return loss, -surprise if eta > 0 else surprise, variance, variance


@inlined
def probit(y: float, eta: float, theta: float) -> Terms:
    z, against = abs(eta), 1 - y if eta > 0 else y
    log_density, ratio = -0.5 * z * z - LOG_ROOT_TWO_PI, mills_ratio(z)
    density = exp(log_density)
    tail, towards = density * ratio, 1 - against
    body_hazard, tail_hazard = density / (1 - tail), 1 / ratio
    log_tail = log_density + log_near(ratio, ratio - 1)
    loss = -towards * log_near(1 - tail, -tail) - against * log_tail
    surprise = against * tail_hazard - towards * body_hazard
    bend = towards * body_hazard * (body_hazard + z) + against * tail_hazard * (tail_hazard - z)
    return loss, -surprise if eta > 0 else surprise, bend, body_hazard * tail_hazard


@inlined
def cloglog(y: float, eta: float, theta: float) -> Terms:
    rate = exp(eta)
    survival, series, small = exp(-rate), expm1_over_x(-rate), rate < LN2 / 2
    scaled = series if small else 1 - survival  # the probability; over the rate, where small
    log_mean = log_near(scaled, scaled - 1) + (eta if small else 0.0)
    ratio = (survival if small else survival * rate) / scaled
    ratio = ratio if eta < 6 else 0.0  # `exp` stops short of 0
    bend = y * ratio * abs(ratio + rate - 1) + (1 - y) * rate
    return (1 - y) * rate - y * log_mean, y * ratio - (1 - y) * rate, bend, ratio * rate


@inlined
def poisson(y: float, eta: float, theta: float) -> Terms:
    mean = exp(eta)
    return mean - y * eta, y - mean, mean, mean


@inlined
def negbin(y: float, eta: float, theta: float) -> Terms:
    mean = exp(eta)
    odds, shrink = mean / theta, theta / (theta + mean)
    loss = (y + theta) * log_near(1 + odds, odds) - y * eta
    loss = loss if eta < LARGEST_EXPONENT else np.inf  # where `exp` stops rising, this would fall
    return loss, (y - mean) * shrink, (1 + y / theta) * mean * shrink * shrink, mean * shrink


@inlined
def gamma_log(y: float, eta: float, theta: float) -> Terms:
    ratio = y * exp(-eta)
    return ratio + eta, ratio - 1, ratio, 1.0


@inlined
def gamma_inverse(y: float, eta: float, theta: float) -> Terms:
    mean = 1 / eta if eta > 0 else 0.0
    loss = y * eta - log_near(eta, eta - 1) if eta > 0 else np.inf
    return loss, mean - y, mean * mean, mean * mean


class Likelihood(NamedTuple):
    row: Row
    losses: type[Losses]
    canonical: bool = False  # the observed information is the expected
    one_peak: bool = False  # every row's curvature has a single peak in η, as floor.py needs
    positive: bool = False  # η must be above 0, and so has the units of 1 / y


LIKELIHOODS = {
    "binomial/logit": Likelihood(logit, Binomial, canonical=True, one_peak=True),
    "binomial/probit": Likelihood(probit, Binomial),
    "binomial/cloglog": Likelihood(cloglog, Binomial),
    "poisson/log": Likelihood(poisson, Poisson, canonical=True, one_peak=True),
    "negbin/log": Likelihood(negbin, NegativeBinomial),
    "gamma/log": Likelihood(gamma_log, Gamma, one_peak=True),
    "gamma/inverse": Likelihood(gamma_inverse, Gamma, canonical=True, one_peak=True, positive=True),
}


@cache
def compiled_pass(name: str) -> Any:
    likelihood = LIKELIHOODS[name]
    return compile_pass(likelihood.row, likelihood.losses.fit_shape)
