"""Visits every admissible model, in slices of work that any worker can take.

Slices and the order of their sums never depend on the workers, so results repeat to the last bit.
"""

import time
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.kernels.gaussian.admissible import States, whole_space
from shortlist.kernels.gaussian.pool import Candidates, Pool
from shortlist.kernels.gaussian.sums import Sums, merged
from shortlist.kernels.gaussian.walk import walk_through
from shortlist.kernels.subsets import Control
from shortlist.runtime.progress import checkpoint, progress

SLICE_WORK = 100_000_000  # in units of about a nanosecond
PART_WORK = 200_000  # of starting a walk, besides copying the factor
SLICES_PER_ROUND = 16
PARTS_PER_SLICE = 16


class Visit(NamedTuple):
    """What one slice gives."""

    found: Candidates
    models: int
    sums: list[Sums]
    left: list[States]


def visit_all(pool: Pool, control: Control, averaging: bool) -> tuple[bool, Sums | None]:
    """Fill the pool. Returns whether that was finished in time, and if so any sums."""
    task = partial(_walk_slice, averaging)
    parts, sums = [whole_space(pool.problem.space)], []
    with progress("Enumerating", unit="models") as advance:
        while parts:
            dealt = parts[-SLICES_PER_ROUND * PARTS_PER_SLICE :]
            del parts[-len(dealt) :]
            hands = [dealt[k::SLICES_PER_ROUND] for k in range(min(SLICES_PER_ROUND, len(dealt)))]
            slices = ((pool.fork(), hand) for hand in hands)
            run = control.workers.map if len(hands) > 1 else map
            for done, visit in enumerate(run(task, slices), 1):
                pool.add(visit.found)
                parts += visit.left
                sums = [merged(sums + visit.sums, pool.problem.rows)] if averaging else []
                advance(visit.models)
                if (parts or done < len(hands)) and time.monotonic() >= control.deadline:
                    return False, None
    return True, sums[0] if averaging else None


def _walk_slice(averaging: bool, work: tuple[Pool, list[States]]) -> Visit:
    pool, parts = work
    largest = int(np.flatnonzero(pool.allowed).max(initial=-1))
    budget, models, sums = SLICE_WORK, 0, []
    while parts and budget > 0:
        checkpoint()
        walked = walk_through(pool, parts.pop(), budget, largest, averaging)
        budget -= walked.work + PART_WORK + pool.problem.columns.size
        models += walked.models
        parts += walked.left
        sums += [walked.sums] if walked.sums else []
    return Visit(pool.contenders(), models, sums, parts)
