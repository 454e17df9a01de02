"""The Jeffreys–Zellner–Siow Bayes factor of a linear model against its intercept alone."""

import numpy as np
from scipy.special import logsumexp

REGRESSION_SCALE = np.sqrt(2) / 4
T_TEST_SCALE = np.sqrt(2) / 2
BELOW, ABOVE = 20.0, 60.0  # how far the integral runs past its peak's range, in log g


def log_jzs(n: float, slopes: int, unexplained: float, spread: float) -> float:
    """`unexplained` is 1 − R². Zellner's g is inverse gamma (1/2, `spread`/2)."""
    if slopes == 0:
        return 0.0
    step, log_half, log_left = 0.2 / np.sqrt(slopes + 1), np.log(spread / 2), np.log(unexplained)
    log_g = np.arange(log_half - BELOW, max(log_half, np.log(n)) - log_left + ABOVE, step)
    shrunk = np.logaddexp(0, log_g)
    likelihood = (n - 1) / 2 * (shrunk - np.logaddexp(0, log_g + log_left)) - slopes / 2 * shrunk
    prior = (log_half - np.log(np.pi) - log_g) / 2 - np.exp(log_half - log_g)
    return float(logsumexp(likelihood + prior) + np.log(step))


def log_jzs_of_t(t: float, df: float, size: float, scale: float) -> float:
    """For two groups, where `size` is n₁n₂/(n₁ + n₂)."""
    return log_jzs(df + 2, 1, df / (df + t**2), size * scale**2)
