"""Maximising a generalised linear model's likelihood, plain or with Firth's penalty."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Flags, Floats
from shortlist.errors import ShortlistError
from shortlist.families.family import Family
from shortlist.kernels.reduce import triangular_factor
from shortlist.kernels.separation import Separation, find_separation
from shortlist.models.firth import Determinant
from shortlist.models.quasi_newton import ROUNDING, settle
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import checkpoint

TOLERANCE = 1e-14  # of the gain that a step promises, as a share of the deviance
NEARLY_EXACT = 1e-9  # a row's misfit, as a share of the deviance, at which it may be separated
NEARBY = 1.0  # a gain below which Firth's fit needs no new decomposition
ITERATIONS = 300
HALVINGS = 40
LONGEST_STEP = 30.0  # in the linear predictor, where means saturate
RUNNING_OFF = 0.3, 0.45  # on the way to infinity, each step's gain is about 1/e of the last
LEAP, LEAP_BELOW = 6.0, 1e-3  # such steps taken at once, when the gain is below this share
FAINT = 1e-14  # the share of a weight at which rounding hides it
CELLS_AT_ONCE = 2**15  # they stay in the processor's cache


class Point(NamedTuple):
    coefficients: Floats
    eta: Floats
    deviance: float
    objective: float  # the deviance, with any penalty
    scores: Floats  # each row's slope of the log-likelihood, with any penalty
    curvatures: Floats  # without the penalty
    converged: bool = False


@dataclass(frozen=True, eq=False)
class Likelihood:
    x: Floats  # of full rank
    y: Floats
    weights: Floats
    offset: Floats
    family: Family
    firth: bool = False

    def part(self, rows: Flags, columns: Flags) -> "Likelihood":
        x = self.x if columns.all() else self.x[:, columns]
        if rows.all():
            return replace(self, x=x)
        y, weights, offset = self.y[rows], self.weights[rows], self.offset[rows]
        return replace(self, x=x[rows], y=y, weights=weights, offset=offset)

    def at(self, coefficients: Floats) -> Point:
        eta = self.x @ coefficients + self.offset
        deviance, objective, scores, curvatures = self._by_row(eta)
        return Point(
            coefficients, eta, float(deviance), float(objective), scores, self.weights * curvatures
        )

    def at_each(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """A `quasi_newton.Evaluate`."""
        objectives, slopes = np.empty(len(coefficients)), np.empty(coefficients.shape)
        step = 1 + CELLS_AT_ONCE // (1 + len(self.y))
        for start in range(0, len(coefficients), step):
            checkpoint()
            part = slice(start, start + step)
            _, objectives[part], scores, _ = self._by_row(
                coefficients[part] @ self.x.T + self.offset
            )
            slopes[part] = scores @ self.x
        return objectives, slopes

    def scale(self, point: Point) -> float:
        """What changes in deviance are measured against."""
        return point.deviance + 0.1 * float(self.weights.mean() if len(self.weights) else 1)

    def information(self, eta: Floats) -> Floats:
        """Each row's working weight."""
        return self.weights * self.family.derivatives(self.y, eta)[3]

    def root(self, eta: Floats) -> Floats:
        """A root of the information matrix's inverse."""
        return _root(self.x, _floored(self.information(eta)))

    def maximum(self, start: Floats | None = None, free: Flags | None = None) -> Point:
        """By Newton's method, with only the `free` coefficients moving from `start`."""
        x = self.x if free is None else self.x[:, free]
        moving = np.ones(x.shape[1], bool) if free is None else free
        point, gain, hurry = self._first_point(x, moving, start), np.inf, self.firth
        if not x.size:
            return point._replace(converged=True)
        for _ in range(ITERATIONS):
            weights = _floored(np.maximum(point.curvatures, FAINT * abs(point.scores)))
            step, before, scale = np.zeros(len(moving)), gain, self.scale(point)
            step[moving], gain = _regress(x, point.scores / weights, weights)
            if hurry and gain < NEARBY:  # steps that ignore the penalty's curvature are slow
                root, hurry = np.zeros((len(moving), x.shape[1])), False
                root[moving] = _root(x, weights)
                (best,), _ = settle(self.at_each, point.coefficients, root, TOLERANCE * scale)
                if np.isfinite(best).all():
                    return self.at(best)._replace(converged=True)
            running_off = RUNNING_OFF[0] * before < gain < RUNNING_OFF[1] * before
            leap = running_off and 100 * TOLERANCE < gain / scale < LEAP_BELOW
            ahead = self._along(point, step, LEAP if leap else 1.0)
            if ahead is None:
                return point._replace(converged=gain < ROUNDING * scale)
            point = ahead
            if gain < TOLERANCE * self.scale(point):
                return point._replace(converged=True)
        return point

    def separation(self, reached: Point) -> Separation | None:
        """`reached` is where fitting stopped. It narrows down the rows that can be separated."""
        sides = self.family.edge(self.y)
        if reached.converged:
            misfits = self.weights * abs(self.y - self.family.link.mean(reached.eta))
            sides *= misfits < NEARLY_EXACT * self.scale(reached)
        return find_separation(self.x, sides, reached.coefficients)

    def _by_row(self, eta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The deviance, objective, scores and unweighted curvatures. The rows are the last axis."""
        loss, score, curvature, information, _, tilt = self.family.derivatives(self.y, eta)
        deviance = np.maximum(2 * (loss - self._saturated) @ self.weights, 0.0)
        if not self.firth:
            return deviance, deviance, self.weights * score, curvature
        working = np.atleast_2d(_floored(self.weights * information, FAINT))
        penalty, spread = self._determinant(working)
        scores = self.weights * (score + spread.reshape(eta.shape) * tilt / 2)
        return deviance, deviance - penalty.reshape(eta.shape[:-1]), scores, curvature

    @lazy
    def _saturated(self) -> Floats:
        return self.family.saturated(self.y)

    @lazy
    def _determinant(self) -> Determinant:
        return Determinant(self.x)

    def _first_point(self, x: Floats, moving: Flags, start: Floats | None) -> Point:
        """The best of the caller's start, a regression on the data, and a constant mean."""
        given = np.zeros(len(moving)) if start is None else start
        if not x.size:
            return self.at(given)
        points = [] if start is None else [self.at(start)]
        fixed = self.x @ np.where(moving, 0.0, given) + self.offset
        means = self.family.start(self.y, self.weights)
        for mu in (means, np.full(len(means), np.average(means, weights=self.weights))):
            eta, guess = self.family.link.of_mean(mu), given.copy()
            guess[moving] = _regress(x, eta - fixed, self.information(eta))[0]
            points.append(self.at(guess))
        valid = [point for point in points if np.isfinite(point.objective)]
        if not valid:
            raise NoValidFit(
                f"With the {self.family.link.name} link this model gives impossible means. "
                'Add an intercept, or use link="log".'
            )
        return min(valid, key=lambda point: point.objective)

    def _along(self, point: Point, step: Floats, length: float) -> Point | None:
        """A better point in the step's direction, if there is one."""
        noise = ROUNDING * self.scale(point)
        for _ in range(HALVINGS):
            ahead = self.at(point.coefficients + length * step)
            if ahead.objective <= point.objective + noise * (length <= 1):
                return ahead
            moved = np.abs(ahead.eta - point.eta).max()
            length = min(1.0, length * (min(0.5, LONGEST_STEP / moved) if moved > 0 else 0.5))
        return None


class NoValidFit(ShortlistError):
    """No coefficients were found whose means the family allows."""


def _floored(weights: Floats, share: float = FAINT**2) -> Floats:
    """So that rounding error never outweighs a row that is fitted almost exactly."""
    least = share * weights.max(axis=-1, keepdims=True, initial=FAINT**10)
    return np.maximum(weights, least)


def _root(x: Floats, weights: Floats) -> Floats:
    """Of the inverse of X'WX."""
    if not x.size:
        return np.zeros((0, 0))
    count = x.shape[1]
    return np.triu(lapack.dtrtri(triangular_factor(x, weights, weights)[:count, :count])[0])


def _regress(x: Floats, target: Floats, weights: Floats) -> tuple[Floats, float]:
    """The weighted least-squares coefficients, and the sum of squares that they explain."""
    count = x.shape[1]
    r = triangular_factor(x, target, weights)
    diagonal = np.arange(count)
    r[diagonal, diagonal] += r[diagonal, diagonal] == 0  # a column with no weight stays put
    projected = r[:count, -1]
    return lapack.dtrtrs(r[:count, :count], projected)[0], float(projected @ projected)
