"""A linear model on reweighted rows, as an update of its fit on all of them.

In the fit's orthonormal basis a resample's Gram matrix is near the identity, so forming it loses
no accuracy. A resample in which it is nearly singular is left to a plain refit.
"""

from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kinds.glm.fit import GlmFit
from shortlist.splits.scheme import Split

NEARLY_SINGULAR = 1e-6
BLOCK_CELLS = 2**15
FEW_COLUMNS = 24  # up to here, all draws share the products of pairs of columns


def refit_draws(fit: GlmFit, counts: Floats) -> tuple[Floats, Flags]:
    """Coefficients by draw, and which draws they can be trusted for."""
    rank = fit.rank
    grams = _weighted_grams(np.column_stack([fit.basis(), fit.pearson_residuals]), counts)
    lifted = grams[:, :rank, :rank] + 1e-15 * np.eye(rank)  # so that no inverse is refused
    inverses = np.linalg.inv(lifted)
    clean = np.abs(inverses).reshape(len(counts), -1).max(axis=1) < 1 / NEARLY_SINGULAR
    shifts = (inverses @ grams[:, :rank, rank:])[:, :, 0]
    return fit.solution + shifts @ fit.root.T, clean


def _weighted_grams(columns: Floats, counts: Floats) -> Floats:
    width = columns.shape[1]
    if width > FEW_COLUMNS or len(counts) < width:
        return np.array([columns.T @ (columns * draw[:, None]) for draw in counts])
    first, second = np.triu_indices(width)
    sums, step = np.zeros((len(counts), len(first))), BLOCK_CELLS // len(first)
    for start in range(0, len(columns), step):
        block = np.ascontiguousarray(columns[start : start + step].T)
        sums += counts[:, start : start + step] @ (block[first] * block[second]).T
    grams = np.empty((len(counts), width, width))
    grams[:, first, second] = grams[:, second, first] = sums
    return grams


def predict_held_out(
    fit: GlmFit, splits: Sequence[Split], probes: Sequence[Ints]
) -> list[Floats | None]:
    """A fold's Gram matrix is the whole less its own. For one row, this is the hat value's rule."""
    basis, residuals, y = fit.basis(), fit.pearson_residuals, fit.design.y
    spare = 1 - np.einsum("ij,ij->i", basis, basis)
    left_out = y - (y - fit.fitted) / np.maximum(spare, NEARLY_SINGULAR)

    def predict(split: Split, probe: Ints) -> Floats | None:
        test = split.test
        if split.only_train is not None:
            return None
        if len(test) == 1 and not len(probe):
            return left_out[test] if spare[test[0]] > NEARLY_SINGULAR else None
        own = basis[test]
        values, vectors = np.linalg.eigh(np.eye(fit.rank) - own.T @ own)
        if values[0] < NEARLY_SINGULAR:
            return None
        shift = vectors @ (residuals[test] @ own @ vectors / values)
        rows = np.r_[test, probe]
        return fit.fitted[rows] - np.r_[own @ shift, basis[probe] @ shift] / fit.root_weights[rows]

    return list(map(predict, splits, probes))
