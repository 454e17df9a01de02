"""Firth's penalty: half the log of the information matrix's determinant."""

import numpy as np
from scipy.linalg import blas, lapack

from shortlist.arrays import Floats, Ints

MANY_LEVELS = 12  # indicator columns, from which it pays to take them out first
WIDE = 24  # columns, from which it pays to call LAPACK for each fit


class Determinant:
    """The log determinant of X'WX, less a constant, for many W.

    A factor's indicators have a diagonal part in it. What they leave is the other columns, centred
    within its levels, so that many levels cost next to nothing.
    """

    def __init__(self, x: Floats) -> None:
        levels = _disjoint_indicators(x)
        level = x[:, levels] @ np.arange(1, len(levels) + 1) - 1  # -1 in a row that has none
        self._order = np.argsort(level, kind="stable")
        self._outside = int((level < 0).sum())
        self._sizes = np.bincount(level[level >= 0].astype(int))
        self._starts = self._outside + np.cumsum(self._sizes) - self._sizes
        rest = np.delete(x, levels, axis=1)[self._order].T
        if len(levels):
            rest = self._within(rest, np.ones(len(x)))[0]
        self._basis = np.ascontiguousarray(np.linalg.qr(rest.T)[0].T)

    def __call__(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each row of `weights`: the value, and its slope in each weight."""
        if not len(self._sizes):
            return _log_determinants(self._basis * np.sqrt(weights)[:, None, :], weights)
        weights = weights[:, self._order]
        centred, totals = self._within(self._basis, weights[:, None, :])
        centred *= np.sqrt(weights)[:, None, :]
        values, ordered = _log_determinants(centred, weights)
        ordered[:, self._outside :] += np.repeat(1 / totals[:, 0], self._sizes, axis=1)
        slopes = np.empty(weights.shape)
        slopes[:, self._order] = ordered
        return values + np.log(totals[:, 0]).sum(axis=1), slopes

    def _within(self, columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The columns less their levels' means, and the levels' weights. Rows are the last axis."""
        totals = np.add.reduceat(weights, self._starts, axis=-1)
        means = np.add.reduceat(columns * weights, self._starts, axis=-1) / totals
        means = np.concatenate([np.zeros((*means.shape[:-1], 1)), means], axis=-1)
        return columns - np.repeat(means, [self._outside, *self._sizes], axis=-1), totals


def _log_determinants(rooted: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """`rooted` is fits by columns by rows, times the weights' roots. It is overwritten."""
    if rooted.shape[1] < WIDE:
        matrices = rooted @ rooted.mT
        leverages = np.einsum("fcr,fcr->fr", np.linalg.inv(matrices) @ rooted, rooted)
        return np.linalg.slogdet(matrices)[1], leverages / weights
    values, leverages = np.empty(len(rooted)), np.empty(weights.shape)
    for fit, columns in enumerate(rooted):
        factor, failed = lapack.dpotrf(blas.dsyrk(1.0, columns.T, trans=True), overwrite_a=True)
        values[fit] = -np.inf if failed else 2 * np.log(factor.diagonal()).sum()
        inverse = lapack.dtrtri(factor, overwrite_c=True)[0]
        whitened = blas.dtrmm(1.0, inverse, columns.T, side=True, overwrite_b=True)
        leverages[fit] = np.einsum("rc,rc->r", whitened, whitened)
    return values, leverages / weights


def _disjoint_indicators(x: Floats) -> Ints:
    """Columns of 0s and 1s that share no row, if there are many. The rarest are taken first."""
    if x.shape[1] < MANY_LEVELS:
        return np.zeros(0, np.int64)
    ones, taken, chosen = x == 1, np.zeros(len(x), bool), []
    indicators = np.flatnonzero((ones | (x == 0)).all(axis=0))
    for column in indicators[np.argsort(ones[:, indicators].sum(axis=0), kind="stable")]:
        if not taken[ones[:, column]].any():
            taken |= ones[:, column]
            chosen.append(column)
    return np.array(chosen if len(chosen) >= MANY_LEVELS else [], np.int64)
