"""Cox's partial likelihood with Efron's ties. `sweeps.py` explains steps, entries and runs."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kinds.cox.partial import UNCOMPARED, Partial, Point
from shortlist.kinds.cox.sweeps import Entries, Sweep, sweep_each
from shortlist.runtime.lazy import lazy

PLAIN_RANGE = 200.0  # of a linear predictor, up to which one scale serves all its exponentials


class Pieces(NamedTuple):
    """Entries that are at risk from a block of their own to one that their whole run shares."""

    rows: Ints
    own: Ints
    shared: Ints
    way: Ints  # 1 if the shared block comes after, and -1 if before


class RiskSets(Partial):
    """A *block* is the tied events of one stratum. Blocks, and so steps, go back in time."""

    def __init__(
        self, start: Floats | None, stop: Floats, events: Flags, weights: Floats, strata: Ints
    ) -> None:
        self.start, self.stop, self.events = start, stop, events
        self.weights, self.strata = weights, strata
        times = np.unique(stop[events])
        origin = strata.astype(np.int64) * (len(times) + 1)

        def key(time: Floats) -> Ints:
            return origin + len(times) - np.searchsorted(times, time, "right")

        ended = key(stop)
        blocks, self.ties = np.unique(ended[events], return_counts=True)
        # A row is at risk in blocks first, …, end - 1.
        self.first = np.searchsorted(blocks, ended)
        self._stratum_end = np.searchsorted(blocks, origin + len(times) + 1)
        self.end = self._stratum_end if start is None else np.searchsorted(blocks, key(start))
        had = np.flatnonzero(events)
        self.step_rows = had[np.argsort(self.first[had], kind="stable")]
        self.step_blocks = self.first[self.step_rows]
        self.block_starts = np.r_[0, self.ties.cumsum()]
        self.step_weights = self.tied_means(weights[self.step_rows, None])[:, 0]
        self.entry_rows, self.entry_events, self.sweep = self._arranged(self._pieces())

    def tied_means(self, by_step: Floats) -> Floats:
        if len(self.ties) == len(by_step):
            return by_step
        totals = np.add.reduceat(by_step, self.block_starts[:-1])
        return (totals / self.ties[:, None])[self.step_blocks]

    def _pieces(self) -> Pieces:
        """A late entrant's blocks are cut in two at the roundest binary number among them."""
        rows = np.flatnonzero(self.first < self.end)
        first, last = self.first[rows], self.end[rows] - 1
        cut = (self.end < self._stratum_end)[rows] & (first < last)
        bits = np.frexp((first ^ last)[cut])[1] - 1
        middle, shared = last[cut] >> bits << bits, last.copy()
        shared[cut] = middle - 1
        way = np.repeat([1, -1], [len(rows), len(middle)])
        return Pieces(np.r_[rows, rows[cut]], np.r_[first, last[cut]], np.r_[shared, middle], way)

    def _arranged(self, pieces: Pieces) -> tuple[Ints, Flags, Sweep]:
        def key(shared: Ints, way: Ints, block: Ints) -> Ints:
            run = 2 * shared + (way < 0)
            return 2 * ((run + 1) * len(self.ties) - way * (shared - block) - 1)

        ends = self.events[pieces.rows] & (pieces.way > 0)
        keys = key(pieces.shared, pieces.way, pieces.own) + ends
        order = np.argsort(keys, kind="stable")
        keys, (rows, own, shared, way) = keys[order], (part[order] for part in pieces)
        carry = (np.diff(2 * shared + (way < 0), prepend=-1) == 0).astype(float)
        runs = np.flatnonzero(carry == 0)
        low = self.block_starts[np.minimum(own, shared)[runs]]
        taps = self.block_starts[np.maximum(own, shared)[runs] + 1] - low
        run = np.repeat(runs, taps)
        step = np.arange(len(run)) + np.repeat(low - (taps.cumsum() - taps), taps)
        block = self.step_blocks[step]
        sought = key(shared[run], way[run], block)
        before, after = np.searchsorted(keys, [sought, sought + 1], "right")
        share = (step - self.block_starts[block] + 1) / self.ties[block]
        step, before, after = np.array([step, before * (before > run), after], np.uint32)
        return rows, ends[order], Sweep(carry, step, before, after, 1 - share, share)

    def entries(self) -> Entries:
        weights, steps = self.weights[self.entry_rows], np.array(self.step_weights)
        scratch = (
            *np.zeros((3, len(weights))),
            *np.zeros((2, len(steps))),
            np.zeros(len(weights) + 1),
        )
        return Entries(self.sweep, weights, weights * self.entry_events, steps, *scratch)

    @lazy
    def pools(self) -> Ints:
        count, at_risk = len(self.ties) + 1, self.first < self.end
        links = np.bincount(self.first[at_risk] + 1, minlength=count)
        links -= np.bincount(self.end[at_risk], minlength=count)
        return np.where(at_risk, (links.cumsum() == 0).cumsum()[self.first] - 1, UNCOMPARED)

    def at(self, eta: Floats) -> "Hazards":
        return Hazards(self, eta)

    def within(self, strata: Ints) -> "RiskSets":
        return RiskSets(self.start, self.stop, self.events, self.weights, strata)

    def some_pairs(self) -> tuple[Ints, Ints]:
        rows = np.flatnonzero(self.first < self.end)
        latest = self.first[rows] + (self.events & (self.first + 1 < self.end))[rows]
        leaders = self.step_rows[self.block_starts[:-1]]
        tied = leaders[self.step_blocks]
        events = np.r_[leaders[latest], leaders[self.end[rows] - 1], tied, self.step_rows]
        return events, np.r_[rows, rows, self.step_rows, tied]

    def hardest_pairs(self, score: Floats) -> tuple[Ints, Ints]:
        return self.step_rows, self.leaders(score)[1]

    def leaders(self, score: Floats) -> tuple[Ints, Ints]:
        """The row with the highest score: by entry, in its run so far; and in each risk set."""
        order = np.argsort(score)
        lift = (self.sweep.carry == 0).cumsum() * len(order)
        best = np.maximum.accumulate(np.argsort(order)[self.entry_rows] + lift) - lift
        by_step = np.zeros(len(self.step_rows), np.int64)
        np.maximum.at(by_step, self.sweep.step, best[self.sweep.after - 1])
        return order[best], order[by_step]

    def scaled(self, eta: Floats) -> tuple[Sweep, Floats, Floats]:
        """A sweep that cannot overflow, with the log of its unit by entry and by step."""
        sweep, used = self.sweep, eta[self.entry_rows]
        if not len(used) or np.ptp(used) < PLAIN_RANGE:
            unit = used.max(initial=-np.inf)
            return sweep, np.full(len(used), unit), np.full(len(self.step_rows), unit)
        by_entry, by_step = (eta[rows] for rows in self.leaders(eta))
        units = np.r_[-np.inf, by_entry]
        scaled = sweep._replace(
            carry=sweep.carry * np.exp(np.minimum(units[:-1] - by_entry, 0)),
            of_before=sweep.of_before * np.exp(units[sweep.before] - by_step[sweep.step]),
            of_after=sweep.of_after * np.exp(units[sweep.after] - by_step[sweep.step]),
        )
        return scaled, by_entry, by_step


class Hazards(Point):
    sets: RiskSets

    def __init__(self, sets: RiskSets, eta: Floats) -> None:
        self.sets, self.eta = sets, eta
        self._sweep, by_entry, by_step = sets.scaled(eta)
        self._risk = sets.weights[sets.entry_rows] * np.exp(eta[sets.entry_rows] - by_entry)
        self._totals = self._swept(np.ones((1, len(by_entry))), True)[0]
        self.log_totals = np.log(self._totals) + by_step  # of each risk set's hazards
        own = sets.weights[sets.step_rows] * (eta[sets.step_rows] - by_step)
        self.loss = float(sets.step_weights @ np.log(self._totals) - own.sum())

    def _swept(self, values: Floats, gathering: bool) -> Floats:
        out = np.empty((len(values), len(self.sets.step_rows if gathering else self._risk)))
        values, running = np.require(values, float, ["C", "W"]), np.empty(len(self._risk) + 1)
        sweep_each(self._sweep, self._risk, values, running, out, gathering)
        return out

    def means(self, x: Floats) -> Floats:
        """By step: the mean over its risk set, weighted by hazard."""
        return (self._swept(x.T.take(self.sets.entry_rows, axis=1), True) / self._totals).T

    def shared_out(self, by_step: Floats) -> Floats:
        """By row: the sum of the steps' weighted values, times its chance of being their event."""
        parts = self._swept(by_step.T * (self.sets.step_weights / self._totals), False)
        out = np.empty((len(self.eta), len(parts)), order="F")
        for column, part in enumerate(parts):
            out[:, column] = np.bincount(self.sets.entry_rows, part, len(out))
        return out

    @lazy
    def expected(self) -> Floats:
        return self.shared_out(np.ones((len(self._totals), 1)))[:, 0]

    @property
    def losses(self) -> Floats:
        """An event's own, and what a row adds to the loss of the events that it is a rival of."""
        sets, rows = self.sets, self.sets.step_rows
        losses = self.expected - sets.weights * self.expected.sum() / sets.weights.sum()
        totals = sets.tied_means(self.log_totals[:, None])[:, 0]
        losses[rows] += sets.weights[rows] * (totals - self.eta[rows])
        return losses

    def curved(self, x: Floats) -> Floats:
        return self.expected[:, None] * x - self.shared_out(self.means(x))

    def information(self, x: Floats, by_step: Floats | None = None) -> Floats:
        """With each step's part multiplied by a number, if those are given."""
        means, weights, expected = self.means(x), self.sets.step_weights, self.expected
        if by_step is not None:
            weights, expected = weights * by_step, self.shared_out(by_step[:, None])[:, 0]
        return (x.T * expected) @ x - (means.T * weights) @ means

    def information_rows(self, x: Floats) -> Floats:
        return self.curved(x) / np.sqrt(np.where(self.expected > 0, self.expected, 1.0))[:, None]

    def schoenfeld(self, x: Floats) -> Floats:
        """By step: the row that had the event, less the mean of those that could have."""
        return x[self.sets.step_rows] - self.sets.tied_means(self.means(x))

    def scores(self, x: Floats, by_step: Floats | None = None) -> Floats:
        rows = self.sets.step_rows
        factor = np.ones((len(rows), 1)) if by_step is None else by_step[:, None]
        scores = self.shared_out(factor * self.means(x)) - self.shared_out(factor) * x
        scores[rows] += factor * self.sets.weights[rows, None] * self.schoenfeld(x)
        return scores

    def firth_residuals(self, white: Floats) -> Floats:
        squares, means = (white**2).sum(axis=1, keepdims=True), self.means(white)
        rest = self.shared_out(2 * (means**2).sum(axis=1, keepdims=True) - self.means(squares))
        crossed = (white * self.shared_out(means)).sum(axis=1)
        return (squares[:, 0] * self.expected + rest[:, 0]) / 2 - crossed
