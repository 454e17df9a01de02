"""A quadratic that lies below the misfit near a fit, and so bounds every submodel at once.

For any G, a change δ of the coefficients with δ'Gδ <= r² moves row i's η by at most
r √(x_i' G⁻¹ x_i). Over that range the row's loss lies above a parabola that touches it at any one
point, and if its curvature has a single peak, the parabola need only be checked there and at the
two ends. The parabolas add up to a quadratic under the misfit. Beyond r the misfit, being convex,
is at least its least value on the boundary. That is highest if G is the quadratic's own Hessian, so
G is a guess at it.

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
GUESSES, FIRST_FLATNESS = 2, 0.6
STRETCH = 1.04  # of r, since G is only a guess
WIDEST_SWING = 5.0  # of η, in a typical row; past this the parabolas are too flat to be of use
SHARPNESS, CAUTION, CENTRING_STEPS = 1.3, 0.7, 3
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
        if not rise:
            return None
        widest = WIDEST_SWING * self.data.eta_unit
        guess, flatness = self._guess(rise, widest)
        if (whiten := _inverse_root(_gram(self.x, guess))) is None:
            return None
        z = blas.dtrmm(1.0, whiten, self.x.T, side=1, lower=1, trans_a=1).T  # here G is I
        spread = np.sqrt(np.einsum("ij,ij->j", z, z))
        radius = min(STRETCH * np.sqrt(rise), widest / spread.mean())
        ends = self._ends(radius * spread)
        gram, touch, step = _gram(z, self._curvature(self.fit, ends)), self.fit, np.zeros(len(z))
        least = lapack.dsyevr(gram, compute_v=0, range="I", il=1, iu=1)[0][0]
        # The fit's slope is not quite 0, which can lower the boundary a little.
        proved = least * radius**2 - 2 * radius * np.linalg.norm(z @ touch.score)
        if droppable is not None:
            unit = np.sqrt(flatness)
            step = unit * self._towards_good_models(unit * whiten, droppable, allowance, flatness)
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

    def _guess(self, rise: float, widest: float) -> tuple[Floats, float]:
        """The parabolas' curvatures if all rows swung alike, and their share of the fit's own."""
        information, flatness = self.fit.curvature.sum(), FIRST_FLATNESS
        for _ in range(GUESSES):
            swing = STRETCH * np.sqrt(rise * len(self.x) / (flatness * information))
            guess = self._curvature(self.fit, self._ends(min(swing, widest)))
            flatness = min(max(guess.sum() / information, MOST_SHRINKAGE), 1.0)
        return guess, flatness

    def _ends(self, swing: Floats | float) -> list[Rows]:
        return [self._at(self.fit.eta + side * swing) for side in (-1, 1)]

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
        """A step that shrinks each term, by the odds that a model which the floor spares holds it.

        A flat floor overrates what a term gains, so those odds are over 1 at the term's price.
        """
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
            odds = np.maximum(worth, 0.0) ** SHARPNESS / (CAUTION * flatness)
            ridge = own / np.maximum(odds, MOST_SHRINKAGE)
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
