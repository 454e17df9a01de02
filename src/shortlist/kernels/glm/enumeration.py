"""Fits every admissible model, for the ranking and for sums over all of them."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.glm.deadline import Deadline, OutOfTime
from shortlist.kernels.glm.fitter import Fits, Fitter
from shortlist.kernels.glm.moments import Sums, Weighing, add_up, combine, for_prediction
from shortlist.kernels.glm.newton import PRECISE
from shortlist.kernels.glm.pool import Entry, Pool
from shortlist.kernels.glm.terms import members
from shortlist.kernels.subsets import NOT_CONVERGED, Control, Moments
from shortlist.runtime.progress import progress

CALLS_PER_TASK, MOST_MODELS_PER_TASK = 16, 4096
# A first fit's variances can be off by a few per cent. That is left uncorrected in models that
# together give no more than this share of any coefficient's variance.
ROUGH_SHARE = 1e-7


class Task(NamedTuple):
    weighing: Weighing
    pool: Pool
    deadline: Deadline
    models: list[int]


class Part(NamedTuple):
    """A task's answer. Its weights are relative to its own best model, whose score is `least`."""

    entries: list[Entry]
    failures: int
    models: int
    least: float
    total: float
    importance: Floats
    sums: Sums
    weights: Floats
    coefficients: Floats


def enumerate_models(
    weighing: Weighing, pool: Pool, control: Control
) -> tuple[Moments | None, int, bool]:
    """Fill the pool. Returns the moments, the number of failed fits, and whether it finished."""
    data, terms, deadline, empty = weighing.data, weighing.terms, Deadline.of(control), pool.copy()
    models = list(terms.between(terms.keep, terms.possible, _order(weighing)))
    per_call = data.models_per_call(terms.most_columns() + terms.base)
    step = min(CALLS_PER_TASK * per_call, MOST_MODELS_PER_TASK)
    tasks = [
        Task(weighing, empty, deadline, models[k : k + step]) for k in range(0, len(models), step)
    ]
    parts: list[Part] = []
    with progress("Fitting every model", len(models)) as advance:
        for part in (control.workers.map if len(tasks) > 1 else map)(_fit_part, tasks):
            if part is None:
                return None, sum(part.failures for part in parts), False
            parts.append(part)
            pool.absorb(part.entries)
            advance(part.models)
    return _moments(parts), sum(part.failures for part in parts), True


def _order(weighing: Weighing) -> list[int]:
    """The weakest terms last: they change most often, and move the other coefficients least."""
    terms = weighing.terms
    fitter = Fitter(weighing.data, terms.base)
    if (fits := weighing.fit_global(fitter)) is None:
        return members(terms.possible)
    return terms.strongest_first(
        terms.possible, fitter.strengths(fits.coefficients, fits.variances)[0]
    )


def _fit_part(task: Task) -> Part | None:
    weighing, terms = task.weighing, task.weighing.terms
    fitter = Fitter(weighing.data, terms.base, task.deadline.check)
    try:
        fits = fitter.fit(terms.held(task.models))
        score = weighing.scores(fits)
        least = float(score.min())
        weights = np.exp((least - score) / 2) if least < np.inf else np.zeros(len(score))
        _refine(fitter, fits, weights)
    except OutOfTime:
        return None
    last = np.sort(score)[: task.pool.top][-1]
    leading = np.flatnonzero(score <= last + task.pool.slack(last))
    entries = task.pool.contenders(task.models, fits, leading.tolist())
    sums = add_up(weights[:, None], fits.coefficients, weighing.variances(fits), fits.infinite)
    total, importance = weights.sum(), weights @ terms.inside(task.models)
    failures = int(np.count_nonzero(fits.status == NOT_CONVERGED))
    kept = for_prediction(weights, fits.coefficients)
    return Part(entries, failures, len(score), least, total, importance, sums, *kept)


def _refine(fitter: Fitter, fits: Fits, weights: Floats) -> None:
    """Take the models that matter one step further, for their coefficients and errors."""
    parts = weights[:, None] * fits.variances
    totals = parts.sum(axis=0)
    shares = (parts / np.where(totals > 0, totals, np.inf)).max(axis=1, initial=0)
    order = np.argsort(shares)
    chosen = np.sort(order[np.cumsum(shares[order]) > ROUGH_SHARE])
    chosen = chosen[fits.quick[chosen]]
    fine = fitter.fit(fits.held[chosen], fits.coefficients[chosen], PRECISE, errors=True)
    done = fine.status == fits.status[chosen]
    for name in ("coefficients", "variances", "pearson", "infinite"):
        getattr(fits, name)[chosen[done]] = getattr(fine, name)[done]


def _moments(parts: list[Part]) -> Moments | None:
    parts = [part for part in parts if part.total > 0]
    if not parts:
        return None
    least = np.array([part.least for part in parts])
    factors = np.exp((least.min() - least) / 2)
    factors /= factors @ [part.total for part in parts]
    scaled = list(zip(parts, factors, strict=True))
    sums = combine([part.sums.times(factor) for part, factor in scaled])
    weights, coefficients = for_prediction(
        np.concatenate([part.weights * part.total * factor for part, factor in scaled]),
        np.concatenate([part.coefficients for part in parts]),
    )
    importance = np.minimum(factors @ np.array([part.importance for part in parts]), 1.0)
    moments = Moments(float(factors.max()), importance, sums.mean, sums.variance, sums.infinite)
    return moments._replace(weights=weights, coefficients=coefficients)
