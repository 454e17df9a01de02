"""The measures of prediction that several kinds of model share."""

from functools import partial

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.metrics import Measure, Metric
from shortlist.design.response import Response
from shortlist.inference import calibration
from shortlist.inference.performance import ANY, SHARE
from shortlist.inference.roc import EPSILON, Scored

# Predictions of a mean


def _mse(response: Response, means: Floats | float) -> Measure:
    return Measure.mean((response.y - means) ** 2, response.weights)


def _rmse(response: Response, means: Floats) -> Measure:
    mse = _mse(response, means)
    root = np.sqrt(mse.estimate)
    return Measure(float(root), mse.influence / (2 * root or 1.0))


def _absolute_error(response: Response, means: Floats) -> Floats:
    return np.abs(response.y - means)


def _r2(response: Response, means: Floats) -> Measure:
    mse = _mse(response, means)
    spread = _mse(response, np.average(response.y, weights=response.weights))
    share = mse.estimate / (spread.estimate or np.nan)
    return Measure(1 - share, (share * spread.influence - mse.influence) / spread.estimate)


AMOUNTS = (
    Metric("mse", "MSE", _mse),
    Metric("rmse", "RMSE", _rmse, headline=True),
    Metric.by_row("mae", "MAE", _absolute_error),
    Metric("r2", "R²", _r2, 1, (-np.inf, 1.0), headline=True),
)


# Predictions of each outcome's chance, where `y` holds the place of the outcome that happened


def _surprise(response: Response, chances: Floats) -> Floats:
    happened = chances[np.arange(len(chances)), response.y.astype(np.int64)]
    return -np.log(np.maximum(happened, EPSILON))


def _misses(response: Response, chances: Floats) -> Floats:
    return chances - (response.y[:, None] == np.arange(chances.shape[1]))


def _squared_misses(response: Response, chances: Floats) -> Floats:
    return (_misses(response, chances) ** 2).sum(axis=1) / 2


def _ranked_misses(response: Response, chances: Floats) -> Floats:
    return (_misses(response, chances).cumsum(axis=1)[:, :-1] ** 2).mean(axis=1)


def _likeliest_happened(response: Response, chances: Floats) -> Measure:
    return Measure.share(1.0 * (chances.argmax(axis=1) == response.y), response.weights)


OUTCOMES = (
    Metric.by_row("log_loss", "log loss", _surprise, headline=True),
    Metric.by_row("brier", "Brier score", _squared_misses, range=SHARE),
    Metric("accuracy", "accuracy", _likeliest_happened, 1, SHARE, headline=True),
)
RANKED_PROBABILITY = Metric.by_row(
    "rps", "ranked probability score", _ranked_misses, range=SHARE, headline=True
)


# Predictions of one event's chance. These take a `Scored` in place of a response.


def _mean_over(scored: Scored, if_event: Floats, if_none: Floats) -> Measure:
    total, sums = scored.trials.sum(), scored.events * if_event + scored.others * if_none
    mean = sums.sum() / total
    return Measure(float(mean), (sums - mean * scored.trials) / total)


def _log_loss(scored: Scored, chances: Floats) -> Measure:
    return _mean_over(scored, -np.log(chances), -np.log1p(-chances))


def _brier(scored: Scored, chances: Floats) -> Measure:
    return _mean_over(scored, (1 - chances) ** 2, chances**2)


def _auc(scored: Scored, chances: Floats) -> Measure:
    return scored.area


def _intercept(scored: Scored, chances: Floats) -> Measure:
    return calibration.intercept(scored)


def _slope(scored: Scored, chances: Floats) -> Measure:
    return calibration.slope(scored)


def _observed_over_expected(scored: Scored, chances: Floats) -> Measure:
    return calibration.observed_over_expected(scored)


CHANCES = (
    Metric("log_loss", "log loss", _log_loss, headline=True),
    Metric("brier", "Brier score", _brier, range=SHARE, headline=True),
    Metric("auc", "AUC", _auc, 1, SHARE, headline=True, chance=0.5),
    Metric("calibration_intercept", "calibration intercept", _intercept, 0, ANY),
    Metric("calibration_slope", "calibration slope", _slope, 0, ANY, chance=np.nan),
    Metric("observed_expected", "observed/expected ratio", _observed_over_expected, 0),
)

TRUE_POSITIVE, FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_NEGATIVE = np.eye(4)
EVENT, NO_EVENT = TRUE_POSITIVE + FALSE_NEGATIVE, FALSE_POSITIVE + TRUE_NEGATIVE
# The name and title, the direction, the cells that are counted, and those that they are a share of
RATES = (
    ("accuracy", "accuracy", 1, TRUE_POSITIVE + TRUE_NEGATIVE, EVENT + NO_EVENT),
    ("error_rate", "error rate", -1, FALSE_POSITIVE + FALSE_NEGATIVE, EVENT + NO_EVENT),
    ("sensitivity", "sensitivity", 1, TRUE_POSITIVE, EVENT),
    ("specificity", "specificity", 1, TRUE_NEGATIVE, NO_EVENT),
    ("false_positive_rate", "false positive rate", -1, FALSE_POSITIVE, NO_EVENT),
    ("false_negative_rate", "false negative rate", -1, FALSE_NEGATIVE, EVENT),
    ("ppv", "positive predictive value", 1, TRUE_POSITIVE, TRUE_POSITIVE + FALSE_POSITIVE),
    ("npv", "negative predictive value", 1, TRUE_NEGATIVE, TRUE_NEGATIVE + FALSE_NEGATIVE),
)


def rates_at(threshold: float) -> tuple[Metric, ...]:
    """Of calling the event from this chance up."""
    return tuple(
        Metric(name, title, partial(_rate, threshold, counted, among), direction, SHARE)
        for name, title, direction, counted, among in RATES
    )


def _rate(
    threshold: float, counted: Floats, among: Floats, scored: Scored, chances: Floats
) -> Measure:
    part, whole = (cells @ scored.confusion(threshold) for cells in (counted, among))
    total = whole.sum()
    rate = part.sum() / total
    return Measure(float(rate), (part - rate * whole) / total, float(total**2 / (whole @ whole)))
