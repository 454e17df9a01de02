"""What each term would do to a fit's misfit, by the score test to add it and Wald's to drop it."""

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.rows import ETA, INFORMATION, SCORE, WEIGHT

FAINT = 1e-9  # a direction with this share of the information is taken to have none


def misfit_changes(
    data: Prepared, table: Floats, owner: Ints, inside: Flags, held: Flags, coefficients: Floats
) -> Floats:
    """By term. NaN for a drop where the fit has redundant or infinite coefficients."""
    table[ETA] = coefficients @ data.x + coefficients @ data.centre + data.problem.offset
    table[WEIGHT] = data.problem.weights
    data.evaluate(table)
    units = np.where(data.spreads > 0, data.spreads, 1.0)
    z = data.x * np.sqrt(table[INFORMATION]) / units[:, None]
    cross, scores = z[held] @ z.T, data.x @ table[SCORE] / units
    values, vectors = np.linalg.eigh(cross[:, held])
    faint = FAINT * table[INFORMATION].sum()
    root = vectors[:, values > faint] / np.sqrt(values[values > faint])
    explained, place = root.T @ cross, held.cumsum() - 1
    starts = np.searchsorted(owner, np.arange(len(inside) + 1))
    widths, changes = np.diff(starts), np.zeros(len(inside))
    for width in np.unique(widths[widths > 0]):
        terms = np.flatnonzero((widths == width) & ~inside)
        columns = starts[terms, None] + np.arange(width)
        information = _grams(z[columns]) - _grams(explained.T[columns])
        changes[terms] = -_forms(information, scores[columns], faint)
        terms = np.flatnonzero((widths == width) & inside)
        columns = starts[terms, None] + np.arange(width)
        changes[terms] = np.nan
        if len(values) and values[0] > faint:
            covariance = _grams(root[place[columns]] * held[columns][..., None])
            changes[terms] = _forms(covariance, (coefficients * units)[columns], 0.0)
    return changes


def _grams(rows: Floats) -> Floats:
    return rows @ rows.mT


def _forms(matrices: Floats, vectors: Floats, faint: float) -> Floats:
    """Each v' M⁻¹ v, over the directions in which M is more than `faint`."""
    values, axes = np.linalg.eigh(matrices)
    squares = (vectors[:, None] @ axes)[:, 0] ** 2
    return np.divide(squares, values, out=np.zeros_like(values), where=values > faint).sum(axis=1)
