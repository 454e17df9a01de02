"""Newton's method for a batch of models: the one solver behind every search and resample."""

from typing import Any

import numpy as np
from numba import njit

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import (
    back_solve,
    cholesky,
    cross_products,
    dot_each,
    forward_solve,
    predict,
)
from shortlist.kernels.ancestors import allow_for_miss, count_ancestors, start_from_ancestor
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.glm.solver import Batch, Solver
from shortlist.kernels.glm.sparse import add_predictions, add_slopes, set_apart, widen_products
from shortlist.kernels.hints import ZERO
from shortlist.kernels.rows import (
    CURVATURE,
    ETA,
    INFORMATION,
    OFFSET,
    PRIOR_WEIGHT,
    SCORE,
    WEIGHT,
    run_pass,
    with_checkpoints,
)
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED
from shortlist.kernels.vectors import dot, fill

# How far the last step may move any η. What error it leaves is about its square. A step this
# short also proves that the estimate is finite: under separation every step is far longer.
SHORT_STEP = 1e-2
PRECISE = 1e-7  # for standard errors, which are taken before the last step
NEARBY = 0.1  # a move of η after which the last Hessian will do for one more step
MISFIT_ERROR = 1e-10  # relative, and an overestimate
THETA_CAUTION = 1e3  # the deviance, unlike the misfit, has an error in proportion to that of θ
FLAT = 1e-16  # a relative gain that rounding hides
WELL_CONDITIONED = 1e-6  # the least relative pivot at which X'WX gives errors to 1e-9
ITERATIONS, PATIENT_ITERATIONS = 15, 200
SLOW_STEP = 5e8  # multiplications, from which a time limit must be able to stop a single fit
BACKTRACK, BACKTRACKS = 0.3, 40

# Part of its caller. As a subroutine, all that it calls would be optimised once more.
section: Any = njit(inline="always")


def fit_batch(
    s: Solver, batch: Batch, frequencies: Floats, tolerance: float, errors: bool, patient: bool
) -> None:
    """Fit each model, until a step moves no η by more than `tolerance`.

    `frequencies` has a row of weights for each model, or no rows. With `errors`, the variances
    are from the expected information; otherwise they are rough. The solver gives up on
    collinearity or slow progress, unless it is `patient`, and then success proves no finiteness.
    """
    width = len(s.scratch.step)
    if (s.table.shape[1] + width) * width * width < SLOW_STEP:
        _fit_each(s, batch, frequencies, tolerance, errors, patient)
        return
    with with_checkpoints(s.address) as address:
        _fit_each(s._replace(address=address), batch, frequencies, tolerance, errors, patient)


@kernel
def _fit_each(
    s: Solver, batch: Batch, frequencies: Floats, tolerance: float, errors: bool, patient: bool
) -> None:
    table, work, theta = s.table, s.scratch, 1.0
    for model in range(len(batch.held)):
        if model == 0 or len(frequencies):
            for i in range(table.shape[1]):
                frequency = frequencies[model, i] if len(frequencies) else 1.0
                table[WEIGHT, i] = table[PRIOR_WEIGHT, i] * frequency
        depth, count, miss = _start(s, batch.held[model], batch.coefficients[model])
        columns, beta, shape = work.columns[depth, :count], work.betas[depth], batch.theta[model:]
        shape[0] = shape[0] if shape[0] > 0 else theta
        dense = work.dense[: set_apart(s.entries, columns, work.dense, work.place)]
        misfit, converged = _descend(
            s, columns, dense, beta, work.hessians[depth], shape, tolerance, errors, patient
        )
        batch.misfit[model] = misfit
        batch.status[model] = CONVERGED if converged else NOT_CONVERGED
        _uncentre(columns, beta, s.centre, batch.coefficients[model])
        for j in range(count):
            work.misses[miss, columns[j]] = (
                work.misses[miss, columns[j]] + beta[j] if converged else 0.0
            )
        if not converged:
            work.columns[depth, 0] = -1  # it must start no other fit
            continue
        theta = shape[0]
        if errors:
            batch.pearson[model] = _pearson(table[SCORE], table[INFORMATION])
            if not s.canonical:
                _products(s, columns, dense, table[INFORMATION], work.factor)
                cholesky(work.factor, work.factor, len(columns))
        _variances(columns, work.factor, s.centre, work.step, batch.variances[model])


@section
def _start(s: Solver, held: Flags, given: Floats) -> tuple[int, int, int]:
    """Set out a model after its ancestors. Returns its place, its width and its row of misses.

    It starts from the `given` coefficients, or else from its nearest ancestor, or else from NaN.
    """
    work = s.scratch
    depth = count_ancestors(work.columns, held)
    columns, beta = work.columns[depth], work.betas[depth]
    count, shift, miss = 0, 0.0, len(work.misses) - 1
    for column in range(len(held)):
        if held[column]:
            columns[count], beta[count] = column, given[column]
            shift += given[column] * s.centre[column]
            count += 1
    columns[count] = -1
    beta[0] += shift
    if depth > 0 and np.isnan(shift):
        up, columns = depth - 1, columns[:count]
        start_from_ancestor(
            work.columns[up], work.hessians[up], work.betas[up], columns, beta, work.factor
        )
        miss = allow_for_miss(work.columns[up], work.betas[up], held, columns, beta, work.misses)
    return depth, count, miss


@section
def _descend(
    s: Solver,
    columns: Ints,
    dense: Ints,
    beta: Floats,
    hessian: Floats,
    theta: Floats,
    tolerance: float,
    errors: bool,
    patient: bool,
) -> tuple[float, bool]:
    """Take Newton steps from `beta`. Returns the misfit, and whether they converged."""
    x, table, factor, step = s.x, s.table, s.scratch.factor, s.scratch.step
    count, rows, place, packed = len(columns), table.shape[1], s.scratch.place, s.scratch.packed
    has_sparse = len(dense) < count
    misfit, move, drift, taken, refused = s.ceiling, np.inf, 0.0, 0, 0
    while taken < (PATIENT_ITERATIONS if patient else ITERATIONS) and refused < BACKTRACKS:
        trial = np.nan
        if count == 0 or not np.isnan(beta[0]):
            for j in range(len(dense)):
                packed[j] = beta[place[dense[j]]]
            predict(x, dense, packed, table[OFFSET], table[ETA])
            if has_sparse:
                add_predictions(s.entries, place, beta, table[ETA])
            trial = run_pass(s.address, table, 0, rows, theta)
        # A short step cannot go wrong, though rounding may make it seem to.
        if not (trial < np.inf and (trial <= misfit or move <= SHORT_STEP)):
            # Shorten the last step; or if the start itself is poor, start cold.
            for j in range(count):
                beta[j] = beta[j] - (1 - BACKTRACK) * step[j] if taken else s.cold[columns[j]]
                step[j] *= BACKTRACK
            misfit, move, refused = misfit if taken else np.inf, move * BACKTRACK, refused + 1
            continue
        # `drift` is how far η is from where the Hessian was made. A small drift saves a new one.
        drift = move if drift == 0 and move <= NEARBY and not errors else 0.0
        misfit, move, taken, refused = trial, 0.0, taken + 1, 0
        if drift == 0:
            _products(s, columns, dense, table[CURVATURE], hessian)
            if cholesky(hessian, factor, count) < WELL_CONDITIONED and not patient:
                break
        fill(step, 0.0, count)
        fill(packed, 0.0, len(dense))
        dot_each(packed, x, dense, len(dense), table[SCORE], ZERO, rows)
        for j in range(len(dense)):
            step[place[dense[j]]] = packed[j]
        if has_sparse:
            add_slopes(s.entries, place, table[SCORE], step)
        gain = forward_solve(factor, step, count)
        back_solve(factor, step, count)
        sparse_total = sparse_most = 0.0
        for j in range(count):
            beta[j] += step[j]
            own = abs(step[j]) * s.reach[columns[j]]
            if s.entries.sparse[columns[j]]:
                sparse_total, sparse_most = sparse_total + own, max(sparse_most, own)
            else:
                move += own
        move += min(sparse_total, sparse_most * s.entries.overlap)
        if s.barrier:  # then what matters is the move relative to η, which the gain limits
            move = np.sqrt(gain * s.barrier)
        error = gain * (THETA_CAUTION if s.profiled else move + drift)
        short = move * (move + drift) <= tolerance**2
        settled = short and error <= MISFIT_ERROR * (abs(misfit) + FLAT)
        if settled or (patient and gain <= FLAT * (abs(misfit) + 1)):
            return misfit - gain, True
    return misfit, False


@section
def _products(s: Solver, columns: Ints, dense: Ints, weight: Floats, out: Floats) -> None:
    cross_products(s.x, dense, weight, out, ZERO)
    if len(dense) < len(columns):
        widen_products(s.entries, s.x, columns, dense, s.scratch.place, weight, out)


@subroutine
def _uncentre(columns: Ints, beta: Floats, centre: Floats, coefficients: Floats) -> None:
    for column in range(len(coefficients)):
        coefficients[column] = 0.0
    for j in range(len(columns)):
        coefficients[columns[j]] = beta[j]
        coefficients[0] -= beta[j] * centre[columns[j]]


@subroutine
def _pearson(score: Floats, information: Floats) -> float:
    total = 0.0
    for i in range(len(score)):
        total += score[i] * score[i] / information[i] if information[i] > 0 else 0.0
    return total


@subroutine
def _variances(columns: Ints, factor: Floats, centre: Floats, work: Floats, out: Floats) -> None:
    count = len(columns)
    for j in range(count):
        total = 0.0
        for k in range(j, count):  # a forward solve, which leaves the entries before j at 0
            # The original coefficient, in terms of the centred ones.
            share = 1.0 if k == j else -centre[columns[k]] if j == 0 else 0.0
            work[k] = (share - dot(factor[k, j:], work[j:], k - j)) * factor[k, k]
            total += work[k] * work[k]
        out[columns[j]] = total
