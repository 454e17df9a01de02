"""Gibbs sampling over models: a group of chains that step together and share their fits.

A sweep weighs each term in against out, given the rest. Both models count towards that term's
sums, by their exact odds, which leaves far less noise than counting visits would.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import kernel
from shortlist.kernels.fitter import Accuracy, Fits
from shortlist.kernels.listing import joined
from shortlist.kernels.moves import (
    CLUSTER,
    GIBBS,
    SWAP,
    Links,
    admits,
    flip,
    list_members,
    propose,
    way_back,
)
from shortlist.runtime.progress import checkpoint
from shortlist.subsets.fitting import Fitting
from shortlist.subsets.sets import members
from shortlist.subsets.sums import Sums, add_up, combine
from shortlist.subsets.weighing import Weighing

JUMPS = (SWAP, None, CLUSTER, None)  # in turn, one for each term: a jump costs a fit too

Step = tuple[Ints, Ints, Floats]  # by chain: the places of the two models, and the second's chance


class Tally(NamedTuple):
    """Sums over a group's sweeps."""

    sweeps: int
    importance: Floats  # chains by terms
    mean: Floats  # chains by parameters
    sums: Sums
    coefficients: Floats  # of each chain's model after each sweep


@kernel
def _propose_each(
    links: Links, models: Flags, term: int, move: int, draws: Floats, scratch: Ints, odds: Floats
) -> None:
    """Make the move in each model that stays admissible. `odds` is 0 for the others."""
    for chain in range(len(models)):
        inside = models[chain]
        terms = list_members(inside, scratch[0, : len(inside)])
        count = propose(
            links, scratch[0, : len(inside)], terms, term, move, draws[chain], scratch[1]
        )
        flipped = scratch[1, :count]
        new_terms = terms + flip(inside, flipped)
        if count and new_terms <= links.max_terms and admits(links, inside, flipped):
            odds[chain] = way_back(move, terms, new_terms, len(inside))
        else:
            odds[chain] = 0.0
            flip(inside, flipped)


class Chains:
    def __init__(
        self, weighing: Weighing, links: Links, states: Flags, seed: tuple[int, ...]
    ) -> None:
        self.weighing, self.terms, self.links = weighing, weighing.terms, links
        self.states, self.random = np.array(states, np.bool_), np.random.default_rng(seed)
        self.fitting = Fitting(weighing.fitter, self.terms)
        self.free = members(self.terms.possible & ~self.terms.keep)
        self.scratch = np.empty((2, self.terms.count + 1), np.int64)
        self.fits: list[Fits] = []
        self.place: dict[bytes, int] = {}  # of each fitted model, in `fits` and in `scores`
        self.scores: list[float] = []
        self.sweeps: list[list[Step]] = []
        self.here = np.zeros(len(states), np.int64)  # the places of the present models

    def run(self, burn_in: int, sweeps: int) -> None:
        self.fitting.fit_global()  # the other fits start from it
        self.here = self._places(self.states)
        for sweep in range(burn_in + sweeps):
            checkpoint()
            for turn, term in enumerate(self.free, sweep):
                if (jump := JUMPS[turn % len(JUMPS)]) is not None:
                    self._step(term, jump)
            steps = [self._step(term, GIBBS) for term in self.free]
            if sweep >= burn_in:
                # A last step that switches nothing stands for what never changes.
                self.sweeps.append([*steps, (self.here, self.here, np.zeros(len(self.here)))])

    def tally(self) -> Tally:
        fits, count, steps = joined(self.fits), self.terms.count, np.array(self.sweeps)
        pairs, chances = steps[:, :, :2].astype(np.int64), steps[:, :, 2]
        # Both become chains by samples by steps: each sweep gives a step two samples.
        models, weights = (
            by_sweep.transpose(3, 0, 2, 1).reshape(len(self.states), -1, len(self.free) + 1)
            for by_sweep in (pairs, np.stack([1 - chances, chances], axis=2))
        )
        step = np.full(count + 1, len(self.free))  # of each term, and last of the base
        step[self.free] = np.arange(len(self.free))
        by_term, by_parameter = step[:count], step[self.terms.space.owner]

        fitted = np.frombuffer(b"".join(self.place), bool).reshape(len(self.place), count)
        inside = fitted[models[..., by_term], np.arange(count)]
        importance = (weights[..., by_term] * inside).sum(axis=1)
        fields = fits.coefficients, self.weighing.widening * fits.variances, fits.infinite
        chosen = zip(weights[..., by_parameter], models[..., by_parameter], strict=True)
        sums = [
            add_up(shares, *(np.take_along_axis(field, rows, 0) for field in fields))
            for shares, rows in chosen
        ]
        mean, visited = np.array([chain.mean for chain in sums]), models[:, ::2, -1].ravel()
        return Tally(len(steps), importance, mean, combine(sums), fits.coefficients[visited])

    def _step(self, term: int, move: int) -> Step:
        """Each chain takes its model or the proposed one, in proportion to their weights."""
        proposed, odds, here = self.states.copy(), np.empty(len(self.states)), self.here
        draws = self.random.random((2, len(odds)))
        _propose_each(self.links, proposed, term, move, draws[0], self.scratch, odds)
        there = self._places(proposed)
        scores = [(self.scores[a], self.scores[b]) for a, b in zip(here, there, strict=True)]
        gains = np.array([0.0 if old == new else (old - new) / 2 for old, new in scores])
        chances = special.expit(gains + np.log(np.where(odds > 0, odds, 1.0)))
        taken = draws[1] < chances
        self.states[taken], self.here = proposed[taken], np.where(taken, there, here)
        return here, there, chances

    def _places(self, models: Flags) -> Ints:
        keys = [model.tobytes() for model in models]
        if new := {key: row for row, key in enumerate(keys) if key not in self.place}:
            fits = self.fitting.fit(models[list(new.values())], None, Accuracy.SAMPLING)
            self.fits.append(fits)
            self.place.update((key, place) for place, key in enumerate(new, len(self.place)))
            self.scores += self.weighing.scores(fits).tolist()
        return np.array([self.place[key] for key in keys])
