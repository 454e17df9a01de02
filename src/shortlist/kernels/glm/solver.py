"""What the Newton kernel works on: the data, a batch of models, and scratch space."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import TILE
from shortlist.kernels.ancestors import new_misses
from shortlist.kernels.glm.sparse import Entries


class Scratch(NamedTuple):
    """The first three hold a chain of ancestors (see ancestors.py), then the current model."""

    columns: Ints  # each row ends with -1
    hessians: Floats
    betas: Floats
    factor: Floats
    step: Floats
    packed: Floats  # the coefficients of the dense columns
    dense: Ints  # see sparse.py
    place: Ints
    misses: Floats  # see ancestors.py


class Solver(NamedTuple):
    """The data as the kernel reads them, with its scratch space. One thread uses it at a time."""

    x: Floats  # columns by rows, less their centres
    entries: Entries
    centre: Floats  # 0 for a sparse column, and for all without an intercept
    reach: Floats  # the most that a unit of each coefficient can move η
    cold: Floats  # coefficients to start from when there are none better
    ceiling: float  # their misfit
    table: Floats  # see rows.py
    address: int  # of the likelihood's pass
    canonical: bool
    barrier: float  # where η must stay positive, 1 / the least weight; otherwise 0
    profiled: bool  # whether a θ is refitted in each pass, which makes convergence only linear
    limit: int  # the address of the pass for an infinite θ
    scratch: Scratch


class Batch(NamedTuple):
    """Models to fit, a row each, and the results, on the scale of the original columns."""

    held: Flags  # models by columns
    coefficients: Floats  # given: where to start, unless the first is NaN
    variances: Floats  # at unit dispersion
    misfit: Floats
    pearson: Floats
    theta: Floats  # given: where to start, unless NaN
    status: Ints  # CONVERGED or NOT_CONVERGED


def new_batch(held: Flags) -> Batch:
    coefficients, numbers = np.empty(held.shape), np.empty((3, len(held)))
    coefficients.fill(np.nan)
    numbers.fill(np.nan)
    status = np.empty(len(held), np.int64)
    return Batch(
        held, coefficients, np.zeros(held.shape), numbers[0], numbers[1], numbers[2], status
    )


def put(batch: Batch, models: Ints, results: Batch) -> None:
    """Write the results into those rows of the batch."""
    for field, values in zip(batch[1:], results[1:], strict=True):
        field[models] = values


def new_scratch(width: int, ancestors: int, among: int) -> Scratch:
    """For models of up to `width` columns, `among` so many."""
    depth, room = ancestors + 1, width + TILE
    return Scratch(
        np.full((depth, room), -1),
        np.zeros((depth, room, room)),
        np.zeros((depth, room)),
        np.zeros((room, room)),
        np.zeros(room),
        np.zeros(room),
        np.zeros(room, np.int64),
        np.zeros(among, np.int64),
        new_misses(among),
    )
