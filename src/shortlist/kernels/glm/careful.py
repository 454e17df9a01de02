"""Fits the models that plain Newton steps give up on: redundant, ill-conditioned or separated.

It works in an orthonormal basis, and leaves out the separated rows, which add nothing to the
misfit in the limit. What remains has a finite estimate.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlist.arrays import Flags, Floats
from shortlist.kernels.basis import Basis, orthonormal_basis
from shortlist.kernels.glm.defects import Defect, Defects, PerfectRows
from shortlist.kernels.glm.newton import PRECISE, fit_batch
from shortlist.kernels.glm.peaks import fit_highest
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.solver import Batch, new_batch
from shortlist.kernels.rows import INFORMATION
from shortlist.kernels.separation import separated_rows
from shortlist.kernels.subsets import CONVERGED, SEPARATED

# The shares of a combination of columns above which a column may, and must, be a true part of it.
POSSIBLY, SURELY = 1e-13, 1e-8


class CarefulFit(NamedTuple):
    coefficients: Floats  # finite even under separation: they then reproduce the limit's means
    variances: Floats
    infinite: Floats  # the sign of each infinite coefficient, and otherwise 0
    rank: int
    misfit: float
    pearson: float
    theta: float
    status: int


class CarefulFitter:
    def __init__(self, data: Prepared, table: Floats, defects: Defects) -> None:
        self.data, self.table, self.defects = data, table, defects

    def fit(self, held: Flags) -> CarefulFit:
        data, separation = self.data, self.defects.separation_in(held)
        whole = orthonormal_basis(data.copy_columns(held), data.intercept)
        used = self._by_column(held, whole.independent)
        columns = data.copy_columns(used)
        rest = whole._replace(transform=whole.transform[:, whole.independent])
        if separation.rows.any():
            rest = orthonormal_basis(columns * ~separation.rows, data.intercept)
        fit = self._newton(rest, separation, patient=False)
        if fit.status[0] != CONVERGED:
            if further := self._further(separation, rest, columns, fit.coefficients[0]):
                separation = further
                rest = orthonormal_basis(columns * ~separation.rows, data.intercept)
            fit = self._newton(rest, separation, patient=True)

        coefficients = self._by_column(used, fit.coefficients[0] @ rest.transform)
        variances, status = np.zeros(data.width), int(fit.status[0])
        if status == CONVERGED:
            weighted = orthonormal_basis(rest.z * np.sqrt(self.table[INFORMATION]), False, 0.0)
            variances[used] = ((weighted.transform @ rest.transform) ** 2).sum(axis=0)
        defect = self._defect(held, whole, rest, separation)
        if defect.spare.any() and status == CONVERGED:
            self.defects.remember(defect)
        if separation.rows.any():
            coefficients = defect.send_far(data, coefficients)
            variances[defect.infinite != 0] = 0.0
            status = SEPARATED if status == CONVERGED else status
        numbers = fit.misfit[0], fit.pearson[0], fit.theta[0]
        return CarefulFit(coefficients, variances, defect.infinite, len(columns), *numbers, status)

    def _further(
        self, known: PerfectRows, rest: Basis, columns: Floats, reached: Floats
    ) -> PerfectRows | None:
        """With any other separated rows. `rest` is the basis on those that are not yet known."""
        others, found = ~known.rows, known.rows.copy()
        basis, sides = rest.z.T[others], self.data.sides[others]
        found[others], direction = separated_rows(basis, sides, rest.condition, reached)
        if not found[others].any():
            return None
        push = direction @ rest.transform @ columns * found
        # The rows found before had no say in this direction, so their own push must outweigh it.
        outweigh = 2 * np.max(-push[known.rows] / known.push[known.rows], initial=0.5)
        return PerfectRows(found, outweigh * known.push + push)

    def _defect(self, held: Flags, whole: Basis, rest: Basis, separation: PerfectRows) -> Defect:
        """From the model's basis on all the rows, and on those that are not separated."""
        used = self._by_column(held, whole.independent)
        cause, spare = self._involved(whole.null, held, POSSIBLY), held & ~used
        infinite, direction = np.zeros((2, self.data.width))
        if separation.rows.any():
            # A coefficient is infinite if the other rows do not determine it.
            undetermined = self._involved(rest.null, used, SURELY)
            separation = separation._replace(push=separation.push / abs(separation.push).max())
            direction[held] = whole.z @ separation.push @ whole.transform * undetermined[held]
            infinite = np.where(direction < 0, -1.0, 1.0) * undetermined
            cause |= self._involved(rest.null, used, POSSIBLY)
            spare[used] = ~rest.independent
        return Defect(cause, spare, infinite, direction, separation, len(whole.null))

    def _involved(self, combinations: Floats, columns: Flags, share: float) -> Flags:
        """The columns that make up more than this share of any of the combinations."""
        if not len(combinations):
            return np.zeros_like(columns)
        data = self.data
        parts = abs(combinations) * data.spreads[columns]
        involved = parts > share * parts[:, data.intercept :].max(axis=1, keepdims=True, initial=0)
        if data.intercept:  # it offsets the others' means, so it is measured against those too
            means = abs(combinations) @ abs(data.centre[columns])
            involved[:, 0] &= parts[:, 0] > share * means
        return self._by_column(columns, involved.any(axis=0))

    def _by_column(self, chosen: Flags, values: NDArray[Any]) -> NDArray[Any]:
        spread = np.zeros(self.data.width, values.dtype)
        spread[chosen] = values
        return spread

    def _newton(self, basis: Basis, separation: PerfectRows, patient: bool) -> Batch:
        solver = self.data.basis_solver(self.table, basis.z, self._start(basis))
        batch = new_batch(np.ones((1, len(basis.z)), bool))
        settings = (~separation.rows[None]).astype(np.float64), PRECISE, True, patient
        fit_highest(solver, batch, *settings)
        if solver.profiled and batch.status[0] == CONVERGED:
            fit_batch(solver, batch, *settings)  # leaves the table at the higher peak
        return batch

    def _start(self, basis: Basis) -> Floats:
        data, z, offset = self.data, basis.z, self.data.problem.offset
        if data.profiled:  # a start that fits loosely, as peaks.py expects
            return z.sum(axis=1) * data.level
        if not data.likelihood.positive:
            means = data.family.start(data.problem.y, data.problem.weights)
            return z @ (data.family.link.of_mean(means) - offset)
        start = z.sum(axis=1) * data.level
        if (start @ z + offset > 0).all():
            return start
        # Coefficients that raise every η are what would separate a response of all ones.
        rows, direction = separated_rows(z.T, np.ones(data.rows), basis.condition)
        push = direction @ z[:, rows]
        return direction * np.max((data.eta_unit - offset[rows]) / push, initial=0)
