"""A quadratic that lies below the misfit near a fit, and so bounds every submodel at once.

Let H be the Hessian at the fit. A change δ of the coefficients with δ'Hδ <= r² moves row i's η by
at most r √(x_i' H⁻¹ x_i). Over that range the row's loss lies above a parabola that touches it at
any one point, and if its curvature has a single peak, the parabola need only be checked there and
at the two ends. The parabolas add up to a quadratic under the misfit. Beyond r the misfit, being
convex, is at least its least value on the boundary.

The quadratic is exact where it touches, so it is best made to touch among the good submodels.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.fitter import Floor
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.rows import CURVATURE, ETA, EXCESS, SCORE, WEIGHT

# These change the speed and never the answer.
FIRST_STRETCH, STRETCH = 1.3, 1.17  # of r², for the parabolas being flatter than the Hessian
WIDEST_SWING = 4.0  # of η, in a typical row; past this the parabolas are too flat to be of use
MIDWAY, BLUR, CENTRING_STEPS = 0.55, 4.5, 3
LEAST_SWING = 1e-3  # keeps the parabolas clear of rounding
MOST_SHRINKAGE = 1e-3
DEEPEST_DIP = 1e4  # a floor so far from the misfit would be lost in rounding


class Rows(NamedTuple):
    """The rows' losses and derivatives at one η."""

    eta: Floats
    excess: Floats
    score: Floats
    curvature: Floats


class Parabolas:
    """For the `held` columns of one well-conditioned fit."""

    def __init__(self, data: Prepared, table: Floats, held: Flags, coefficients: Floats) -> None:
        self.data, self.table, self.held = data, table, np.flatnonzero(held)
        self.x, self.beta = data.x[held], coefficients[held]
        self.beta[0] += coefficients @ data.centre
        table[WEIGHT] = data.problem.weights
        self.fit = self._at(self.beta @ self.x + data.problem.offset)

    def floor(self, allowance: Floats, droppable: Ints | None) -> Floor | None:
        """`allowance` is in the misfit, by the number of columns dropped.

        `droppable` has each held column's term, or -1 if that stays. Without it, the floor touches
        at the fit itself.
        """
        rise = allowance[allowance < np.inf].max(initial=0)
        if not rise or (whiten := _inverse_root(_gram(self.x, self.fit.curvature))) is None:
            return None
        z = blas.dtrmm(1.0, whiten, self.x.T, side=1, lower=1, trans_a=1).T  # here H is I
        squares = np.einsum("ij,ij->j", z, z)
        spread, radius = np.sqrt(squares), np.sqrt(FIRST_STRETCH * rise)
        widest = WIDEST_SWING * self.data.eta_unit / spread.mean()
        for last in False, False, True:
            radius = min(radius, widest)
            ends = [self._at(self.fit.eta + side * radius * spread) for side in (-1, 1)]
            curvature = self._curvature(self.fit, ends)
            flatness = np.clip(curvature @ squares / len(z), MOST_SHRINKAGE, 1 - MOST_SHRINKAGE)
            if last or radius == widest or flatness * radius**2 > STRETCH * rise:
                break
            radius = STRETCH * np.sqrt(rise / flatness)
        gram, touch, step = _gram(z, curvature), self.fit, np.zeros(len(z))
        least = lapack.dsyevr(gram, compute_v=0, range="I", il=1, iu=1)[0][0]
        # The fit's slope is not quite 0, which can lower the boundary a little.
        proved = least * radius**2 - 2 * radius * np.linalg.norm(z @ touch.score)
        if droppable is not None:
            step = self._towards_good_models(whiten, droppable, allowance, flatness)
            touch = self._at(self.fit.eta + step @ z)
            gram = _gram(z, self._curvature(touch, ends))
        if (root := _inverse_root(gram)) is None:
            return None
        slope, root = root @ (z @ touch.score), root @ whiten
        dip = slope @ slope - 2 * (touch.excess - self.fit.excess).sum()
        if not abs(dip) < DEEPEST_DIP:
            return None
        allowance = np.where(allowance < max(proved, 0.0), allowance + dip, np.inf)
        return Floor(self.held, self.beta + step @ whiten + slope @ root, root.T @ root, allowance)

    def _at(self, eta: Floats) -> Rows:
        self.table[ETA] = eta
        self.data.evaluate(self.table)
        return Rows(eta, *self.table[[EXCESS, SCORE, CURVATURE]])

    def _curvature(self, touch: Rows, ends: list[Rows]) -> Floats:
        """Of parabolas that touch the rows' losses, and stay under them as far as both ends."""
        curvature = touch.curvature
        for end in ends:
            change = end.eta - touch.eta
            far = abs(change) > LEAST_SWING * self.data.eta_unit
            bend = 2 * (end.excess - touch.excess + touch.score * change)
            mean = np.divide(bend, change**2, out=end.curvature.copy(), where=far)
            curvature = np.minimum(curvature, mean)
        return np.maximum(curvature, 0.0)

    def _towards_good_models(
        self, whiten: Floats, droppable: Ints, allowance: Floats, flatness: float
    ) -> Floats:
        """A step that takes weak terms to 0, and terms on the edge of their price halfway there."""
        free, usable = droppable >= 0, allowance[np.isfinite(allowance)]
        price = (usable[-1] - usable[0]) / max(len(usable) - 1, 1)
        directions, b, terms = whiten[:, free], self.beta[free], droppable[free]
        if not price > 0 or (root := _inverse_root(directions.T @ directions)) is None:
            return np.zeros(len(free))
        information, ridge, widths = root.T @ root, np.zeros(len(b)), np.bincount(terms)[terms]
        pull, shrunk, variances = information @ b, b, (directions**2).sum(axis=0)
        for _ in range(CENTRING_STEPS):
            own = 1 / variances - ridge  # a column's information, given the others' shrinkage
            worth = np.bincount(terms, (shrunk / variances) ** 2 / own)[terms] / (price * widths)
            kept = MIDWAY + np.log(np.maximum(worth, MOST_SHRINKAGE)) / -(BLUR * np.log(flatness))
            ridge = own * (1 / np.clip(kept, MOST_SHRINKAGE, 1) - 1)
            if (root := _inverse_root(information + np.diag(ridge))) is None:
                break
            shrunk, variances = root @ pull @ root, (root**2).sum(axis=0)
        return directions @ (information @ (shrunk - b))


def _gram(z: Floats, weights: Floats) -> Floats:
    weighted = z * np.sqrt(weights)
    return weighted @ weighted.T


def _inverse_root(matrix: Floats) -> Floats | None:
    """The lower triangle R for which R'R is the inverse, if the matrix is positive definite."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    return (
        None if failed or not np.isfinite(factor[-1, -1]) else lapack.dtrtri(factor, lower=True)[0]
    )
