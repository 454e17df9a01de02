"""A Cholesky factor that gains and loses rows."""

import math

from shortlist.arrays import Floats
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.hints import compile_small
from shortlist.kernels.vectors import dot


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
