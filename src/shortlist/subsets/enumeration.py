"""Fits every admissible model, for the ranking and for sums over all of them."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.fitter import Accuracy, Fits
from shortlist.kernels.subsets import NOT_CONVERGED, Control, Models, Moments
from shortlist.runtime.deadline import Deadline, OutOfTime, stopping
from shortlist.runtime.progress import progress
from shortlist.subsets.best import BestList
from shortlist.subsets.fitting import Fitting, as_models, models_per_call, strengths
from shortlist.subsets.sets import members
from shortlist.subsets.sums import Sums, add_up, combine, for_prediction
from shortlist.subsets.weighing import Weighing

CALLS_PER_TASK, MOST_MODELS_PER_TASK = 16, 4096


class Task(NamedTuple):
    weighing: Weighing
    best: BestList
    deadline: Deadline
    models: list[int]
    averaging: bool


class Share(NamedTuple):
    """Sums whose weights are relative to one task's best model, whose score is `least`."""

    least: float
    total: float
    importance: Floats
    sums: Sums
    weights: Floats
    coefficients: Floats


class Part(NamedTuple):
    best: Models
    failures: int
    models: int
    share: Share | None


def visit_all(
    weighing: Weighing, best: BestList, control: Control, averaging: bool
) -> tuple[Moments | None, int, bool]:
    """Fill the list. Returns the moments, the number of failed fits, and whether it finished."""
    terms, deadline = weighing.terms, Deadline.of(control.deadline)
    try:
        with stopping(deadline.passed):
            models = list(terms.between(terms.keep, terms.possible, _order(weighing)))
    except OutOfTime:
        return None, 0, False
    per_call = models_per_call(weighing.fitter, terms.most_columns() + terms.base)
    step = min(CALLS_PER_TASK * per_call, MOST_MODELS_PER_TASK)
    tasks = [
        Task(weighing, best.copy(), deadline, models[k : k + step], averaging)
        for k in range(0, len(models), step)
    ]
    failures, shares = 0, []
    with progress("Fitting every model", len(models)) as advance, stopping(None):
        for part in (control.workers.map if len(tasks) > 1 else map)(_fit_part, tasks):
            if part is None:
                return None, failures, False
            best.offer(part.best)
            failures += part.failures
            shares += [part.share] if part.share else []
            advance(part.models)
    return _moments(shares) if shares else None, failures, True


def _order(weighing: Weighing) -> list[int]:
    """The weakest terms last: they change most often, and move the other coefficients least."""
    terms = weighing.terms
    if (fit := Fitting(weighing.fitter, terms).fit_global()) is None:
        return members(terms.possible)
    return terms.strongest_first(terms.possible, strengths(fit))


def _fit_part(task: Task) -> Part | None:
    weighing = task.weighing
    fitting, inside = Fitting(weighing.fitter, weighing.terms), weighing.terms.inside(task.models)
    try:
        with stopping(task.deadline.passed):
            fits = fitting.fit(inside)
            share = _share(weighing, fitting, inside, fits) if task.averaging else None
    except OutOfTime:
        return None
    task.best.offer(as_models(inside, fits))
    failures = int(np.count_nonzero(fits.status == NOT_CONVERGED))
    return Part(task.best.models, failures, len(inside), share)


def _share(weighing: Weighing, fitting: Fitting, inside: Flags, fits: Fits) -> Share | None:
    scores = weighing.scores(fits)
    if (least := float(scores.min())) == np.inf:
        return None
    weights = np.exp((least - scores) / 2)
    if not fitting.fitter.always_accurate:
        _refine(fitting, inside, fits, weights)
    variances = weighing.widening * fits.variances
    sums = add_up(weights[:, None], fits.coefficients, variances, fits.infinite)
    kept = for_prediction(weights, fits.coefficients)
    return Share(least, weights.sum(), weights @ inside, sums, *kept)


def _refine(fitting: Fitting, inside: Flags, fits: Fits, weights: Floats) -> None:
    """Take the models that matter one step further, for their coefficients and errors."""
    parts = weights[:, None] * fits.variances
    totals = parts.sum(axis=0)
    shares = (parts / np.where(totals > 0, totals, np.inf)).max(axis=1, initial=0)
    # An infinite coefficient has no variance, but still predicts.
    shares = np.maximum(shares, weights / (weights.sum() or 1.0) * fits.infinite.any(axis=1))
    order = np.argsort(shares, kind="stable")
    chosen = np.sort(order[np.cumsum(shares[order]) > fitting.fitter.rough_share])
    fine = fitting.fit(inside[chosen], fits.coefficients[chosen], Accuracy.AVERAGING)
    done = fine.status == fits.status[chosen]
    for name in ("coefficients", "variances", "infinite"):
        getattr(fits, name)[chosen[done]] = getattr(fine, name)[done]


def _moments(shares: list[Share]) -> Moments:
    least = np.array([share.least for share in shares])
    factors = np.exp((least.min() - least) / 2)
    factors /= factors @ [share.total for share in shares]
    scaled = list(zip(shares, factors, strict=True))
    sums = combine([share.sums.times(factor) for share, factor in scaled])
    weights, coefficients = for_prediction(
        np.concatenate([share.weights * share.total * factor for share, factor in scaled]),
        np.concatenate([share.coefficients for share in shares]),
    )
    importance = np.minimum(factors @ np.array([share.importance for share in shares]), 1.0)
    moments = Moments(float(factors.max()), importance, sums.mean, sums.variance, sums.infinite)
    return moments._replace(weights=weights, coefficients=coefficients)
