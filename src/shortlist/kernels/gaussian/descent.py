"""The compiled branch and bound: a depth-first search of one well-conditioned branch."""

import time

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.admissible import DROPPED, FIXED, FREE, room
from shortlist.kernels.compiling import kernel
from shortlist.kernels.gaussian.branches import Branch, Root
from shortlist.kernels.gaussian.nodes import (
    NOW,
    B,
    Stack,
    V,
    W,
    decide,
    empty_stack,
    push_copy,
    remove_decided,
)
from shortlist.kernels.gaussian.pool import NO_LIMIT, SLACK, Pool, Tray, offer
from shortlist.kernels.gaussian.pruning import (
    NO_TERM,
    PRUNED,
    TermTable,
    lost_to_clashes,
    most_missed,
    size_obstacle,
    tighten,
)
from shortlist.kernels.gaussian.relaxation import (
    FIRST_PRICE,
    price_terms,
    refresh_diagonal,
    reprice,
    sweep,
)
from shortlist.kernels.vectors import aligned_rows
from shortlist.runtime.progress import checkpoint

NODE_WORK = 500  # of visiting a node, besides its matrix; a unit is about a nanosecond
CALL_WORK = 20_000_000  # between looks at the clock and for Ctrl-C
STACK_ENTRIES = 2**25  # a search that needs more hands its open branches back
# These change the speed and never the answer. Each has a value for a ranking, and one by size.
SWEEPS = 2, 1
WORTH_TRYING = 0.3, 0.02  # a term missed by this share of its price is tried in before out


@kernel
def explore(
    s: Stack,
    terms: TermTable,
    tray: Tray,
    table: Floats,
    scratch: Floats,
    floor: float,
    at: int,
    budget: int,
) -> tuple[int, int]:
    """Search until the budget, stack or tray runs out. Returns the depth (-1: done) and budget."""
    limit, cost = tray.limit, terms.cost
    sweeps, worth_trying = SWEEPS[int(tray.by_size)], WORTH_TRYING[int(tray.by_size)]
    tied = floor * (1 + 2 * SLACK)  # perfect fits can be too many to list, so the first ones stand
    while 0 <= at < len(s.node) - 1 and budget > 0 and tray.filled[0] < len(tray.size):
        node, state, owner = s.node[at], s.state[at], s.owner[at]
        h, vectors, before = s.h[at], s.vectors[at], node.free
        if node.room < 0:
            at -= 1
            continue
        remove_decided(node, state, owner, h, vectors, scratch[0])
        m, rss = node.free, max(node.rss, floor)
        budget -= NODE_WORK + before * before * (10 + before - m) // 8
        lost, clashing = lost_to_clashes(state, terms)
        # By size, finding a model twice does no harm, so each node offers its fullest one.
        early = tray.by_size and clashing == NO_TERM and node.excess <= 0
        if (m == 0 or early) and rss * (1 + 2 * SLACK if m else 1) < limit[node.size + m]:
            row = tray.inside[offer(tray, node.size + m, rss)]
            for term in range(len(row)):
                row[term] = state[term] == FIXED or (m > 0 and state[term] == FREE)
        if m == 0:
            at -= 1
            continue
        if node.refresh_at == NOW:
            refresh_diagonal(node, h, vectors, scratch)
            budget -= m * m * (m + 20) // 10

        several_sizes, decided = tray.by_size and node.smallest < node.largest, 0
        if not several_sizes:
            for _ in range(sweeps):
                columns_out, terms_out = sweep(node, owner, h, vectors, terms.widths)
                reprice(node, columns_out, terms_out, limit, table)
            base = price_terms(node, owner, vectors, cost)
            decided = tighten(node, state, terms, lost, base, tied, table, limit, scratch)
        if decided:
            at -= decided == PRUNED
            continue
        if m <= node.refresh_at:
            node.refresh_at = NOW  # only as a last resort, since the old D is often enough
            continue

        push_copy(s, at)
        at += 1
        if several_sizes:
            s.node[at].largest = node.smallest
            node.smallest += 1
            node.price = table[FIRST_PRICE, node.smallest]
            continue
        term = most_missed(m, owner, h, vectors, cost)
        if tray.by_size and limit[node.smallest] == NO_LIMIT:
            term = size_obstacle(node, owner, terms.widths, clashing, term)
        fate = FIXED if cost[term] > worth_trying * node.price * terms.widths[term] else DROPPED
        decide(s.node[at], s.state[at], terms.consequences[fate - 1, term])
        decide(node, state, terms.consequences[FIXED + DROPPED - fate - 1, term])
    return at, budget


def descend(
    pool: Pool, branch: Branch, root: Root, budget: int, deadline: float
) -> tuple[int, list[Branch]]:
    """Offer the pool a branch's best models. Returns the budget left, and the parts not reached."""
    problem, m = pool.problem, len(root.b)
    terms = TermTable.of(root.owner, problem.consequences)
    pool.idle |= (branch.state == FREE) & (terms.widths == 0)
    table = np.array([*pool.ranking, first_prices(root, len(pool.limit))])
    size = branch.smallest if pool.top is None else root.size + m // 2
    priced = branch._replace(price=branch.price or table[FIRST_PRICE, size])
    stack = stack_for(root, problem.terms)
    set_out(stack, priced, root, room(problem.space, branch.state))
    tray, scratch, at = pool.tray(), aligned_rows(m + 3, m + 1), 0
    call = min(budget, CALL_WORK)
    while 0 <= at < len(stack.node) - 1 and budget > 0:
        at, unspent = explore(stack, terms, tray, table, scratch, problem.floor, at, call)
        budget, call = budget - (call - unspent), unspent
        pool.collect(tray)
        if call <= 0:
            checkpoint()
            if time.monotonic() >= deadline:
                break
            call = min(budget, CALL_WORK)
    nodes = stack.node[: at + 1]
    possible = np.flatnonzero(nodes["room"] >= 0)
    facts = nodes[list(Branch._fields[1:])].tolist() if len(possible) else []
    return budget, [Branch(stack.state[depth].copy(), *facts[depth]) for depth in possible]


def stack_for(root: Root, terms: int) -> Stack:
    m = len(root.b)
    return empty_stack(min(m + 3, max(4, STACK_ENTRIES // max(m * m, 1))), terms, m)


def set_out(stack: Stack, branch: Branch, root: Root, places: int) -> None:
    """Make the branch the stack's first node."""
    m, (state, bound, smallest, largest, price, toll) = len(root.b), branch
    excess = np.count_nonzero(state == FREE) - places
    stack.node[0] = (
        root.rss,
        bound,
        price,
        toll,
        m,
        root.size,
        smallest,
        largest,
        places,
        excess,
        NOW,
    )
    stack.state[0], stack.owner[0], stack.h[0, :, :m] = state, root.owner, root.h
    stack.vectors[0] = 0.0
    stack.vectors[0, B, :m] = stack.vectors[0, W, :m] = root.b
    patternless = np.sin(1.0 + np.arange(m) ** 2)
    stack.vectors[0, V, :m] = patternless / np.sqrt(root.h.diagonal())


def first_prices(root: Root, sizes: int) -> Floats:
    """By size: the cost of dropping the strongest column that such a model would lack."""
    costs = np.sort(root.b**2 / root.h.diagonal())[::-1]
    return np.append(costs, 0.0).take(np.arange(sizes) - root.size, mode="clip")
