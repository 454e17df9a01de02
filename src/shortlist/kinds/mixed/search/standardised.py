"""What the fitters of linear mixed models share: well-scaled columns, and the way back."""

import math
from typing import Any

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import forward_solve
from shortlist.kernels.basis import orthonormal_basis
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.fitter import Fits
from shortlist.kernels.subsets import BASE, CONVERGED, NOT_CONVERGED
from shortlist.kinds.mixed.numerics.linear import MAXIMUM, Reduced
from shortlist.kinds.mixed.numerics.profiled import Profiled
from shortlist.runtime.progress import checkpoint

WELL_CONDITIONED = 1e-7  # the least pivot at which cross-products keep enough digits


class Standardised:
    """A model's columns, centred and scaled, with the way back from their subsets' fits."""

    def __init__(self, reduced: Reduced, owner: Ints, constant: float) -> None:
        self.raw, self.owner, self.base = reduced, owner, int((owner == BASE).sum())
        self.constant = constant  # in every loss: the weights' part
        columns, first = reduced.columns, reduced.columns[: self.base]
        self.means = (columns @ first.T / (first * first).sum(axis=1)).sum(axis=1)
        self.means[: self.base] = 0.0
        centred = columns - np.outer(self.means, first.sum(axis=0))
        self.units = np.linalg.norm(centred, axis=1)
        self.usable = self.units > 1e-13 * np.linalg.norm(columns, axis=1)
        self.units[~self.usable] = np.inf
        self.columns = centred / self.units[:, None]
        basis = orthonormal_basis(columns.copy(), bool(self.base))
        self.orthonormal, self.exact = basis.z, not basis.independent[-1]
        self._independent = bool(basis.independent[:-1][self.usable[:-1]].all())
        self._small = columns @ basis.z.T
        # The intercept of the raw columns, as a contrast of these columns' coefficients.
        self.lever = np.r_[np.ones(self.base), -self.means[self.base : -1]] / self.units[:-1]

    def without_redundant(self, held: Flags) -> Flags:
        for model in () if self._independent else held:
            model[model] = orthonormal_basis(self._small[:-1][model], bool(self.base)).independent
        return held

    def loss(self, log_rss: Floats | float) -> Any:
        """-2 log-likelihood, from the log of the scaled residual sum of squares."""
        rows = self.raw.rows
        return self.constant + rows * (
            log_rss + np.log(2 * np.pi * math.e * self.units[-1] ** 2 / rows)
        )

    def finish(self, fits: Fits, held: Flags) -> Fits:
        """In the data's units. A model that is not regular is fitted again, on its own basis."""
        scales = np.where(self.owner == BASE, self.units[-1], self.units[-1] / self.units[:-1])
        fits.coefficients[:] *= scales
        fits.coefficients[:, : self.base] += self.means[-1]
        fits.variances[:] *= scales**2
        fits.loss[:], fits.size[:] = self.loss(fits.loss), held.sum(axis=1) - self.base
        for model in np.flatnonzero(~fits.regular):
            checkpoint()
            own = Profiled(self.raw, held[model], bool(self.base))
            fits.loss[model], fits.status[model] = np.inf, NOT_CONVERGED
            fits.coefficients[model] = fits.variances[model] = 0.0
            if (found := own.best(MAXIMUM)).value < np.inf and not own.is_saturated(found):
                fits.loss[model] = self.constant + own.loss(found)
                fits.status[model] = CONVERGED if found.converged else NOT_CONVERGED
                fits.coefficients[model] = own.coefficients
                fits.variances[model] = own.rss / own.rows * (own.root**2).sum(axis=1)
        fits.deviance[:] = fits.loss
        return fits


@subroutine
def list_columns(model: Flags, places: Ints) -> int:
    """With the response last. Returns how many there are."""
    count = 0
    for column in range(len(model) + 1):
        places[count] = column
        count += column == len(model) or model[column]
    return count


@subroutine
def record(
    low: Floats,
    beta: Floats,
    held: Ints,
    lever: Floats,
    base: int,
    variance: float,
    fits: Fits,
    model: int,
) -> None:
    """`low` is the factor of X'V⁻¹X. It overwrites `beta`."""
    count = len(held) - 1
    for a in range(count):
        fits.coefficients[model, held[a]] = beta[a] if a >= base else 0.0
        if base:
            fits.coefficients[model, 0] += beta[a] * lever[held[a]]
    for a in range(count):
        for b in range(count):
            beta[b] = lever[held[b]] if a < base else a == b
        fits.variances[model, held[a]] = variance * forward_solve(low, beta, count)
