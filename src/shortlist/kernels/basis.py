"""An orthonormal basis for a model's columns, which also tells the redundant ones."""

import math
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.algebra import dot_over_rows
from shortlist.kernels.compiling import kernel
from shortlist.kernels.reduce import CENTRED_TOLERANCE, UNCENTRED_TOLERANCE
from shortlist.kernels.vectors import add_multiple
from shortlist.runtime.progress import checkpoint

CALL_WORK = 10**8  # multiplications between returns to Python, which a time limit needs


class Basis(NamedTuple):
    z: Floats  # a unit vector in each row, one for each independent column
    transform: Floats  # z = transform @ columns
    independent: Flags
    null: Floats  # null @ columns = 0, a row for each redundant column
    condition: float  # roughly how much z magnifies rounding error


def orthonormal_basis(columns: Floats, intercept: bool, tolerance: float = 1.0) -> Basis:
    """The basis of the rows of `columns`, which it overwrites. `tolerance` 0 keeps them all."""
    transform, independent = np.eye(len(columns)), np.zeros(len(columns), bool)
    condition, step = 1.0, 1 + CALL_WORK // (1 + columns.size)
    for first in range(0, len(columns), step):
        checkpoint()
        found = _gram_schmidt(
            columns[: first + step], first, transform, independent, intercept, tolerance
        )
        condition = max(condition, found)
    z = columns if independent.all() else columns[independent]
    return Basis(z, transform[independent], independent, transform[~independent], condition)


@kernel
def _gram_schmidt(
    z: Floats, first: int, transform: Floats, independent: Flags, intercept: bool, tolerance: float
) -> float:
    count, rows = z.shape
    condition = 1.0
    for j in range(first, count):
        column = z[j]
        spread = length = math.sqrt(dot_over_rows(column, column))
        for turn in range(-1 if j else 0, j):
            k = max(turn, 0)  # the first twice, since a large mean leaves a trace
            if independent[k]:
                overlap = dot_over_rows(z[k], column)
                add_multiple(column, -overlap, z[k], rows)
                add_multiple(transform[j], -overlap, transform[k], j)
            if intercept and k == 0:
                spread = math.sqrt(dot_over_rows(column, column))
        left = math.sqrt(dot_over_rows(column, column))
        if left > tolerance * max(CENTRED_TOLERANCE * spread, UNCENTRED_TOLERANCE * length):
            independent[j], condition = True, max(condition, spread / left)
            for i in range(rows):
                column[i] *= 1 / left
            for k in range(j + 1):
                transform[j, k] *= 1 / left
    return condition
