"""Transforms that learn from the training rows: scalings, polynomials and natural splines."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Floats

CUBIC = 3


@dataclass(frozen=True)
class Scaling:
    centre: float
    spread: float

    def __call__(self, x: Floats) -> Floats:
        return (x - self.centre) / self.spread


@dataclass(frozen=True, eq=False)
class Polynomials:
    """Polynomials that are orthonormal over the training rows, by their three-term recurrence."""

    shifts: Floats
    norms: Floats  # of each polynomial before it is scaled, from degree 0

    @classmethod
    def learn(cls, x: Floats, degree: int) -> "Polynomials":
        shifts, norms = np.zeros(degree), np.full(degree + 1, np.sqrt(len(x)))
        before, current = np.zeros_like(x), np.full_like(x, 1 / norms[0])
        for k in range(degree):
            shifts[k] = x @ current**2
            raised = (x - shifts[k]) * current - norms[k] * before
            norms[k + 1] = np.linalg.norm(raised)
            before, current = current, raised / norms[k + 1]
        return cls(shifts, norms)

    def __call__(self, x: Floats) -> Floats:
        basis = np.empty((len(x), len(self.shifts)), order="F")
        before, current = np.zeros_like(x), np.full_like(x, 1 / self.norms[0])
        for k, shift in enumerate(self.shifts):
            raised = (x - shift) * current - self.norms[k] * before
            before, current = current, raised / self.norms[k + 1]
            basis[:, k] = current
        return basis


@dataclass(frozen=True, eq=False)
class NaturalSpline:
    """Cubic between the boundary knots and straight beyond them, in the basis of R's ns()."""

    knots: Floats  # the boundary knots, and the others between them

    @classmethod
    def at_quantiles(cls, x: Floats, df: int, low: float, high: float) -> "NaturalSpline":
        inside = x[(x >= low) & (x <= high)]
        inner = np.quantile(inside if len(inside) else [low, high], np.arange(1, df) / df)
        # As R does, move a knot that ties have put on a boundary an eighth of the way inwards.
        inner[inner == low] = low + (inner[inner > low].min(initial=high) - low) / 8
        inner[inner == high] = high - (high - inner[inner < high].max(initial=low)) / 8
        return cls(np.r_[low, inner, high])

    def __call__(self, x: Floats) -> Floats:
        from scipy.interpolate import BSpline

        ends = self.knots[[0, -1]]
        padded = np.pad(self.knots, CUBIC, mode="edge")
        splines = np.eye(len(padded) - CUBIC - 1)[:, 1:]  # the intercept stands for the first
        curvature = BSpline(padded, splines, CUBIC)(ends, nu=2)
        straight_at_ends = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
        natural = BSpline(padded, splines @ straight_at_ends, CUBIC)
        nearest = np.clip(x, *ends)
        return natural(nearest) + (x - nearest)[:, None] * natural(nearest, nu=1)
