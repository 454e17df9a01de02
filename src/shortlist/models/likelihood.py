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

TOLERANCE = 1e-14  # of the gain that a step promises, as a share of the deviance
ROUNDING = 1e-11  # a rise in deviance of this share is no rise
NEARLY_EXACT = 1e-9  # a row's misfit, as a share of the deviance, at which it may be separated
ITERATIONS = 300
HALVINGS = 40
LONGEST_STEP = 30.0  # in the linear predictor, where means saturate


class Point(NamedTuple):
    coefficients: Floats
    eta: Floats
    mu: Floats
    deviance: float
    objective: float  # the deviance, with any penalty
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
        with np.errstate(divide="ignore"):
            mu = self.family.link.mean(eta)
            deviance = objective = self.family.deviance(self.y, mu, self.weights)
            if self.firth:
                objective -= 2 * np.log(np.abs(np.diagonal(self.factor(eta)))).sum()
        return Point(coefficients, eta, mu, deviance, objective)

    def scale(self, point: Point) -> float:
        """What changes in deviance are measured against."""
        return point.deviance + 0.1 * float(self.weights.mean() if len(self.weights) else 1)

    def information(self, eta: Floats) -> Floats:
        """Each row's working weight."""
        link = self.family.link
        return self.weights * link.slope(eta) ** 2 / self.family.variance(link.mean(eta))

    def factor(self, eta: Floats) -> Floats:
        """The triangular root of the information matrix."""
        count = self.x.shape[1]
        return triangular_factor(self.x, eta, self.information(eta))[:count, :count]

    def root(self, eta: Floats) -> Floats:
        """A root of the information matrix's inverse."""
        return np.triu(lapack.dtrtri(self.factor(eta))[0]) if self.x.size else np.zeros((0, 0))

    def working_residuals(self, point: Point) -> Floats:
        """Times the working weights, these are the rows' slopes of the log-likelihood."""
        residuals = (self.y - point.mu) / self.family.link.slope(point.eta)
        if self.firth:
            # The penalty's slope is leverage times half that of the log working weight.
            spread = ((self.x @ self.root(point.eta)) ** 2).sum(axis=1)
            ahead, behind = self.information(point.eta + 1e-4), self.information(point.eta - 1e-4)
            residuals = residuals + spread * np.log(ahead / behind) / 4e-4
        return residuals

    def maximum(self, start: Floats | None = None, free: Flags | None = None) -> Point:
        """By Fisher scoring, with only the `free` coefficients moving from `start`."""
        x = self.x if free is None else self.x[:, free]
        moving = np.ones(x.shape[1], bool) if free is None else free
        point = self._first_point(x, moving, start)
        if not x.size:
            return point._replace(converged=True)
        for _ in range(ITERATIONS):
            step = np.zeros(len(moving))
            step[moving], gain = _regress(
                x, self.working_residuals(point), self.information(point.eta)
            )
            ahead = self._along(point, step, gain)
            if ahead is None:
                return point._replace(converged=gain < ROUNDING * self.scale(point))
            point = ahead
            if gain < TOLERANCE * self.scale(point):
                return point._replace(converged=True)
        return point

    def separation(self, reached: Point) -> Separation | None:
        """`reached` is where fitting stopped. It narrows down the rows that can be separated."""
        sides = self.family.edge(self.y)
        if reached.converged:
            sides *= self.weights * abs(self.y - reached.mu) < NEARLY_EXACT * self.scale(reached)
        return find_separation(self.x, sides, reached.coefficients)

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

    def _along(self, point: Point, step: Floats, gain: float) -> Point | None:
        """A better point in the step's direction, if there is one."""
        length, noise = 1.0, ROUNDING * self.scale(point)
        for _ in range(HALVINGS):
            ahead = self.at(point.coefficients + length * step)
            if ahead.objective <= point.objective + noise:
                break
            moved = np.abs(ahead.eta - point.eta).max()
            length *= min(0.5, LONGEST_STEP / moved) if moved > 0 else 0.5
        else:
            return None
        # Where the observed information exceeds the expected, full steps zigzag. The slope at the
        # far end tells how much shorter the step should be.
        slopes = self.working_residuals(ahead) * self.information(ahead.eta)
        overshoot = -float(slopes @ (ahead.eta - point.eta)) / length
        if overshoot > gain / 4:
            shorter = self.at(point.coefficients + length * gain / (gain + overshoot) * step)
            if shorter.objective <= ahead.objective + noise:
                return shorter
        return ahead


class NoValidFit(ShortlistError):
    """No coefficients were found whose means the family allows."""


def _regress(x: Floats, target: Floats, weights: Floats) -> tuple[Floats, float]:
    """The weighted least-squares coefficients, and the sum of squares that they explain."""
    count = x.shape[1]
    r = triangular_factor(x, target, weights)
    diagonal = np.arange(count)
    r[diagonal, diagonal] += r[diagonal, diagonal] == 0  # a column with no weight stays put
    projected = r[:count, -1]
    return lapack.dtrtrs(r[:count, :count], projected)[0], float(projected @ projected)
