"""Visits every admissible model, in slices of work that any worker can take.

Slices and the order of their sums never depend on the workers, so results repeat to the last bit.
"""

from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from shortlist.arrays import Flags
from shortlist.kernels.admissible import States, whole_space
from shortlist.kernels.gaussian.cubes import Cubes, plan, visit_cubes
from shortlist.kernels.gaussian.pool import Candidates, Pool
from shortlist.kernels.gaussian.sums import Sums, merged
from shortlist.kernels.gaussian.walk import walk_through
from shortlist.kernels.subsets import Control
from shortlist.runtime.progress import checkpoint, progress
from shortlist.runtime.workers import Workers

SLICE_WORK = 60_000_000  # in units of about a nanosecond
PART_WORK = 200_000  # of starting a walk, besides copying the factor
SLICES_PER_ROUND = 16
PARTS_PER_SLICE = 16
CUBES_PER_SLICE = 128


class Visit(NamedTuple):
    """What one slice gives."""

    found: Candidates
    steps: int  # of progress: models walked, or cubes
    sums: list[Sums]
    left: list[States]


Visits = Generator[tuple[Visit, bool], None, None]  # each with whether it is the last


def visit_all(pool: Pool, control: Control, averaging: bool) -> tuple[bool, Sums | None]:
    """Fill the pool. Returns whether that was finished in time, and if so any sums."""
    planned = plan(pool.problem) if averaging else None
    if planned:
        visits, total = _by_cubes(pool, control.workers, *planned), len(planned[1])
    else:
        visits, total = _by_walks(pool, control.workers, averaging), None
    sums: list[Sums] = []
    with progress("Enumerating", total, "models") as advance, closing(visits):
        for visit, last in visits:
            pool.add(visit.found)
            sums = [merged(sums + visit.sums, pool.problem)] if averaging else []
            advance(visit.steps)
            if not last and control.expired():
                return False, None
    return True, sums[0] if averaging else None


def _by_cubes(pool: Pool, workers: Workers, cubes: Cubes, heads: Flags) -> Visits:
    starts = range(0, len(heads), CUBES_PER_SLICE)
    slices = ((pool.fork(), heads[start : start + CUBES_PER_SLICE]) for start in starts)
    run = workers.map if len(starts) > 1 else map
    for done, visit in enumerate(run(partial(_cube_slice, cubes), slices), 1):
        yield visit, done == len(starts)


def _by_walks(pool: Pool, workers: Workers, averaging: bool) -> Visits:
    parts = [whole_space(pool.problem.space)]
    while parts:
        dealt = parts[-SLICES_PER_ROUND * PARTS_PER_SLICE :]
        del parts[-len(dealt) :]
        hands = [dealt[k::SLICES_PER_ROUND] for k in range(min(SLICES_PER_ROUND, len(dealt)))]
        slices = ((pool.fork(), hand) for hand in hands)
        run = workers.map if len(hands) > 1 else map
        for done, visit in enumerate(run(partial(_walk_slice, averaging), slices), 1):
            parts += visit.left
            yield visit, done == len(hands) and not parts


def _cube_slice(cubes: Cubes, work: tuple[Pool, Flags]) -> Visit:
    pool, heads = work
    checkpoint()
    sums = visit_cubes(pool, cubes, heads)
    return Visit(pool.contenders(), len(heads), [sums], [])


def _walk_slice(averaging: bool, work: tuple[Pool, list[States]]) -> Visit:
    pool, parts = work
    budget, models, sums = SLICE_WORK, 0, []
    while parts and budget > 0:
        checkpoint()
        walked = walk_through(pool, parts.pop(), budget, pool.largest, averaging)
        budget -= walked.work + PART_WORK + pool.problem.columns.size
        models += walked.models
        parts += walked.left
        sums += [walked.sums] if walked.sums else []
    return Visit(pool.contenders(), models, sums, parts)
