"""Fits any list of models: by plain Newton steps where those succeed, and otherwise carefully."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.glm.careful import CarefulFitter
from shortlist.kernels.glm.defects import NONE, Defects
from shortlist.kernels.glm.newton import SHORT_STEP
from shortlist.kernels.glm.peaks import fit_highest
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.solver import Batch, new_batch, put, take
from shortlist.kernels.rows import PRIOR_WEIGHT
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED, SEPARATED
from shortlist.runtime.progress import checkpoint

LEADING = 1e9  # above any Wald statistic that matters
FIRST_BATCH = 32  # batches start small, so that defects are learned before many models meet them
NO_FREQUENCIES = np.zeros((0, 0))


class Fits(NamedTuple):
    """A row for each model. It begins with the fields of a solver.Batch."""

    held: Flags
    coefficients: Floats
    variances: Floats
    misfit: Floats
    pearson: Floats
    theta: Floats
    status: Ints
    size: Ints
    loss: Floats
    infinite: Floats  # models by columns: the sign of an infinite coefficient, and otherwise 0
    quick: Flags  # whether the careful path was not needed

    @property
    def batch(self) -> Batch:
        return Batch._make(self[: len(Batch._fields)])


class Fitter:
    """Each fit helps the next, so each search or task has a fitter of its own, and repeats exactly.

    `pause` is called with the number of models fitted, every few hundredths of a second. It may
    raise an exception to stop the work.
    """

    def __init__(
        self, data: Prepared, base: int, pause: Callable[[float], None] = checkpoint
    ) -> None:
        self.data, self.base, self.pause = data, base, pause
        self.table = data.losses.table()
        self.defects = Defects(data)
        self.careful = CarefulFitter(data, self.table, self.defects)
        self.solver = data.solver(self.table, 0, data.ceiling)
        self.width = 0  # that the solver has room for

    def fit(
        self,
        held: Flags,
        starts: Floats | None = None,
        tolerance: float = SHORT_STEP,
        errors: bool = False,
    ) -> Fits:
        """The first models may have `starts`. Others start from an earlier one that holds them."""
        size, count = held.sum(axis=1), len(held)
        fits = Fits(
            *new_batch(held), size, np.empty(count), np.zeros(held.shape), size <= self.data.rows
        )
        if starts is not None:
            fits.coefficients[: len(starts)] = starts
        widest = min(int(size.max(initial=0)), self.data.rows)
        if widest > self.width:
            self.solver = self.data.solver(self.table, widest, self.data.ceiling)
            self.width = widest
        first, step = 0, min(FIRST_BATCH, self.data.models_per_call(widest))
        while first < count:
            whole = first == 0 and count <= step  # spares a small search the slicing
            part = fits if whole else take(fits, slice(first, first + step))
            self._fit_part(part, tolerance, errors)
            first, step = first + step, min(2 * step, self.data.models_per_call(widest))
        fits.loss[:] = self.data.losses.loss(fits.misfit)
        fits.size[:] -= self.base
        return fits

    def strengths(self, coefficients: Floats, variances: Floats) -> Floats:
        """Wald statistics. An infinite coefficient has none: it leads, by how far it moves η."""
        leading = LEADING * abs(coefficients) * self.data.reach
        return np.divide(coefficients**2, variances, out=leading, where=variances > 0)

    def _fit_part(self, fits: Fits, tolerance: float, errors: bool) -> None:
        if not self.defects.known and fits.quick.all():
            fit_highest(self.solver, fits.batch, NO_FREQUENCIES, tolerance, errors, False)
        else:
            places = self.defects.in_models(fits.held)
            for place in np.unique(places).tolist():
                chosen = np.flatnonzero((places == place) & fits.quick)
                self._fit_alike(fits, chosen, place, tolerance, errors)
        fits.quick[fits.status == NOT_CONVERGED] = False
        hard = (~fits.quick).nonzero()[0].tolist()
        for k in hard:
            fit = self.careful.fit(fits.held[k])
            fits.coefficients[k], fits.variances[k], fits.infinite[k], fits.size[k] = fit[:4]
            fits.misfit[k], fits.pearson[k], fits.theta[k], fits.status[k] = fit[4:]
            self.pause(1)
        self.pause(len(fits.held) - len(hard))

    def _fit_alike(
        self, fits: Fits, chosen: Ints, place: int, tolerance: float, errors: bool
    ) -> None:
        """Fit models that share one known defect, or have none."""
        batch = take(fits.batch, chosen)
        if place == NONE:
            fit_highest(self.solver, batch, NO_FREQUENCIES, tolerance, errors, False)
        else:
            defect, weights = self.defects.known[place], self.data.problem.weights
            batch.held[:, defect.spare] = False
            self.table[PRIOR_WEIGHT] = weights * ~defect.separation.rows
            fit_highest(self.solver, batch, NO_FREQUENCIES, tolerance, errors, False)
            self.table[PRIOR_WEIGHT] = weights
            fits.size[chosen] -= defect.lost_rank
            if defect.infinite.any():
                done = batch.status == CONVERGED
                batch.coefficients[done] = defect.send_far(self.data, batch.coefficients[done])
                batch.variances[:, defect.infinite != 0] = 0.0
                batch.status[done], fits.infinite[chosen] = SEPARATED, defect.infinite
        put(fits.batch, chosen, batch)
