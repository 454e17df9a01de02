"""Newton's method, for a loss that need not be convex or have a least value."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kinds.responses.numerics.model import Model, Point

SETTLED = 1e-10  # twice the fall that a last step may promise
ROUNDING = 1e-13  # of the loss, and of the largest curvature
LONGEST_MOVE = 4.0  # of a row's predictor in one step, beyond half the distance already gone
ITERATIONS, HALVINGS = 200, 30
SAME_PEAK = 1e-5  # in the log-likelihood


class Peak(NamedTuple):
    point: Floats
    at: Point  # before the last step, which is too short to matter
    converged: bool


def curvatures(hessian: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues made positive, so that every step goes downhill, and their vectors."""
    values, vectors = np.linalg.eigh(hessian)
    values = np.abs(values)
    return np.maximum(values, ROUNDING / 100 * values.max(initial=1.0)), vectors


def descend(
    model: Model, point: Floats, free: Floats | None = None, settled: float = SETTLED
) -> Peak:
    """Within the span of the orthonormal columns `free`."""
    free, at = np.eye(model.size) if free is None else free, model.at(point)
    for _ in range(ITERATIONS if at.loss < np.inf else 0):
        values, vectors = curvatures(free.T @ at.hessian @ free)
        slopes = at.gradient @ free @ vectors
        step, gain = -free @ (vectors @ (slopes / values)), slopes @ (slopes / values)
        noise = ROUNDING * (abs(at.loss) + abs(model.constant) + model.weights.sum())
        move = np.abs(model.predictors(step)).max()
        if gain < settled + noise / 1000:
            return Peak(point + step * (move < settled**0.25), at, True)
        if move > LONGEST_MOVE:
            step *= min(1.0, (LONGEST_MOVE + np.abs(model.predictors(point)).max() / 2) / move)
        for _ in range(HALVINGS):
            if (ahead := model.at(point + step)).loss <= at.loss + noise:
                break
            step /= 2
        else:
            return Peak(point, at, bool(gain < SAME_PEAK))
        point, before, at = point + step, at, ahead
        if before.loss - at.loss < noise / 100 and gain < SAME_PEAK / 100:
            return Peak(point, at, True)
    return Peak(point, at, False)


def highest_peak(model: Model) -> tuple[Peak, bool]:
    """From every start. Also whether they led to different peaks."""
    peaks = [descend(model, start) for start in model.starts]
    losses = np.array([peak.at.loss for peak in peaks])
    least = losses <= losses.min() + SAME_PEAK
    best = min(np.flatnonzero(least), key=lambda k: not peaks[k].converged)
    return peaks[best], not least.all()
