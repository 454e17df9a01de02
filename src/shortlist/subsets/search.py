"""Runs a branch and bound to its end or its deadline, over several workers if it is long."""

from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.kernels.fitter import WORK_PER_SECOND, Fitter
from shortlist.kernels.subsets import Control, Found, Models
from shortlist.runtime.deadline import Deadline
from shortlist.runtime.progress import progress
from shortlist.subsets.best import BestList
from shortlist.subsets.branching import Explorer
from shortlist.subsets.nodes import Node
from shortlist.subsets.sets import TermSets

# The work is cut up by counting it, never by the clock or the workers, so that it repeats.
TASKS_PER_ROUND = 16
TASK_WORK = 1e9


class Task(NamedTuple):
    fitter: Fitter
    terms: TermSets
    best: BestList
    deadline: Deadline
    stack: list[Node]
    work: float


class Outcome(NamedTuple):
    models: Models
    open_nodes: list[Node]
    failed: set[int]
    fitted: int
    work: float


def branch_and_bound(fitter: Fitter, terms: TermSets, best: BestList, control: Control) -> Found:
    deadline = Deadline.of(control.deadline)
    with progress("Searching", unit="models") as advance:
        explorer = Explorer(fitter, terms, best, deadline, advance)
        stack = explorer.begin()
        explorer.explore(stack, TASK_WORK)
        control.meter.add(explorer.work / WORK_PER_SECOND)
        while stack and not (control.expired() and len(best.models.size)):
            control.watch(partial(_found, explorer, stack))
            # The lists of one round's tasks are copied now, before any of them reports.
            tasks = [
                Task(fitter, terms, best.copy(), deadline, stack[k::TASKS_PER_ROUND], TASK_WORK)
                for k in range(min(TASKS_PER_ROUND, len(stack)))
            ]
            stack = []
            for outcome in control.workers.map(_explore, tasks):
                best.offer(outcome.models)
                stack += outcome.open_nodes
                explorer.failed |= outcome.failed
                control.meter.add(outcome.work / WORK_PER_SECOND)
                advance(outcome.fitted)
            stack = [node for node in stack if explorer.promising(node)]
            stack.sort(key=lambda node: -(node.allowed & ~node.fixed).bit_count())
    return _found(explorer, stack)


def _explore(task: Task) -> Outcome:
    explorer = Explorer(task.fitter, task.terms, task.best, task.deadline)
    explorer.explore(task.stack, task.work)
    return Outcome(
        task.best.models, task.stack, explorer.failed, explorer.fitting.fitted, explorer.work
    )


def _found(explorer: Explorer, open_nodes: list[Node]) -> Found:
    best, fitter, failures = explorer.best, explorer.fitter, len(explorer.failed)
    rigorous = fitter.global_optima or not fitter.nested  # a local optimum is no sure bound
    if not (open_nodes and rigorous):
        return Found(best.models, rigorous, None, failures)
    least = np.full(len(best.limits), np.inf)
    for node in open_nodes:
        sizes = slice(node.smallest, node.largest + 1)
        least[sizes] = np.minimum(least[sizes], node.bound)
    return Found(best.models, False, best.least_unlisted(least), failures)
