"""Poisson and negative binomial counts, as the count part of a two-part model takes them.

The shape is s, with 1 / θ = sinh² s. Poisson counts are then the ordinary point 0, and for very
clumped counts s is linear in log θ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammaln, pdtrc, xlogy

from shortlist.arrays import Floats
from shortlist.families.negbin import THETA_RANGE, negbin, rising
from shortlist.kinds.responses.law import Distribution
from shortlist.kinds.responses.numerics.rows import Sides
from shortlist.rowwise import LN2, Values, exp, expm1_over_x, log_near, rowwise, where

LARGEST_SHAPE = 100.0

# A loss; its first three derivatives in η; and those in s, in s and η, and twice in s.
Count = tuple[Values, Values, Values, Values, Values, Values, Values]


@rowwise
def theta_of(shape: Values) -> Sides:
    """θ, and the two derivatives of its logarithm."""
    size = where(abs(shape) < LARGEST_SHAPE, abs(shape), LARGEST_SHAPE)
    shrink = exp(-2 * size)
    gap = where(size < LN2 / 4, 2 * size * expm1_over_x(-2 * size), 1 - shrink)
    square = gap * gap / (4 * shrink)
    theta = 1 / (square + 1 / THETA_RANGE[1])
    slope = theta * gap * (1 + shrink) / (2 * shrink) * where(shape > 0, -1.0, 1.0)
    return theta, slope, slope * slope - 2 * theta * (1 + 2 * square)


@rowwise
def poisson_count(y: Values, eta: Values) -> Count:
    mean = exp(eta)
    return mean - y * eta, mean - y, mean, mean, 0.0, 0.0, 0.0


@rowwise
def clumped_count(y: Values, eta: Values, shape: Values) -> Count:
    """Without `clumping_terms`."""
    theta, slope, bend = theta_of(shape)
    loss, score, curvature, _, third, _ = negbin(y, eta, theta)
    odds = exp(eta) / theta
    share, spread = odds / (1 + odds), theta * log_near(1 + odds, odds)
    pull = (y + theta) * share
    first, second = spread - pull, spread + pull / (1 + odds) - 2 * theta * share
    in_shape = first * slope, -score * share * slope, second * slope * slope + first * bend
    return loss, -score, curvature, third, in_shape[0], in_shape[1], in_shape[2]


@rowwise
def clumping_terms(y: Values, shape: float) -> Sides:
    theta, slope, bend = theta_of(shape)
    value, first, second = rising(y, 1.0 * theta)
    return -value, first * slope, -second * slope * slope - first * bend


@rowwise
def clumping_loss(y: Values, sides: Sides) -> Values:
    return clumping_terms(y, sides[1])[0]


@rowwise
def composed(value: Values, first: Values, second: Values, third: Values, inner: Count) -> Count:
    """Of a function of the loss, given its value and three derivatives."""
    _, a, aa, aaa, s, sa, ss = inner
    return (
        value,
        first * a,
        first * aa + second * a * a,
        first * aaa + 3 * second * a * aa + third * a * a * a,
        first * s,
        first * sa + second * a * s,
        first * ss + second * s * s,
    )


def log_zero(mean: Floats, theta: Floats | None) -> Floats:
    return -mean if theta is None else -theta * np.log1p(mean / theta)


@dataclass(frozen=True, eq=False)
class Counts(Distribution):
    """A positive count has the chance that the count part gives it, times `factor`."""

    rate: Floats  # the count part's mean
    theta: Floats | None
    factor: Floats
    zero: Floats  # what the zero part gives

    @property
    def mean(self) -> Floats:
        return self.factor * self.rate

    @property
    def variance(self) -> Floats:
        clumping = 0.0 if self.theta is None else 1 / self.theta
        return self.mean * np.maximum(1 + self.rate * (1 + clumping) - self.mean, 0.0)

    def cumulative(self, y: Floats) -> Floats:
        counts, rate, theta = np.maximum(y, 0), self.rate, self.theta
        above = (
            pdtrc(counts, rate)
            if theta is None
            else betainc(counts + 1, theta, rate / (rate + theta))
        )
        return np.where(y < 0, 0.0, np.maximum(1 - self.factor * above, 0.0))

    def chance(self, y: Floats) -> Floats:
        rate, theta, none = self.rate, self.theta, log_zero(self.rate, self.theta)
        logs = none + xlogy(y, rate) - gammaln(y + 1)
        if theta is not None:
            values, places = np.unique(y, return_inverse=True)
            orders = np.array([rising(values, own)[0] for own in theta[:, 0].tolist()])
            logs = logs + orders[:, places] - y * np.log1p(rate / theta)
        return np.where(
            y > 0, self.factor * np.exp(logs), np.maximum(1 + self.factor * np.expm1(none), 0)
        )

    def predicted(self, target: str) -> Floats:
        return {"count": self.rate, "zero": self.zero}.get(target, self.mean)
