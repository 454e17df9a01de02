"""Minimising a penalised quadratic: sweeps find which groups are in, and Newton steps their sizes.

Sweeps alone crawl when columns are correlated. The Newton steps share one Cholesky factor, which
follows the columns that come and go, and is made anew only once it has become a poor guide.
"""

import math
from typing import Any

from shortlist.kernels.algebra import add_each
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.hints import ZERO, compile_small
from shortlist.kernels.penalised.factor import remove_row, solve_lower
from shortlist.kernels.penalised.state import Quadratic
from shortlist.kernels.vectors import add_multiple, dot

DAMPING = 1e-12  # lets collinear columns be factored; the step then runs until one of them leaves


@subroutine
def violation(q: Quadratic, now: Any) -> float:
    """The most by which a group misses its optimality condition. Sets `lengths` and `pull`."""
    compile_small()
    edges, beta, slope, pull = q.edges, q.beta, q.slope, q.pull
    worst = 0.0
    for g in range(now.groups):
        squares = 0.0
        for j in range(edges[g], edges[g + 1]):
            squares += beta[j] * beta[j]
        length = q.lengths[g] = math.sqrt(squares)
        price = now.lasso * q.strengths[g]
        shrink = now.ridge + price / length if length * q.strengths[g] > 0 else 0.0
        squares = 0.0
        for j in range(edges[g], edges[g + 1]):
            pull[j] = slope[j] - shrink * beta[j]
            squares += pull[j] * pull[j]
        missed = math.sqrt(squares) - (0.0 if length > 0 else price)
        if not missed <= worst:
            worst = missed
    return worst


@subroutine
def penalty(q: Quadratic, now: Any) -> float:
    """Its value, by `lengths`."""
    compile_small()
    total = 0.0
    for g in range(now.groups):
        if q.lengths[g] * q.strengths[g] > 0:
            total += q.lengths[g] * (now.lasso * q.strengths[g] + 0.5 * now.ridge * q.lengths[g])
    return total


@subroutine
def sweep(q: Quadratic, now: Any, tolerance: float) -> None:
    """One proximal step in each group. For a single column or orthonormal ones, it is exact."""
    compile_small()
    edges, beta, hessian, aim = q.edges, q.beta, q.hessian, q.step
    for g in range(now.groups):
        curvature, squares = 1e-200, 0.0
        for j in range(edges[g], edges[g + 1]):
            bound = 0.0  # Gershgorin's, on the block's eigenvalues
            for k in range(edges[g], edges[g + 1]):
                bound += abs(hessian[j, k])
            if bound > curvature:
                curvature = bound
        for j in range(edges[g], edges[g + 1]):
            aim[j] = curvature * beta[j] + q.slope[j]
            squares += aim[j] * aim[j]
        excess, share = math.sqrt(squares) - now.lasso * q.strengths[g], 0.0
        # Rounding alone lets no group in: the twin of a column would come with it.
        if excess > (0.0 if q.lengths[g] > 0 else 0.5 * tolerance):
            curvature += now.ridge if q.strengths[g] > 0 else 0.0
            share = excess / math.sqrt(squares) / curvature
        for j in range(edges[g], edges[g + 1]):
            if share * aim[j] != beta[j]:
                add_multiple(q.slope, beta[j] - share * aim[j], hessian[j], now.size)
                beta[j] = share * aim[j]
                now.work += now.size


@subroutine
def follow(q: Quadratic, now: Any, budget: int) -> bool:
    """Brings the factor in line with the columns that are free to move, if the budget allows."""
    compile_small()
    order, group, factor = q.order, q.group, q.factor
    for i in range(now.factored - 1, -1, -1):
        g = group[order[i]]
        if q.lengths[g] == 0 and now.lasso * q.strengths[g] > 0:
            remove_row(factor, i, now.factored, q.step, q.spare)
            q.factored[order[i]] = 0
            now.factored -= 1
            for k in range(i, now.factored):
                order[k] = order[k + 1]
    for j in range(now.size):
        g, count = group[j], now.factored
        price, length = now.lasso * q.strengths[g], q.lengths[g]
        if q.factored[j] or (length == 0 and price > 0):
            continue
        if now.work > budget:
            return False
        # The length of a group of several columns curves, across its direction.
        bend = price / length if price > 0 and q.edges[g + 1] - q.edges[g] > 1 else 0.0
        along = bend * q.beta[j] / (length * length) if bend > 0 else 0.0
        row, order[count] = factor[count], j
        for i in range(count + 1):
            k = order[i]
            row[i] = q.hessian[j, k] - (along * q.beta[k] if group[k] == g else 0.0)
        diagonal = row[count] + bend + (now.ridge if q.strengths[g] > 0 else 0.0)
        solve_lower(factor, row, count)
        row[count] = math.sqrt(abs(diagonal - dot(row, row, count)) + DAMPING * diagonal + 1e-200)
        q.factored[j] = 1
        now.factored += 1
        now.work += count * count
    return True


@subroutine
def newton_step(q: Quadratic, now: Any) -> bool:
    """Moves the factor's columns, as far as no group passes zero. True if a column left."""
    compile_small()
    edges, beta, step, spare, count = q.edges, q.beta, q.step, q.spare, now.factored
    solved = q.solved
    for i in range(count):
        solved[i] = q.pull[q.order[i]]
    solve_lower(q.factor, solved, count)
    for j in range(now.size):
        step[j] = spare[j] = 0.0
    for i in range(count - 1, -1, -1):
        step[q.order[i]] = solved[i] = solved[i] / q.factor[i, i]
        add_multiple(solved, -solved[i], q.factor[i], i)
    add_each(spare, q.hessian, q.order, count, solved, ZERO, now.size)
    now.work += 2 * count * now.size

    reach, leaving = 1.0, -1
    for g in range(now.groups):
        inward = 0.0
        for j in range(edges[g], edges[g + 1]):
            inward -= beta[j] * step[j]
        if now.lasso * q.strengths[g] > 0 and reach * inward > q.lengths[g] * q.lengths[g]:
            reach = q.lengths[g] * q.lengths[g] / inward
            leaving = edges[g] if edges[g + 1] - edges[g] == 1 else -1
    gain, curvature = dot(q.slope, step, now.size), dot(spare, step, now.size)
    for _ in range(30):
        change = reach * (0.5 * reach * curvature - gain)
        for g in range(now.groups):
            growth, squares = 0.0, 0.0  # of ‖β‖², summed so that a small step keeps its digits
            for j in range(edges[g], edges[g + 1]):
                moved = beta[j] + reach * step[j]
                growth += reach * step[j] * (beta[j] + moved)
                squares += moved * moved
            if growth != 0 and q.strengths[g] > 0:
                price = now.lasso * q.strengths[g] / (q.lengths[g] + math.sqrt(squares))
                change += growth * (price + 0.5 * now.ridge)
        if change <= 0:
            add_multiple(beta, reach, step, now.size)
            add_multiple(q.slope, -reach, spare, now.size)
            if leaving >= 0:
                beta[leaving] = 0.0
            return leaving >= 0
        reach, leaving = 0.5 * reach, -1
    return False


@subroutine
def free_pull(q: Quadratic, now: Any) -> float:
    """The squared slope of the objective, in the factor's columns."""
    compile_small()
    total = 0.0
    for i in range(now.factored):
        total += q.pull[q.order[i]] * q.pull[q.order[i]]
    return total


@subroutine
def forget_factor(q: Quadratic, now: Any) -> None:
    compile_small()
    for i in range(now.factored):
        q.factored[q.order[i]] = 0
    now.factored = now.slow = 0
