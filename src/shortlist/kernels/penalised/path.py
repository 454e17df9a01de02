"""A path of penalised fits, by proximal Newton steps on a growing working set.

A fit is accepted when the loss's exact slopes meet the optimality (KKT) conditions in every
group. The Hessian only proposes steps, so an old one serves until steps become poor.
"""

from typing import Any, NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.compiling import kernel
from shortlist.kernels.hints import compile_small
from shortlist.kernels.penalised.dual import dual_path
from shortlist.kernels.penalised.quadratic import (
    follow,
    forget_factor,
    free_pull,
    newton_step,
    penalty,
    sweep,
    violation,
)
from shortlist.kernels.penalised.rows import Pass, admit, evaluate, extend_hessian, new_pass, survey
from shortlist.kernels.penalised.state import (
    PROGRESS,
    PenalisedLoss,
    Quadratic,
    new_quadratic,
)
from shortlist.runtime.progress import Advance, checkpoint

BUDGET = 200_000_000  # multiplications between returns to Python, which Ctrl-C needs
TRIES = 200  # Newton steps at one penalty
ROUNDS = 300  # moves within one of them
CUT_SHORT = 0.02  # what an unfinished one counts for
HALVINGS = 60
FIRST_ROOM = 512
CROWDED = 100  # columns beyond the number of rows, at which the dual is quicker


class Schedule(NamedTuple):
    """By fit, from the largest penalty down."""

    lasso: Floats
    ridge: Floats
    tolerance: Floats  # by how much the optimality conditions may be missed


def solve_path(
    problem: PenalisedLoss, schedule: Schedule, start: Floats, advance: Advance = checkpoint
) -> tuple[Floats, Flags]:
    """The coefficients of each fit, one a row, and whether it converged.

    `start` holds the unpenalised columns' first values; they must give a finite loss.
    """
    width, fits = len(problem.columns), len(schedule.lasso)
    rows, free = new_pass(problem), np.flatnonzero(problem.strengths == 0)
    rows.seen[: len(free)] = free
    q = new_quadratic(min(width, len(start) + FIRST_ROOM))
    q.beta[: len(start)] = start
    coefficients, missed = np.zeros((fits, width)), np.zeros(fits)
    progress = np.zeros(1, PROGRESS)
    progress["budget"], progress["most_tries"], progress["seen"] = BUDGET, TRIES, len(free)
    now, done, has_dual = progress[0], 0, bool(schedule.ridge.all())
    while done < fits:
        if now["full"]:
            q = new_quadratic(min(width, 2 * len(q.beta)), q)
        _continue_path(problem, schedule, q, rows, progress, coefficients, missed)
        advance(max(now["step"] - done, 0) / fits)
        done = max(now["step"], done)
        if has_dual and done and now["size"] > len(rows.frozen) + CROWDED:
            has_dual, rest = False, zip(*(part[done:] for part in schedule), strict=True)
            for beta in dual_path(problem, rest, coefficients[done - 1]):
                coefficients[done], done = beta, done + 1
                advance(1 / fits)
    return coefficients, missed <= schedule.tolerance


@kernel
def _continue_path(
    problem: PenalisedLoss,
    schedule: Schedule,
    q: Quadratic,
    rows: Pass,
    progress: Any,
    coefficients: Floats,
    missed: Floats,
) -> None:
    compile_small()
    now = progress[0]
    now.work = now.full = 0
    if not now.started:
        now.started = 1
        admit(problem, q, rows, now, 0.0)  # the unpenalised groups
        now.loss = evaluate(problem, q, rows, now)
    while now.step < len(missed) and now.work < now.budget and not now.full:
        if now.known < now.size:
            extend_hessian(problem, q, rows, now)
            continue
        now.lasso, now.ridge = schedule.lasso[now.step], schedule.ridge[now.step]
        tolerance, worst = schedule.tolerance[now.step], violation(q, now)

        if not worst > tolerance or now.tries >= now.most_tries:
            # With its whole Hessian, a narrow least-squares path never needs the rows again.
            # Otherwise the strong rule takes in the groups that are likely to enter next.
            narrow = len(rows.members) <= len(rows.frozen) and len(rows.members) <= len(q.beta)
            whole = narrow and problem.loss.quadratic
            following = schedule.lasso[now.step + (now.step + 1 < len(missed))]
            likely = following * following / (now.lasso + 1e-300)
            if problem.loss.quadratic:  # a miss then costs less than a larger working set would
                likely = -1.0 if whole else 0.5 * (now.lasso + following)
            survey(problem, rows, now, likely)
            if admit(problem, q, rows, now, now.lasso):
                now.worst = np.inf
                continue
            for j in range(now.size):
                coefficients[now.step, rows.members[j]] = q.beta[j]
            missed[now.step], now.tries = worst, 0
            now.step += 1
            if now.step < len(missed):
                now.whole = whole
                admit(problem, q, rows, now, likely)
            continue

        curved = not problem.loss.quadratic
        if curved and now.tries > 0:
            now.wasted += worst > 0.03 * now.worst
            if worst > 0.5 * now.worst or 4 * now.wasted > now.size:
                forget_factor(q, now)
                now.known = now.wasted = 0
                now.worst = np.inf
                continue

        # The step: to the least point of the penalised quadratic.
        objective = now.loss + penalty(q, now)
        for j in range(now.size):
            rows.spare[j] = q.beta[j]
        aim = 0.1 * tolerance + (1e-3 * worst if curved else 0.0)
        by_newton, limit = now.factored > 0, now.work + now.budget
        for _ in range(ROUNDS):
            if by_newton and follow(q, now, limit):
                pull, by_newton = free_pull(q, now), newton_step(q, now)
            else:
                sweep(q, now, aim)
                pull, by_newton = np.inf, True
            if not violation(q, now) > aim or now.work > limit:
                break
            if not by_newton and free_pull(q, now) > 0.01 * pull + aim * aim:
                now.slow += 1
                if 12 * now.slow > now.factored:  # as much work as a new factor takes
                    forget_factor(q, now)

        # A step that the budget cut short says nothing of the Hessian, and little of convergence.
        now.worst = np.inf if now.work > limit else worst
        now.tries += CUT_SHORT if now.work > limit else 1.0

        for _ in range(0 if now.whole else HALVINGS):
            reached = penalty(q, now)
            now.loss = evaluate(problem, q, rows, now)
            if now.loss + reached <= objective + 1e-12 * (abs(objective) + 1):
                break
            for j in range(now.size):
                q.beta[j] = 0.5 * (q.beta[j] + rows.spare[j])
            violation(q, now)
