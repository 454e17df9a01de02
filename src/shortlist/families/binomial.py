"""Events out of trials: present or absent, cases among those tested."""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy.special import betainc, gammaln, rel_entr, xlogy

from shortlist.arrays import Floats
from shortlist.families.family import Family, Fault, fractional
from shortlist.rowwise import (
    LN2,
    Derivatives,
    RowLikelihood,
    Values,
    exp,
    expm1_over_x,
    log1p_fraction,
    log_near,
    mills_ratio,
    rowwise,
    where,
)

ROUNDING = 0.00501  # a proportion saved with two decimals is this far from its true value
LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


@rowwise
def logit(y: Values, eta: Values, theta: float) -> Derivatives:
    z, up = abs(eta), eta > 0
    odds, against = exp(-z), where(up, 1 - y, y)  # of the less likely outcome
    likely = 1 / (1 + odds)
    unlikely, sign = odds * likely, where(up, -1.0, 1.0)
    loss, variance = log1p_fraction(odds) + against * z, likely * unlikely
    skew = sign * variance * (likely - unlikely)
    return loss, sign * (against - unlikely), variance, variance, skew, skew


@rowwise
def probit(y: Values, eta: Values, theta: float) -> Derivatives:
    z, against, sign = abs(eta), where(eta > 0, 1 - y, y), where(eta > 0, -1.0, 1.0)
    log_density, ratio = -0.5 * z * z - LOG_ROOT_TWO_PI, mills_ratio(z)
    density = exp(log_density)
    tail, towards = density * ratio, 1 - against
    log_tail = log_density + log_near(ratio, ratio - 1)
    body_hazard, tail_hazard = density / (1 - tail), 1 / ratio
    body_bend, tail_bend = body_hazard * (body_hazard + z), tail_hazard * (tail_hazard - z)
    body_skew = body_bend * (2 * body_hazard + z) - body_hazard
    tail_skew = tail_hazard - tail_bend * (2 * tail_hazard - z)
    information = body_hazard * tail_hazard
    return (
        -towards * log_near(1 - tail, -tail) - against * log_tail,
        sign * (against * tail_hazard - towards * body_hazard),
        towards * body_bend + against * tail_bend,
        information,
        sign * (towards * body_skew + against * tail_skew),
        sign * information * (body_hazard - tail_hazard + 2 * z),
    )


@rowwise
def cloglog(y: Values, eta: Values, theta: float) -> Derivatives:
    rate = exp(eta)
    survival, small = exp(-rate), rate < LN2 / 2
    # The probability; over the rate, where that is small.
    scaled = where(small, expm1_over_x(-rate), 1 - survival)
    log_mean = log_near(scaled, scaled - 1) + where(small, eta, 0.0)
    ratio = where(small, survival, survival * rate) / scaled
    ratio = where(eta < 6, ratio, 0.0)  # `exp` stops short of 0
    bend, failures = ratio * abs(ratio + rate - 1), (1 - y) * rate
    return (
        failures - y * log_mean,
        y * ratio - failures,
        y * bend + failures,
        ratio * rate,
        y * (ratio * rate - bend * (2 * ratio + rate - 1)) + failures,
        rate * (ratio - bend),
    )


class Binomial(Family):
    name = "binomial"
    title = "Binomial model"
    links: ClassVar = {
        "logit": RowLikelihood(logit, canonical=True, one_peak=True),
        "probit": RowLikelihood(probit),
        "cloglog": RowLikelihood(cloglog),
    }
    proportions = True
    discrete = True

    @property
    def ratio(self) -> str | None:
        return "odds ratio" if self.link.name == "logit" else None

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (rel_entr(y, mu) + rel_entr(1 - y, 1 - mu))

    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        successes = y * trials
        below = betainc(
            np.maximum(trials - successes, 1e-300), np.maximum(successes + 1, 0), 1 - mu
        )
        return np.where(successes < -0.5, 0.0, np.where(y >= 1, 1.0, below))

    def saturated(self, y: Floats) -> Floats:
        return -xlogy(y, y) - xlogy(1 - y, 1 - y)

    def constant(self, y: Floats, weights: Floats, trials: Floats) -> float:
        mixed = (y > 0) & (y < 1)  # the saturated model fits the others with certainty
        p, n = y[mixed], trials[mixed]
        orderings = gammaln(n + 1) - gammaln(n * p + 1) - gammaln(n * (1 - p) + 1)
        return float(weights[mixed] @ (orderings / n - self.saturated(p)))

    def start(self, y: Floats, weights: Floats) -> Floats:
        return (weights * y + 0.5) / (weights + 1)

    def edge(self, y: Floats) -> Floats:
        return (y == 1) * 1.0 - (y == 0)

    def can_be_overdispersed(self, y: Floats, trials: Floats) -> bool:
        return not self.quasi and bool(((y > 0) & (y < 1)).any())

    def faults(self, y: Floats, trials: Floats) -> Iterator[Fault]:
        grouped = "For counts, write cbind(successes, failures)."
        yield y < 0, "negative", f"A proportion lies between 0 and 1. {grouped}"
        yield (
            y > 1,
            "above 1",
            f"Successes cannot exceed trials. {grouped} For two codes such as 1 and 2, "
            "name the event with the option event. Divide a percentage by 100.",
        )
        if not self.quasi:
            yield (
                (y > 0) & (y < 1) & fractional(y * trials, ROUNDING * trials),
                "not a whole number of successes out of its trials",
                "Name the column of trials with the option weights, or for a share that counts "
                'nothing, use the family "quasibinomial".',
            )


class QuasiBinomial(Binomial):
    name = "quasibinomial"
    title = "Quasi-binomial model"
    estimates_dispersion = True
    quasi = True
