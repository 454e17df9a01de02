"""The likelihood of a share by row, with or without exact 0s and 1s."""

import numpy as np

from shortlist.families.binomial import LOG_ROOT_TWO_PI
from shortlist.families.negbin import stirling_series
from shortlist.kinds.responses.numerics.rows import Sided, Sides
from shortlist.kinds.responses.thresholds import FAR, between, logistic
from shortlist.rowwise import Values, exp, log_near, rowwise, where

LARGEST_LOG_PRECISION = 23.0  # beyond it, the likelihood is lost in rounding
SHIFT = 10  # from which Stirling's series gives twelve digits


@rowwise
def _log_gamma(z: Values) -> tuple[Values, Values, Values, Values]:
    """With three derivatives."""
    product, first, second, third = 1.0, 0.0, 0.0, 0.0
    for k in range(SHIFT):
        r = 1 / (z + k)
        product, first = product * (z + k), first + r
        second, third = second + r * r, third + r * r * r
    w = z + SHIFT
    log, r, series = log_near(w, w - 1), 1 / w, stirling_series(w)
    return (
        (w - 0.5) * log - w + LOG_ROOT_TWO_PI + series[0] - log_near(product, product - 1),
        log - 0.5 * r + series[1] - first,
        r + 0.5 * r * r + series[2] + second,
        -r * r * (1 + r + r * r * (0.5 - r * r * (1 - r * r) / 6)) - 2 * third,
    )


@rowwise
def beta(y: Values, eta: Values, sides: Sides) -> Sided:
    mean, rest, slope, bend, twist = logistic(eta)
    precision, log_y, log_rest = exp(sides[2]), log_near(y, y - 1), log_near(1 - y, -y)
    a, b, u = mean * precision, rest * precision, slope * precision
    of_a, of_b, of_both = _log_gamma(a), _log_gamma(b), _log_gamma(precision)
    loss = of_a[0] + of_b[0] - of_both[0] - (a - 1) * log_y - (b - 1) * log_rest
    miss, spread = of_a[1] - of_b[1] - log_y + log_rest, of_a[2] + of_b[2]
    pull = a * (of_a[1] - log_y) + b * (of_b[1] - log_rest) - precision * of_both[1]
    own = pull + a * a * of_a[2] + b * b * of_b[2] - precision * precision * of_both[2]
    cross = u * (miss + a * of_a[2] - b * of_b[2])
    return (
        where(sides[2] < LARGEST_LOG_PRECISION, loss, np.inf),
        -u * miss,
        u * u * spread + precision * bend * miss,
        (0.0, 0.0, -pull),
        u * u * u * (of_a[3] - of_b[3]) + precision * (3 * u * bend * spread + twist * miss),
        (0.0, 0.0, 0.0, 0.0, 0.0, cross, 0.0, 0.0, own),
    )


@rowwise
def _ordered(y: Values, eta: Values, sides: Sides, has_upper: Values, has_lower: Values) -> Sided:
    upper, lower = where(has_upper, sides[0] - eta, FAR), where(has_lower, sides[1] - eta, -FAR)
    loss, score, curvature, scores, third, cells = between(logistic(upper), logistic(lower))
    inside = (y > 0) & (y < 1)
    own, on = beta(where(inside, y, 0.5), where(inside, eta, 0.0), sides), where(inside, 1.0, 0.0)
    cross, last = on * own[5][5], on * own[5][8]
    return (
        loss + where(inside, own[0], 0.0),
        score + on * own[1],
        curvature + on * own[2],
        (scores[0], scores[1], on * own[3][2]),
        third + on * own[4],
        (cells[0], cells[1], cells[2], cells[3], cells[4], cross, 0.0, 0.0, last),
    )


@rowwise
def beta_with_zeros(y: Values, eta: Values, sides: Sides) -> Sided:
    return _ordered(y, eta, sides, y == 0, y > 0)


@rowwise
def beta_with_ones(y: Values, eta: Values, sides: Sides) -> Sided:
    return _ordered(y, eta, sides, y < 1, y == 1)


@rowwise
def beta_with_both(y: Values, eta: Values, sides: Sides) -> Sided:
    return _ordered(y, eta, sides, y < 1, y > 0)


ROWS = (beta, beta_with_zeros), (beta_with_ones, beta_with_both)
