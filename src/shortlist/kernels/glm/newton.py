"""Newton's method for a batch of models: the one solver behind every search and resample."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.glm.algebra import (
    TILE,
    back_solve,
    cholesky,
    cross_products,
    dot,
    forward_solve,
    predict,
)
from shortlist.kernels.glm.rows import (
    CURVATURE,
    ETA,
    INFORMATION,
    OFFSET,
    PRIOR_WEIGHT,
    SCORE,
    WEIGHT,
    run_pass,
)
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED

# How far the last step may move any η. What error it leaves is about its square. A step this
# short also proves that the estimate is finite: under separation every step is far longer.
SHORT_STEP = 1e-2
PRECISE = 1e-7  # for standard errors, which are taken before the last step
MISFIT_ERROR = 1e-10  # relative, and an overestimate
FLAT = 1e-16  # a relative gain that rounding hides
WELL_CONDITIONED = 1e-6  # the least relative pivot at which X'WX gives errors to 1e-9
ITERATIONS, PATIENT_ITERATIONS = 15, 200
BACKTRACK, BACKTRACKS = 0.3, 40


class Solver(NamedTuple):
    """The data as the kernel reads them, with its scratch space. One thread uses it at a time."""

    x: Floats  # columns by rows, less their centres
    centre: Floats  # all 0 without an intercept
    reach: Floats  # the most that a unit of each coefficient can move η
    cold: Floats  # coefficients to start from when there are none better
    ceiling: float  # their misfit
    table: Floats  # see rows.py
    address: int  # of the likelihood's pass
    canonical: bool
    profiled: bool  # whether a θ is refitted in each pass, which makes convergence only linear
    columns: Ints  # of each ancestor, the newest last, ending with -1; then the current model's
    hessians: Floats  # of the same models
    betas: Floats
    factor: Floats
    step: Floats


class Batch(NamedTuple):
    """Models to fit, a row each, and the results, on the scale of the original columns."""

    held: Flags  # models by columns
    coefficients: Floats  # given: where to start, unless the first is NaN
    variances: Floats  # at unit dispersion
    misfit: Floats
    pearson: Floats
    theta: Floats  # given: where to start, unless NaN
    status: Ints  # CONVERGED or NOT_CONVERGED


def new_batch(held: Flags) -> Batch:
    coefficients, numbers = np.empty(held.shape), np.empty((3, len(held)))
    coefficients.fill(np.nan)
    numbers.fill(np.nan)
    status = np.empty(len(held), np.int64)
    return Batch(
        held, coefficients, np.zeros(held.shape), numbers[0], numbers[1], numbers[2], status
    )


def new_scratch(width: int, ancestors: int) -> tuple[Ints, Floats, Floats, Floats, Floats]:
    """The solver's last five fields, for models of up to `width` columns."""
    depth, room = ancestors + 1, width + TILE
    return (
        np.full((depth, room), -1),
        np.zeros((depth, room, room)),
        np.zeros((depth, room)),
        np.zeros((room, room)),
        np.zeros(room),
    )


@subroutine
def start_from_ancestor(
    wide: Ints, hessian: Floats, estimate: Floats, columns: Ints, beta: Floats, factor: Floats
) -> None:
    """Minimise the ancestor's quadratic approximation over the model's own columns."""
    j = a = 0
    while j < len(columns):
        if wide[a] == columns[j]:
            total, k, b = 0.0, 0, 0
            while wide[b] >= 0:
                entry = hessian[max(a, b), min(a, b)]
                total += entry * estimate[b]
                if k <= j and wide[b] == columns[k]:
                    factor[j, k] = entry
                    k += 1
                b += 1
            beta[j] = total
            j += 1
        a += 1
    cholesky(factor, factor, j)
    forward_solve(factor, beta, j)
    back_solve(factor, beta, j)


@subroutine
def count_ancestors(columns: Ints, held: Flags, count: int) -> int:
    """Forget the newest fits until one holds all `count` columns in `held`. Returns those left."""
    depth = 0
    while depth < len(columns) - 1 and columns[depth, 0] >= 0:
        shared = a = 0
        while columns[depth, a] >= 0:
            shared += held[columns[depth, a]]
            a += 1
        if shared < count:
            break
        depth += 1
    if depth < len(columns) - 1:
        columns[depth + 1, 0] = -1
    return depth


@kernel
def fit_batch(
    s: Solver, batch: Batch, frequencies: Floats, tolerance: float, errors: bool, patient: bool
) -> None:
    """Fit each model, until a step moves no η by more than `tolerance`.

    A model without a start of its own takes one from the last fit that held all its columns.
    `frequencies` has a row of weights for each model, or no rows. With `errors`, the variances
    are from the expected information; otherwise from the observed. The solver gives up on
    collinearity or slow progress, unless it is `patient`, and then success proves no finiteness.
    """
    x, table, factor, step = s.x, s.table, s.factor, s.step
    rows, theta = table.shape[1], 1.0
    for model in range(len(batch.held)):
        held, given, shape = batch.held[model], batch.coefficients[model], batch.theta[model:]
        count = 0
        for column in range(len(held)):
            count += held[column]
        depth = count_ancestors(s.columns, held, count)
        columns, hessian, beta = s.columns[depth, :count], s.hessians[depth], s.betas[depth]
        j, shift = 0, 0.0
        for column in range(len(held)):
            if held[column]:
                columns[j], beta[j] = column, given[column]
                shift += given[column] * s.centre[column]
                j += 1
        s.columns[depth, count] = -1
        beta[0] += shift
        if depth > 0 and np.isnan(shift):
            up = depth - 1
            start_from_ancestor(s.columns[up], s.hessians[up], s.betas[up], columns, beta, factor)
        if model == 0 or len(frequencies):
            for i in range(rows):
                frequency = frequencies[model, i] if len(frequencies) else 1.0
                table[WEIGHT, i] = table[PRIOR_WEIGHT, i] * frequency
        shape[0] = shape[0] if shape[0] > 0 else theta

        misfit, status, move, taken, trials = s.ceiling, NOT_CONVERGED, np.inf, 0, 0
        while taken < (PATIENT_ITERATIONS if patient else ITERATIONS) and trials < BACKTRACKS:
            trial = np.nan
            if count == 0 or not np.isnan(beta[0]):
                predict(x, columns, beta, table[OFFSET], table[ETA])
                trial = run_pass(s.address, table, rows, shape)
            trials += 1
            if not (trial < np.inf and (trial <= misfit or move <= SHORT_STEP)):
                for j in range(count):
                    beta[j] = beta[j] - (1 - BACKTRACK) * step[j] if taken else s.cold[columns[j]]
                    step[j] *= BACKTRACK
                misfit, move = misfit if taken else np.inf, move * BACKTRACK
                continue
            misfit, move, taken, trials = trial, 0.0, taken + 1, 0
            cross_products(x, columns, table[CURVATURE], hessian)
            if cholesky(hessian, factor, count) < WELL_CONDITIONED and not patient:
                break
            for j in range(count):
                step[j] = dot(x[columns[j]], table[SCORE], rows)
            gain = forward_solve(factor, step, count)
            back_solve(factor, step, count)
            for j in range(count):
                beta[j] += step[j]
                move += abs(step[j]) * s.reach[columns[j]]
            left = gain if s.profiled else gain * move
            settled = move <= tolerance and left <= MISFIT_ERROR * (abs(misfit) + FLAT)
            if settled or (patient and gain <= FLAT * (abs(misfit) + 1)):
                misfit, status = misfit - gain, CONVERGED
                break

        batch.misfit[model], batch.status[model] = misfit if taken else np.inf, status
        shift = 0.0
        for column in range(len(held)):
            given[column] = 0.0
        for j in range(count):
            given[columns[j]] = beta[j]
            shift += beta[j] * s.centre[columns[j]]
        if count:
            given[columns[0]] -= shift
        if status != CONVERGED:
            s.columns[depth, 0] = -1
            continue
        theta = shape[0]
        if errors:
            pearson = 0.0
            for i in range(rows):
                information = table[INFORMATION, i]
                pearson += table[SCORE, i] ** 2 / information if information > 0 else 0.0
            batch.pearson[model] = pearson
            if not s.canonical:
                cross_products(x, columns, table[INFORMATION], factor)
                cholesky(factor, factor, count)
        for j in range(count):
            for k in range(count):
                step[k] = 1.0 if k == j else -s.centre[columns[k]] if j == 0 else 0.0
            batch.variances[model, columns[j]] = forward_solve(factor, step, count)
