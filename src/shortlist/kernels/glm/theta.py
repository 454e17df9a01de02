"""The negative binomial's θ: its part of the likelihood, and its estimate given the means."""

import math

import numpy as np
from numba.extending import register_jitable

from shortlist.arrays import Floats
from shortlist.kernels.glm.elementary import SUMS, exp, inlined, log_near
from shortlist.kernels.glm.rows import ETA, FIRST_EQUAL, TALLY, WEIGHT, Y

LOG_LIMIT = math.log(1e8)  # θ stays within 1e±8; at the top the likelihood is Poisson's
LONGEST_STEP, SETTLED, ITERATIONS = 3.0, 1e-6, 60  # of Newton's method on log θ
RUNAWAY_STEP = 0.9  # Newton's steps towards an infinite θ have length 1
STIRLING_FROM = 16.0  # where four terms of Stirling's series give 1e-14


@inlined
def _stirling(z: float) -> tuple[float, float, float]:
    """What log Γ(z) adds to Stirling's formula, and its two derivatives."""
    r = 1 / z
    s = r * r
    return (
        r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s / 1680))),
        -s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s / 240))),
        r * s * (1 / 6 - s * (1 / 30 - s * (1 / 42 - s / 30))),
    )


@inlined
def _rising(y: float, theta: float) -> tuple[float, float, float]:
    """log(Γ(y + θ) / Γ(θ) / θ^y) and its two derivatives in log θ, accurate for any θ."""
    z, product, first, second = theta, 1.0, 0.0, 0.0
    while z < STIRLING_FROM:
        below, above = 1 / z, 1 / (z + y)
        product *= z * above
        first += below - above
        second += above * above - below * below
        z += 1.0
    growth, share = math.log1p(y / z), y / (y + z)
    high, low = _stirling(y + z), _stirling(z)
    value = (y + z - 0.5) * growth - y + high[0] - low[0]
    value += y * math.log(z / theta) + math.log(product)
    first += growth + 0.5 * share / z + high[1] - low[1]
    second += -share / z - 0.5 * share * (2 - share) / (z * z) + high[2] - low[2]
    return value, theta * first - y, theta * (first + theta * second)


@register_jitable(**SUMS)
def fit_theta(table: Floats, theta: Floats) -> float:
    """Set θ to its estimate. Returns the part of the misfit that depends on θ but not on η."""
    count = table.shape[1]
    for i in range(count):
        table[TALLY, i] = 0.0
        table[TALLY, int(table[FIRST_EQUAL, i])] += table[WEIGHT, i]
    at, low, high, value = math.log(theta[0]), -np.inf, np.inf, 0.0
    for _ in range(ITERATIONS):
        size, value, slope, bend = math.exp(at), 0.0, 0.0, 0.0
        for i in range(count):
            if table[TALLY, i] > 0:
                rising = _rising(table[Y, i], size)
                value += table[TALLY, i] * rising[0]
                slope += table[TALLY, i] * rising[1]
                bend += table[TALLY, i] * rising[2]
        value_slope, value_bend = slope, bend
        for i in range(count):
            odds = exp(table[ETA, i] - at)
            share, spread = odds / (1 + odds), size * log_near(1 + odds, odds)
            pull = (table[Y, i] + size) * share
            slope += table[WEIGHT, i] * (pull - spread)
            bend += table[WEIGHT, i] * (2 * size * share - spread - pull * (1 - share))
        low, high = (at, high) if slope > 0 else (low, at)
        step = -slope / bend if bend < 0 else (LONGEST_STEP if slope > 0 else -LONGEST_STEP)
        step = LONGEST_STEP if step > RUNAWAY_STEP else max(step, -LONGEST_STEP)
        target = at + min(max(step, (low - high) / 2), (high - low) / 2)
        step = min(max(target, -LOG_LIMIT), LOG_LIMIT) - at
        at += step
        value += step * (value_slope + step * value_bend / 2)
        if abs(step) < SETTLED:
            break
    theta[0] = math.exp(at)
    return -2 * value
