"""Runs the branch and bound as a queue of branches, in slices of work that any worker can take."""

import heapq
import itertools
import time
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags
from shortlist.kernels.gaussian.admissible import at_most, whole_space
from shortlist.kernels.gaussian.branches import Branch, Root, Tangle, examine, split
from shortlist.kernels.gaussian.descent import descend
from shortlist.kernels.gaussian.pool import SLACK, Candidates, Pool
from shortlist.kernels.gaussian.stepwise import suggest_good_models
from shortlist.kernels.gaussian.walk import walk_through
from shortlist.kernels.subsets import Control
from shortlist.runtime.progress import checkpoint, progress

# Work is counted in units of about a nanosecond, so that runs repeat whatever the clock does.
FIRST_WORK = 20_000_000  # most searches end within this, and need no stepwise start
LONG_LIST = 200  # a list this long always gains from a stepwise start
SLICE_WORK = 60_000_000
BRANCH_WORK = 200_000  # of examining a branch, besides its factorisation
SLICES_PER_WORKER = 2  # between exchanges of the models found
BRANCHES_PER_SLICE = 256
WALKED_MODELS = 4096  # a tangled branch is walked, not split, with this many for each likely split


class Slice(NamedTuple):
    pool: Pool
    branches: list[Branch]  # taken from the end
    budget: int


def branch_and_bound(pool: Pool, control: Control) -> list[Branch]:
    """Fill the pool. Returns the branches that were still open at the deadline."""
    everything = Branch(whole_space(pool.problem.space), -np.inf, 0, max(pool.largest, 0))
    left = [everything]
    if pool.top is None or pool.top < LONG_LIST:
        left = _search(Slice(pool, left, FIRST_WORK))
    if not left:
        return []
    suggest_good_models(pool, control.deadline)
    frontier = _Frontier(pool, left)
    with progress("Searching", unit="branches") as advance:
        for rounds in itertools.count():
            if not frontier or (rounds and time.monotonic() >= control.deadline):
                break
            workers = control.workers
            alone = rounds == 0 or (workers.count == 1 and workers.executor is None)
            hands = frontier.deal(1 if alone else SLICES_PER_WORKER * workers.count)
            slices = [Slice(pool.fork(), hand, SLICE_WORK) for hand in hands]
            for found, idle, left in (map if alone else workers.map)(_search_apart, slices):
                pool.add(found)
                pool.idle |= idle
                frontier.extend(left)
                advance(len(left))
    return frontier.branches()


def _search_apart(work: Slice) -> tuple[Candidates, Flags, list[Branch]]:
    left = _search(work)
    return work.pool.contenders(), work.pool.idle, left


def _search(work: Slice) -> list[Branch]:
    """Search branches until the budget is spent. Returns what is left of them."""
    pool, branches, budget = work
    while branches and budget > 0:
        checkpoint()
        branch = branches.pop()
        start = examine(pool.problem, branch.state)
        if isinstance(start, Root):
            budget, left = descend(pool, branch, start, budget)
        else:
            budget, left = _untangle(pool, branch, start, budget)
        budget -= BRANCH_WORK + pool.problem.columns.size * len(pool.problem.columns) // 10
        branches += left
    return branches


def _untangle(pool: Pool, branch: Branch, tangle: Tangle, budget: int) -> tuple[int, list[Branch]]:
    """The slow path: bound by the RSS of all free terms, then split the branch or walk it."""
    sizes = np.arange(max(branch.smallest, tangle.size), branch.largest + 1)
    least = max(tangle.rss, pool.problem.floor * (1 + 2 * SLACK))
    sizes = sizes[least < pool.limit[sizes]]
    if not len(sizes):
        return budget, []
    bound = max(branch.bound, float(pool.score(sizes, np.array(least)).min()))
    branch = branch._replace(bound=bound, smallest=int(sizes[0]), largest=int(sizes[-1]))
    if not at_most(pool.problem.space, branch.state, WALKED_MODELS << tangle.dependencies):
        return budget, split(pool.problem, branch, tangle.culprit)
    walked = walk_through(pool, branch.state, budget, branch.largest, averaging=False)
    return budget - walked.work, [branch._replace(state=state) for state in walked.left]


class _Frontier:
    """Open branches, lowest bound first: they hold the best hopes, and limit what is proven."""

    def __init__(self, pool: Pool, branches: list[Branch]) -> None:
        self._pool, self._arrivals = pool, itertools.count()
        self._heap: list[tuple[float, int, Branch]] = []
        self.extend(branches)

    def __bool__(self) -> bool:
        return bool(self._heap)

    def extend(self, branches: list[Branch]) -> None:
        for branch in branches:
            urgency = branch.bound
            if self._pool.top is None:  # sizes are comparable only as shares of their limits
                urgency /= self._pool.limit[branch.smallest]
            heapq.heappush(self._heap, (urgency, -next(self._arrivals), branch))

    def deal(self, hands: int) -> list[list[Branch]]:
        count = min(len(self._heap), hands * BRANCHES_PER_SLICE)
        branches = [heapq.heappop(self._heap)[-1] for _ in range(count)]
        return [branches[hand::hands][::-1] for hand in range(min(hands, count))]

    def branches(self) -> list[Branch]:
        return [entry[-1] for entry in self._heap]
