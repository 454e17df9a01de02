"""Finds the rows that a model can fit perfectly by sending coefficients to infinity.

Let a_i be row i of an orthonormal basis, signed so that raising a_i·d improves its fit, and c the
sum of the a_i. A row that is fitted best by a finite η enters with both signs. Take the shortest
r = c + Σ λ_i a_i with λ >= 0. If r = 0, positive weights balance all the rows, so no direction
improves some and harms none. Otherwise r is such a direction, and its length is at least 1.
"""

import math
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.basis import Basis, orthonormal_basis
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.vectors import add_multiple, dot

BALANCED = 0.25  # a squared length of r that can only be on its way to 0
LEAST_NOISE, NOISE_PER_CONDITION = 1e-11, 1e-15  # of a margin, along a direction of length 1
CLEAR_MARGIN = 30  # times the noise
EXCHANGES_PER_COLUMN = 100  # a guard against cycling; two or three are usual


class Separation(NamedTuple):
    rows: Flags
    push: (
        Floats  # a change of η that the model can make: it improves these rows, and is 0 elsewhere
    )


def no_separation(rows: int) -> Separation:
    return Separation(np.zeros(rows, bool), np.zeros(rows))


def complete(
    known: Separation, rest: Basis, columns: Floats, intercept: bool, sides: Floats
) -> tuple[Separation, Basis]:
    """Add every further separated row. `rest` is the basis on the other rows, before and after."""
    while (direction := _direction(rest, sides)) is not None:
        found, coefficients = direction
        push = coefficients @ columns
        push[~(found | known.rows)] = 0.0
        # The rows found before had no say in this direction, so their own push must outweigh it.
        outweigh = 2 * np.max(-push[known.rows] / known.push[known.rows], initial=0.5)
        known = Separation(known.rows | found, outweigh * known.push + push)
        rest = orthonormal_basis(columns * ~known.rows, intercept)
    return known, rest


def _direction(basis: Basis, sides: Floats) -> tuple[Flags, Floats] | None:
    """Some of the separated rows, and coefficients that improve them and change no other row."""
    count, rows = basis.z.shape
    noise = max(LEAST_NOISE, NOISE_PER_CONDITION * basis.condition)
    residual, margins = np.empty(count), np.empty(rows)
    scratch = np.zeros((3, count + 1, count + 1)), np.zeros((2, count + 1))
    if not _shortest_residual(basis.z, sides, basis.z @ sides, noise, residual, margins, *scratch):
        return None
    length = math.sqrt(residual @ residual)
    found = sides * margins > CLEAR_MARGIN * noise * length
    return (found, residual @ basis.transform / length) if found.any() else None


@subroutine
def _project_out(q: Floats, count: int, vector: Floats, shares: Floats, width: int) -> None:
    """Take the first `count` rows of q out of the vector; twice, to be exact to rounding."""
    for k in range(count):
        shares[k] = 0.0
    for again in range(2 * count):
        k = again % count
        overlap = dot(q[k], vector, width)
        shares[k] += overlap
        add_multiple(vector, -overlap, q[k], width)


@kernel
def _shortest_residual(
    z: Floats,
    sides: Floats,
    total: Floats,
    noise: float,
    residual: Floats,
    margins: Floats,
    matrices: Floats,
    vectors: Floats,
) -> bool:
    """Lawson and Hanson's non-negative least squares. True if the residual stays away from 0."""
    width, rows = z.shape
    active, q, triangle = matrices[0], matrices[1], matrices[2]  # active = triangle @ q
    weights, proposed = vectors[0], vectors[1]
    count = factored = 0 * width  # for a literal 0, numba would compile subroutines once more
    for _ in range(EXCHANGES_PER_COLUMN * width):
        # Solve without bounds for the weights of the active rows.
        for j in range(factored, count):
            for k in range(width):
                q[j, k] = active[j, k]
            _project_out(q, j, q[j], triangle[j], width)
            triangle[j, j] = math.sqrt(dot(q[j], q[j], width))
            for k in range(width):
                q[j, k] /= triangle[j, j]
        factored = count
        for k in range(width):
            residual[k] = total[k]
        _project_out(q, count, residual, proposed, width)
        share, leaving = 1.0, -1
        for j in range(count - 1, -1, -1):
            proposed[j] /= -triangle[j, j]
            add_multiple(proposed, proposed[j], triangle[j], j)
            if proposed[j] < 0 and weights[j] <= share * (weights[j] - proposed[j]):
                share, leaving = weights[j] / (weights[j] - proposed[j]), j
        # Go as far towards them as keeps all weights positive, and drop a row that reaches 0.
        for j in range(count):
            weights[j] += share * (proposed[j] - weights[j])
        if leaving >= 0:
            count, factored = count - 1, leaving
            weights[leaving] = weights[count]
            for k in range(width):
                active[leaving, k] = active[count, k]
            continue
        squared = dot(residual, residual, width)
        if squared < BALANCED:
            return False
        # Bring in the row that the residual harms most.
        for i in range(rows):
            margins[i] = 0.0
        for k in range(width):
            add_multiple(margins, residual[k], z[k], rows)
        worst, entering = noise * math.sqrt(squared), -1
        for i in range(rows):
            harm = -sides[i] * margins[i] if sides[i] else abs(margins[i])
            if harm > worst:
                worst, entering = harm, i
        if entering < 0:
            return True
        for k in range(width):
            active[count, k] = -z[k, entering] if margins[entering] > 0 else z[k, entering]
        weights[count] = 0.0
        count += 1
    return False
