"""Vector operations, and a Cholesky factor that gains and loses rows."""

import math

from numba import uint64

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.hints import compile_once, compile_small
from shortlist.kernels.vectors import dot


@subroutine
def dot_each(
    totals: Floats, matrix: Floats, picks: Ints, many: int, vector: Floats, start: int, count: int
) -> None:
    """totals[j] += matrix[picks[j], start : start + count] @ vector, for j below `many`.

    Taking four rows at a time saves loads, and keeps more of them in flight.
    """
    compile_once()
    for j in range(0, many, 4):
        a, b = picks[j], picks[j + (j + 1 < many)]
        c, d = picks[j + 2 * (j + 2 < many)], picks[j + 3 * (j + 3 < many)]
        first = second = third = fourth = 0.0
        for i in range(count):
            at = uint64(start + i)  # unsigned, or a check for negative places stops vectorising
            first += matrix[a, at] * vector[i]
            second += matrix[b, at] * vector[i]
            third += matrix[c, at] * vector[i]
            fourth += matrix[d, at] * vector[i]
        totals[j] += first
        if j + 1 < many:
            totals[j + 1] += second
        if j + 2 < many:
            totals[j + 2] += third
        if j + 3 < many:
            totals[j + 3] += fourth


@subroutine
def add_each(
    target: Floats, matrix: Floats, picks: Ints, many: int, by: Floats, start: int, count: int
) -> None:
    """target += by[j] * matrix[picks[j], start : start + count], for j below `many`."""
    compile_once()
    for j in range(0, many, 4):
        a, b = picks[j], picks[j + (j + 1 < many)]
        c, d = picks[j + 2 * (j + 2 < many)], picks[j + 3 * (j + 3 < many)]
        first, second = by[j], by[j + 1] if j + 1 < many else 0.0
        third, fourth = by[j + 2] if j + 2 < many else 0.0, by[j + 3] if j + 3 < many else 0.0
        for i in range(count):
            at = uint64(start + i)
            pair = first * matrix[a, at] + second * matrix[b, at]
            target[i] += pair + third * matrix[c, at] + fourth * matrix[d, at]


@subroutine
def solve_lower(factor: Floats, values: Floats, count: int) -> None:
    compile_small()
    for i in range(count):
        values[i] = (values[i] - dot(factor[i], values, i)) / factor[i, i]


@subroutine
def remove_row(factor: Floats, gone: int, count: int, cosines: Floats, sines: Floats) -> None:
    """Moves the later rows up, and rotates them back into a triangle."""
    compile_small()
    for i in range(gone, count - 1):
        for j in range(gone):
            factor[i, j] = factor[i + 1, j]
        carried = factor[i + 1, gone]
        for j in range(gone, i + 1):
            following = factor[i + 1, j + 1]
            if j == i:
                length = math.sqrt(carried * carried + following * following)
                cosines[j] = carried / length
                sines[j] = following / length
            factor[i, j] = cosines[j] * carried + sines[j] * following
            carried = cosines[j] * following - sines[j] * carried
