"""Infinite coefficients: a direction along which no event ever scores below one of its rivals.

In the limit an event is compared only with the rivals that tie with it, which is the same model in
finer strata.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.separation import Separation, find_separation
from shortlist.kinds.cox.partial import UNCOMPARED, Partial

TIED = 1e-8  # of the range of the scores
SATURATED = 40.0  # a rival this far behind in log hazard has no chance, to rounding


class Limit(NamedTuple):
    separation: Separation  # its rows are those that the direction sets apart from the rest
    sets: Partial
    least_lead: float  # of an event over a rival that it leaves behind, along the direction

    def run_off(self, solution: Floats, eta: Floats) -> Floats:
        """Far enough from the finite part to give the limit's predictions."""
        return solution + (SATURATED + np.ptp(eta)) / self.least_lead * self.separation.direction


def find_limit(sets: Partial, x: Floats, guess: Floats) -> Limit | None:
    """For independent columns. Pairs are too many to list, and are added as they bind."""
    x, pairs = sets.centred(x), _coded(sets.some_pairs(), len(x))
    pairs = np.union1d(pairs, _coded(sets.hardest_pairs(x @ guess), len(x)))
    while True:
        events, rivals = np.divmod(pairs, len(x))
        leads = x[events] - x[rivals]
        leads = leads[leads.any(axis=1)]
        found = find_separation(leads, np.ones(len(leads)), guess)
        if found is None:
            return None
        score = x @ found.direction
        levels = _levels(score)
        events, rivals = sets.hardest_pairs(score)
        beaten = levels[events] < levels[rivals]
        more = np.union1d(pairs, _coded((events[beaten], rivals[beaten]), len(x)))
        if len(more) == len(pairs):
            break
        pairs = more
    compared = sets.pools != UNCOMPARED
    strata = np.unique(sets.pools * len(x) + levels, return_inverse=True)[1]
    strata = np.where(compared, strata, len(x) + sets.strata)
    # In each pool, the largest group of tied rows counts as the rest.
    sizes, rest = np.bincount(strata)[strata], np.zeros(sets.pools.max() + 2, np.int64)
    rank = sizes * 2 * len(x) + strata
    np.maximum.at(rest, sets.pools, rank)
    apart = compared & ((rank < rest[sets.pools]) | (sizes == 1))
    lead = float((leads[found.rows] @ found.direction).min())
    return Limit(replace(found, rows=apart), sets.within(strata), lead)


def _coded(pairs: tuple[Ints, Ints], rows: int) -> Ints:
    return pairs[0] * rows + pairs[1]


def _levels(score: Floats) -> Ints:
    order, levels = np.argsort(score), np.zeros(len(score), np.int64)
    levels[order[1:]] = (np.diff(score[order]) > TIED * np.ptp(score)).cumsum()
    return levels
