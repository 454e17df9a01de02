"""The least sample on which to develop a prediction model, by Riley's criteria."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from shortlist.core.uncertainty import critical_value
from shortlist.errors import ShortlistError

SHRINKAGE = 0.9
R2_OPTIMISM = 0.05  # as a share of the greatest R² there can be
RISK_MARGIN = 0.05
MEAN_MARGIN = 0.1  # as a share of the mean
ROWS_FOR_SIGMA = 234  # spare rows that put the residual SD within 10%
MODEST = 0.15  # the share of the greatest R² to assume where nothing better is known

OVERFITTING = "effects need little shrinkage"
OPTIMISM = "apparent R² is within 0.05 of the truth"


def for_events(
    parameters: int, r2: float, prevalence: float, shrinkage: float = SHRINKAGE
) -> pd.DataFrame:
    """`r2` is Cox and Snell's."""
    rows = _by_likelihood(parameters, r2, greatest_r2(prevalence), shrinkage)
    variance = prevalence * (1 - prevalence)
    rows["overall risk is within 0.05"] = math.ceil(variance * (1.96 / RISK_MARGIN) ** 2)
    return _table(rows, prevalence)


def for_times(
    parameters: int, r2: float, events_per_row: float, shrinkage: float = SHRINKAGE
) -> pd.DataFrame:
    greatest = greatest_r2_of_times(events_per_row)
    return _table(_by_likelihood(parameters, r2, greatest, shrinkage), events_per_row)


def for_amounts(
    parameters: int, r2: float, variation: float | None = None, shrinkage: float = SHRINKAGE
) -> pd.DataFrame:
    """`variation` is the response's SD over its mean."""

    def shrinks_little(n: int) -> bool:
        apparent = (r2 * (n - parameters - 1) + parameters) / (n - 1)
        return 1 + (parameters - 2) / (n * math.log1p(-apparent)) >= shrinkage

    rows = {
        OVERFITTING: _least(shrinks_little, parameters + 2),
        OPTIMISM: math.ceil(1 + parameters * (1 - r2) / R2_OPTIMISM),
        "residual SD is within 10%": ROWS_FOR_SIGMA + parameters,
    }
    if variation is not None:
        needed = variation * math.sqrt(1 - r2) / MEAN_MARGIN
        rows["mean is within 10%"] = _least(
            lambda n: math.sqrt(n) >= needed * float(critical_value(0.95, n - parameters - 1)),
            parameters + 2,
        )
    return _table(rows)


def greatest_r2(prevalence: float) -> float:
    """Cox and Snell's R² of perfect predictions."""
    return cox_snell(special.entr([prevalence, 1 - prevalence]).sum())


def greatest_r2_of_times(events_per_row: float) -> float:
    return cox_snell(events_per_row * (1 - math.log(events_per_row)))


def cox_snell(gain: float) -> float:
    """From the rise in log-likelihood for each row."""
    return -math.expm1(-2 * gain)


def r2_of_auc(auc: float, prevalence: float) -> float:
    """If the scores of events and of non-events are normal with one variance."""
    distance = math.sqrt(2) * special.ndtri(auc)
    nodes, weights = special.roots_hermitenorm(80)
    loss = 0.0
    for share, sign in ((prevalence, 1), (1 - prevalence, -1)):
        logits = special.logit(prevalence) + distance * (nodes + sign * distance / 2)
        loss += share * np.average(np.logaddexp(0, -sign * logits), weights=weights)
    return cox_snell(special.entr([prevalence, 1 - prevalence]).sum() - loss)


def _by_likelihood(parameters: int, r2: float, greatest: float, shrinkage: float) -> dict[str, int]:
    if r2 >= min(greatest, shrinkage):
        raise ShortlistError(
            f"r2 must be under {min(greatest, shrinkage):.3f} here. It is Cox and Snell's R², "
            "which is smaller than Nagelkerke's."
        )

    def rows(factor: float) -> int:
        return math.ceil(parameters / ((factor - 1) * math.log1p(-r2 / factor)))

    return {OVERFITTING: rows(shrinkage), OPTIMISM: rows(r2 / (r2 + R2_OPTIMISM * greatest))}


def _least(enough: Callable[[int], bool], start: int) -> int:
    low, high = start - 1, start
    while not enough(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def _table(rows: dict[str, int], events_per_row: float | None = None) -> pd.DataFrame:
    rows = rows | {"all of these": max(rows.values())}
    table = pd.DataFrame({"criterion": list(rows), "rows": list(rows.values())})
    if events_per_row is not None:
        table["events"] = np.ceil(np.round(table.rows * events_per_row, 6)).astype(np.int64)
    return table
