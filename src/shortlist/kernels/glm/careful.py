"""Fits the models that plain Newton steps give up on: redundant, ill-conditioned or separated.

It works in an orthonormal basis, and leaves out the separated rows, which add nothing to the
misfit in the limit. What remains has a finite estimate.
"""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.glm.basis import Basis, orthonormal_basis
from shortlist.kernels.glm.newton import PRECISE, fit_batch
from shortlist.kernels.glm.peaks import fit_highest
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.rows import INFORMATION
from shortlist.kernels.glm.separation import Separation, complete, no_separation
from shortlist.kernels.glm.solver import Batch, new_batch
from shortlist.kernels.subsets import CONVERGED, SEPARATED

REMEMBERED = 16  # separations; those that need the fewest columns are kept
INVOLVED = 1e-8  # the share of a combination of columns below which one takes no part in it
CERTAIN_ETA = 36.0  # past ± this, a mean is at its limit to rounding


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
    """Remembers separations: any model with the columns that cause one is separated too."""

    def __init__(self, data: Prepared, table: Floats) -> None:
        self.data, self.table = data, table
        self.causes = np.zeros((0, data.width), bool)
        self.separations: list[Separation] = []

    def known_separated(self, held: Flags) -> Flags:
        """Models by remembered separations: whether the model has all of the cause."""
        return ~(~held @ self.causes.T)

    def fit(self, held: Flags) -> CarefulFit:
        data = self.data
        whole = orthonormal_basis(data.copy_columns(held), data.intercept)
        used = held.copy()
        used[held] = whole.independent
        columns, known = data.copy_columns(used), self._recall(held)
        whole = rest = whole._replace(transform=whole.transform[:, whole.independent])
        if known.rows.any():
            rest = orthonormal_basis(columns * ~known.rows, data.intercept)
        fit, separation = self._newton(rest, known, patient=False), known
        if fit.status[0] != CONVERGED:
            separation, rest = complete(known, rest, columns, data.intercept, data.sides)
            fit = self._newton(rest, separation, patient=True)

        coefficients, variances, infinite = np.zeros((3, data.width))
        coefficients[used] = fit.coefficients[0] @ rest.transform
        status, rows = int(fit.status[0]), separation.rows
        if status == CONVERGED:
            weighted = orthonormal_basis(rest.z * np.sqrt(self.table[INFORMATION]), False, 0.0)
            variances[used] = ((weighted.transform @ rest.transform) ** 2).sum(axis=0)
        if rows.any():
            status = SEPARATED if status == CONVERGED else status
            direction = whole.z @ separation.push @ whole.transform
            lengths = np.sqrt(np.einsum("ij,ij->i", columns, columns))
            undetermined = _involved(rest.null, lengths).any(axis=0)
            infinite[used] = np.where(direction < 0, -1, 1) * undetermined
            direction *= undetermined
            eta = (coefficients[used] @ columns + data.problem.offset)[rows]
            far = np.max((CERTAIN_ETA * data.sides[rows] - eta) / separation.push[rows], initial=0)
            coefficients[used] += far * direction
            if separation is not known:
                used[used] = _involved(direction, lengths)
                self._remember(used, separation)
        numbers = fit.misfit[0], fit.pearson[0], fit.theta[0]
        return CarefulFit(coefficients, variances, infinite, len(columns), *numbers, status)

    def _newton(self, basis: Basis, separation: Separation, patient: bool) -> Batch:
        solver = self.data.basis_solver(self.table, basis.z, self._start(basis))
        batch = new_batch(np.ones((1, len(basis.z)), bool))
        settings = 1.0 - separation.rows[None], PRECISE, True, patient
        fit_highest(solver, batch, *settings)
        if solver.profiled and batch.status[0] == CONVERGED:
            fit_batch(solver, batch, *settings)  # leaves the table at the higher peak
        return batch

    def _start(self, basis: Basis) -> Floats:
        data, z, offset = self.data, basis.z, self.data.problem.offset
        if data.profiled:  # a start that fits loosely, as peaks.py expects
            return z.sum(axis=1) * data.level
        if not data.likelihood.positive:
            return z @ (data.likelihood.link(data.family.starting_means()) - offset)
        start = z.sum(axis=1) * data.level
        if (start @ z + offset > 0).all():
            return start
        # Coefficients that raise every η are what would separate a response of all ones.
        unit = basis._replace(transform=np.eye(len(z)))
        rows, push = complete(no_separation(data.rows), unit, z, False, np.ones(data.rows))[0]
        return z @ push * np.max((data.eta_unit - offset[rows]) / push[rows], initial=0)

    def _recall(self, held: Flags) -> Separation:
        rows, push = no_separation(self.data.rows)
        for k in np.flatnonzero(self.known_separated(held)):
            rows |= self.separations[k].rows
            push += self.separations[k].push
        return Separation(rows, push)

    def _remember(self, cause: Flags, separation: Separation) -> None:
        push = separation.push / abs(separation.push).max()
        causes = np.vstack([cause, self.causes])
        separations = [Separation(separation.rows, push), *self.separations]
        kept = np.argsort(causes.sum(axis=1), kind="stable")[:REMEMBERED]
        self.causes, self.separations = causes[kept], [separations[k] for k in kept]


def _involved(combinations: Floats, lengths: Floats) -> Flags:
    parts = abs(combinations) * lengths
    return parts > INVOLVED * parts.max(axis=-1, keepdims=True)
