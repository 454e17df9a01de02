"""Runs the branch and bound as a queue of branches, in slices of work that any worker can take."""

import heapq
import itertools
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags
from shortlist.kernels.admissible import at_most, whole_space
from shortlist.kernels.gaussian.branches import Branch, Root, Tangle, examine, split
from shortlist.kernels.gaussian.descent import descend
from shortlist.kernels.gaussian.pool import NO_LIMIT, SLACK, Candidates, Pool
from shortlist.kernels.gaussian.stepwise import suggest_good_models
from shortlist.kernels.gaussian.walk import walk_through
from shortlist.kernels.subsets import Control, Found, Meter
from shortlist.runtime.progress import checkpoint, progress
from shortlist.runtime.workers import Workers

# Work is counted in units of about a nanosecond, so that runs repeat whatever the clock does.
UNIT_SECONDS = 1e-9
FIRST_WORK = 20_000_000  # most searches end within this, and need no stepwise start
SUGGESTION_WORK = 3_500  # of a stepwise start, for each entry of the factor
LONG_LIST = 200  # a list this long always gains from a stepwise start
LEAST_SLICE_WORK, MOST_SLICE_WORK = 100_000_000, 1_000_000_000
BRANCH_WORK = 200_000  # of examining a branch, besides its factorisation
BRANCHES_PER_SLICE = 256
WALKED_MODELS = 4096  # a tangled branch is walked, not split, with this many for each likely split

Answer = Callable[[list[Branch]], Found]  # what is known while these branches are open


class Slice(NamedTuple):
    pool: Pool
    branches: list[Branch]  # taken from the end
    budget: int
    seconds: float  # not a deadline, since another machine has another clock


def branch_and_bound(pool: Pool, control: Control, answer: Answer) -> list[Branch]:
    """Fill the pool. Returns the branches that were still open at the deadline."""
    left = [Branch(whole_space(pool.problem.space), -np.inf, 0, max(pool.largest, 0))]
    if pool.top is not None:
        if pool.top < LONG_LIST or pool.limit.max() < NO_LIMIT:
            left = _search(
                Slice(pool, left, FIRST_WORK, control.deadline - time.monotonic()), control.meter
            )
        if left:
            suggest_good_models(pool, control.deadline)
            control.meter.add(SUGGESTION_WORK * pool.problem.columns.size * UNIT_SECONDS)
    if control.meter.spent > control.meter.limit:
        return left
    # Workers are called only once the search has proved long.
    left = _search(
        Slice(pool, left, LEAST_SLICE_WORK, control.deadline - time.monotonic()), control.meter
    )
    if left:
        left = _long_search(pool, _Frontier(pool, left), control, answer)
    if left and pool.top is None:  # some sizes may not have been reached
        suggest_good_models(pool, control.deadline)
    return left


def _long_search(
    pool: Pool, frontier: "_Frontier", control: Control, answer: Answer
) -> list[Branch]:
    # Where a limit on work stops the search must not depend on the number of cores.
    workers = control.workers if control.meter.limit == np.inf else Workers()
    budget = LEAST_SLICE_WORK
    with progress("Searching", unit="branches") as advance:
        while frontier and not control.expired():
            control.watch(lambda: answer(frontier.branches()))
            seconds = control.deadline - time.monotonic()
            hands = frontier.deal(workers.count)
            work = [Slice(pool.fork(), hand, budget, seconds) for hand in hands]
            busy = 0
            for found, idle, left, spent in workers.map(_search_apart, work):
                pool.add(found)
                control.meter.add(spent)
                pool.idle |= idle
                frontier.extend(left)
                advance(len(left))
                busy += bool(left)
            # Starting branches afresh has a cost, but a long slice can leave other workers idle.
            budget = min(2 * budget, MOST_SLICE_WORK) if busy == workers.count else LEAST_SLICE_WORK
    return frontier.branches()


def _search_apart(work: Slice) -> tuple[Candidates, Flags, list[Branch], float]:
    left = _search(work, meter := Meter())
    return work.pool.contenders(), work.pool.idle, left, meter.spent


def _search(work: Slice, meter: Meter) -> list[Branch]:
    """Search branches until the budget or the time is spent. Returns what is left of them."""
    pool, branches, budget, seconds = work
    deadline = time.monotonic() + seconds
    while branches and budget > 0:
        checkpoint()
        branch = branches.pop()
        start = examine(pool.problem, branch.state)
        if isinstance(start, Root):
            budget, left = descend(pool, branch, start, budget, deadline)
        else:
            budget, left = _untangle(pool, branch, start, budget)
        budget -= BRANCH_WORK + pool.problem.columns.size * len(pool.problem.columns) // 10
        branches += left
        if time.monotonic() >= deadline:
            break
    meter.add((work.budget - budget) * UNIT_SECONDS)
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
    walked = walk_through(
        pool, branch.state, min(budget, LEAST_SLICE_WORK), branch.largest, averaging=False
    )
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
