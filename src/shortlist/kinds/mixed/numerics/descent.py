"""Minimising over variances: BFGS, a step at a time, so that Python and kernels can both drive it.

A parameter may be *folded*: its sign has no effect. Then 0 is stationary whether or not it is a
minimum, so an answer stands only once its Hessian shows no way down.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.compiling import kernel
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED
from shortlist.kernels.vectors import Record, dot
from shortlist.runtime.progress import checkpoint

GOING_ON = -1
STEPS, BACKTRACKS, BACKTRACK = 400, 25, 0.3
NOISE = 1e-13  # of a loss, relative
STALLED_GAIN = 1e-5  # a search that rounding stops this near the minimum has reached it
PRECISE, ROUGH = 1e-12, 1e-6  # gains at which to stop
WIDTH = 1e-4  # of differences
SADDLE = -1e-4  # curvature, below which a stationary point is left
ROUNDS, ESCAPE = 5, 0.1
SAME_PEAK, NEAR_ZERO = 1e-6, 1e-3

PROGRESS = np.dtype([("value", "f8"), ("gain", "f8"), ("taken", "i8"), ("refused", "i8")])

Function = Callable[[Floats, Floats], float]  # of a point; it fills in the gradient


class Walk(NamedTuple):
    point: Floats
    gradient: Floats
    previous: Floats  # the gradient where the last step began
    step: Floats
    image: Floats
    inverse: Floats  # of the Hessian, as far as it is known
    progress: Record

    @classmethod
    def at(cls, point: Floats, inverse: Floats) -> "Walk":
        a, b, c, d = np.zeros((4, len(point)))
        return cls(np.array(point), a, b, c, d, np.array(inverse, order="C"), np.zeros(1, PROGRESS))


class Minimum(NamedTuple):
    point: Floats
    value: float
    converged: bool
    hessian: Floats


@kernel
def advance(w: Walk, value: float, tolerance: float) -> int:
    """Given the value and gradient at the point, move it on. It stays put once converged."""
    at, step, count = w.progress[0], w.step, len(w.point)
    if at.taken and not value <= at.value + NOISE * abs(at.value):
        at.refused += 1
        for j in range(count):
            w.point[j] -= (1 - BACKTRACK) * step[j]
            step[j] *= BACKTRACK
        if at.refused < BACKTRACKS:
            return GOING_ON
        return CONVERGED if at.gain < STALLED_GAIN else NOT_CONVERGED
    if at.taken:
        change = w.previous
        for j in range(count):
            change[j] = w.gradient[j] - change[j]
        for j in range(count):
            w.image[j] = dot(w.inverse[j], change, count)
        bend = dot(step, change, count)
        stretch = 1 + dot(w.image, change, count) / bend
        for j in range(count):
            for k in range(count):
                mixed = stretch * step[j] * step[k] - step[j] * w.image[k] - w.image[j] * step[k]
                w.inverse[j, k] += mixed / bend if bend > 0 else w.inverse[j, k]
    longest = 1.0
    for j in range(count):
        step[j], w.previous[j] = -dot(w.inverse[j], w.gradient, count), w.gradient[j]
        longest = max(longest, abs(step[j]) / (1 + abs(w.point[j])))
    at.value, at.gain, at.refused = value, -dot(step, w.gradient, count), 0
    at.taken += 1
    if at.gain < tolerance and value < np.inf:
        return CONVERGED
    if at.taken == STEPS or not at.gain + value < np.inf:
        return CONVERGED if at.gain < STALLED_GAIN and value < np.inf else NOT_CONVERGED
    for j in range(count):
        step[j] /= longest
        w.point[j] += step[j]
    return GOING_ON


def descend(function: Function, start: Floats, hessian: Floats, tolerance: float) -> Minimum:
    """To a stationary point. The Hessian is a guess, and comes back as a better one."""
    walk, status = Walk.at(start, positive_inverse(hessian, start, 1e-3)), GOING_ON
    while status == GOING_ON:
        checkpoint()
        status = advance(walk, function(walk.point, walk.gradient), tolerance)
    if np.isfinite(walk.inverse).all():
        hessian = np.asarray(np.linalg.pinv(walk.inverse, hermitian=True), np.float64)
    return Minimum(walk.point, float(walk.progress["value"][0]), status == CONVERGED, hessian)


def minimise(function: Function, starts: Iterable[Floats], guess: Floats | None = None) -> Minimum:
    """The lowest of the minima that these starts lead to, with its Hessian."""
    best = None
    for start in starts:
        hessian = curvature(function, start, central=False) if guess is None else guess
        found = descend(function, start, hessian, ROUGH)
        if best is None or found.value < best.value - SAME_PEAK or not best.value < np.inf:
            best = found
    assert best is not None
    for _ in range(ROUNDS if best.value < np.inf else 0):
        hessian = curvature(function, best.point)
        values, vectors = np.linalg.eigh(hessian)
        saddle, reached = values[0] < SADDLE, best
        best = descend(function, best.point + ESCAPE * vectors[:, 0] * saddle, hessian, PRECISE)
        if not best.value < reached.value + SAME_PEAK:
            return reached._replace(hessian=hessian)
        if best.value > reached.value - 100 * ROUGH:
            return best._replace(hessian=hessian)
    return best._replace(converged=False)


def settled(function: Function, found: Minimum, folded: Flags) -> Minimum:
    """With the folded parameters that are all but 0 set to 0. It leaves the function there."""
    point, gradient = found.point.copy(), np.empty(len(found.point))
    point[folded & (np.abs(point) < NEAR_ZERO)] = 0.0
    if (value := function(point, gradient)) < found.value + ROUGH / 100:
        return found._replace(point=point, value=value)
    return found._replace(value=function(found.point, gradient))


def curvature(function: Function, point: Floats, central: bool = True) -> Floats:
    """The Hessian, from differences of the gradient."""
    count = len(point)
    above, below = np.zeros((2, count, count))
    widths = WIDTH * np.maximum(np.abs(point), 1.0)
    if not central:
        function(point, below[0])
        below[:] = below[0]
    for j, move in enumerate(np.diag(widths)):
        checkpoint()
        function(point + move, above[j])
        if central:
            function(point - move, below[j])
    hessian = np.nan_to_num((above - below) / (widths[:, None] * (1 + central)), posinf=0, neginf=0)
    return (hessian + hessian.T) / 2


def positive_inverse(hessian: Floats, point: Floats, least: float) -> Floats:
    """With every curvature taken as positive, and as `least` or more for the point's size."""
    sizes = np.maximum(np.abs(point), 1.0)
    values, vectors = np.linalg.eigh(hessian * np.outer(sizes, sizes))
    vectors *= sizes[:, None]
    return (vectors / np.maximum(np.abs(values), least)) @ vectors.T
