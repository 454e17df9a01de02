"""Warm starts. The solver keeps a chain of nested fits, each with fewer columns than the last."""

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import back_solve, cholesky, forward_solve
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.hints import compile_small

REMEMBERED = 32  # dropped columns whose misses are kept
MOST_STRETCH = 4.0  # of a miss, which may have been mostly rounding
DROPPED, SQUARES = -1, -2  # where a row of misses keeps its last column, and their squared sizes


@subroutine
def start_from_ancestor(
    wide: Ints, hessian: Floats, estimate: Floats, columns: Ints, beta: Floats, factor: Floats
) -> None:
    """Minimise the ancestor's quadratic approximation over the model's own columns.

    `wide` lists the ancestor's columns, and ends with -1.
    """
    j, a, count = 0, 0, len(columns)
    while j < count:
        if wide[a] == columns[j]:
            total, k, b = 0.0, 0, 0
            while wide[b] >= 0:
                entry = hessian[max(a, b), min(a, b)]
                total += entry * estimate[b]
                if k <= j and wide[b] == columns[k]:
                    factor[j, k] = entry
                    k += 1
                b += 1
            beta[j] = total
            j += 1
        a += 1
    cholesky(factor, factor, count)
    forward_solve(factor, beta, count)
    back_solve(factor, beta, count)


@subroutine
def count_ancestors(columns: Ints, held: Flags) -> int:
    """Forget the newest fits until one holds all the `held` columns. Returns how many stay."""
    depth = count = 0
    for column in range(len(held)):
        count += held[column]
    while depth < len(columns) - 1 and columns[depth, 0] >= 0:
        shared = a = 0
        while columns[depth, a] >= 0:
            shared += held[columns[depth, a]]
            a += 1
        if shared < count:
            break
        depth += 1
    if depth < len(columns) - 1:
        columns[depth + 1, 0] = -1
    return depth


def new_misses(columns: int) -> Floats:
    """By how much some starts missed their estimates. The last row is never read."""
    return np.zeros((REMEMBERED + 1, columns + 2))


@subroutine
def allow_for_miss(
    wide: Ints, estimate: Floats, held: Flags, columns: Ints, beta: Floats, misses: Floats
) -> int:
    """Shift a start by the miss of the last one that dropped the same column from its ancestor.

    A miss grows with the square of what is dropped, and depends little on the other columns.
    Returns the row that now holds minus the start, and to which the estimate is to be added.
    """
    compile_small()
    a, dropped, squares = 0, 0, 0.0
    while wide[a] >= 0:
        if not held[wide[a]]:
            dropped, squares = wide[a], squares + estimate[a] * estimate[a]
        a += 1
    miss, stretch = misses[dropped % REMEMBERED], 0.0
    if miss[DROPPED] == dropped and miss[SQUARES] > 0:
        stretch = min(squares / miss[SQUARES], MOST_STRETCH)
    for j in range(len(columns)):
        start = beta[j]
        beta[j] += stretch * miss[columns[j]]
        miss[columns[j]] = -start
    miss[DROPPED], miss[SQUARES] = dropped, squares
    return dropped % REMEMBERED
