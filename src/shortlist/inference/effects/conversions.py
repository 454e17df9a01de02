"""Between r, Cohen's d and the odds ratio, by way of d."""

import numpy as np

from shortlist.arrays import Floats

LOGISTIC_DEVIATION = np.pi / np.sqrt(3)


def r_to_d(r: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return 2 * r / np.sqrt((1 - r) * (1 + r))


def d_to_r(d: Floats) -> Floats:
    return np.tanh(np.arcsinh(d / 2))  # d/√(d² + 4), for an infinite d too


def odds_ratio_to_d(ratio: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(ratio) / LOGISTIC_DEVIATION


def d_to_odds_ratio(d: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(d * LOGISTIC_DEVIATION)
