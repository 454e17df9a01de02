"""A `Fitter` for any smooth likelihood: Newton's method, started from the last larger fit.

A kind of model writes one `objective`, and names it in a subclass of `NewtonFitter`.
"""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numba.extending import register_jitable

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import (
    LEAST_PIVOT,
    TILE,
    back_solve,
    cholesky,
    forward_solve,
)
from shortlist.kernels.ancestors import count_ancestors, start_from_ancestor
from shortlist.kernels.basis import orthonormal_basis
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.fitter import Accuracy, Fits, Fitter
from shortlist.kernels.subsets import BASE, CONVERGED, NOT_CONVERGED, SEPARATED
from shortlist.kernels.vectors import Record, dot
from shortlist.runtime.lazy import lazy

# A step's *move* is the most that it can change a row's linear predictor.
SHORT_MOVE = 1e-2  # proves an estimate finite: on the way to infinity every step is far longer
PRECISE_MOVE = 1e-7  # for variances, which are taken before the last step
NEARBY = 0.1  # a move after which the last Hessian will do for one more step
LONGEST_MOVE = 5.0  # of one parameter, beyond the distance already gone
INFINITE_SHARE = 1e-3  # of the last move, for a parameter to count as going to infinity
LOSS_ERROR, FLAT = 1e-10, 1e-16  # relative: what is allowed, and what rounding hides
WELL_CONDITIONED = 1e-6  # the least relative pivot of a regular fit
LEAST_DAMPING, HARMLESS_DAMPING, MOST_DAMPING = 1e-12, 1e-8, 1e12
ITERATIONS, UPDATES_PER_HESSIAN = 200, 12
BACKTRACK, BACKTRACKS = 0.3, 40
FORWARD_MOVE, CENTRAL_MOVE = 1e-6, 1e-4  # for a Hessian from differences of the gradient
RANK_TOLERANCE = 1e4  # times the usual one, since a Hessian squares the condition number
ANCESTOR_CELLS = 2**20  # the memory for the Hessians that warm starts come from
GOING_ON = -1

PROGRESS = np.dtype(
    [
        ("value", "f8"),  # of the objective, where the last step began
        ("gain", "f8"),  # twice the fall that the last step promised
        ("move", "f8"),
        ("drift", "f8"),  # the moves since the Hessian was last computed
        ("pivot", "f8"),
        ("taken", "i8"),
        ("refused", "i8"),
        ("fresh", "?"),  # whether the Hessian is to be computed at the next point
    ]
)

# (data, held, beta, gradient, hessian, curvature) -> minus the log-likelihood
Objective = Callable[[Any, Ints, Floats, Floats, Floats, bool], float]


class Workspace(NamedTuple):
    cold: Floats
    reach: Floats
    shift: Floats
    has_hessian: bool
    updating: bool
    progress: Record
    held: Ints  # this and the next two: a chain of ancestors, and then the current model
    hessians: Floats
    betas: Floats
    factor: Floats
    step: Floats
    gradient: Floats
    previous: Floats  # the gradient where the last step began
    spare: Floats


def objective(function: Objective) -> Any:
    """Compile a likelihood, for `NewtonFitter.descent`.

    `function(data, held, beta, gradient, hessian, curvature)` returns minus the log-likelihood of
    the model in which parameter `held[j]` is `beta[j]` and the others are 0; inf or NaN where there
    is none. It fills `gradient[j]`, and if `curvature`, `hessian[j, k]` for k <= j. Both have spare
    room. It allocates nothing, and may call any `subroutine`.
    """
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "_nrt": False}
    evaluate = register_jitable(**options)(function)

    def fit_each(data: Any, w: Workspace, models: Flags, fits: Fits, accuracy: int) -> None:
        at, gradient, sides = w.progress[0], w.gradient, 1 + (accuracy == Accuracy.AVERAGING)
        for model in range(len(models)):
            depth, count = _start(w, models[model], fits.coefficients[model], accuracy)
            held, beta, hessian = w.held[depth, :count], w.betas[depth, :count], w.hessians[depth]
            status = GOING_ON
            while status == GOING_ON:
                value = evaluate(data, held, beta, gradient, hessian, at.fresh and w.has_hessian)
                if not (value < np.inf and (value <= at.value or at.move <= SHORT_MOVE)):
                    status = _retreat(w, held, beta)
                    continue
                for j in range(count if at.fresh and not w.has_hessian else 0):
                    here = beta[j]
                    width = (CENTRAL_MOVE if sides == 2 else FORWARD_MOVE) / w.reach[held[j]]
                    for side in range(sides):
                        beta[j] = here + (width if side == 0 else -width)
                        evaluate(data, held, beta, w.spare, hessian, at.fresh and w.has_hessian)
                        for k in range(j + 1):
                            forward = (w.spare[k] - gradient[k]) / width
                            hessian[j, k] = forward if side == 0 else (hessian[j, k] - forward) / 2
                    beta[j] = here
                status = _advance(w, held, beta, hessian, value, accuracy)
            _record(w, held, beta, status, fits, model)
            if not fits.regular[model]:
                w.held[depth, 0] = -1  # it must start no other fit

    # Each likelihood has cache files of its own.
    fit_each.__qualname__ = f"{function.__module__}.{function.__name__}"
    return staticmethod(kernel(fit_each))


class NewtonFitter(Fitter):
    """`cold` is a start for any model, and `reach` the most that a unit of each parameter can move
    a row's linear predictor. `columns` has a row for each parameter that a term owns, with what the
    base explains taken out; its rows are linearly dependent just where those parameters are.
    """

    descent: ClassVar[Any]  # the compiled `objective`
    has_hessian = True  # otherwise it comes from differences of the gradient
    updating = False  # where a Hessian costs many gradients: inherit one, and update it by BFGS

    def __init__(
        self, owner: Ints, rows: int, cold: Floats, reach: Floats, columns: Floats
    ) -> None:
        super().__init__(owner, rows)
        self.cold, self.reach, self.columns = cold, reach, columns
        self.owned = owner != BASE
        # If the objective centres its columns: what each parameter adds to each of the first few,
        # whose variances are then those of the sums.
        self.shift = np.zeros((0, len(owner)))
        self._data: Any = None
        self._workspace: Workspace | None = None

    @abstractmethod
    def data(self) -> Any:
        """The objective's first argument: a named tuple of arrays, with new scratch space."""

    def fork(self) -> Self:
        _ = self.usable, self._independent  # worked out once, for all forks
        other = copy.copy(self)
        other._data = other._workspace = None
        return other

    @lazy
    def usable(self) -> Flags:
        usable = ~self.owned
        usable[self.owned] = self.columns.any(axis=1)
        return usable

    def directions(self) -> Floats:
        return self.columns

    def size(self, inside: Flags) -> int:
        return int(np.count_nonzero(self._without_redundant(self.held(inside[None])) & self.owned))

    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        held = self._without_redundant(self.held(inside))
        fits = Fits.blank(*held.shape)
        fits.coefficients.fill(np.nan)
        if starts is not None:
            fits.coefficients[: len(starts)] = starts
        widest = int(held.sum(axis=1).max(initial=0))
        if self._data is None:
            self._data = self.data()
        if self._workspace is None or widest + TILE > len(self._workspace.step):
            self._workspace = self._new_workspace(widest)
        self.descent(self._data, self._workspace, held, fits, int(accuracy))
        fits.size[:], fits.deviance[:] = (held & self.owned).sum(axis=1), fits.loss
        return fits

    @lazy
    def _independent(self) -> bool:
        used = self.usable[self.owned]
        return bool(used.sum() <= self.columns.shape[1] and self._independent_of(used).all())

    def _independent_of(self, chosen: Flags) -> Flags:
        columns = np.ascontiguousarray(self.columns[chosen], np.float64)
        return orthonormal_basis(columns, False, RANK_TOLERANCE).independent

    def _without_redundant(self, held: Flags) -> Flags:
        for model in () if self._independent else held:
            model[model & self.owned] = self._independent_of(model[self.owned])
        return held

    def _new_workspace(self, width: int) -> Workspace:
        room = width + TILE
        depth = min(2 * width, ANCESTOR_CELLS // room**2 + 1) + 1
        cold, reach = (np.array(part, np.float64) for part in (self.cold, self.reach))
        chain = np.full((depth, room), -1), np.zeros((depth, room, room)), np.zeros((depth, room))
        traits = self.has_hessian, self.updating or not self.has_hessian, np.zeros(1, PROGRESS)
        scratch = np.zeros((room, room)), *np.zeros((4, room))
        return Workspace(cold, reach, self.shift, *traits, *chain, *scratch)


@subroutine
def _start(w: Workspace, model: Flags, given: Floats, accuracy: int) -> tuple[int, int]:
    """Set out a model after its ancestors. Returns its place there, and its count of parameters."""
    at, depth, count, total = w.progress[0], count_ancestors(w.held, model), 0, 0.0
    held, beta = w.held[depth], w.betas[depth]
    for parameter in range(len(model)):
        if model[parameter]:
            held[count], total = parameter, total + given[parameter]
            beta[count] = w.cold[parameter] if np.isnan(given[parameter]) else given[parameter]
            count += 1
    held[count] = -1
    at.value, at.move, at.drift, at.taken, at.refused = np.inf, np.inf, 1.0, 0, 0
    at.fresh = depth == 0 or not w.updating or (accuracy == Accuracy.AVERAGING and w.has_hessian)
    if depth > 0:
        wide, whole = w.held[depth - 1], w.hessians[depth - 1]
        if np.isnan(total):
            start_from_ancestor(wide, whole, w.betas[depth - 1], held[:count], beta, w.factor)
        if not at.fresh:
            _inherit(wide, whole, held[:count], w.hessians[depth])
    return depth, count


@subroutine
def _inherit(wide: Ints, whole: Floats, held: Ints, hessian: Floats) -> None:
    a = 0
    for j in range(len(held)):
        while wide[a] != held[j]:
            a += 1
        b = 0
        for k in range(j + 1):
            while wide[b] != held[k]:
                b += 1
            hessian[j, k] = whole[a, b]


@subroutine
def _retreat(w: Workspace, held: Ints, beta: Floats) -> int:
    """Shorten the last step; or if the start itself has no likelihood, start cold."""
    at = w.progress[0]
    for j in range(len(held)):
        beta[j] = beta[j] - (1 - BACKTRACK) * w.step[j] if at.taken else w.cold[held[j]]
        w.step[j] *= BACKTRACK
    at.move, at.refused, at.fresh = at.move * BACKTRACK, at.refused + 1, at.fresh or not at.taken
    return GOING_ON if at.refused < (BACKTRACKS if at.taken else 2) else NOT_CONVERGED


@subroutine
def _advance(
    w: Workspace, held: Ints, beta: Floats, hessian: Floats, value: float, accuracy: int
) -> int:
    """Take a step from a point that was accepted. Returns a status, or GOING_ON."""
    at, step, count = w.progress[0], w.step, len(held)
    if at.taken:
        at.drift += at.move
        if not at.fresh:
            _update(hessian, step, w.previous, w.gradient, w.spare, count)
    at.drift = 0.0 if at.fresh else at.drift
    damping = _factor(w, held, hessian)
    for j in range(count):
        step[j], w.previous[j] = -w.gradient[j], w.gradient[j]
    gain = forward_solve(w.factor, step, count)
    back_solve(w.factor, step, count)
    move = longest = gone = 0.0
    for j in range(count):
        own = abs(step[j]) * w.reach[held[j]]
        move, longest, gone = (
            move + own,
            max(longest, own),
            max(gone, abs(beta[j]) * w.reach[held[j]]),
        )
    share = min(1.0, (LONGEST_MOVE + gone) / longest)
    for j in range(count):
        step[j] *= share
        beta[j] += step[j]
    at.value, at.gain, at.move, at.taken, at.refused = value, gain, move * share, at.taken + 1, 0

    # What error a step leaves is about its gain, times how far the Hessian is out of date.
    size, sound = 2 * abs(value) + 1, damping <= HARMLESS_DAMPING
    tolerance = PRECISE_MOVE if accuracy == Accuracy.AVERAGING else SHORT_MOVE
    short = move <= tolerance or (move <= SHORT_MOVE and gain <= FLAT * size)
    close = gain * min(1.0, move + at.drift) <= LOSS_ERROR * size
    if sound and close and short and (at.fresh or accuracy == Accuracy.RANKING):
        return CONVERGED
    flat = gain <= LOSS_ERROR * size / 10
    if sound and flat and at.fresh and move > SHORT_MOVE:
        return SEPARATED
    if at.taken == ITERATIONS or not gain < np.inf:
        return NOT_CONVERGED
    if w.updating:
        nearly = move <= tolerance * 10 and accuracy != Accuracy.RANKING
        stuck = (flat and move > SHORT_MOVE) or gain <= FLAT * size
        at.fresh = nearly or stuck or not sound or at.taken % UPDATES_PER_HESSIAN == 0
    else:
        at.fresh = accuracy != Accuracy.RANKING or flat or move + at.drift > NEARBY
    return GOING_ON


@subroutine
def _update(
    hessian: Floats, step: Floats, change: Floats, gradient: Floats, image: Floats, count: int
) -> None:
    """BFGS, on a lower triangle. `change` comes in as the gradient before the step."""
    for j in range(count):
        change[j], image[j] = gradient[j] - change[j], dot(hessian[j], step, j + 1)
        for k in range(j):
            image[k] += hessian[j, k] * step[j]
    found, expected = dot(step, change, count), dot(step, image, count)
    for j in range(count if found > 0 and expected > 0 else 0):
        for k in range(j + 1):
            hessian[j, k] += change[j] * change[k] / found - image[j] * image[k] / expected


@subroutine
def _factor(w: Workspace, held: Ints, hessian: Floats) -> float:
    """Factor the Hessian, with its diagonal raised if need be. Returns by what share."""
    at, damping = w.progress[0], 0.0
    while damping < MOST_DAMPING:
        positive = True
        for j in range(len(held)):
            for k in range(j):
                w.factor[j, k] = hessian[j, k]
            w.factor[j, j] = hessian[j, j] + damping * (abs(hessian[j, j]) + w.reach[held[j]] ** 2)
            positive &= w.factor[j, j] > 0
        at.pivot = cholesky(w.factor, w.factor, len(held))
        if positive and at.pivot > LEAST_PIVOT:
            break
        damping = max(10 * damping, LEAST_DAMPING)
    return damping


@subroutine
def _record(w: Workspace, held: Ints, beta: Floats, status: int, fits: Fits, model: int) -> None:
    at, count, failed = w.progress[0], len(held), status == NOT_CONVERGED
    fits.status[model], fits.loss[model] = status, 2 * at.value - (0.0 if failed else at.gain)
    fits.regular[model] = status == CONVERGED and at.pivot > WELL_CONDITIONED
    for parameter in range(fits.coefficients.shape[1]):
        fits.coefficients[model, parameter] = 0.0
    for j in range(count):
        fits.coefficients[model, held[j]] = beta[j] if np.isfinite(beta[j]) else 0.0
        if status == SEPARATED and abs(w.step[j]) * w.reach[held[j]] > INFINITE_SHARE * at.move:
            fits.infinite[model, held[j]] = 1.0 if w.step[j] > 0 else -1.0
        elif not failed:
            for k in range(count):
                w.spare[k] = (k == j) + (w.shift[j, held[k]] if j < len(w.shift) else 0.0)
            fits.variances[model, held[j]] = forward_solve(w.factor, w.spare, count)
