"""Passes over the rows: the loss and its slopes, its Hessian, and the groups that want to enter."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from shortlist.arrays import Floats, Ints
from shortlist.kernels.algebra import TILE, add_each, cross_products, dot_each
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.hints import ZERO, compile_small
from shortlist.kernels.penalised.state import PenalisedLoss, Quadratic
from shortlist.kernels.rows import CURVATURE, ETA, EXCESS, OFFSET, SCORE, run_pass
from shortlist.kernels.vectors import copy, dot, fill

BLOCK = 2048  # rows that are worked on together; shorter runs of memory load more slowly
HESSIAN_COLUMNS = 6 * TILE  # added in one pass


class Pass(NamedTuple):
    members: Ints  # the working set's columns, and then the others
    seen: Ints  # the groups that the last survey looked at
    frozen: Floats  # the curvatures that the Hessian was made from
    frozen_table: Floats  # this and the next: for a loss with a `bend`, its whole state then
    frozen_theta: Floats
    spare: Floats  # by member: its coefficient before a step, or an outsider's slope
    sizes: Floats  # by group: the length of its columns, over its strength
    ceilings: Floats  # by group: a penalty above which it stays out; NaN once in the working set
    surveyed: Floats  # the scores at the last survey


def new_pass(problem: PenalisedLoss) -> Pass:
    (width, n), groups = problem.columns.shape, len(problem.strengths)
    squares = np.add.reduceat(np.vecdot(problem.columns, problem.columns), problem.edges[:-1])
    sizes = np.sqrt(squares) / np.where(problem.strengths > 0, problem.strengths, 1.0)
    places = np.zeros(width, np.int64), np.zeros(groups, np.int64)
    loss = problem.loss
    frozen = np.empty(loss.table.shape if loss.bend else (0, 0)), np.empty(len(loss.theta))
    scratch = np.zeros(n), *frozen, np.zeros(width)
    return Pass(*places, *scratch, sizes, np.zeros(groups), np.zeros(n))


@subroutine
def evaluate(problem: PenalisedLoss, q: Quadratic, rows: Pass, now: Any) -> float:
    """The loss at `q.beta`. Sets the rows' scores and curvatures, and `q.slope`."""
    compile_small()
    loss, misfit, n = problem.loss, 0.0, len(rows.frozen)
    for j in range(now.size):
        q.slope[j] = 0.0
    block = BLOCK if loss.by_rows else n
    for start in range(0, n, block):
        count = block if start + block < n else n - start
        eta, scores = loss.table[ETA, start:], loss.table[SCORE, start:]
        copy(eta, loss.table[OFFSET, start:], count)
        add_each(eta, problem.columns, rows.members, now.size, q.beta, start, count)
        misfit += run_pass(loss.address, loss.table, start, count, loss.theta)
        dot_each(q.slope, problem.columns, rows.members, now.size, scores, start, count)
    now.work += n * (2 * now.size + 100)
    return misfit / 2


@subroutine
def extend_hessian(problem: PenalisedLoss, q: Quadratic, rows: Pass, now: Any) -> None:
    compile_small()
    first, n, hessian, loss = now.known, len(rows.frozen), q.hessian, problem.loss
    now.known = first + HESSIAN_COLUMNS if first + HESSIAN_COLUMNS < now.size else now.size
    if first == 0:
        copy(rows.frozen, loss.table[CURVATURE], n)
        copy(rows.frozen_theta, loss.theta, len(loss.theta))
        for line in range(len(rows.frozen_table)):
            copy(rows.frozen_table[line], loss.table[line], n)
    if loss.bend:
        bent = rows.frozen_table[EXCESS]
        for j in range(first, now.known):
            fill(hessian[j], 0.0, j + 1)
            copy(bent, problem.columns[rows.members[j]], n)
            run_pass(loss.bend, rows.frozen_table, 0, n, rows.frozen_theta)
            dot_each(hessian[j], problem.columns, rows.members, j + 1, bent, ZERO, n)
    else:
        cross_products(problem.columns, rows.members[: now.known], rows.frozen, hessian, first)
    for j in range(first, now.known):
        for k in range(j):
            hessian[k, j] = hessian[j, k]
    now.work += n * now.known * (now.known - first)


@subroutine
def survey(problem: PenalisedLoss, rows: Pass, now: Any, lasso: float) -> None:
    """Sets the slopes of the groups outside the working set that might move at this penalty.

    From one survey to the next the scores mostly just shrink. What else they do limits how far any
    slope can have risen, which in wide data rules out most groups unseen.
    """
    compile_small()
    others, slopes, many, n = rows.members[now.size :], rows.spare, ZERO, len(rows.frozen)
    scores, before = problem.loss.table[SCORE], rows.surveyed
    shrink, drift = abs(dot(scores, before, n)) / (dot(before, before, n) + 1e-300), 0.0
    for i in range(n):
        drift += (scores[i] - shrink * before[i]) * (scores[i] - shrink * before[i])
    drift = math.sqrt(drift)
    copy(before, scores, n)
    ceilings, sizes, seen, count = rows.ceilings, rows.sizes, rows.seen, 0
    for g in range(len(ceilings)):  # no branch, since it could not be foreseen
        ceilings[g] = shrink * ceilings[g] + drift * sizes[g]
        seen[uint64(count)] = g
        count += ceilings[g] >= lasso
    now.seen = count
    for g in seen[:count]:
        for j in range(problem.edges[g], problem.edges[g + 1]):
            others[many], slopes[many] = j, 0.0
            many += 1
    dot_each(slopes, problem.columns, others, many, scores, ZERO, n)
    now.work += n * many


@subroutine
def admit(problem: PenalisedLoss, q: Quadratic, rows: Pass, now: Any, lasso: float) -> bool:
    """After a survey, takes in the groups that would move at this penalty. True if any would."""
    compile_small()
    edges, slopes, found, end = problem.edges, rows.spare, False, 0
    for g in rows.seen[: now.seen]:
        start, squares = end, 0.0
        end += edges[g + 1] - edges[g]
        for k in range(start, end):
            squares += slopes[k] * slopes[k]
        rows.ceilings[g] = math.sqrt(squares) / problem.strengths[g]
        if problem.strengths[g] > 0 and not rows.ceilings[g] > lasso:
            continue
        found = True
        if now.size + end - start > len(q.beta):
            now.full = 1
            continue
        for k in range(start, end):
            rows.members[now.size], q.group[now.size] = edges[g] + k - start, now.groups
            q.slope[now.size] = slopes[k]
            now.size += 1
        rows.ceilings[g], q.strengths[now.groups] = math.nan, problem.strengths[g]
        now.groups += 1
        q.edges[now.groups] = now.size
    return found
