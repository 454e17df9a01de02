"""Model averages by Markov chain Monte Carlo, for spaces too large to enumerate."""

import time
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags
from shortlist.kernels.gaussian.branches import trusted_gram
from shortlist.kernels.gaussian.chain import DRAWS, Chain, Data, run_sweeps
from shortlist.kernels.gaussian.fitting import fit
from shortlist.kernels.gaussian.problem import Reduced
from shortlist.kernels.gaussian.sums import Sums, as_moments, from_tallies, merged
from shortlist.kernels.moments import with_errors
from shortlist.kernels.moves import MOVES, Links, links_of
from shortlist.kernels.subsets import Control, Moments, Ranking
from shortlist.runtime.progress import checkpoint, progress

CHAINS = 16  # independent, so their spread gives the Monte Carlo error
BURN_IN = 0.1  # of a chain's length, run before it
LEAST_SWEEPS, MOST_SWEEPS, LEAST_BURN_IN = 12, 2000, 2  # of a chain
ROUGH_CHAINS, ROUGH_SHARE = 2, 0.25  # of the sweeps
# Work is estimated in units of about a nanosecond, so that runs repeat whatever the clock does.
CHAIN_WORK = 60_000_000
CALL_WORK = 20_000_000  # between returns to Python
MOVE_WORK = 200  # of a move, besides its fit
QR_ALLOWANCE = 3  # chains that must fit by QR get this many times the work
NOTABLE = 4.0  # times its least standard error: a coefficient that would earn its term a place
WEAK_SHARE = 0.3  # about this share of useless terms are inside at any time


class Job(NamedTuple):
    data: Data
    links: Links
    start: Flags
    seed: np.random.SeedSequence
    sweeps: int
    sweeps_per_call: int
    seconds: float


def sample_moments(
    problem: Reduced, ranking: Ranking, start: Flags, seed: int, control: Control
) -> Moments:
    gram, base = trusted_gram(problem), problem.base
    links = links_of(problem.space, problem.columns[base:-1, base:])
    data = Data(
        rows=problem.rows,
        floor=problem.floor,
        variance=problem.variance,
        scale=ranking.scale,
        shift=ranking.shift,
        starts=problem.starts,
        owner=problem.space.owner,
        columns=problem.columns,
        tolerance=problem.tolerance,
        gram=np.empty((0, 0)) if gram is None else gram,
    )
    work = _sweep_work(problem, start, by_qr=gram is None)
    allowed = CHAIN_WORK * (QR_ALLOWANCE if gram is None else 1)
    sweeps, count = int(np.clip(allowed / work, LEAST_SWEEPS, MOST_SWEEPS)), CHAINS
    if control.rough:
        sweeps, count = max(int(ROUGH_SHARE * sweeps), 1), ROUGH_CHAINS
    seconds = (control.deadline - time.monotonic()) * min(control.workers.count / count, 1)
    jobs = [
        Job(data, links, start, its_seed, sweeps, max(1, int(CALL_WORK / work)), seconds)
        for its_seed in np.random.SeedSequence(seed).spawn(count)
    ]
    chains = []
    with progress("Sampling models", count) as advance:
        for sums in control.workers.map(_run_chain, jobs):
            chains.append(sums)
            advance(1)
    moments = as_moments(problem, merged(chains, problem))
    _, lengths, importances, means, _ = map(np.array, zip(*chains, strict=True))
    means *= problem.coefficient_units
    noise = problem.variance or fit(problem, start[None]).rss[0] / problem.rows
    notable = NOTABLE * np.sqrt(noise) * problem.coefficient_units
    return with_errors(moments, problem.space, importances, means, lengths, lambda _: notable)


def _sweep_work(problem: Reduced, start: Flags, by_qr: bool) -> float:
    (width, length), terms = problem.columns.shape, max(problem.terms, 1)
    inside = min(start.sum() + WEAK_SHARE * terms, problem.space.max_terms)
    size = min(inside * width / terms + 2, length)
    fitting = width + size * length / 4 + size**2 * (5 + length / 16) if by_qr else width**2 / 8
    return float(len(MOVES) * terms * (MOVE_WORK + fitting))


def _run_chain(job: Job) -> Sums:
    deadline, random = time.monotonic() + job.seconds, np.random.default_rng(job.seed)
    terms, (width, length) = len(job.start), job.data.columns.shape
    chain = Chain(
        inside=np.array(job.start, np.bool_),
        members=np.empty(terms, np.int64),
        flips=np.empty(terms + 1, np.int64),
        chosen=np.empty((2, width), np.int64),
        fits=np.empty((2, width + 1, max(length, len(job.data.gram)))),
        by_term=np.zeros(terms),
        by_column=np.zeros((width - 1, 3)),
    )

    def run(sweeps: int) -> int:
        done = 0
        while done < sweeps and (done == 0 or time.monotonic() < deadline):
            checkpoint()
            more = min(job.sweeps_per_call, sweeps - done)
            run_sweeps(
                job.data, job.links, chain, random.random((more, terms, len(MOVES), len(DRAWS)))
            )
            done += more
        return done

    run(max(round(BURN_IN * job.sweeps), LEAST_BURN_IN))
    chain.by_term[:] = chain.by_column[:] = 0
    sweeps = run(job.sweeps)
    return from_tallies(1.0, sweeps, chain.by_term, chain.by_column)
