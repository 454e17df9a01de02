"""Estimates the moments from chains over models, where there are too many to fit them all.

The errors come from the differences between independent chains, so slow mixing shows in them.
"""

from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.glm.chains import Chains, Tally
from shortlist.kernels.glm.deadline import Deadline, OutOfTime
from shortlist.kernels.glm.moments import Weighing, combine
from shortlist.kernels.subsets import Control, Moments
from shortlist.runtime.progress import progress

GROUPS, CHAINS_PER_GROUP = 4, 8  # a group is a task
BURN_IN, SWEEPS_PER_ROUND = 6, 12
LEAST_ROUNDS, MOST_ROUNDS = 2, 24
DISCARDED = 0.25  # of the rounds: chains that need many were slow to forget their start
TARGET_ERROR = 0.004  # of every importance
FITS_PER_TERM = 2_000  # no round starts after this many


class Task(NamedTuple):
    weighing: Weighing
    states: list[int]
    seed: tuple[int, ...]
    burn_in: int
    deadline: Deadline


def sample_models(weighing: Weighing, start: int, seed: int, control: Control) -> Moments:
    deadline, states = Deadline.of(control), [[start] * CHAINS_PER_GROUP] * GROUPS
    tallies: list[list[Tally]] = [[] for _ in states]  # by group and round
    fitted = 0
    with progress("Sampling models", unit="models") as advance:
        for rounds in count(1):
            tasks = [
                Task(weighing, chains, (seed, rounds, group), BURN_IN * (rounds == 1), deadline)
                for group, chains in enumerate(states)
            ]
            for group, (chains, tally, fits) in enumerate(control.workers.map(_run, tasks)):
                states[group], fitted = chains, fitted + fits
                tallies[group] += [tally] if tally else []
                advance(fits)
            if not any(tallies):
                return _unsampled(weighing, start)
            moments, error = _moments([own[int(DISCARDED * len(own)) :] for own in tallies if own])
            enough = error <= TARGET_ERROR or fitted >= FITS_PER_TERM * weighing.terms.count
            if deadline.passed() or rounds >= (LEAST_ROUNDS if enough else MOST_ROUNDS):
                break
    return moments


def _run(task: Task) -> tuple[list[int], Tally | None, int]:
    """Where the chains got to, what they counted, and the number of fits that it took."""
    if task.deadline.passed():
        return task.states, None, 0
    chains = Chains(task.weighing, task.states, task.seed)
    with suppress(OutOfTime):
        chains.run(task.burn_in, SWEEPS_PER_ROUND, task.deadline.check)
    return chains.states, chains.tally() if chains.pairs else None, len(chains.place)


def _unsampled(weighing: Weighing, start: int) -> Moments:
    """With no time for one sweep there is only the start, and no telling how far off it is."""
    chains = Chains(weighing, [start] * CHAINS_PER_GROUP, (0,))
    chains.stand_still()
    moments, _ = _moments([[chains.tally()]])
    unknown = moments.importance * np.nan, moments.mean * np.nan
    return moments._replace(importance_error=unknown[0], mean_error=unknown[1])


def _moments(groups: list[list[Tally]]) -> tuple[Moments, float]:
    """The estimates, and the largest error of an importance."""
    sweeps = np.repeat([sum(t.sweeps for t in group) for group in groups], CHAINS_PER_GROUP)
    importance = np.concatenate([np.sum([t.importance for t in group], 0) for group in groups])
    mean = np.concatenate([np.sum([t.mean for t in group], 0) for group in groups])
    tallies = [tally for group in groups for tally in group]
    sums = combine([tally.sums for tally in tallies]).times(1 / sweeps.sum())
    visited = np.concatenate([tally.coefficients for tally in tallies])
    coefficients, visits = np.unique(visited, axis=0, return_counts=True)
    error = _error(importance, sweeps)
    return Moments(
        best_weight=np.nan,
        importance=np.minimum(importance.sum(axis=0) / sweeps.sum(), 1.0),
        mean=sums.mean,
        variance=sums.variance,
        infinite=sums.infinite,
        importance_error=error,
        mean_error=_error(mean, sweeps),
        weights=visits / visits.sum(),
        coefficients=coefficients,
    ), error.max(initial=0)


def _error(totals: Floats, sweeps: Floats) -> Floats:
    """Of the mean by sweep, from each chain's total and its number of sweeps."""
    gaps = totals - np.outer(sweeps, totals.sum(axis=0) / sweeps.sum())
    return np.sqrt((gaps**2).sum(axis=0) * len(sweeps) / (len(sweeps) - 1)) / sweeps.sum()
