"""Fits any list of models: by plain Newton steps where those succeed, and otherwise carefully."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.glm.careful import CarefulFitter
from shortlist.kernels.glm.newton import SHORT_STEP
from shortlist.kernels.glm.peaks import fit_highest
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.solver import Batch, Solver, new_batch
from shortlist.kernels.subsets import CONVERGED
from shortlist.runtime.progress import checkpoint

NO_FREQUENCIES = np.zeros((0, 0))


class Fits(NamedTuple):
    """A row for each model. The first seven fields are a solver.Batch."""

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
    plain: Flags  # whether plain Newton steps succeeded


class Fitter:
    """Each fit helps the next, so each search or task has a fitter of its own, and repeats exactly.

    `pause` is called with the number of models fitted, every few hundredths of a second. It may
    raise an exception to stop the work.
    """

    def __init__(
        self, data: Prepared, base: int, pause: Callable[[float], None] = checkpoint
    ) -> None:
        self.data, self.base, self.pause = data, base, pause
        self.table = data.family.table()
        self.careful = CarefulFitter(data, self.table)
        self.solver: Solver | None = None
        self.width = -1

    def fit(
        self,
        held: Flags,
        starts: Floats | None = None,
        tolerance: float = SHORT_STEP,
        errors: bool = False,
    ) -> Fits:
        """The first models may have `starts`. Others start from an earlier one that holds them."""
        batch, size = new_batch(held), held.sum(axis=1)
        if starts is not None:
            batch.coefficients[: len(starts)] = starts
        widest = min(int(size.max(initial=0)), self.data.rows)
        if self.solver is None or widest > self.width:
            self.solver, self.width = (
                self.data.solver(self.table, widest, self.data.ceiling),
                widest,
            )
        infinite, plain = np.zeros(held.shape), size <= widest
        step = self.data.models_per_call(widest)
        for first in range(0, len(held), step):
            part = slice(first, first + step)
            if self.careful.separations:
                plain[part] &= ~self.careful.known_separated(held[part]).any(axis=1)
            if len(held) <= step and plain.all():
                fit_highest(self.solver, batch, NO_FREQUENCIES, tolerance, errors, False)
            else:
                self._fit_some(batch, first + np.flatnonzero(plain[part]), tolerance, errors)
            plain[part] &= batch.status[part] == CONVERGED
            hard = (~plain[part]).nonzero()[0]
            for k in hard + first if len(hard) else ():
                fit = self.careful.fit(held[k])
                batch.coefficients[k], batch.variances[k], infinite[k], size[k] = fit[:4]
                batch.misfit[k], batch.pearson[k], batch.theta[k], batch.status[k] = fit[4:]
                self.pause(1)
            self.pause(min(step, len(held) - first) - len(hard))
        return Fits(*batch, size - self.base, self.data.family.loss(batch.misfit), infinite, plain)

    def _fit_some(self, batch: Batch, chosen: Ints, tolerance: float, errors: bool) -> None:
        some = Batch(*(field[chosen] for field in batch))
        fit_highest(self.solver, some, NO_FREQUENCIES, tolerance, errors, False)
        for field, results in zip(batch[1:], some[1:], strict=True):
            field[chosen] = results
