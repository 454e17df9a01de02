"""Runs a branch and bound to its end or its deadline, over several workers if it is long."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.glm.branching import Clock, Explorer
from shortlist.kernels.glm.deadline import Deadline
from shortlist.kernels.glm.nodes import Node
from shortlist.kernels.glm.pool import Entry, Pool
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.terms import Terms
from shortlist.kernels.subsets import Control
from shortlist.runtime.progress import progress

# The work is cut up by counting fits, never by the clock or the workers, so that it repeats.
TASKS_PER_ROUND = 16
CALLS_PER_TASK, MOST_FITS_PER_TASK = 4, 1000


class Outcome(NamedTuple):
    entries: list[Entry]
    open_nodes: list[Node]
    failed: set[int]
    fitted: float


class Task(NamedTuple):
    data: Prepared
    terms: Terms
    pool: Pool
    deadline: Deadline
    stack: list[Node]
    budget: int


def search(data: Prepared, terms: Terms, pool: Pool, control: Control) -> tuple[Floats | None, int]:
    """Fill the pool. Returns the number of failed fits, after None if the search is complete.

    In place of None, an incomplete search gives the least loss that each size may still have.
    """
    budget = min(CALLS_PER_TASK * data.models_per_call(data.width), MOST_FITS_PER_TASK)
    with progress("Searching", unit="models") as advance:
        clock = Clock(pool, Deadline.of(control), advance)
        explorer = Explorer(data, terms, pool, clock)
        stack = explorer.begin(_root(data, terms, explorer.size(terms.keep)))
        explorer.explore(stack, budget)
        while stack and not clock.expired():
            # The pools of one round's tasks are copied now, before any of them reports.
            tasks = [
                Task(data, terms, pool.copy(), clock.deadline, stack[k::TASKS_PER_ROUND], budget)
                for k in range(min(TASKS_PER_ROUND, len(stack)))
            ]
            stack = []
            for outcome in control.workers.map(_explore, tasks):
                pool.absorb(outcome.entries)
                stack += outcome.open_nodes
                explorer.failed |= outcome.failed
                advance(outcome.fitted)
            stack = [node for node in stack if explorer.promising(node)]
            stack.sort(key=lambda node: -(node.allowed & ~node.fixed).bit_count())
    if not stack:
        return None, len(explorer.failed)
    least = np.full(len(pool.limits), np.inf)
    for node in stack:
        sizes = slice(node.smallest, node.largest + 1)
        least[sizes] = np.minimum(least[sizes], node.bound)
    return least, len(explorer.failed)


def _root(data: Prepared, terms: Terms, smallest: int) -> Node:
    largest = min(terms.most_columns(), data.rows - terms.base)
    saturated = float(data.losses.loss(np.zeros(1))[0])
    return Node(terms.keep, terms.possible, smallest, largest, saturated)


def _explore(task: Task) -> Outcome:
    explorer = Explorer(task.data, task.terms, task.pool, Clock(task.pool, task.deadline))
    explorer.explore(task.stack, task.budget)
    return Outcome(task.pool.entries(), task.stack, explorer.failed, explorer.clock.fitted)
