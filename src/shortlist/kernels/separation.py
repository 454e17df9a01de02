"""Finds where a likelihood has no maximum, only a limit. It compiles nothing.

A model gives rows of *constraints* on its parameters, each with a *side*. A direction separates if
it moves no row of side 0, moves no other row against its side, and moves some row. Along it the
likelihood rises for ever. For a binary response the rows are the design's, and the sides ±1.

Let a_i be row i of an orthonormal basis, times its side, and take the shortest r = Σ (1 + λ_i) a_i
with λ >= 0. If r = 0, positive weights balance all the rows, so no direction improves some and
harms none. Otherwise r is such a direction, and its length is at least 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, qr_delete

from shortlist.arrays import Flags, Floats
from shortlist.kernels.reduce import triangular_factor
from shortlist.runtime.progress import checkpoint

BALANCED = 0.5  # a length of r that can only be on its way to 0
LEAST_NOISE, NOISE_PER_CONDITION = 1e-11, 1e-15  # of a margin, along a direction of length 1
CLEAR_MARGIN = 30  # times the noise
UNMOVED = 1e-7  # the share of a parameter in the separating directions that is only rounding
EXCHANGES_PER_COLUMN = 100  # a guard against cycling; two or three are usual


@dataclass(frozen=True, eq=False)
class Separation:
    """Where the likelihood has no maximum, only a limit."""

    rows: Flags  # those that the limit fits exactly
    unbounded: Flags  # the parameters that have no finite estimate
    limits: Floats  # by such a parameter: ±inf, or NaN where any value does as well as another
    direction: Floats  # along which the parameters run off

    def spread(self, chosen: Flags) -> "Separation":
        """The same, where its parameters are the `chosen` ones among more."""
        values = np.zeros((3, len(chosen)))
        values[:, chosen] = self.unbounded, self.limits, self.direction
        return Separation(self.rows, values[0] != 0, values[1], values[2])


def find_separation(
    constraints: Floats, sides: Floats, guess: Floats | None = None
) -> Separation | None:
    """The constraints have full column rank. `guess` is where a fit stopped, and only saves time.

    So does a side of 0 for each row that a converged fit shows not to be fitted perfectly.
    """
    if not (sides.any() and constraints.size):
        return None
    count = constraints.shape[1]
    r = triangular_factor(constraints, sides)[:count, :count]
    to_parameters = np.triu(lapack.dtrtri(r)[0])
    basis = constraints @ to_parameters  # here, tolerances do not depend on the columns' units
    condition = float((np.linalg.norm(r, axis=0) / abs(r.diagonal())).max())
    rows, direction = separated_rows(basis, sides, condition, None if guess is None else r @ guess)
    if not rows.any():
        return None

    free = _split_space(basis[~rows], _noise(condition))[1]
    moves, direction = to_parameters @ free, direction @ free
    unbounded = np.linalg.norm(moves, axis=1) > UNMOVED * np.linalg.norm(to_parameters, axis=1)
    limits, pulls = np.zeros(count), sides[rows, None] * basis[rows] @ free
    limits[unbounded] = _limits(moves[unbounded], pulls, direction, _noise(condition))
    return Separation(rows, unbounded, limits, np.where(unbounded, moves @ direction, 0.0))


def separated_rows(
    basis: Floats, sides: Floats, condition: float, guess: Floats | None = None
) -> tuple[Flags, Floats]:
    """Every row that some separating direction moves, and one direction that moves them all.

    The constraints are orthonormal columns, which magnified rounding error by `condition`.
    """
    rows, direction, noise = np.zeros(len(basis), bool), np.zeros(basis.shape[1]), _noise(condition)
    signed, left = basis * sides[:, None], np.flatnonzero(sides)
    frame = _split_space(basis[sides == 0], noise)[1]  # orthonormal columns on the rows `left`
    if guess is not None:
        guess = frame @ (guess @ frame)
        margins = signed[left] @ guess
        if (margins > CLEAR_MARGIN * noise * np.linalg.norm(guess)).all():
            return sides != 0, guess
    while frame.size:
        pulls = signed[left] @ frame
        residual = _shortest_residual(pulls.sum(axis=0), pulls, noise, BALANCED)
        found = pulls @ residual > CLEAR_MARGIN * noise * np.linalg.norm(residual)
        if not found.any():
            break
        # The rows found before had no say in this direction, so their own must outweigh it.
        further, before = frame @ residual, signed[rows]
        outweigh = 2 * np.max(-(before @ further) / (before @ direction), initial=0.5)
        direction = outweigh * direction + further
        rows[left[found]], left = True, left[~found]
        stretch = _split_space(pulls[~found], noise)[0]
        frame = frame @ stretch
        noise = _noise(condition * np.linalg.norm(frame, axis=0).max(initial=1))
    return rows, direction


def still_separated(pulls: Floats, direction: Floats, held: Floats) -> Flags:
    """The rows that stay separated among the directions at right angles to `held`.

    `pulls` are the separated rows times their sides, and `direction` moves them all.
    """
    held = held / np.linalg.norm(held)
    guess = direction - (direction @ held) * held
    lengths = np.linalg.norm(pulls, axis=1)
    margins, least = pulls @ guess / lengths, UNMOVED * np.linalg.norm(direction)
    # Mostly the direction itself still serves, and leaves only a few rows to look into.
    rows = (margins > least) & (margins > -LEAST_NOISE * np.linalg.norm(direction)).all()
    rest = pulls[~rows] / lengths[~rows, None]
    rest -= np.outer(rest @ held, held)
    basis, values, _ = np.linalg.svd(rest, full_matrices=False)
    if (real := values > UNMOVED).any():
        rows[~rows] = separated_rows(basis[:, real], np.ones(len(rest)), 1 / UNMOVED)[0]
    return rows


def _noise(condition: float) -> float:
    return max(LEAST_NOISE, NOISE_PER_CONDITION * condition)


def _split_space(rows: Floats, noise: float) -> tuple[Floats, Floats]:
    """Directions that give these rows orthonormal columns; and an orthonormal basis of the rest."""
    count = rows.shape[1]
    if not rows.size:
        return np.zeros((count, 0)), np.eye(count)
    checkpoint()
    short = np.linalg.qr(rows, mode="r") if len(rows) > 2 * count else rows
    _, values, vectors = np.linalg.svd(short, full_matrices=len(short) < count)
    rank = int((values > CLEAR_MARGIN * noise).sum())
    return vectors[:rank].T / values[:rank], vectors[rank:].T


def _limits(moves: Floats, pulls: Floats, direction: Floats, noise: float) -> Floats:
    """By parameter: ±inf if every separating direction moves it the same way, and else NaN.

    By Farkas's lemma it does just where its move is a positive combination of the rows' pulls.
    """
    signs = np.where(moves @ direction > 0, 1.0, -1.0)
    aims = moves * (signs / np.linalg.norm(moves, axis=1))[:, None]
    pulls = pulls / np.linalg.norm(pulls, axis=1, keepdims=True)
    limits = signs * np.inf
    for place, aim in enumerate(aims):
        if not np.isnan(limits[place]):
            contrary = _shortest_residual(-aim, pulls, noise, UNMOVED)
            limits[aims @ contrary < -UNMOVED * np.linalg.norm(contrary)] = np.nan
    return limits


def _shortest_residual(start: Floats, pulls: Floats, noise: float, negligible: float) -> Floats:
    """The shortest start + λ @ pulls with λ >= 0, or 0 if its length is `negligible`.

    This is Lawson and Hanson's method. SciPy's cannot be told of the noise, and would balance a
    true direction by a vast multiple of a row's rounding error.
    """
    width = len(start)
    q, triangle, weights, residual = np.zeros((0, width)), np.zeros((0, 0)), np.zeros(0), start
    for _ in range(EXCHANGES_PER_COLUMN * width):
        checkpoint()
        if (length := np.sqrt(residual @ residual)) < negligible:
            break
        margins = pulls @ residual
        if margins[worst := margins.argmin()] >= -noise * length:
            return residual
        # Bring in the row that the residual harms most: the active rows are triangle.T @ q.
        rest, shares = _project_out(q, pulls[worst])
        size, count = np.sqrt(rest @ rest), len(q)
        q, weights = np.concatenate([q, [rest / size]]), np.append(weights, 0.0)
        triangle, smaller = np.zeros((count + 1, count + 1), order="F"), triangle
        triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1] = smaller, shares, size
        while True:
            residual, shares = _project_out(q, start)
            proposed = lapack.dtrtrs(triangle, -shares)[0] if len(q) else shares
            if not len(falling := np.flatnonzero(proposed < 0)):
                weights = proposed
                break
            # Go as far towards those weights as keeps all positive, and drop one that reaches 0.
            reach = weights[falling] / (weights[falling] - proposed[falling])
            leaving, count = int(falling[reach.argmin()]), len(q) - 1
            weights = np.delete(weights + reach.min() * (proposed - weights), leaving)
            columns, triangle = qr_delete(q.T, triangle, leaving, which="col", check_finite=False)
            q, triangle = columns.T[:count], triangle[:count]
    return np.zeros(width)


def _project_out(q: Floats, vector: Floats) -> tuple[Floats, Floats]:
    """What the rows of q leave of a vector, and their shares in it. Twice is exact to rounding."""
    shares = q @ vector
    rest = vector - shares @ q
    more = q @ rest
    return rest - more @ q, shares + more
