"""Least-squares fits that ignore the worst rows, whichever those are.

Starts come from Peña and Yohai's principal sensitivity components. Each is improved by the
concentration steps of Rousseeuw and Van Driessen. Nothing is random but the sample of tall data.
"""

import numpy as np

from shortlist.arrays import Flags, Floats

MOST_ROWS = 2000  # that the search looks at; its fits are then applied to all
MOST_DIRECTIONS = 6
SHARES, STEPS = (0.5, 0.75), 3  # of the spare rows that a fit keeps; steps at each share
KEPT_FITS = 2  # at each share
USUAL = 2.5  # standard deviations within which a row rejoins the fit
RIDGE = 1e-6  # leaves a level that has lost all its rows where least squares put it
SEED = 20_240_301


def resistant_residuals(basis: Floats, residuals: Floats) -> Floats:
    """A row for each of a few fits. `basis` is orthonormal, and `residuals` are of its fit."""
    count = len(residuals)
    sample = np.random.default_rng(SEED).permutation(count)[:MOST_ROWS]
    sample.sort()
    scale = np.sqrt(count / len(sample))
    x, y = basis[sample] * scale, residuals[sample]
    (rows, width), kept, best = x.shape, _starts(x, y), []
    for share in SHARES:
        for _ in range(STEPS):
            squares = (y - _fits(x, y, kept) @ x.T) ** 2
            kept = _smallest(squares, width + round(share * (rows - width)))
        _, distinct = np.unique((squares * kept).sum(axis=1), return_index=True)
        best += list(squares[distinct[:KEPT_FITS]])
    squares = np.array(best)
    # The median of a normal square, and an allowance for the rows that a fit is bound to follow.
    variances = np.median(squares, axis=1) / 0.455 * (1 + 5 / (rows - width)) ** 2
    usual = np.unique(squares <= USUAL**2 * variances[:, None], axis=0)
    return residuals - scale * _fits(x, y, usual) @ basis.T


def _starts(x: Floats, y: Floats) -> Flags:
    """Sets of rows, each without one end of some direction in which rows could pull together."""
    leverage = np.einsum("ij,ij->i", x, x)
    pulls = x * (y / np.maximum(1 - leverage, 0.01))[:, None]
    directions = np.linalg.eigh(pulls.T @ pulls)[1][:, -MOST_DIRECTIONS:]
    along = (x @ directions).T
    scores = np.vstack([y, -y, np.abs(y), leverage, along, -along, np.abs(along)])
    return _smallest(scores, (len(y) + x.shape[1] + 1) // 2)


def _smallest(scores: Floats, count: int) -> Flags:
    kept = np.zeros(scores.shape, bool)
    np.put_along_axis(kept, np.argpartition(scores, count - 1)[:, :count], True, axis=1)
    return kept


def _fits(x: Floats, y: Floats, kept: Flags) -> Floats:
    grams = np.array([x[own].T @ x[own] for own in kept]) + RIDGE * np.eye(x.shape[1])
    return np.linalg.solve(grams, ((kept * y) @ x)[..., None])[..., 0]
