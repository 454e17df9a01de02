"""Measures of prediction, each with every row's influence on it, from which errors follow."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.design.response import Response
from shortlist.families.family import Family
from shortlist.inference.roc import placements, tied_when_equal

HIGHER_IS_BETTER = {"r2", "auc", "accuracy", "sensitivity", "specificity"}
UNBOUNDED = {"mse", "rmse", "mae", "deviance", "log_loss"}


class Measure(NamedTuple):
    estimate: float
    influence: Floats  # by row; they sum to 0, and to first order their spread is the estimate's


def counts_events(response: Response) -> bool:
    """Whether the response is of events, and not a share of something continuous."""
    return response.proportions and bool(response.classes or (response.trials > 1).any())


def measures(
    family: Family, response: Response, mu: Floats, threshold: float = 0.5
) -> dict[str, Measure]:
    """The metrics that suit the family, the most telling first."""
    y, weights = response.y, response.weights
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        found = {}
        if counts_events(response):
            found = _of_events(y, weights, mu, threshold)
        if not family.least_squares:
            found["deviance"] = _mean(family.unit_deviance(y, mu), weights)
        return found if counts_events(response) else found | _of_amounts(y, weights, mu)


def bounded(metric: str, value: float) -> float:
    """An interval's end, kept within what the metric can be."""
    return float(
        np.clip(value, -np.inf if metric == "r2" else 0, np.inf if metric in UNBOUNDED else 1)
    )


def _mean(values: Floats, weights: Floats) -> Measure:
    shares = weights / weights.sum()
    mean = float(shares @ values)
    return Measure(mean, shares * (values - mean))


def _complement(measure: Measure) -> Measure:
    return Measure(1 - measure.estimate, -measure.influence)


def _of_amounts(y: Floats, weights: Floats, mu: Floats) -> dict[str, Measure]:
    mse = _mean((y - mu) ** 2, weights)
    spread = _mean((y - _mean(y, weights).estimate) ** 2, weights)
    root, share = np.sqrt(mse.estimate), np.float64(mse.estimate) / (spread.estimate or np.nan)
    return {
        "mse": mse,
        "rmse": Measure(float(root), mse.influence / (2 * root)),
        "mae": _mean(np.abs(y - mu), weights),
        "r2": Measure(
            float(1 - share), (share * spread.influence - mse.influence) / spread.estimate
        ),
    }


def _of_events(y: Floats, weights: Floats, mu: Floats, threshold: float) -> dict[str, Measure]:
    events, others, called = weights * y, weights * (1 - y), (mu >= threshold).astype(float)
    above_others, below_events = placements(events, others, tied_when_equal(mu))
    of_events, of_others = _mean(above_others, events), _mean(below_events, others)
    accuracy = _mean(y * called + (1 - y) * (1 - called), weights)
    sensitivity, specificity = _mean(called, events), _mean(1 - called, others)
    return {
        "log_loss": _mean(-y * np.log(mu) - (1 - y) * np.log1p(-mu), weights),
        "brier": _mean(y * (1 - mu) ** 2 + (1 - y) * mu**2, weights),
        "auc": Measure(of_events.estimate, of_events.influence + of_others.influence),
        "accuracy": accuracy,
        "error_rate": _complement(accuracy),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "false_positive_rate": _complement(specificity),
        "false_negative_rate": _complement(sensitivity),
    }
