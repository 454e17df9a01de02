"""The criteria that rank models, each defined once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Floats, Ints

Penalty = Callable[[Floats, float], Floats]


def _two_each(k: Floats, n: float) -> Floats:
    return 2 * k


def _small_sample(k: Floats, n: float) -> Floats:
    """Undefined, and so infinite, unless there are at least two more rows than parameters."""
    spare = n - k - 1
    return np.where(spare > 0, 2 * k * n / np.maximum(spare, 1), np.inf)


def _log_n_each(k: Floats, n: float) -> Floats:
    return np.log(n) * k


@dataclass(frozen=True)
class Criterion:
    name: str
    title: str
    penalty: Penalty | None = None  # an information criterion's, by parameters and rows
    quasi: bool = False  # divides the log-likelihood by ĉ, which then counts as a parameter
    higher_is_better: bool = False

    def __reduce__(self) -> str:
        """By its name in this module, so that another process sees the same object."""
        return self.name.upper()

    def price(self, k: Ints | int, n: float) -> Floats:
        assert self.penalty is not None
        return self.penalty(np.asarray(k, float) + self.quasi, n)

    def score(self, loglik: Floats | float, k: Ints | int, n: float, c_hat: float = 1.0) -> Floats:
        price = self.price(k, n)
        with np.errstate(invalid="ignore"):
            score = price - 2 * np.asarray(loglik) / (c_hat if self.quasi else 1.0)
        return np.where(np.isinf(price), np.nan, score)


AIC = Criterion("aic", "AIC", _two_each)
AICC = Criterion("aicc", "AICc", _small_sample)
BIC = Criterion("bic", "BIC", _log_n_each)
QAIC = Criterion("qaic", "QAIC", _two_each, quasi=True)
QAICC = Criterion("qaicc", "QAICc", _small_sample, quasi=True)
CP = Criterion("cp", "Mallows' Cp")
ADJ_R2 = Criterion("adj_r2", "adjusted R²", higher_is_better=True)
CV = Criterion("cv", "cross-validated error")

CRITERIA = {each.name: each for each in (AIC, AICC, BIC, QAIC, QAICC, CP, ADJ_R2, CV)}


def adjusted_r2(r2: Floats, rank: Ints, n: float, base: int) -> Floats:
    return 1 - (1 - r2) * (n - base) / np.where(n > rank, n - rank, np.nan)


def akaike_weights(scores: Floats) -> Floats:
    """Each model's share of the evidence, from its information criterion."""
    support = np.exp(-0.5 * (scores - scores.min()))  # the shift prevents underflow
    return support / support.sum()
