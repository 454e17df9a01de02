"""Exact detection of separation, by linear programming.

A direction d separates if it leaves the linear predictor of every interior row alone, and moves
no edge row (a 0, or all successes) away from its edge. Along it the likelihood rises for ever.
"""

import numpy as np
from scipy.linalg import solve_triangular

from shortlist.arrays import Flags, Floats
from shortlist.kernels.reduce import triangular_factor
from shortlist.models.fit import Separation
from shortlist.models.likelihood import Likelihood, Point

NEARLY_EXACT = 1e-9  # a row's misfit, as a share of the deviance, that makes it a suspect
ZERO = 1e-9  # among rows of length 1 in orthonormal coordinates
ROWS_AT_ONCE = 200  # constraints added to a programme in one round


def find_separation(likelihood: Likelihood, reached: Point) -> Separation | None:
    """`reached` is where fitting stopped. It only narrows down the rows that can be separated."""
    x, edge = likelihood.x, likelihood.family.edge(likelihood.y)
    suspects = edge != 0
    if reached.converged:
        misfit = likelihood.weights * np.abs(likelihood.y - reached.mu)
        suspects &= misfit < NEARLY_EXACT * likelihood.scale(reached)
    if not (suspects.any() and x.size):
        return None

    # In orthonormal coordinates, tolerances do not depend on the columns' units.
    count = x.shape[1]
    r = triangular_factor(x, likelihood.y)[:count, :count]
    to_coefficients = solve_triangular(r, np.eye(count))
    basis = x @ to_coefficients
    free = _null_space(basis[~suspects])
    pulls = _pulls(basis[suspects], edge[suspects], free)
    direction = _widest_direction(pulls, free.T @ r @ reached.coefficients)
    rows = np.zeros(len(x), bool)
    rows[suspects] = pulls @ direction > ZERO * np.linalg.norm(direction)
    if not rows.any():
        return None

    direction, free = free @ direction, _null_space(basis[~rows])
    direction, pulls = free.T @ direction, _pulls(basis[rows], edge[rows], free)
    moves = to_coefficients @ free
    unbounded = np.linalg.norm(moves, axis=1) > 1e-7 * np.linalg.norm(to_coefficients, axis=1)
    limits = np.zeros(count)
    for column in np.flatnonzero(unbounded):
        limits[column] = _limit(moves[column], pulls, direction)
    return Separation(rows, unbounded, limits, np.where(unbounded, moves @ direction, 0.0))


def _null_space(rows: Floats) -> Floats:
    if not len(rows):
        return np.eye(rows.shape[1])
    _, values, vectors = np.linalg.svd(np.linalg.qr(rows, mode="r"))
    return vectors[(values > ZERO).sum() :].T


def _pulls(rows: Floats, edge: Floats, free: Floats) -> Floats:
    """How far each free direction moves each row towards its edge, in rows of length 1 or 0."""
    pulls = edge[:, None] * rows @ free
    lengths = np.linalg.norm(pulls, axis=1)
    moved = lengths > ZERO * np.linalg.norm(rows, axis=1)
    return pulls * (moved / np.where(moved, lengths, 1.0))[:, None]


def _widest_direction(pulls: Floats, guess: Floats) -> Floats:
    """A separating direction that moves every row which any separating direction can move."""
    movable = pulls.any(axis=1)
    if (pulls[movable] @ guess > ZERO * np.linalg.norm(guess)).all():
        return guess
    direction = np.zeros(pulls.shape[1])
    while movable.any():
        found = _furthest(pulls[movable].sum(axis=0), pulls, guess)
        moved = movable & (pulls @ found > 100 * ZERO)
        if not moved.any():
            break
        direction, movable = direction + found, movable & ~moved
    return direction


def _limit(moves: Floats, pulls: Floats, direction: Floats) -> float:
    """±inf if every separating direction moves this coefficient the same way, and else NaN."""
    along = moves / np.linalg.norm(moves)
    sign = 1.0 if along @ direction > 0 else -1.0
    opposite = _furthest(-sign * along, pulls, direction)
    return np.nan if -sign * along @ opposite > 100 * ZERO else sign * np.inf


def _furthest(aim: Floats, pulls: Floats, guess: Floats) -> Floats:
    """The separating direction in the unit box that goes furthest along `aim`."""
    from scipy.optimize import linprog

    binding: Flags = np.zeros(len(pulls), bool)
    margins = pulls @ guess
    while True:  # few rows bind, so they are added as they turn out to
        binding[np.argsort(np.where(binding, np.inf, margins))[:ROWS_AT_ONCE]] = True
        best = linprog(
            -aim,
            A_ub=-pulls[binding],
            b_ub=np.zeros(binding.sum()),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": ZERO},
        ).x
        margins = pulls @ best
        if (margins[~binding] > -ZERO).all():
            return best
