"""Maximising a partial likelihood, plain or with Firth's penalty."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.basis import Basis, orthonormal_basis
from shortlist.kinds.cox.partial import Partial, Point
from shortlist.runtime.progress import checkpoint

TOLERANCE = 1e-13  # of the gain that a step promises, in rows of average weight
ROUNDING = 1e-13  # a rise in the loss of this share is no rise
FLAT = 1e-8  # an eigenvalue of the information, in events for each row, that may be on its way to 0
LEAST_EIGENVALUE = 1e-15
RANK_TOLERANCE = 1e2  # times the usual one: centring has already cost some digits
INVOLVED = 1e-7  # of a redundant column, the share that makes another its partner
ITERATIONS, HALVINGS = 300, 40
LONGEST_STEP = 10.0  # in the linear predictor, beyond the distance already gone


class Position(NamedTuple):
    """In the coordinates of the likelihood's basis."""

    place: Floats
    point: Point
    objective: float  # the loss, with any penalty
    slope: Floats  # downhill
    root: Floats  # of the inverse information
    converged: bool = False


@dataclass(frozen=True, eq=False)
class Likelihood:
    sets: Partial
    basis: Basis
    offset: Floats
    firth: bool = False

    @classmethod
    def of(cls, sets: Partial, x: Floats, offset: Floats, firth: bool = False) -> "Likelihood":
        basis = orthonormal_basis(np.ascontiguousarray(sets.centred(x).T), False, RANK_TOLERANCE)
        return cls(sets, basis, offset, firth)

    def coefficients(self, place: Floats) -> Floats:
        """Of the design's columns."""
        return self.basis.transform.T @ place

    def at(self, place: Floats) -> Position:
        z = self.basis.z.T
        point = self.sets.at(z @ place + self.offset)
        values, vectors = np.linalg.eigh(point.information(z))
        values = np.maximum(values, LEAST_EIGENVALUE * self.sets.weights.mean())
        root, objective, residuals = vectors / np.sqrt(values), point.loss, point.residuals
        if self.firth:
            objective -= np.log(values).sum() / 2
            residuals = residuals + point.firth_residuals(z @ root)
        return Position(place, point, objective, residuals @ z, root)

    def may_be_unbounded(self, reached: Position) -> bool:
        flat = (reached.root**2).sum() * self.sets.weights.mean() * FLAT > 1
        return not self.firth and (flat or not reached.converged)

    def maximum(
        self, start: Floats | None = None, fixed: Floats | None = None, tolerance: float = TOLERANCE
    ) -> Position:
        """By Newton's method. The rows of `fixed` are contrasts that keep their starting values."""
        here = self.at(np.zeros(len(self.basis.z)) if start is None else start)
        tolerance *= self.sets.weights.mean()
        for _ in range(ITERATIONS):
            checkpoint()
            pull = here.slope @ here.root
            if fixed is not None:
                barred = np.linalg.qr((fixed @ here.root).T)[0]
                pull -= barred @ (pull @ barred)
            gain = float(pull @ pull)
            ahead = self._along(here, here.root @ pull) if gain > tolerance**2 else None
            if ahead is None or gain < tolerance:
                return (ahead or here)._replace(converged=gain < 1e4 * tolerance)
            here = ahead
        return here

    def _along(self, here: Position, step: Floats) -> Position | None:
        """A better position in the step's direction, if there is one."""
        noise = ROUNDING * (abs(here.objective) + np.abs(here.point.eta) @ self.sets.weights)
        longest = LONGEST_STEP + np.ptp(here.point.eta)
        step = step * longest / max(np.ptp(step @ self.basis.z), longest)
        for _ in range(HALVINGS):
            ahead = self.at(here.place + step)
            if ahead.objective <= here.objective + noise:
                break
            step = step / 2
        else:
            return None
        # The information leaves out the penalty's curvature, so full steps may zigzag.
        gain, overshoot = here.slope @ step, -ahead.slope @ step
        if self.firth and overshoot > gain / 4 > 0:
            shorter = self.at(here.place + step * gain / (gain + overshoot))
            return shorter if shorter.objective <= ahead.objective + noise else ahead
        return ahead

    @property
    def entangled(self) -> Flags:
        """The columns that take part in a dependence."""
        basis, used = self.basis, self.basis.independent
        to_basis = np.linalg.inv(basis.transform[:, used])
        parts = np.abs(basis.null[:, used]) * np.linalg.norm(to_basis, axis=1)
        entangled = ~used
        entangled[used] = (parts > INVOLVED * parts.sum(axis=1, keepdims=True)).any(axis=0)
        return entangled
