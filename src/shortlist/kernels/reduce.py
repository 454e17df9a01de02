"""Reduces the rows of a least-squares problem to a triangular factor, a block at a time."""

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Floats
from shortlist.runtime.blas import single_threaded_blas
from shortlist.runtime.progress import checkpoint

# A column is redundant if the columns before it leave less than one of these shares of its norm.
# Both are shares of its own, so the rank does not depend on units.
CENTRED_TOLERANCE = 1e-10
UNCENTRED_TOLERANCE = 4e-14

BLOCK_CELLS = 2**16  # a block of rows stays in the processor's cache
LEAST_BLOCK_ROWS = 512
NARROW_PANEL, WIDE_PANEL = 8, 32  # columns that LAPACK reflects together
WIDE_COLUMNS = 128


@single_threaded_blas()  # threads would meet at every block, which stalls a busy machine
def triangular_factor(x: Floats, y: Floats, weights: Floats | None = None) -> Floats:
    """The upper triangular R of sqrt(weights) * [x, y], with min(n, p + 1) rows."""
    rows, columns = x.shape[0], x.shape[1] + 1
    step = max(BLOCK_CELLS // columns, LEAST_BLOCK_ROWS, columns)
    panel = min(NARROW_PANEL if columns < WIDE_COLUMNS else WIDE_PANEL, rows, columns)
    origin = _origin(x, y, weights, step)
    for start in range(0, rows, step):
        checkpoint()
        part = slice(start, start + step)
        block = np.empty((len(y[part]), columns), order="F")
        np.subtract(x[part], origin[:-1], out=block[:, :-1])
        np.subtract(y[part], origin[-1], out=block[:, -1])
        if weights is not None:
            block *= np.sqrt(weights[part])[:, None]
        if start == 0:
            r = np.triu(lapack.dgeqrt(panel, block, overwrite_a=True)[0][:columns])
        else:
            r = lapack.dtpqrt(0, panel, r, block, overwrite_a=True, overwrite_b=True)[0]
    r[0] += r[0, 0] * origin
    return r


def _origin(x: Floats, y: Floats, weights: Floats | None, sample: int) -> Floats:
    """Rough means, if column 0 is an intercept. Taking them out keeps a huge mean's digits."""
    origin = np.zeros(x.shape[1] + 1)
    if x.shape[1] and (x[:, 0] == 1).all():
        some = slice(None, None, max(1, len(y) // sample))
        shares = np.ones(len(y[some])) if weights is None else weights[some]
        if shares.any():
            shares = shares / shares.sum()
            origin[1:-1], origin[-1] = shares @ x[some, 1:], shares @ y[some]
    return origin
