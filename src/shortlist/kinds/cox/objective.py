"""The partial likelihoods as shrinkage takes them: passes that its solver calls by address.

A pass is given one array of numbers, so all that it works on is packed into that.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.objective import Objective
from shortlist.kernels.rows import CURVATURE, ETA, EXCESS, SCORE, Loss, compile_pass, new_table
from shortlist.kernels.vectors import fill, multiply
from shortlist.kinds.cox.matched_sets import MatchedSets, condition
from shortlist.kinds.cox.packing import opener, packed
from shortlist.kinds.cox.partial import Partial
from shortlist.kinds.cox.response import Stratified
from shortlist.kinds.cox.risk_sets import RiskSets
from shortlist.kinds.cox.sweeps import entries_loss, gather, spread


@dataclass(frozen=True, eq=False)
class PartialObjective(Objective):
    response: Stratified
    strata: Ints

    by_rows = False
    has_level = False

    def take(self, rows: Ints) -> Self:
        return replace(self, response=self.response.take(rows), strata=self.strata[rows])

    def loss(self, weights: Floats, offset: Floats) -> Loss:
        sets = replace(self.response, weights=weights).sets(self.strata)
        passes = (
            (cox_pass, cox_bend) if isinstance(sets, RiskSets) else (matched_pass, matched_bend)
        )
        value, bend = (compile_pass(function).address for function in passes)
        table = new_table(self.response.y, weights, offset, 0.0)
        return Loss(value, table, packed(_parts(sets)), bend=bend)


def _parts(sets: Partial) -> Any:
    if isinstance(sets, RiskSets):
        return sets.entry_rows, sets.entries()
    assert isinstance(sets, MatchedSets)
    blank = np.zeros(len(sets.events))
    return sets.rows, sets.data(blank[:, None], blank), np.arange(1)


_PAIR = np.array([True, False]), np.ones(2), np.zeros(2, np.int64)
_entries = opener(_parts(RiskSets(None, np.ones(2), *_PAIR)))
_matched = opener(_parts(MatchedSets(*_PAIR)))


def cox_pass(table: Floats, count: int, numbers: Floats) -> float:
    rows, e = _entries(numbers)
    for entry in range(len(rows)):
        e.eta[entry] = table[ETA, rows[entry]] - table[ETA, rows[0]]
    loss = entries_loss(e)
    fill(table[SCORE], 0.0, count)
    fill(table[CURVATURE], 0.0, count)
    for entry in range(len(rows)):
        table[SCORE, rows[entry]] += e.events[entry] - e.expected[entry]
        table[CURVATURE, rows[entry]] += e.expected[entry]
    return 2 * loss


def cox_bend(table: Floats, count: int, numbers: Floats) -> float:
    rows, e = _entries(numbers)
    change, values = table[EXCESS], e.eta
    for entry in range(len(rows)):
        values[entry] = change[rows[entry]]
    gather(e.sweep, e.risk, values, e.running, e.hazard)
    multiply(e.hazard, e.hazard, e.totals, len(e.totals))
    spread(e.sweep, e.risk, e.hazard, e.running, values)
    multiply(change, change, table[CURVATURE], count)
    for entry in range(len(rows)):
        change[rows[entry]] -= values[entry]
    return 0.0


def matched_pass(table: Floats, count: int, numbers: Floats) -> float:
    rows, data, column = _matched(numbers)
    for i in range(len(rows)):
        data.eta[i] = table[ETA, rows[i]]
    loss = condition(data, data.eta, column[:0])
    fill(table[SCORE], 0.0, count)
    fill(table[CURVATURE], 0.0, count)
    for i in range(len(rows)):
        table[SCORE, rows[i]] = -data.work[0, i]
        table[CURVATURE, rows[i]] = data.sets.weights[i] * data.work[2, i] * (1 - data.work[2, i])
    return 2 * loss


def matched_bend(table: Floats, count: int, numbers: Floats) -> float:
    rows, data, column = _matched(numbers)
    for i in range(len(rows)):
        data.x[0, i] = table[EXCESS, rows[i]]
    condition(data, data.eta, column)
    fill(table[EXCESS], 0.0, count)
    for i in range(len(rows)):
        table[EXCESS, rows[i]] = data.curved[0, i]
    return 0.0
