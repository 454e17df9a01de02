"""A quadratic that lies below the misfit near a fit, and so bounds every submodel at once.

Let H be the Hessian at the fit. A change δ of the coefficients with δ'Hδ <= r² moves row i's η by
at most r √(x_i' H⁻¹ x_i). Over that range the row's loss lies above a parabola, and if its
curvature has a single peak, the parabola need only be checked at the middle and the two ends. The
parabolas add up to a quadratic under the misfit. Beyond r the misfit, being convex, is at least
the quadratic's least value on the boundary.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Flags, Floats
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.rows import CURVATURE, ETA, EXCESS, SCORE, WEIGHT

STRETCH = 1.7  # r² over the rise that is to be proved, to allow for the flatter curvature
WIDEST_SWING = 3.0  # of η, in a typical row; past this the parabolas are too flat to be of use
LEAST_SWING = 1e-3  # keeps the parabolas clear of rounding


class Quadratic(NamedTuple):
    """Dropping the columns S raises the misfit by at least min(`rise`, b_S' V_SS⁻¹ b_S) - `dip`."""

    b: Floats
    v: Floats
    rise: float
    dip: float


def quadratic_floor(
    data: Prepared, table: Floats, held: Flags, coefficients: Floats, rise: float
) -> Quadratic | None:
    """For the held columns of a well-conditioned fit, aiming to prove rises of up to `rise`."""
    z, beta = data.x[held], coefficients[held]
    beta[0] += coefficients @ data.centre
    eta = table[ETA] = beta @ z + data.problem.offset
    table[WEIGHT] = data.problem.weights
    data.evaluate(table)
    excess, score, curvature = table[[EXCESS, SCORE, CURVATURE]]
    factor, failed = lapack.dpotrf(_cross_products(z, curvature), lower=True)
    if failed:
        return None
    whiten = lapack.dtrtri(factor, lower=True)[0]
    z = whiten @ z  # in these coordinates H is the identity
    spread = np.sqrt(np.einsum("ij,ij->j", z, z))
    radius = min(np.sqrt(STRETCH * rise), WIDEST_SWING * data.eta_unit / spread.mean())
    swing = np.maximum(radius * spread, LEAST_SWING * data.eta_unit)
    for change in swing, -swing:
        table[ETA] = eta + change
        data.evaluate(table)
        curvature = np.minimum(curvature, 2 * (table[EXCESS] - excess + score * change) / swing**2)
    values, vectors, failed = lapack.dsyevd(_cross_products(z, curvature.clip(0)))
    if failed or not values[0] > 0:
        return None
    root = vectors / np.sqrt(values)
    slope, root = z @ score @ root, whiten.T @ root
    # The fit's slope is not quite 0, so the quadratic's lowest point is a little to one side.
    boundary = (np.sqrt(values[0]) * radius - np.sqrt(slope @ slope)).clip(0) ** 2
    return Quadratic(beta + root @ slope, root @ root.T, boundary, slope @ slope)


def _cross_products(z: Floats, weights: Floats) -> Floats:
    weighted = z * np.sqrt(weights)
    return weighted @ weighted.T
