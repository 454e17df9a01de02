"""The baseline hazard, in tables whose size does not grow with the rows."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kinds.cox import pooling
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

    def at_knots_of(self, other: "Steps") -> Floats:
        """Before a stratum's first knot, that one serves."""
        places = [
            start + (np.searchsorted(self.times[start:end], other.times[a:b], "right") - 1).clip(0)
            for (start, end), (a, b) in zip(
                pairwise(self.edges), pairwise(other.edges), strict=True
            )
        ]
        return self.values[np.concatenate(places)]

    def fits_knots_of(self, other: "Steps") -> bool:
        """Whether the same strata have events."""
        return np.array_equal(np.diff(self.edges) > 0, np.diff(other.edges) > 0)


class Knots(NamedTuple):
    """Each stands for some neighbouring event times of a stratum, given as steps."""

    edges: Ints
    times: Floats
    earliest: Ints
    latest: Ints
    log_hazard: Floats
    events: Ints  # of its stratum, so far
    few: Flags  # whether its whole stratum is too small for a pool

    def of(self, by_step: Floats) -> Steps:
        return Steps(self.edges, self.times, (by_step[self.earliest] + by_step[self.latest]) / 2)

    def pooled(self, values: Floats) -> Steps:
        """Of values that tell of the predictors. A stratum of few rows passes for average, at 0."""
        values = pooling.pooled(values, self.log_hazard, self.edges, self.events)
        return Steps(self.edges, self.times, np.where(self.few[:, None], 0, values))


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
        sets, earliest, latest = self.sets, steps[firsts], steps[lasts]
        of_steps = sets.strata[sets.step_rows]
        starts = np.flatnonzero(np.diff(of_steps, append=-1))  # steps run backwards in time
        events = starts[np.searchsorted(starts, latest)] - latest + 1
        sizes = np.maximum(*(np.bincount(s, minlength=strata) for s in (sets.strata, of_steps)))
        times, logs = (
            sets.stop[sets.step_rows[earliest]],
            self.log_hazard[[earliest, latest]].mean(axis=0),
        )
        few = sizes[own[firsts]] < pooling.LEAST_POOL
        return Knots(edges, times, earliest, latest, logs, events, few)

    @lazy
    def _steps(self) -> Ints:
        """The one that completes each event time, by stratum and then forwards in time."""
        sets = self.sets
        steps = sets.block_starts[-2::-1]
        return steps[np.argsort(sets.strata[sets.step_rows[steps]], kind="stable")]
