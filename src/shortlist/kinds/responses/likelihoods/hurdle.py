"""The likelihood of a count behind a hurdle, by row."""

from shortlist.families.binomial import logit
from shortlist.kinds.responses.counts import (
    Count,
    clumped_count,
    composed,
    poisson_count,
)
from shortlist.kinds.responses.numerics.rows import Sided, Sides
from shortlist.rowwise import LN2, Values, exp, expm1_over_x, log_near, rowwise, where

LEAST_LOG_RATE = -200.0  # under it, the cube of a zero's odds overflows


@rowwise
def _truncated(y: Values, count: Count, none: Count, odds: Values) -> Sided:
    """`none` is the count part's loss at 0."""
    passing, against, spread, _, _, _ = logit(where(y > 0, 0.0, 1.0), odds, 0.0)
    zero = where(none[0] < 200, exp(-none[0]), 0.0)
    some = where(none[0] < LN2 / 2, none[0] * expm1_over_x(-none[0]), 1 - zero)
    q = zero / some
    cut = composed(log_near(some, -zero), q, -q * (1 + q), q * (1 + q) * (1 + 2 * q), none)
    on = y > 0
    cross, last = where(on, count[5] + cut[5], 0.0), where(on, count[6] + cut[6], 0.0)
    return (
        passing + where(on, count[0] + cut[0], 0.0),
        where(on, -count[1] - cut[1], 0.0),
        where(on, count[2] + cut[2], 0.0),
        (against, where(on, -count[4] - cut[4], 0.0), 0.0),
        where(on, count[3] + cut[3], 0.0),
        (0.0, spread, cross, 0.0, last, 0.0, 0.0, 0.0, 0.0),
    )


@rowwise
def hurdle_poisson(y: Values, eta: Values, sides: Sides) -> Sided:
    eta = where(eta > LEAST_LOG_RATE, eta, LEAST_LOG_RATE)
    return _truncated(y, poisson_count(y, eta), poisson_count(0.0, eta), sides[0])


@rowwise
def hurdle_negbin(y: Values, eta: Values, sides: Sides) -> Sided:
    eta = where(eta > LEAST_LOG_RATE, eta, LEAST_LOG_RATE)
    count, none = clumped_count(y, eta, sides[1]), clumped_count(0.0, eta, sides[1])
    return _truncated(y, count, none, sides[0])
