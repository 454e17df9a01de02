"""Harrell's concordance: how often the row that has the event first also has the higher risk."""

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.inference.roc import ranks
from shortlist.kernels.compiling import kernel
from shortlist.kinds.cox.risk_sets import RiskSets


def concordance(sets: RiskSets, risk: Floats) -> tuple[float, Floats]:
    """Within strata, and each row's influence on it. Tied risks count half, and tied events not."""
    rank = ranks(risk + 2 * np.abs(risk).max())  # away from 0, where rounding is no small share
    # A row is a rival in the blocks from `opens` to before `end`.
    opens, had, weights = sets.first + sets.events, sets.events, sets.weights
    rivals = np.flatnonzero(opens < sets.end)
    events, both = sets.step_rows, np.r_[rivals, rivals]
    changes, signs = np.r_[opens[rivals], sets.end[rivals]], np.repeat([1.0, -1.0], len(rivals))
    rows = np.r_[both, events]
    order = np.argsort(np.r_[2 * changes, 2 * sets.step_blocks + 1], kind="stable")
    rows, signs = rows[order], np.r_[signs, np.zeros(len(events))][order]
    lower, every = np.zeros((2, len(rows)))
    _count(rank[rows], weights[rows], signs, np.zeros((2, len(rank) + 2)), lower, every)
    # For a rival, the events at its leaving less those at its joining.
    agreeing = np.where(signs == 0, lower, -signs * (every - lower))
    every = np.where(signs == 0, every, -signs * every)
    agreed, pairs = (weights * np.bincount(rows, part, len(had)) for part in (agreeing, every))
    if not pairs.sum() > 0:
        return np.nan, np.zeros(len(had))
    share = agreed.sum() / pairs.sum()
    return float(share), 2 * (agreed - share * pairs) / pairs.sum()


@kernel
def _count(
    rank: Ints, weights: Floats, signs: Floats, trees: Floats, lower: Floats, every: Floats
) -> None:
    """Rivals join (sign 1) and leave (-1), and events (0) happen. Each meets the other sort so far.

    Gives the weight of those that it meets, and of the lower ones. The trees are Fenwick's.
    """
    for i in range(len(rank)):
        own, other = trees[int(signs[i] == 0)], trees[int(signs[i] != 0)]
        every[i] = other[0]
        for through in range(2):
            node = rank[i] + through
            while node > 0:
                lower[i] += other[node] / 2
                node -= node & -node
        change, node = weights[i] * (signs[i] if signs[i] else 1.0), rank[i] + 1
        own[0] += change
        while node < len(own):
            own[node] += change
            node += node & -node
