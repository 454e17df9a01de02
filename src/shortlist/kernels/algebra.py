"""The linear algebra of a Newton step. `x` holds a column of the design in each of its rows."""

import math

from numba import uint64

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.hints import ZERO, compile_once
from shortlist.kernels.vectors import add_multiple, copy, dot

BLOCK = 1024  # rows at a time, so that the columns stay in the processor's cache
TILE = 3  # columns at a time: nine sums and their seven inputs fill the vector registers
LEAST_PIVOT = 1e-14  # relative to its diagonal entry; a smaller one is rounding error


@subroutine
def dot_over_rows(left: Floats, right: Floats) -> float:
    """Faster than `dot` for long vectors, since the compiler keeps several sums going."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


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
def predict(x: Floats, columns: Ints, beta: Floats, offset: Floats, eta: Floats) -> None:
    copy(eta, offset, len(eta))
    add_each(eta, x, columns, len(columns), beta, ZERO, len(eta))


@subroutine
def cross_products(x: Floats, columns: Ints, weight: Floats, out: Floats, first: int) -> None:
    """The lower triangle of X'WX, from row `first`. `out` needs TILE - 1 spare rows and columns."""
    last = len(columns) - 1
    for j in range(first, last + 1):
        for k in range(j + 1):
            out[j, k] = 0.0
    for start in range(0, len(weight), BLOCK):
        w = weight[start : start + BLOCK]
        for j in range(first, last + 1, TILE):
            a0 = x[columns[j], start:]
            a1, a2 = x[columns[min(j + 1, last)], start:], x[columns[min(j + 2, last)], start:]
            for k in range(0, min(j + TILE, last + 1), TILE):
                b0 = x[columns[k], start:]
                b1, b2 = x[columns[min(k + 1, last)], start:], x[columns[min(k + 2, last)], start:]
                s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
                for i in range(len(w)):
                    u0, u1, u2 = w[i] * a0[i], w[i] * a1[i], w[i] * a2[i]
                    v0, v1, v2 = b0[i], b1[i], b2[i]
                    s00, s01, s02 = s00 + u0 * v0, s01 + u0 * v1, s02 + u0 * v2
                    s10, s11, s12 = s10 + u1 * v0, s11 + u1 * v1, s12 + u1 * v2
                    s20, s21, s22 = s20 + u2 * v0, s21 + u2 * v1, s22 + u2 * v2
                for row, sums in enumerate(((s00, s01, s02), (s10, s11, s12), (s20, s21, s22))):
                    out[j + row, k] += sums[0]
                    out[j + row, k + 1] += sums[1]
                    out[j + row, k + 2] += sums[2]


@subroutine
def cholesky(matrix: Floats, factor: Floats, count: int) -> float:
    """Factor a lower triangle, which may be `factor` itself, storing the diagonal's reciprocals.

    Returns the least pivot relative to its diagonal entry: near 0 for collinear columns.
    """
    least = 1.0
    for j in range(count):
        for k in range(j):
            factor[j, k] = (matrix[j, k] - dot(factor[j], factor[k], k)) * factor[k, k]
        share = 1 - dot(factor[j], factor[j], j) / matrix[j, j]
        share = share if share > LEAST_PIVOT else LEAST_PIVOT
        factor[j, j] = 1 / math.sqrt(share * matrix[j, j])
        least = min(least, share)
    return least


@subroutine
def forward_solve(factor: Floats, vector: Floats, count: int) -> float:
    """Replace v by L⁻¹v, and return its squared length: v' (LL')⁻¹ v."""
    total = 0.0
    for j in range(count):
        vector[j] = (vector[j] - dot(factor[j], vector, j)) * factor[j, j]
        total += vector[j] * vector[j]
    return total


@subroutine
def back_solve(factor: Floats, vector: Floats, count: int) -> None:
    for j in range(count - 1, -1, -1):
        vector[j] *= factor[j, j]
        add_multiple(vector, -vector[j], factor[j], j)
