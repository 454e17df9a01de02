"""Fits a batch of models, taking care that a negative binomial's likelihood can have two peaks.

With few rows, a model may fit the large counts closely with θ near infinity, or loosely with a
small θ. Branch and bound needs the higher peak, so it is approached from the other side too.
"""

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.glm.newton import SHORT_STEP, fit_batch
from shortlist.kernels.glm.solver import Batch, Solver, new_batch, new_scratch, put
from shortlist.kernels.listing import rows_of
from shortlist.kernels.subsets import CONVERGED

LARGE_THETA = 10.0  # above which a second peak is looked for below
HUGE_THETA = 1e8  # to approach the peak at Poisson's end from
NEARLY = 1.0  # a Poisson misfit this close to the best may have a higher peak beside it
CLEARLY_BETTER = 1e-7  # in the misfit


def fit_highest(
    solver: Solver,
    batch: Batch,
    frequencies: Floats,
    tolerance: float,
    errors: bool,
    patient: bool,
    least_limit: float = 0.0,
) -> None:
    """As `newton.fit_batch`. No model has a Poisson misfit under `least_limit`."""
    fit_batch(solver, batch, frequencies, tolerance, errors, patient)
    if not solver.profiled:
        return
    near_limit = (batch.misfit + NEARLY > least_limit).any()
    if not (near_limit or (batch.theta > LARGE_THETA).any()):
        return
    # These fits have scratch space of their own, so that the solver keeps its ancestors.
    widest = int(batch.held.sum(axis=1).max(initial=0))
    spare = solver._replace(scratch=new_scratch(widest, 0, len(solver.x)))
    poisson, converged = new_batch(batch.held), batch.status == CONVERGED
    if near_limit:
        poisson.coefficients[:] = batch.coefficients
        limit = spare._replace(address=solver.limit, profiled=False, ceiling=np.inf)
        fit_batch(limit, poisson, frequencies, SHORT_STEP, False, patient)

    def try_from(chosen: Flags, starts: Floats, theta: float) -> None:
        if not len(places := np.flatnonzero(chosen & converged)):
            return
        rival = new_batch(batch.held[places])
        rival.coefficients[:], rival.theta[:] = starts[places], theta
        own = frequencies[places] if len(frequencies) else frequencies
        fit_batch(spare, rival, own, tolerance, errors, patient)
        better = rival.misfit < batch.misfit[places] - CLEARLY_BETTER
        put(batch, places[better], rows_of(rival, better))

    try_from(batch.theta > LARGE_THETA, np.full(batch.held.shape, np.nan), 1.0)
    try_from(poisson.misfit < batch.misfit + NEARLY, poisson.coefficients, HUGE_THETA)
