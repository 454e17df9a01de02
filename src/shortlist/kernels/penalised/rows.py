"""Passes over the rows: the loss and its slopes, its Hessian, and the groups that want to enter."""

import math
from typing import Any, NamedTuple

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.penalised.algebra import add_multiple, dot
from shortlist.kernels.penalised.losses import rows_loss
from shortlist.kernels.penalised.state import BLOCK, Problem, Quadratic

HESSIAN_COLUMNS = 16  # added in one pass


class Pass(NamedTuple):
    members: Ints  # the working set's columns
    inside: Ints  # by group of the problem: whether it is in the working set
    urges: Floats  # by group outside it: the length of its slope, over its strength
    scores: Floats  # by row
    curvatures: Floats  # by row
    frozen: Floats  # the curvatures that the Hessian was made from
    scaled: Floats  # one block of one column
    before: Floats  # the working set's coefficients before a step


@subroutine
def evaluate(problem: Problem, q: Quadratic, rows: Pass, now: Any) -> float:
    """The loss at `q.beta`. Sets the rows' scores and curvatures, and `q.slope`."""
    loss, n = 0.0, len(problem.y)
    for j in range(now.size):
        q.slope[j] = 0.0
    for start in range(0, n, BLOCK):
        count, scores = BLOCK if start + BLOCK < n else n - start, rows.scores[start:]
        for i in range(count):
            scores[i] = problem.offset[start + i]
        for j in range(now.size):
            if q.beta[j] != 0:
                add_multiple(scores, q.beta[j], problem.columns[rows.members[j]][start:], count)
        y, weights = problem.y[start:], problem.weights[start:]
        loss += rows_loss(problem.likelihood, y, weights, scores, rows.curvatures[start:], count)
        for j in range(now.size):
            q.slope[j] += dot(scores, problem.columns[rows.members[j]][start:], count)
    now.work += n * (2 * now.size + 100)
    return loss


@subroutine
def extend_hessian(problem: Problem, q: Quadratic, rows: Pass, now: Any) -> None:
    first, n, hessian = now.known, len(problem.y), q.hessian
    now.known = first + HESSIAN_COLUMNS if first + HESSIAN_COLUMNS < now.size else now.size
    for start in range(0, n, BLOCK):
        count, frozen = BLOCK if start + BLOCK < n else n - start, rows.frozen[start:]
        for j in range(first, now.known):
            column = problem.columns[rows.members[j]][start:]
            for i in range(count):
                rows.scaled[i] = frozen[i] * column[i]
            for k in range(j + 1):
                part = dot(rows.scaled, problem.columns[rows.members[k]][start:], count)
                hessian[j, k] = part + (hessian[j, k] if start else 0.0)
                if start + count == n:
                    hessian[k, j] = hessian[j, k]
    now.work += n * now.known * (now.known - first)


@subroutine
def survey(problem: Problem, rows: Pass, now: Any) -> None:
    """Sets the urges of the groups outside the working set."""
    edges, n = problem.edges, len(problem.y)
    for g in range(len(rows.urges)):
        if not rows.inside[g]:
            squares = 0.0
            for j in range(edges[g], edges[g + 1]):
                slope = dot(problem.columns[j], rows.scores, n)
                squares += slope * slope
                now.work += n
            rows.urges[g] = math.sqrt(squares) / problem.strengths[g]


@subroutine
def admit(problem: Problem, q: Quadratic, rows: Pass, now: Any, least: float) -> bool:
    """Adds the groups whose urge is above `least` to the working set. True if there are any."""
    edges, found = problem.edges, False
    for g in range(len(rows.urges)):
        if rows.inside[g] or not rows.urges[g] > least:
            continue
        found = True
        if now.size + edges[g + 1] - edges[g] > len(q.beta):
            now.full = 1
            break
        for j in range(edges[g], edges[g + 1]):
            rows.members[now.size], q.group[now.size] = j, now.groups
            q.slope[now.size] = dot(problem.columns[j], rows.scores, len(problem.y))
            now.size += 1
        rows.inside[g], q.strengths[now.groups] = 1, problem.strengths[g]
        now.groups += 1
        q.edges[now.groups] = now.size
    return found
