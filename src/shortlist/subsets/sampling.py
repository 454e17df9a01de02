"""Estimates the moments from chains over models, where there are too many to fit them all.

The errors come from the differences between independent chains, so slow mixing shows in them.
"""

from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.fitter import Accuracy
from shortlist.kernels.moments import chain_error, with_errors
from shortlist.kernels.moves import Links, links_of
from shortlist.kernels.subsets import Control, Moments
from shortlist.runtime.deadline import Deadline, OutOfTime, stopping
from shortlist.runtime.progress import progress
from shortlist.subsets.chains import Chains, Tally
from shortlist.subsets.fitting import Fitting
from shortlist.subsets.sums import add_up, combine
from shortlist.subsets.weighing import Weighing

CHAINS_PER_GROUP = 8  # a group is a task
DISCARDED = 0.25  # of the rounds: chains that need many were slow to forget their start
TARGET_ERROR = 0.004  # of every importance
FITS_PER_TERM = 2_000  # no round starts after this many


class Effort(NamedTuple):
    groups: int
    burn_in: int
    sweeps: int  # in a round
    most_rounds: int


FULL, ROUGH = Effort(4, 6, 12, 24), Effort(1, 1, 5, 1)


class Task(NamedTuple):
    weighing: Weighing
    links: Links
    states: Flags
    seed: tuple[int, ...]
    burn_in: int
    sweeps: int
    deadline: Deadline


def sample_models(weighing: Weighing, start: Flags, seed: int, control: Control) -> Moments:
    deadline, effort = Deadline.of(control.deadline), ROUGH if control.rough else FULL
    links = links_of(weighing.terms.space, weighing.fitter.directions())
    states = [np.tile(start, (CHAINS_PER_GROUP, 1))] * effort.groups
    tallies: list[list[Tally]] = [[] for _ in states]  # by group and round
    fitted = 0
    with progress("Sampling models", unit="models") as advance, stopping(None):
        for rounds in count(1):
            lengths = effort.burn_in * (rounds == 1), effort.sweeps
            tasks = [
                Task(weighing, links, chains, (seed, rounds, group), *lengths, deadline)
                for group, chains in enumerate(states)
            ]
            for group, (chains, tally, fits) in enumerate(control.workers.map(_run, tasks)):
                states[group], fitted = chains, fitted + fits
                tallies[group] += [tally] if tally else []
                advance(fits)
            if not any(tallies):
                return _unsampled(weighing, start)
            settled = [own[int(DISCARDED * len(own)) :] for own in tallies if own]
            moments, error = _moments(weighing, settled)
            enough = error <= TARGET_ERROR or fitted >= FITS_PER_TERM * weighing.terms.count
            if enough or deadline.passed() or rounds == effort.most_rounds:
                break
    return moments


def _run(task: Task) -> tuple[Flags, Tally | None, int]:
    """Where the chains got to, what they counted, and the number of fits that it took."""
    chains = Chains(task.weighing, task.links, task.states, task.seed)
    with suppress(OutOfTime), stopping(task.deadline.passed):
        chains.run(task.burn_in, task.sweeps)
    return chains.states, chains.tally() if chains.sweeps else None, chains.fitting.fitted


def _unsampled(weighing: Weighing, start: Flags) -> Moments:
    """With no time for one sweep there is only the start, and no telling how far off it is."""
    fit, one = (
        Fitting(weighing.fitter, weighing.terms).fit(start[None], None, Accuracy.SAMPLING),
        np.ones(1),
    )
    sums = add_up(one[:, None], fit.coefficients, weighing.widening * fit.variances, fit.infinite)
    estimates = start.astype(np.float64), sums.mean, sums.variance, sums.infinite
    return Moments(
        np.nan, *estimates, np.full(len(start), np.nan), sums.mean * np.nan, one, fit.coefficients
    )


def _moments(weighing: Weighing, groups: list[list[Tally]]) -> tuple[Moments, float]:
    """The estimates, and the largest error of an importance by the chains' spread."""
    sweeps = np.repeat([float(sum(t.sweeps for t in group)) for group in groups], CHAINS_PER_GROUP)
    importances = np.concatenate([np.sum([t.importance for t in group], 0) for group in groups])
    means = np.concatenate([np.sum([t.mean for t in group], 0) for group in groups])
    tallies = [tally for group in groups for tally in group]
    sums = combine([tally.sums for tally in tallies]).times(1 / sweeps.sum())
    visited = np.concatenate([tally.coefficients for tally in tallies])
    coefficients, visits = np.unique(visited, axis=0, return_counts=True)
    importance = np.minimum(importances.sum(axis=0) / sweeps.sum(), 1.0)
    moments = Moments(np.nan, importance, sums.mean, sums.variance, sums.infinite)
    moments = moments._replace(weights=visits / visits.sum(), coefficients=coefficients)
    importances, means = importances / sweeps[:, None], means / sweeps[:, None]
    space, fitting = weighing.terms.space, Fitting(weighing.fitter, weighing.terms)

    def magnitudes(term: int) -> Floats:
        fit = fitting.fit((space.needs[term] | (importance > 0.5))[None])
        return np.sqrt(fit.coefficients[0] ** 2 + fit.variances[0])

    moments = with_errors(moments, space, importances, means, sweeps, magnitudes)
    return moments, float(chain_error(importances, sweeps).max(initial=0))
