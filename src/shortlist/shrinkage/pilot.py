"""The lasso fit that debiasing starts from, as a weighted linear model.

Its penalty has the least leave-one-out error, which the leverages give without a refit. So it
depends neither on a seed nor on the order of the rows.
"""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.runtime.lazy import lazy
from shortlist.shrinkage.grid import penalty_grid
from shortlist.shrinkage.problem import Standardised

STEPS = 24  # penalties for each hundredfold fall
FALLS = (1, 2, 3)  # the path goes further only while its end is its best
ACCURACY = 1e-7
MOST_FREEDOM = 0.6  # of the rows; nearer saturation, the residuals say too little
FULL_LEVERAGE = 1e-6


@dataclass(frozen=True, eq=False)
class Pilot:
    rows: Standardised
    units: list[Ints]  # the clusters, or single rows: for each size, units by their rows
    penalty: float
    coefficients: Floats  # of the standardised columns

    @lazy
    def _eta(self) -> Floats:
        return self.rows.z @ self.coefficients + self.rows.offset

    @lazy
    def roots(self) -> Floats:
        """Of the working weights."""
        return np.sqrt(self.rows.information(self._eta))

    @lazy
    def residuals(self) -> Floats:
        """The working ones, weighted."""
        return self.rows.scores(self._eta) / self.roots

    @lazy
    def _lengths(self) -> Floats:
        return np.sqrt(np.add.reduceat(self.coefficients**2, self.rows.edges[:-1]))

    @lazy
    def active(self) -> Flags:
        """By column."""
        return np.repeat(self._lengths > 0, np.diff(self.rows.edges)) | ~self.rows.penalised

    @lazy
    def columns(self) -> Floats:
        """The active ones, weighted."""
        return self.rows.z[:, self.active] * self.roots[:, None]

    @lazy
    def inverse_curvature(self) -> Floats:
        """Of the penalised loss, in the active columns."""
        rows, curvature = self.rows, self.columns.T @ self.columns
        places = np.cumsum(self.active) - 1
        for group in np.flatnonzero((rows.strengths > 1) & (self._lengths > 0)):
            own = slice(*rows.edges[group : group + 2])
            direction = self.coefficients[own] / self._lengths[group]
            across = np.eye(len(direction)) - np.outer(direction, direction)
            bend = self.penalty * rows.strengths[group] / self._lengths[group]
            curvature[np.ix_(places[own], places[own])] += bend * across
        return np.asarray(np.linalg.pinv(curvature, 1e-10, hermitian=True), np.float64)

    @lazy
    def sensitivity(self) -> Floats:
        """How far each active coefficient follows each weighted response: rows by columns."""
        return self.columns @ self.inverse_curvature

    @lazy
    def freedom(self) -> float:
        return float(np.vdot(self.sensitivity, self.columns))

    def stretched(self, power: float) -> Floats:
        """The residuals, divided by this power of each unit's share that the fit did not absorb.

        1 gives the residuals of a fit without the unit, and ½ those of HC2 and CR2.
        """
        stretched = np.empty_like(self.residuals)
        for members in self.units:
            leverages, axes = np.linalg.eigh(self.sensitivity[members] @ self.columns[members].mT)
            spare = np.where(leverages < 1 - FULL_LEVERAGE, 1 - leverages, np.inf)
            along = np.einsum("uij,ui->uj", axes, self.residuals[members]) / spare**power
            stretched[members] = np.einsum("uij,uj->ui", axes, along)
        return stretched

    def held_out_deviance(self) -> float:
        with np.errstate(all="ignore"):
            eta = self._eta - (self.stretched(1) - self.residuals) / self.roots
            (deviance,) = self.rows.objective.deviances(eta[None], self.rows.weights)
        return float(np.nan_to_num(deviance, nan=np.inf))


def pilot_of(rows: Standardised, clusters: Ints) -> Pilot:
    units = _units(clusters)
    first, unpenalised = penalty_grid(rows, 1.0, 1)[0], (~rows.penalised).sum()
    most = unpenalised + MOST_FREEDOM * (len(rows.y) - unpenalised)
    for falls in FALLS:
        penalties = np.geomspace(first, first / 100**falls, falls * STEPS + 1)
        solved, converged = rows.solve(penalties, 1.0, ACCURACY)
        best, least = Pilot(rows, units, first, solved[0]), np.inf
        for penalty, coefficients in zip(penalties[converged], solved[converged], strict=True):
            pilot = Pilot(rows, units, penalty, coefficients)
            if pilot.freedom > most:
                break
            if (deviance := pilot.held_out_deviance()) < least:
                best, least = pilot, deviance
        if best.penalty > penalties[-1]:
            break
    return best


def _units(codes: Ints) -> list[Ints]:
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts = np.cumsum(sizes) - sizes
    return [
        order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 0])
    ]
