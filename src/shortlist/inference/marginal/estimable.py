"""Which sums of coefficients the rows determine, where some columns are redundant."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.fit import Fit
from shortlist.core.parameters import NO_COLUMN

ROUNDING = 1e-7


def free_moves(fit: Fit) -> Floats:
    """Lines over the parameters. A quantity is known if it stays the same along each.

    Where a redundancy is not among the columns alone, every parameter in it is free by itself.
    """
    parameters, spare = fit.parameters, fit.redundant
    apart = np.eye(len(parameters))[fit.entangled]
    if not spare.any() or parameters.parts is not None:
        return apart
    x, columns = fit.design.x, parameters.column
    others = np.setdiff1d(np.arange(x.shape[1]), columns[spare])
    if (columns[spare] == NO_COLUMN).any() or not np.isfinite(x).all():
        return apart
    sizes = np.abs(x).max(axis=0)
    sizes[sizes == 0] = 1.0
    x = x / sizes
    moves = np.eye(x.shape[1])[columns[spare]]
    moves[:, others] = -np.linalg.lstsq(x[:, others], x[:, columns[spare]], rcond=None)[0].T
    if np.abs(x @ moves.T).max() > ROUNDING:
        return apart
    moves[np.abs(moves) < ROUNDING] = 0.0
    return np.where(columns == NO_COLUMN, 0.0, (moves / sizes)[:, columns])
