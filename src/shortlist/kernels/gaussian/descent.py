"""The compiled branch and bound: a depth-first search of one well-conditioned branch."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.gaussian.admissible import DROPPED, FIXED, FREE, States, room
from shortlist.kernels.gaussian.branches import Branch, Root
from shortlist.kernels.gaussian.nodes import (
    NOW,
    B,
    D,
    Stack,
    U,
    V,
    W,
    decide,
    empty_stack,
    push_copy,
    remove_decided,
)
from shortlist.kernels.gaussian.pool import SLACK, Pool, Tray, offer
from shortlist.kernels.gaussian.relaxation import (
    FIRST_PRICE,
    SCALE,
    SHIFT,
    SWEEPS,
    fill_knapsack,
    price_terms,
    refresh_diagonal,
    reprice,
    sweep,
)

NODE_WORK = 500  # of visiting a node, besides its columns squared; a unit is about a nanosecond
STACK_ENTRIES = 2**25  # a search that needs more hands its open branches back
OUT_FIRST = 0.3
PRUNED = -1


class Terms(NamedTuple):
    widths: Ints
    consequences: States
    clashing: bool
    cost: Floats  # scratch
    free: Ints  # scratch


@subroutine
def _tighten(
    node: np.void,
    state: States,
    terms: Terms,
    base: float,
    floor: float,
    table: Floats,
    limit: Floats,
    scratch: Floats,
) -> int:
    """Decide every term that the bound can. Returns how many, or PRUNED."""
    m, full, count, widest = node.free, node.size + node.free, 0, 0
    for term in range(len(state)):
        if state[term] == FREE:
            terms.free[count], widest = term, max(widest, terms.widths[term])
            count += 1
    first = max(0, m - node.room * widest, full - node.largest)  # of the columns to drop
    last = min(m, full - node.smallest)
    least = scratch[0]
    fill_knapsack(terms.free[:count], terms.widths, terms.cost, m, least, scratch[1])
    bound, low, high = np.inf, last, first
    for t in range(first, last + 1):
        rss = max(base + least[t], floor)
        if rss < limit[full - t]:
            bound = min(bound, table[SCALE, full - t] * rss + table[SHIFT, full - t])
            low, high = min(low, t), t
    if bound == np.inf:
        return PRUNED
    node.bound = max(node.bound, bound)
    decided, width, too_dear, too_cheap = 0, 0, 0.0, 0.0
    for k in range(count):
        term = terms.free[k]
        if terms.widths[term] == 0 or state[term] != FREE:
            continue
        if terms.widths[term] != width:
            width, too_dear, too_cheap = terms.widths[term], -np.inf, np.inf
            for t in range(low, high + 1):
                allowance = limit[full - t] - base
                if least[t] < allowance and t >= width:
                    too_dear = max(too_dear, allowance - least[t - width])
                if least[t] < allowance and t + width <= m:
                    too_cheap = min(too_cheap, least[t + width] - allowance)
        if not too_cheap <= terms.cost[term] <= too_dear:
            fate = FIXED if terms.cost[term] > too_dear else DROPPED
            decide(node, state, terms.consequences[fate - 1, term])
            decided += 1
    return decided


@subroutine
def _branching_term(m: int, owner: Ints, h: Floats, vectors: Floats, missed: Floats) -> int:
    """The free term that the relaxed problem would miss most."""
    for j in range(m):
        missed[owner[j]] = 0.0
    best = owner[0]
    for j in range(m):
        d, u, w = vectors[D, j], vectors[U, j], vectors[W, j]
        missed[owner[j]] += w * w / h[j, j] + 1e-9 * u * u * d  # the last part breaks ties at 0
        if missed[owner[j]] > missed[best]:
            best = owner[j]
    return best


@kernel
def _explore(
    s: Stack,
    terms: Terms,
    tray: Tray,
    table: Floats,
    scratch: Floats,
    floor: float,
    at: int,
    budget: int,
) -> tuple[int, int]:
    """Search until the budget, stack or tray runs out. Returns the depth (-1: done) and budget.

    The rows of `table` are, by size: the ranking's scale and shift, and a first price.
    """
    while 0 <= at < len(s.node) - 1 and budget > 0 and tray.count[0] < len(tray.size):
        node, state, owner, h, vectors = (
            s.node[at],
            s.state[at],
            s.owner[at],
            s.h[at],
            s.vectors[at],
        )
        if node.room < 0:
            at -= 1
            continue
        remove_decided(node, state, owner, h, vectors, scratch[0])
        m, rss = node.free, max(node.rss, floor)
        budget -= NODE_WORK + 2 * m * m
        # By size, a model can be offered twice without harm, so each node offers its fullest one.
        early = (
            tray.by_size
            and not terms.clashing
            and node.excess <= 0
            and rss * (1 + 2 * SLACK) < tray.limit[node.size + m]
        )
        if early or (m == 0 and rss < tray.limit[node.size]):
            row = tray.inside[offer(tray, node.size + m, rss)]
            for term in range(len(row)):
                row[term] = state[term] == FIXED or (m > 0 and state[term] == FREE)
        if m == 0:
            at -= 1
            continue
        if node.refresh_at == NOW:
            refresh_diagonal(node, h, vectors, scratch)
        decided = 0
        splitting = tray.by_size and node.smallest < node.largest
        if not splitting:
            for _ in range(SWEEPS):
                columns_out, terms_out = sweep(node, owner, h, vectors, terms.widths)
                reprice(node, columns_out, terms_out, tray.limit, table)
            base = price_terms(node, owner, vectors, terms.cost)
            # Perfect fits all tie, and there can be too many to list: the first ones found stand.
            tied = floor * (1 + 2 * SLACK)
            decided = _tighten(node, state, terms, base, tied, table, tray.limit, scratch)
        if decided == PRUNED:
            at -= 1
        elif decided == 0 and m <= node.refresh_at:
            node.refresh_at = NOW  # only now, since the old D is often enough
        elif decided == 0:
            push_copy(s, at)
            at += 1
            child = s.node[at]
            if splitting:
                child.largest = child.smallest
                node.smallest += 1
                node.price = table[FIRST_PRICE, node.smallest]
            else:
                term = _branching_term(m, owner, h, vectors, terms.cost)
                first, second = (
                    (FIXED, DROPPED)
                    if terms.cost[term] > OUT_FIRST * node.price * terms.widths[term]
                    else (DROPPED, FIXED)
                )
                decide(node, state, terms.consequences[second - 1, term])
                decide(child, s.state[at], terms.consequences[first - 1, term])
    return at, budget


def descend(pool: Pool, branch: Branch, root: Root, budget: int) -> tuple[int, list[Branch]]:
    """Offer the pool a branch's best models. Returns the budget left, and the parts not reached."""
    problem, m = pool.problem, len(root.b)
    depth = min(m + 3, max(4, STACK_ENTRIES // max(m * m, 1)))
    stack = empty_stack(depth, problem.terms, m)
    terms = Terms(
        widths=np.bincount(root.owner, minlength=problem.terms),
        consequences=problem.consequences,
        clashing=bool(problem.space.clashes.any()),
        cost=np.empty(problem.terms),
        free=np.empty(problem.terms, np.int64),
    )
    pool.idle |= (branch.state == FREE) & (terms.widths == 0)
    table = np.array([*pool.ranking, _first_prices(root, len(pool.limit))])
    places = room(problem.space, branch.state)
    excess = np.count_nonzero(branch.state == FREE) - places
    price = (
        branch.price
        or table[FIRST_PRICE, branch.smallest if pool.top is None else root.size + m // 2]
    )
    sizes = branch.smallest, branch.largest
    node = root.rss, branch.bound, price, branch.toll, m, root.size, *sizes, places, excess, NOW
    stack.node[0], stack.state[0], stack.owner[0] = node, branch.state, root.owner
    stack.h[0], stack.vectors[0, B], stack.vectors[0, W] = root.h, root.b, root.b
    stack.vectors[0, V] = np.sin(1.0 + np.arange(m) ** 2) / np.sqrt(root.h.diagonal())
    tray, scratch, at = pool.tray(), np.empty((m + 3, m + 1)), 0
    while 0 <= at < depth - 1 and budget > 0:
        at, budget = _explore(stack, terms, tray, table, scratch, problem.floor, at, budget)
        pool.collect(tray)
    fields = stack.node[: at + 1][["bound", "smallest", "largest", "price", "toll", "room"]]
    left = [
        Branch(state.copy(), *values)
        for state, (*values, places) in zip(stack.state, fields.tolist(), strict=False)
        if places >= 0
    ]
    return budget, left


def _first_prices(root: Root, sizes: int) -> Floats:
    """By size: the cost of dropping the strongest column that such a model would lack."""
    costs = np.sort(root.b**2 / root.h.diagonal())[::-1]
    return np.append(costs, 0.0).take(np.arange(sizes) - root.size, mode="clip")
