"""The innermost loops, on the first `count` entries of vectors."""

from shortlist.arrays import Floats
from shortlist.kernels.compiling import subroutine


@subroutine
def dot(left: Floats, right: Floats, count: int) -> float:
    total = 0.0
    for k in range(count):
        total += left[k] * right[k]
    return total


@subroutine
def add_multiple(target: Floats, factor: float, source: Floats, count: int) -> None:
    for k in range(count):
        target[k] += factor * source[k]


@subroutine
def copy(target: Floats, source: Floats, count: int) -> None:
    for k in range(count):
        target[k] = source[k]
