"""Whether predicted chances match how often the event happens."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from shortlist.arrays import Floats
from shortlist.core.metrics import Measure
from shortlist.core.uncertainty import critical_value
from shortlist.inference.performance import SHARE, Estimate, wilson
from shortlist.inference.roc import Scored

BINS = 10
CELLS = 4096  # more rows than this are fitted by narrow bins of their logit
MOST_STEPS = 50
POINTS = 100  # of a smooth curve
# Harrell's quantiles for a spline's knots, by the least count of the rarer outcome that they need
KNOTS = {100: (0.05, 0.35, 0.65, 0.95), 10: (0.1, 0.5, 0.9)}


def intercept(scored: Scored) -> Measure:
    """How far the logits are too low overall, with the slope held at 1. Ideally 0."""
    return _coefficient(scored, 0)


def slope(scored: Scored) -> Measure:
    """Ideally 1. Below that, the chances are too extreme."""
    return _coefficient(scored, 1)


def observed_over_expected(scored: Scored) -> Measure:
    expected = scored.trials * scored.score
    ratio = scored.events.sum() / expected.sum()
    influence = (scored.events - ratio * expected) / expected.sum()
    return Measure(float(ratio), influence, np.inf if ratio else float(expected.sum()))


def binned_curve(scored: Scored, level: float, bins: int = BINS) -> pd.DataFrame:
    """Observed against predicted shares in bins of equal size, with Wilson's intervals."""
    trials, rank = scored.trials, scored.rank
    tied = np.bincount(rank, trials)
    which = np.minimum((tied.cumsum() - tied / 2) / tied.sum() * bins, bins - 1).astype(int)[rank]
    rows = []
    for place in np.flatnonzero(np.bincount(which, trials)):
        own = (which == place) & (trials > 0)
        observed = Measure.share(scored.events[own] / trials[own], trials[own])
        n = trials[own].sum()
        if scored.units is None:
            ends = wilson(min(observed.estimate, 1), n, float(critical_value(level)))
        else:
            ends = Estimate.of(observed, scored.units[own]).interval(level, SHARE)
        rows.append((trials[own] @ scored.score[own] / n, observed.estimate, *ends, n))
    return pd.DataFrame(rows, columns=["predicted", "observed", "conf_low", "conf_high", "n"])


def smooth_curve(scored: Scored, level: float) -> pd.DataFrame:
    """A logistic regression on a natural spline of the logit. Empty if none can be fitted."""
    logits = scored.logits
    rarer = min(scored.events.sum(), scored.others.sum())
    rarer = rarer and min(rarer, scored.area.count)
    tried = [np.unique(np.quantile(logits, at)) for least, at in KNOTS.items() if rarer >= least]
    cells, events, others = _cells(scored)
    for knots in [*(each for each in tried if len(each) > 2), np.zeros(0)]:
        if rarer and (fitted := _logistic(_spline(cells, knots), events, others, 0.0)):
            break
    else:
        return pd.DataFrame(columns=["predicted", "observed", "conf_low", "conf_high"], dtype=float)
    (coefficients, covariance), df = fitted, np.inf
    if scored.units is not None:
        x = _spline(logits, knots)
        residuals = scored.events - scored.trials * expit(x @ coefficients)
        sums = np.array([np.bincount(scored.units, column * residuals) for column in x.T])
        df = max(np.count_nonzero(np.bincount(scored.units)) - 1.0, 1.0)
        covariance = covariance @ sums @ sums.T @ covariance * (df + 1) / df
    low, high = np.quantile(expit(logits), [0.01, 0.99])
    grid = np.linspace(low, high, POINTS)
    x = _spline(logit(grid), knots)
    margin = critical_value(level, df) * np.sqrt(np.abs(np.vecdot(x @ covariance, x)))
    eta = x @ coefficients
    ends = {"conf_low": expit(eta - margin), "conf_high": expit(eta + margin)}
    return pd.DataFrame({"predicted": grid, "observed": expit(eta), **ends})


def _spline(values: Floats, knots: Floats) -> Floats:
    """A constant, a line, and cubic pieces that are straight beyond the outer knots."""
    columns = [np.ones(len(values)), values]
    if len(knots):
        cubes = np.maximum(values - knots[:, None], 0) ** 3
        pieces = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        columns += list((pieces[:-1] - pieces[-1]) / np.ptp(knots))
    return np.column_stack(columns)


def _cells(scored: Scored) -> tuple[Floats, Floats, Floats]:
    logits = scored.logits
    if len(logits) <= CELLS:
        return logits, scored.events, scored.others
    cell = ((logits - logits.min()) * (CELLS / (np.ptp(logits) or 1.0))).astype(np.int64)
    means, sizes = [], []
    for weights in (scored.events, scored.others):  # apart, so that no difference is averaged away
        totals = np.bincount(cell, weights)
        sizes.append(totals[totals > 0])
        means.append(np.bincount(cell, weights * logits)[totals > 0] / sizes[-1])
    events, others = sizes
    return np.concatenate(means), np.r_[events, 0 * others], np.r_[0 * events, others]


def _coefficient(scored: Scored, degree: int) -> Measure:
    logits, unknown = scored.logits, np.full(len(scored.score), np.nan)
    cells, events, others = _cells(scored)
    with_event, without = cells[events > 0], cells[others > 0]
    if not (len(with_event) and len(without)) or (degree and np.ptp(logits) < 1e-9):
        return Measure(np.nan, unknown)
    if degree and (without.max() <= with_event.min() or with_event.max() <= without.min()):
        return Measure(np.inf if with_event.mean() > without.mean() else -np.inf, unknown)
    centre = cells.mean()  # so that nearly equal logits leave the two columns well apart
    x = np.vander(cells - centre, degree + 1, increasing=True)
    fitted = _logistic(x, events, others, 0.0 if degree else cells)
    if fitted is None:
        return Measure(np.nan, unknown)
    (first, last), (lead, rise) = fitted[0][[0, -1]], fitted[1][-1, [0, -1]]
    eta = first + (last * (logits - centre) if degree else logits)
    residuals = scored.events - scored.trials * expit(eta)
    influence = residuals * (lead + degree * rise * (logits - centre))
    return Measure(round(float(last), 12) + 0.0, influence)  # a fit's own intercept is exactly 0


def _logistic(
    x: Floats, events: Floats, others: Floats, offset: Floats | float
) -> tuple[Floats, Floats] | None:
    """The coefficients and their covariance, unless the likelihood has no peak."""
    trials, coefficients = events + others, np.zeros(x.shape[1])

    def loss(eta: Floats) -> float:
        return float(trials @ np.logaddexp(0, eta) - events @ eta)

    eta = x @ coefficients + offset
    least = loss(eta)
    for _ in range(MOST_STEPS):
        chances = expit(eta)
        try:
            covariance = np.linalg.inv(x.T * (trials * chances * (1 - chances)) @ x)
        except np.linalg.LinAlgError:
            return None
        step = covariance @ ((events - trials * chances) @ x)
        move = x @ step
        if (reach := np.abs(move).max()) < 1e-6:
            return coefficients + step, covariance
        length = min(1.0, 30 / reach)
        while (found := loss(eta + length * move)) > least * (1 + 1e-12) and length * reach > 1e-6:
            length /= 2
        coefficients, eta, least = coefficients + length * step, eta + length * move, found
    return None
