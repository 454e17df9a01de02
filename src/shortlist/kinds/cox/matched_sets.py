"""The exact conditional likelihood of matched sets, with any number of cases in each.

Give the rows independent chances p, tilted so that the m cases of a set are what is expected. The
likelihood is then P(these cases) / P(m cases). A discrete Fourier sum gives the denominator, and
with it the rows' conditional means and covariances. Its length need only pass the range of the
count of cases, or many times its spread, so a set of n rows costs about n√n.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import dot_over_rows, predict
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kinds.cox.partial import UNCOMPARED, Partial, Point
from shortlist.kinds.cox.risk_sets import RiskSets
from shortlist.runtime.lazy import lazy

SPREADS, LEAST_TERMS = 9, 20  # counts this far from the mean have chances below 1e-17
TILT_ERROR, TILT_STEPS = 0.1, 200  # in expected cases


class Arranged(NamedTuple):
    """The rows of the sets that have both cases and controls, set after set."""

    edges: Ints
    cases: Floats
    weights: Floats


class MatchedData(NamedTuple):
    """Rows of `x` are columns of the design."""

    sets: Arranged
    x: Floats
    offset: Floats
    eta: Floats  # this and the rest are scratch space
    work: Floats
    curved: Floats


def matched(cases: Flags, weights: Floats, strata: Ints) -> Partial:
    """With one case in a set, Cox's likelihood is the exact one, and quicker."""
    if np.bincount(strata[cases]).max(initial=0) <= 1:
        return RiskSets(None, np.ones(len(cases)), cases, weights, strata)
    return MatchedSets(cases, weights, strata)


class MatchedSets(Partial):
    """A set's rows share one weight."""

    def __init__(self, cases: Flags, weights: Floats, strata: Ints) -> None:
        self.events, self.weights, self.strata = cases, weights, strata
        counts, sizes = np.bincount(strata, cases), np.bincount(strata)
        mixed = (counts > 0) & (counts < sizes)
        order = np.lexsort((cases, strata))
        self.rows = order[mixed[strata[order]]]
        edges = np.r_[0, sizes[mixed].cumsum()]
        self.arranged = Arranged(edges, cases[self.rows].astype(float), weights[self.rows])

    @lazy
    def pools(self) -> Ints:
        pools, sizes = np.full(len(self.events), UNCOMPARED), np.diff(self.arranged.edges)
        pools[self.rows] = np.repeat(np.arange(len(sizes)), sizes)
        return pools

    def at(self, eta: Floats) -> "Chances":
        return Chances(self, eta)

    def within(self, strata: Ints) -> "MatchedSets":
        return MatchedSets(self.events, self.weights, strata)

    def data(self, x: Floats, offset: Floats) -> MatchedData:
        columns, count = np.ascontiguousarray(x[self.rows].T), len(self.rows)
        scratch = np.empty(count), np.empty((6, count)), np.empty_like(columns)
        return MatchedData(self.arranged, columns, offset[self.rows], *scratch)

    def some_pairs(self) -> tuple[Ints, Ints]:
        edges, sets, is_case = self.arranged.edges, self.pools[self.rows], self.events[self.rows]
        control, case = self.rows[edges[:-1]][sets], self.rows[edges[1:] - 1][sets]
        return np.where(is_case, self.rows, case), np.where(is_case, control, self.rows)

    def hardest_pairs(self, score: Floats) -> tuple[Ints, Ints]:
        rows = self.rows
        by_score = rows[np.lexsort((-score[rows], self.events[rows], self.pools[rows]))]
        cases = rows[self.events[rows]]
        return cases, by_score[self.arranged.edges[:-1]][self.pools[cases]]


class Chances(Point):
    sets: MatchedSets

    def __init__(self, sets: MatchedSets, eta: Floats) -> None:
        self.sets, self.eta = sets, eta
        data = sets.data(np.empty((len(eta), 0)), eta)
        self.loss = _condition_once(data, np.arange(0))
        self._slopes, self._losses = np.zeros((2, len(eta)))
        self._slopes[sets.rows], self._losses[sets.rows] = data.work[0], data.work[1]

    @property
    def expected(self) -> Floats:
        return self.sets.weights * self.sets.events + self._slopes

    @property
    def losses(self) -> Floats:
        return self._losses

    def curved(self, x: Floats) -> Floats:
        data, curved = self.sets.data(x, self.eta), np.zeros(x.shape)
        _condition_once(data, np.arange(x.shape[1]))
        curved[self.sets.rows] = data.curved.T
        return curved

    def information_rows(self, x: Floats) -> Floats:
        variances = np.maximum(self.expected * (1 - self.expected / self.sets.weights), 0)
        return np.sqrt(variances)[:, None] * self.sets.centred(x)

    def scores(self, x: Floats) -> Floats:
        return self.residuals[:, None] * self.sets.centred(x)


@subroutine
def _tilt(eta: Floats, cases: float, chance: Floats, against: Floats) -> float:
    """What to add to a set's log odds for its cases to be expected. Fills in the chances."""
    low, high = math.inf, -math.inf
    for value in eta:
        low, high = min(low, -value), max(high, -value)
    low, high, tilt = low - math.log(len(eta)), high + math.log(len(eta)), math.nan
    for _ in range(TILT_STEPS):
        tilt = tilt if low < tilt < high else (low + high) / 2
        excess, variance = -cases, 0.0
        for i in range(len(eta)):
            odds = math.exp(min(eta[i] + tilt, 700.0))
            chance[i], against[i] = odds / (1 + odds), 1 / (1 + odds)
            excess, variance = excess + chance[i], variance + chance[i] * against[i]
        if abs(excess) < TILT_ERROR:
            break
        low, high = (low, tilt) if excess > 0 else (tilt, high)
        tilt -= excess / variance
    return tilt


@subroutine
def condition(data: MatchedData, eta: Floats, held: Ints) -> float:
    """The loss. `curved` becomes its Hessian times x.

    `work` begins with the rows' slopes, their parts in the loss, and their independent chances of
    being a control.
    """
    shift, p, q, own = data.work[0], data.work[1], data.work[2], data.work[3]
    real, imaginary, sets, loss = data.work[4], data.work[5], data.sets, 0.0
    for number in range(len(sets.edges) - 1):
        a, b = sets.edges[number], sets.edges[number + 1]
        cases = variance = total = part = 0.0
        for i in range(a, b):
            cases, shift[i], own[i] = cases + sets.cases[i], 0.0, 0.0
            for j in range(len(held)):
                data.curved[j, i] = 0.0
        tilt = _tilt(eta[a:b], cases, p[a:b], q[a:b])
        for i in range(a, b):
            miss = (eta[i] + tilt) * (1 - 2 * sets.cases[i])
            part += max(miss, 0.0) + math.log1p(math.exp(-abs(miss)))
            variance += p[i] * q[i]
        # An odd length keeps every factor away from 0.
        reach = min(max(cases, b - a - cases) + 1, SPREADS * math.sqrt(variance) + LEAST_TERMS)
        length = int(reach) | 1
        for term in range(length // 2 + 1):
            angle = 2 * math.pi * term / length
            turn = complex(math.cos(angle), math.sin(angle))
            share = complex(math.cos(cases * angle), -math.sin(cases * angle)) * min(term + 1, 2)
            for i in range(a, b):
                share *= q[i] + p[i] * turn
            total += share.real
            for i in range(a, b):
                factor = q[i] + p[i] * turn
                inverse = factor.conjugate() * (1 / (factor.real**2 + factor.imag**2))
                moved = p[i] * q[i] * (turn - 1) * inverse
                real[i], imaginary[i] = moved.real, moved.imag
                shift[i] += (share * moved).real
                own[i] += p[i] * q[i] * (share * turn * inverse * inverse).real
            for j in range(len(held)):
                x = data.x[held[j], a:b]
                along = complex(dot_over_rows(real[a:b], x), dot_over_rows(imaginary[a:b], x))
                along *= share
                for i in range(a, b):
                    data.curved[j, i] += real[i] * along.real - imaginary[i] * along.imag
        part = sets.weights[a] * (part + math.log(total / length))
        loss += part
        for j in range(len(held)):
            mean = dot_over_rows(shift[a:b], data.x[held[j], a:b]) / total
            for i in range(a, b):
                summed = data.curved[j, i] + own[i] * data.x[held[j], i] - shift[i] * mean
                data.curved[j, i] = sets.weights[a] * summed / total
        for i in range(a, b):
            shift[i] = sets.weights[a] * (shift[i] / total + (-q[i] if sets.cases[i] else p[i]))
            p[i] = part / (b - a)
    return loss


@kernel
def _condition_once(data: MatchedData, held: Ints) -> float:
    return condition(data, data.offset, held)


def matched_loss(
    data: Any, held: Ints, beta: Floats, gradient: Floats, hessian: Floats, curvature: bool
) -> float:
    """An `objective`."""
    predict(data.x, held, beta, data.offset, data.eta)
    loss = condition(data, data.eta, held[: len(held) if curvature else 0])
    for j in range(len(held)):
        gradient[j] = dot_over_rows(data.x[held[j]], data.work[0])
        for k in range(j + 1 if curvature else 0):
            hessian[j, k] = dot_over_rows(data.x[held[k]], data.curved[j])
    return loss
