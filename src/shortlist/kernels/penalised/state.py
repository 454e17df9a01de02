"""What the kernel is given, and the memory that it works in."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.algebra import TILE
from shortlist.kernels.rows import Loss

PROGRESS = np.dtype(
    [
        ("budget", np.int64),
        ("most_tries", np.int64),
        ("whole", np.int64),  # whether the quadratic is the whole loss
        ("started", np.int64),
        ("step", np.int64),  # the penalties that are done
        ("tries", np.float64),  # Newton steps at this penalty
        ("groups", np.int64),  # in the working set
        ("size", np.int64),  # the working set's columns
        ("seen", np.int64),  # the groups outside it that the last survey looked at
        ("known", np.int64),  # those whose part of the Hessian is there
        ("factored", np.int64),  # the factor's rows
        ("slow", np.int64),  # poor steps since the factor was new
        ("wasted", np.int64),  # steps that a new Hessian would have spared
        ("full", np.int64),  # whether a group found no room in the working set
        ("work", np.int64),  # multiplications in this call
        ("loss", np.float64),
        ("worst", np.float64),  # the violation before the last step
        ("lasso", np.float64),  # the two parts of the current penalty
        ("ridge", np.float64),
    ]
)


class PenalisedLoss(NamedTuple):
    """Minimise the loss + Σ over groups [lasso · strength · ‖β‖ + ridge · ‖β‖² / 2].

    A group of strength 0 has neither penalty.
    """

    columns: Floats  # one a row
    edges: Ints  # where each group's columns start, and the last one's end
    strengths: Floats
    loss: Loss


class Quadratic(NamedTuple):
    """The loss as a quadratic in the working set: the groups that have come near to entering."""

    edges: Ints
    group: Ints  # by column
    order: Ints  # the factor's columns
    factored: Ints  # by column: whether it is among them
    hessian: Floats
    factor: Floats  # Cholesky's, of the objective's Hessian in the columns that are free to move
    strengths: Floats
    beta: Floats
    slope: Floats  # of the loss, downhill
    lengths: Floats  # by group: ‖β‖
    pull: Floats  # the objective's slope, downhill
    step: Floats
    solved: Floats  # the step, in the factor's order
    spare: Floats


def new_quadratic(room: int, old: Quadratic | None = None) -> Quadratic:
    """With room for this many columns, and all that an old one holds."""
    places = np.zeros((4, room + 1), np.int64)
    new = Quadratic(*places, *np.empty((2, room + TILE, room + TILE)), *np.zeros((8, room)))
    for target, source in zip(new, old or (), strict=False):
        target[tuple(map(slice, source.shape))] = source
    return new
