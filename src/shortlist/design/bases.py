"""Transforms that learn from the training rows: scalings, polynomials and natural splines."""

from dataclasses import dataclass

import numpy as np

from shortlist import limits
from shortlist.arrays import Floats
from shortlist.design.calls import Call
from shortlist.errors import ShortlistError

CUBIC = 3


@dataclass(frozen=True)
class Scaling:
    centre: float
    spread: float

    def __call__(self, x: Floats) -> Floats:
        return (x - self.centre) / self.spread


@dataclass(frozen=True)
class Polynomials:
    """Polynomials that are orthonormal over the training rows, by their three-term recurrence."""

    shifts: tuple[float, ...]
    norms: tuple[float, ...]  # of each polynomial before it is scaled, from degree 0

    @classmethod
    def learn(cls, x: Floats, degree: int) -> "Polynomials":
        shifts, norms = np.zeros(degree), np.full(degree + 1, np.sqrt(len(x)))
        before, current = np.zeros_like(x), np.full_like(x, 1 / norms[0])
        for k in range(degree):
            shifts[k] = x @ current**2
            raised = (x - shifts[k]) * current - norms[k] * before
            norms[k + 1] = np.linalg.norm(raised)
            before, current = current, raised / norms[k + 1]
        return cls(tuple(shifts.tolist()), tuple(norms.tolist()))

    def __call__(self, x: Floats) -> Floats:
        basis = np.empty((len(x), len(self.shifts)), order="F")
        before, current = np.zeros_like(x), np.full_like(x, 1 / self.norms[0])
        for k, shift in enumerate(self.shifts):
            raised = (x - shift) * current - self.norms[k] * before
            before, current = current, raised / self.norms[k + 1]
            basis[:, k] = current
        return basis


@dataclass(frozen=True)
class NaturalSpline:
    """Cubic between the boundary knots and straight beyond them, in the basis of R's ns()."""

    knots: tuple[float, ...]  # the boundary knots, and the others between them

    @classmethod
    def at_quantiles(cls, x: Floats, df: int, low: float, high: float) -> "NaturalSpline":
        inside = x[(x >= low) & (x <= high)]
        inner = np.quantile(inside if len(inside) else [low, high], np.arange(1, df) / df)
        # As R does, move a knot that ties have put on a boundary an eighth of the way inwards.
        inner[inner == low] = low + (inner[inner > low].min(initial=high) - low) / 8
        inner[inner == high] = high - (high - inner[inner < high].max(initial=low)) / 8
        return cls((low, *inner.tolist(), high))

    def __call__(self, x: Floats) -> Floats:
        from scipy.interpolate import BSpline

        ends = (self.knots[0], self.knots[-1])
        padded = np.pad(self.knots, CUBIC, mode="edge")
        splines = np.eye(len(padded) - CUBIC - 1)[:, 1:]  # the intercept stands for the first
        curvature = BSpline(padded, splines, CUBIC)(ends, nu=2)
        straight_at_ends = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
        natural = BSpline(padded, splines @ straight_at_ends, CUBIC)
        nearest = np.clip(x, *ends)
        return natural(nearest) + (x - nearest)[:, None] * natural(nearest, nu=1)


def scale(call: Call) -> Floats:
    def setting(name: str, learned: float, unchanged: float) -> float:
        if (given := call.option(name)) and isinstance(given[0], float):
            return given[0]
        return learned if call.flag(name, True) else unchanged

    def learn() -> Scaling:
        known = call.known(x)
        centre = setting("center", float(known.mean()), 0.0)
        spread = float(np.linalg.norm(known - centre) / np.sqrt(len(known) - 1.0))
        return Scaling(centre, setting("scale", spread, 1.0))

    x = call.numbers()
    return call.learned(learn)(x)


def poly(call: Call) -> Floats:
    def learn() -> Polynomials:
        known, degree = call.known(x), call.count("degree")
        if degree >= (distinct := len(np.unique(known))):
            raise ShortlistError(
                f"{call.node.label} needs more than {degree} different values, and has {distinct}. "
                "Lower the degree."
            )
        return Polynomials.learn(known, degree)

    x = call.numbers()
    if call.flag("raw", False):
        return x[:, None] ** np.arange(1, call.count("degree") + 1)
    return call.learned(learn)(x)


def ns(call: Call) -> Floats:
    def learn() -> NaturalSpline:
        known, label = call.known(x), call.node.label
        ends = call.option_numbers("Boundary.knots") if "Boundary.knots" in call.given else known
        low, high = float(ends.min()), float(ends.max())
        if low == high:
            raise ShortlistError(f"{label} needs at least two different values.")
        if "knots" not in call.given:
            return NaturalSpline.at_quantiles(known, call.count("df"), low, high)
        knots = sorted(call.option_numbers("knots").tolist())
        if not low < knots[0] <= knots[-1] < high or len(knots) > limits.LEVELS:
            raise ShortlistError(
                f"{label} takes up to {limits.LEVELS:,} knots between {low:g} and {high:g}."
            )
        return NaturalSpline((low, *knots, high))

    x = call.numbers()
    return call.learned(learn)(x)
