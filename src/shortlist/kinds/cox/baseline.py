"""The baseline hazard, in tables whose size does not grow with the rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kinds.cox.risk_sets import Hazards
from shortlist.kinds.cox.sweeps import accumulate
from shortlist.rowwise import LARGEST_EXPONENT
from shortlist.runtime.lazy import lazy

HAZARD_KNOTS = 2000  # up to this many event times, the baseline is exact
SMOOTH_KNOTS = 250  # for what changes slowly with time: relative errors, and mean predictors
LEAST_KNOTS = 16  # of one stratum


@dataclass(frozen=True, eq=False)
class Steps:
    """A step function of time in each stratum."""

    edges: Ints  # where each stratum's knots start, and the last one's end
    times: Floats
    values: Floats  # a row for each knot

    def at(self, strata: Ints, time: float, before: float = 0.0) -> Floats:
        """A row for each of these strata. `before` holds until a stratum's first knot."""
        reached = np.r_[0, (self.times <= time).cumsum()]
        passed = np.diff(reached[self.edges])[strata]
        values = np.full((len(strata), self.values.shape[1]), before)
        values[passed > 0] = self.values[(self.edges[strata] + passed - 1)[passed > 0]]
        return values


class Knots(NamedTuple):
    """Each stands for some neighbouring event times of a stratum, given as steps."""

    edges: Ints
    times: Floats
    earliest: Ints
    latest: Ints

    def of(self, by_step: Floats) -> Steps:
        return Steps(self.edges, self.times, (by_step[self.earliest] + by_step[self.latest]) / 2)


class Cumulative:
    """By step, the totals up to its time for a linear predictor of 0, as R's survfit has them."""

    def __init__(self, point: Hazards, x: Floats | None = None) -> None:
        self.point, sets = point, point.sets
        self.sets = sets
        self.log_hazard = np.log(sets.step_weights) - point.log_totals
        self.variance = 1 / sets.step_weights  # of the log hazard, were the coefficients known
        columns = np.empty((len(sets.stop), 0)) if x is None else x
        self.centres = np.ascontiguousarray(point.means(columns))  # minus its slopes in them
        first = np.diff(sets.strata[sets.step_rows], append=-1) != 0
        accumulate(first.astype(float), self.log_hazard, self.variance, self.centres)

    def influence(self, until: Ints) -> Floats:
        """Each row's, on the log hazard of its stratum up to a step, given for each stratum."""
        sets, rows = self.sets, self.sets.step_rows
        last = until[sets.strata[rows]]
        logs = np.minimum(-self.point.log_totals - self.log_hazard[last], LARGEST_EXPONENT)
        shares = (np.exp(logs) * (np.arange(len(rows)) >= last))[:, None]
        influence = -self.point.shared_out(shares)[:, 0]
        influence[rows] += sets.weights[rows] * sets.tied_means(shares)[:, 0]
        return influence

    def knots(self, strata: int, most: int) -> Knots:
        """Where times are too many, those that differ little in both rank and hazard share one."""
        steps = self._steps
        own = self.sets.strata[self.sets.step_rows[steps]]
        counts, cells = np.bincount(own, minlength=strata), np.arange(len(steps))
        if len(steps) > most:
            ends = counts.cumsum()[own]
            rank = 1 - (ends - 1 - cells) / counts[own]
            share = np.exp(self.log_hazard[steps] - self.log_hazard[steps[ends - 1]])
            room = np.maximum(most * counts[own] / len(steps), LEAST_KNOTS)
            cells = np.floor(room * (np.sqrt(rank) + np.sqrt(share)) / 2)
        firsts = np.flatnonzero((np.diff(cells, prepend=-1) != 0) | (np.diff(own, prepend=-1) != 0))
        lasts = np.r_[firsts, len(steps)][1:] - 1
        edges = np.searchsorted(own[firsts], np.arange(strata + 1))
        times = self.sets.stop[self.sets.step_rows[steps[firsts]]]
        return Knots(edges, times, steps[firsts], steps[lasts])

    @lazy
    def _steps(self) -> Ints:
        """The one that completes each event time, by stratum and then forwards in time."""
        sets = self.sets
        steps = sets.block_starts[-2::-1]
        return steps[np.argsort(sets.strata[sets.step_rows[steps]], kind="stable")]
