"""Vector operations, and a Cholesky factor that gains and loses rows."""

import math

from shortlist.arrays import Floats
from shortlist.kernels.compiling import subroutine


@subroutine
def dot(a: Floats, b: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += a[i] * b[i]
    return total


@subroutine
def add_multiple(target: Floats, multiple: float, source: Floats, count: int) -> None:
    for i in range(count):
        target[i] += multiple * source[i]


@subroutine
def solve_lower(factor: Floats, values: Floats, count: int) -> None:
    for i in range(count):
        values[i] = (values[i] - dot(factor[i], values, i)) / factor[i, i]


@subroutine
def remove_row(factor: Floats, gone: int, count: int, cosines: Floats, sines: Floats) -> None:
    """Moves the later rows up, and rotates them back into a triangle."""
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
