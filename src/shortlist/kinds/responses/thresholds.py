"""The chance that a latent value falls between two thresholds, as ratings and shares need it."""

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.families.binomial import LOG_ROOT_TWO_PI
from shortlist.kinds.responses.numerics.estimate import SATURATED
from shortlist.kinds.responses.numerics.model import Margin
from shortlist.kinds.responses.numerics.rows import Sided
from shortlist.rowwise import (
    LN2,
    Values,
    exp,
    expm1_over_x,
    log_near,
    mills_ratio,
    rowwise,
    where,
)

FAR = 1e3  # a threshold that nothing lies beyond
UPPER, LOWER = 1, 2  # among the parts

# At one point: the chances below and above it, the density, and the density's two derivatives.
Tails = tuple[Values, Values, Values, Values, Values]


@rowwise
def logistic(z: Values) -> Tails:
    odds = exp(-abs(z))
    body = 1 / (1 + odds)
    tail = odds * body
    below, above, density = where(z > 0, body, tail), where(z > 0, tail, body), body * tail
    return below, above, density, density * (above - below), density * (1 - 6 * density)


@rowwise
def normal(z: Values) -> Tails:
    density = exp(-0.5 * z * z - LOG_ROOT_TWO_PI)
    tail = density * mills_ratio(abs(z))
    below, above = where(z > 0, 1 - tail, tail), where(z > 0, tail, 1 - tail)
    return below, above, density, -z * density, (z * z - 1) * density


@rowwise
def extreme_value(z: Values) -> Tails:
    rate = exp(where(z < 6, z, 6.0))  # further on, `exp` stops short of 0
    above = exp(-rate)
    below, density = where(rate < LN2 / 2, rate * expm1_over_x(-rate), 1 - above), rate * above
    return below, above, density, density * (1 - rate), density * ((1 - rate) * (1 - rate) - rate)


@rowwise
def between(upper: Tails, lower: Tails) -> Sided:
    """Each is at its threshold less the main predictor. The thresholds are the first two sides."""
    chance = where(lower[0] > 0.5, lower[1] - upper[1], upper[0] - lower[0])
    inverse = 1 / chance
    a, b = upper[2] * inverse, lower[2] * inverse
    high, low, cross = a * a - upper[3] * inverse, b * b + lower[3] * inverse, -a * b
    first, second = a - b, (upper[3] - lower[3]) * inverse
    return (
        where(chance > 0, -log_near(chance, chance - 1), np.inf),
        -first,
        high + low + 2 * cross,
        (a, -b, 0.0),
        (upper[4] - lower[4]) * inverse - first * (3 * second - 2 * first * first),
        (-high - cross, high, -low - cross, cross, low, 0.0, 0.0, 0.0, 0.0),
    )


def threshold_margins(has_upper: Flags, has_lower: Flags, scores: Floats) -> list[Margin]:
    return [
        Margin({part: has, 0: -has}, side * (np.abs(scores[part]) < SATURATED))
        for part, has, side in ((UPPER, 1.0 * has_upper, 1.0), (LOWER, 1.0 * has_lower, -1.0))
    ]
