"""Refits one model to many bootstrap draws."""

import numpy as np
from numpy.typing import NDArray

from shortlist.arrays import Floats, Ints
from shortlist.kernels.fitter import CALL_WORK, newton_work
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.glm.newton import PRECISE
from shortlist.kernels.glm.peaks import fit_highest
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.solver import new_batch
from shortlist.kernels.subsets import NOT_CONVERGED
from shortlist.runtime.progress import checkpoint

LAST_STEP = 3e-4  # leaves an error of about its square, where convergence is quadratic


def refit_draws(problem: GlmData, start: Floats, counts: NDArray[np.number]) -> tuple[Floats, Ints]:
    """Coefficients (draws by columns) and a status for each row of frequency weights in `counts`.

    The status is CONVERGED only for a well-conditioned, finite estimate. Any other draw has NaN
    coefficients, and is left for the caller to look into.
    """
    data = Prepared(problem, problem.x.size > 0)
    coefficients = np.full((len(counts), data.width), np.nan)
    status = np.full(len(counts), NOT_CONVERGED)
    solver = data.solver(data.losses.table(), data.width, np.inf)
    tolerance = PRECISE if solver.profiled else LAST_STEP
    step = max(1, int(CALL_WORK / newton_work(data.rows, data.width)))
    for first in range(0, len(counts), step):
        checkpoint()
        part = slice(first, first + step)
        frequencies = np.array(counts[part], np.float64, order="C")
        batch = new_batch(np.ones((len(frequencies), data.width), bool))
        if np.isfinite(start).all():
            batch.coefficients[:] = start
        fit_highest(solver, batch, frequencies, tolerance, False, False)
        coefficients[part], status[part] = batch.coefficients, batch.status
    coefficients[status == NOT_CONVERGED] = np.nan
    return coefficients, status
