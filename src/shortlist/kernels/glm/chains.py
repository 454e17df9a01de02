"""Gibbs sampling over models: a group of chains that step together and share their fits.

A sweep weighs each term in against out, given the rest. Both models count towards that term's
sums, by their exact odds, which leaves far less noise than counting visits would.
"""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.glm.fitter import Fits, Fitter
from shortlist.kernels.glm.moments import Sums, Weighing, add_up, combine
from shortlist.kernels.glm.terms import members

JUMPS_PER_TERM = 0.5  # in each sweep: moves of several terms at once
RELATED_SHARE = 0.5  # of those move a term with its margins or a rival, if it has any
SWAPPED_PAIRS = (1, 1, 2)  # the others swap this many terms in for terms out


class Tally(NamedTuple):
    """Sums over a group's sweeps."""

    sweeps: int
    importance: Floats  # chains by terms
    mean: Floats  # chains by columns
    sums: Sums
    coefficients: Floats  # of each chain's model after each sweep


class Chains:
    def __init__(self, weighing: Weighing, states: list[int], seed: tuple[int, ...]) -> None:
        self.weighing, self.terms = weighing, weighing.terms
        self.states, self.random = states, random.Random(repr(seed))
        self.fitter = Fitter(weighing.data, self.terms.base)
        self.free_set = self.terms.possible & ~self.terms.keep
        self.free = members(self.free_set)
        self.fits: list[Fits] = []
        self.place: dict[int, int] = {}  # of each fitted model, in `fits` and in `scores`
        self.scores: list[float] = []
        # By sweep, step and chain: the places of the two models weighed, and the second's chance.
        self.pairs: list[list[list[tuple[int, int]]]] = []
        self.chances: list[list[list[float]]] = []
        self._fit(states)

    def run(self, burn_in: int, sweeps: int, pause: Callable[[float], None]) -> None:
        self.fitter.pause = pause
        self.weighing.fit_global(self.fitter)  # the other fits start from it
        count = len(self.states)
        for sweep in range(burn_in + sweeps):
            pause(0)
            for _ in range(math.ceil(JUMPS_PER_TERM * len(self.free))):
                self._step([self._jump(state) for state in self.states])
            steps = [self._step([1 << term] * count) for term in self.free]
            if sweep >= burn_in:
                self._record(steps)

    def stand_still(self) -> None:
        """Count the present models as a sweep."""
        self._record([self._step([0] * len(self.states))] * len(self.free))

    def tally(self) -> Tally:
        fits = Fits(*map(np.concatenate, zip(*self.fits, strict=True)))
        count, chances = self.terms.count, np.array(self.chances)
        # Both become chains by samples by steps: each sweep gives a step two samples.
        models, weights = (
            by_sweep.transpose(2, 0, 3, 1).reshape(len(self.states), -1, len(self.free) + 1)
            for by_sweep in (np.array(self.pairs), np.stack([1 - chances, chances], axis=-1))
        )
        step = np.full(count + 1, len(self.free))  # of each term, and last of the base
        step[self.free] = np.arange(len(self.free))
        by_term, by_column = step[:count], step[self.terms.owner]

        inside = self.terms.inside(list(self.place))[models[..., by_term], np.arange(count)]
        importance = (weights[..., by_term] * inside).sum(axis=1)
        fields = fits.coefficients, self.weighing.variances(fits), fits.infinite
        sums = [
            add_up(shares, *(np.take_along_axis(field, rows, 0) for field in fields))
            for shares, rows in zip(weights[..., by_column], models[..., by_column], strict=True)
        ]
        mean, visited = np.array([chain.mean for chain in sums]), models[:, ::2, -1].ravel()
        return Tally(len(chances), importance, mean, combine(sums), fits.coefficients[visited])

    def _record(self, steps: list[tuple[list[tuple[int, int]], list[float]]]) -> None:
        # A last step that switches nothing stands for the terms and columns that never change.
        pairs, chances = zip(*steps, self._step([0] * len(self.states)), strict=True)
        self.pairs.append(list(pairs))
        self.chances.append(list(chances))

    def _jump(self, state: int) -> int:
        """Terms to switch together. The move back is always as likely to be proposed."""
        choose, term = self.random.choice, self.random.choice(self.free)
        if self.random.random() < RELATED_SHARE:
            if margins := members(self.terms.needs[term] ^ 1 << term):
                return 1 << term | sum(choose((0, 1 << margin)) for margin in margins)
            if rivals := members(self.terms.clashes[term]):
                return 1 << term | 1 << choose(rivals)
        # Swaps get between correlated terms, and are the only moves left at the limit on terms.
        sides = members(state & self.free_set), members(~state & self.free_set)
        pairs = min(choose(SWAPPED_PAIRS), *map(len, sides))
        return sum(1 << term for side in sides for term in self.random.sample(side, pairs))

    def _step(self, switches: list[int]) -> tuple[list[tuple[int, int]], list[float]]:
        """Each chain takes its model or the switched one, in proportion to their weights."""
        moves = [
            (state, state ^ switch if self.terms.can_switch(state, switch) else state)
            for state, switch in zip(self.states, switches, strict=True)
        ]
        self._fit([other for _, other in moves])
        pairs = [(self.place[state], self.place[other]) for state, other in moves]
        chances = [_chance(self.scores[here], self.scores[there]) for here, there in pairs]
        taken = [self.random.random() < chance for chance in chances]
        self.states = [move[switched] for move, switched in zip(moves, taken, strict=True)]
        return pairs, chances

    def _fit(self, models: list[int]) -> None:
        if new := [model for model in dict.fromkeys(models) if model not in self.place]:
            fits = self.fitter.fit(self.terms.held(new), errors=True)
            self.fits.append(fits)
            self.place.update((model, place) for place, model in enumerate(new, len(self.place)))
            self.scores += self.weighing.scores(fits).tolist()


def _chance(score: float, other: float) -> float:
    """The other model's share of the two weights."""
    return 0.5 if score == other else 0.5 + 0.5 * math.tanh((score - other) / 4)
