"""Each likelihood's loss in a row, with its slope and curvature in the linear predictor."""

import math

from shortlist.kernels.compiling import subroutine

LIKELIHOODS = (
    "gaussian/identity",
    "binomial/logit",
    "poisson/log",
    "gamma/log",
    "gamma/inverse",
    "binomial/probit",
    "binomial/cloglog",
    "negbin/log",
)
GAUSSIAN, LOGIT, POISSON, GAMMA_LOG, GAMMA_INVERSE, PROBIT, CLOGLOG, NEGBIN = range(
    len(LIKELIHOODS)
)
TINY = 1e-300


@subroutine
def row_loss(likelihood: int, y: float, eta: float, theta: float) -> tuple[float, float, float]:
    """Half the deviance, up to a constant; minus its slope; and its curvature."""
    if likelihood == GAUSSIAN:
        return 0.5 * (y - eta) * (y - eta), y - eta, 1.0
    if likelihood == LOGIT:
        odds = math.exp(-abs(eta))
        rarer = odds / (1 + odds)
        if eta > 0:
            return math.log(1 + odds) + (1 - y) * eta, y - 1 + rarer, rarer * (1 - rarer)
        return math.log(1 + odds) - y * eta, y - rarer, rarer * (1 - rarer)
    if likelihood == GAMMA_INVERSE:
        return y * eta - math.log(eta), 1 / eta - y, 1 / (eta * eta)
    if likelihood == PROBIT:
        density = math.exp(-0.5 * eta * eta) * 0.3989422804014327
        below = 0.5 * math.erfc(-eta * 0.7071067811865476) + TINY
        above = 0.5 * math.erfc(eta * 0.7071067811865476) + TINY
        up, down = density / below, density / above
        loss = -y * math.log(below) - (1 - y) * math.log(above)
        return loss, y * up - (1 - y) * down, y * up * (up + eta) + (1 - y) * down * (down - eta)
    mean = math.exp(eta if eta < 300 else 300.0) + TINY
    if likelihood == POISSON:
        return mean - y * eta, y - mean, mean
    if likelihood == NEGBIN:
        damping = theta / (theta + mean)
        loss = (y + theta) * math.log1p(mean / theta) - y * eta
        return loss, (y - mean) * damping, mean * (1 + y / theta) * damping * damping
    if likelihood == GAMMA_LOG:
        return y / mean + eta, y / mean - 1, y / mean
    chance = -math.expm1(-mean)
    up = mean * math.exp(-mean) / chance
    loss = (1 - y) * mean - y * math.log(chance)
    return loss, y * up - (1 - y) * mean, y * up * (up + mean - 1) + (1 - y) * mean
