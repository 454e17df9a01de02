"""The ratio and the difference of two risks, with Miettinen and Nurminen's score intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shortlist.core.uncertainty import critical_value

FURTHEST_LOG = 100.0  # no limit of a ratio lies beyond this


class Risk(NamedTuple):
    events: float
    trials: float

    @property
    def share(self) -> float:
        return self.events / self.trials

    def slope(self, risk: float) -> float:
        """Of the log-likelihood."""
        return self.events / max(risk, 1e-100) - (self.trials - self.events) / max(1 - risk, 1e-100)

    def variance(self, risk: float) -> float:
        return max(risk * (1 - risk), 0.0) / self.trials


def risk_difference(group: Risk, reference: Risk, level: float) -> tuple[float, float, float]:
    estimate = group.share - reference.share

    def score(difference: float) -> float:
        base = _zero_of(
            lambda risk: group.slope(risk + difference) + reference.slope(risk),
            max(0.0, -difference),
            min(1.0, 1 - difference),
        )
        variance = group.variance(base + difference) + reference.variance(base)
        return _standardised(estimate - difference, variance, group, reference)

    z = float(critical_value(level))
    low = _zero_of(lambda value: score(value) - z, -1.0, estimate)
    return estimate, low, _zero_of(lambda value: score(value) + z, estimate, 1.0)


def risk_ratio(group: Risk, reference: Risk, level: float) -> tuple[float, float, float]:
    events = group.events + reference.events
    if not events:
        return np.nan, 0.0, np.inf

    def score(log_ratio: float) -> float:
        ratio = np.exp(log_ratio)
        a = (group.trials + reference.trials) * ratio
        b = (group.trials + reference.events) * ratio + group.events + reference.trials
        base = 2 * events / (b + np.sqrt(max(b**2 - 4 * a * events, 0.0)))  # the smaller root
        variance = group.variance(ratio * base) + ratio**2 * reference.variance(base)
        return _standardised(group.share - ratio * reference.share, variance, group, reference)

    estimate = group.share / reference.share if reference.events else np.inf
    centre = float(np.log(np.clip(estimate, np.exp(-FURTHEST_LOG), np.exp(FURTHEST_LOG))))
    z, low, high = float(critical_value(level)), 0.0, np.inf
    if group.events:
        low = np.exp(_zero_of(lambda value: score(value) - z, -FURTHEST_LOG, centre))
    if reference.events:
        high = np.exp(_zero_of(lambda value: score(value) + z, centre, FURTHEST_LOG))
    return estimate, low, high


def _standardised(gap: float, variance: float, group: Risk, reference: Risk) -> float:
    total = group.trials + reference.trials
    return float(gap / np.sqrt(max(variance, 1e-200) * total / (total - 1)))


def _zero_of(falling: Callable[[float], float], low: float, high: float) -> float:
    """By bisection, which needs no value at the ends, where a score can be 0/0."""
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if falling(middle) > 0 else (low, middle)
    return (low + high) / 2
