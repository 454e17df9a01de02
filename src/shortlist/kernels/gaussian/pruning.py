"""What the bound settles at a node, and which term to branch on when it settles nothing."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.admissible import DROPPED, FIXED, FREE, States
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.gaussian.nodes import D, U, W, decide
from shortlist.kernels.gaussian.relaxation import SCALE, SHIFT, fill_knapsack
from shortlist.kernels.vectors import Record

PRUNED = NO_TERM = -1
TIE_BREAK = 1e-9  # orders the terms that the relaxed problem leaves out altogether


class TermTable(NamedTuple):
    widths: Ints
    consequences: States
    clashing: Ints  # the terms that exclude some other
    cost: Floats  # by term, as `price_terms` leaves it
    listed: Ints  # scratch

    @classmethod
    def of(cls, owner: Ints, consequences: States) -> "TermTable":
        """For the free columns' terms."""
        count, excluding = consequences.shape[1], (consequences[FIXED - 1] == DROPPED).any(axis=0)
        scratch = np.empty(count), np.empty(count, np.int64)
        return cls(
            np.bincount(owner, minlength=count), consequences, excluding.nonzero()[0], *scratch
        )


@subroutine
def lost_to_clashes(state: States, terms: TermTable) -> tuple[int, int]:
    """A number of free columns that clashes force out, and one term at fault or NO_TERM.

    Free terms are gathered greedily into groups that all clash, of which one at most can stay.
    """
    listed, count, lost, culprit = terms.listed, 0, 0, NO_TERM
    for k in range(len(terms.clashing)):
        listed[count] = terms.clashing[k]
        count += state[listed[count]] == FREE
    end = 0
    while end < count:
        start, widest = end, 0
        for k in range(start, count):
            term, joins = listed[k], True
            for member in range(start, end):
                joins &= terms.consequences[FIXED - 1, term, listed[member]] == DROPPED
            if joins:
                listed[k], listed[end] = listed[end], term
                lost += min(widest, terms.widths[term])
                widest, culprit = max(widest, terms.widths[term]), term if end > start else culprit
                end += 1
    return lost, culprit


@subroutine
def tighten(
    node: Record,
    state: States,
    terms: TermTable,
    lost: int,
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
            terms.listed[count], widest = term, max(widest, terms.widths[term])
            count += 1
    least = scratch[0]
    fill_knapsack(terms.listed[:count], terms.widths, terms.cost, m, least, scratch[1])
    fewest, most = (
        max(lost, m - node.room * widest, full - node.largest),
        min(m, full - node.smallest),
    )
    bound, low, high = np.inf, most, fewest
    for t in range(fewest, most + 1):  # the number of columns to drop
        rss = max(base + least[t], floor)
        if rss < limit[full - t]:
            bound = min(bound, table[SCALE, full - t] * rss + table[SHIFT, full - t])
            low, high = min(low, t), t
    if bound == np.inf:
        return PRUNED
    node.bound, node.smallest, node.largest = max(node.bound, bound), full - high, full - low
    decided, width, too_dear, too_cheap = 0, 0, 0.0, 0.0
    for k in range(count):
        term = terms.listed[k]
        if terms.widths[term] == 0 or state[term] != FREE:
            continue
        if terms.widths[term] != width:
            # Dropping a dearer term, or keeping a cheaper one, lifts every size over its limit.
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
def most_missed(m: int, owner: Ints, h: Floats, vectors: Floats, missed: Floats) -> int:
    """The free term that the relaxed problem would miss most. Fills in `missed` by term."""
    for j in range(m):
        missed[owner[j]] = 0.0
    best = owner[0]
    for j in range(m):
        d, u, w = vectors[D, j], vectors[U, j], vectors[W, j]
        missed[owner[j]] += w * w / h[j, j] + TIE_BREAK * u * u * d
        if missed[owner[j]] > missed[best]:
            best = owner[j]
    return best


@subroutine
def size_obstacle(node: Record, owner: Ints, widths: Ints, clashing: int, otherwise: int) -> int:
    """The term to branch on for a size that may have no model, which no bound on the RSS shows."""
    if clashing != NO_TERM and widths[clashing]:
        return clashing
    term = otherwise
    for j in range(node.free if node.excess > 0 else 0):
        if widths[owner[j]] > widths[term]:
            term = owner[j]
    return term
