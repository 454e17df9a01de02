"""Rows in standardised columns, and their penalised fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.family_objective import FamilyObjective
from shortlist.core.kind import objective_of
from shortlist.core.objective import Objective
from shortlist.design.design import Design
from shortlist.design.response import Response
from shortlist.families.registry import family_named
from shortlist.kernels.penalised.path import Schedule, solve_path
from shortlist.kernels.penalised.state import PenalisedLoss
from shortlist.kernels.rows import Loss
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import Advance, checkpoint
from shortlist.shrinkage.basis import Basis, standardise
from shortlist.shrinkage.terms import Terms

# By how much the optimality conditions may be missed, as a share of the residuals' spread.
EXACT = 1e-10  # of the residuals' spread: how closely a fit meets its optimality conditions
ROUNDING = 1e-13
BEYOND_ALL = 1e150  # a penalty that keeps nothing
CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Standardised:
    objective: Objective
    terms: Terms
    basis: Basis
    z: Floats  # in Fortran order
    y: Floats
    weights: Floats  # they sum to 1
    offset: Floats
    observations: int  # the rows that these stand for
    level: float = 0.0  # taken out of a Gaussian response, and so due to the intercept
    folds: Sequence[Ints] = ()  # a partition of the rows, whose cross-products add up to `gram`

    @classmethod
    def of(cls, design: Design, terms: Terms) -> "Standardised":
        objective, y, offset, level = objective_of(design), design.y, design.offset, 0.0
        weights = design.weights / design.weights.sum()
        if objective.least_squares:
            y, offset = y - offset, np.zeros(len(y))
            level = float(weights @ y) * terms.intercept
            objective = _squared_error(y := y - level)
        basis, z = standardise(design.x, design.owner, weights, terms)
        return cls(objective, terms, basis, z, y, weights, offset, design.observations, level)

    def take(self, rows: Ints) -> "Standardised":
        """Some of these rows, standardised afresh."""
        return self._afresh(self.objective.take(rows), *self.part(rows))

    def with_gram(self, gram: Floats) -> "Standardised":
        """Of least squares: rows with these cross-products, standardised afresh."""
        z, y, weights, offset = rows_with_gram(gram)
        return self._afresh(_squared_error(y), z, y, weights, offset)

    def _afresh(
        self, objective: Objective, z: Floats, y: Floats, weights: Floats, offset: Floats
    ) -> "Standardised":
        weights = weights / weights.sum()
        basis, z = standardise(z, self.basis.owner, weights, self.terms, overwrite=True)
        return Standardised(objective, self.terms, basis, z, y, weights, offset, len(z))

    def original(self, coefficients: Floats) -> Floats:
        original = self.basis.original(coefficients)
        original[:, :1] += self.level
        return original

    @lazy
    def edges(self) -> Ints:
        """Where each group of columns starts, and the last one's end."""
        return np.flatnonzero(np.diff(self.basis.owner, prepend=-2, append=-2))

    @lazy
    def penalised(self) -> Flags:
        """By column."""
        return ~np.append(self.terms.kept, True)[self.basis.owner]

    @property
    def idle(self) -> int:
        """The leading columns that stay at 0: an intercept, where the loss takes no notice."""
        return int(self.terms.intercept and not self.objective.has_level)

    @lazy
    def strengths(self) -> Floats:
        """By group: √df, or 0 if it is not penalised."""
        return np.sqrt(np.diff(self.edges)) * self.penalised[self.edges[:-1]]

    @property
    def reducible(self) -> bool:
        """Whether far fewer rows can stand for these."""
        return self.objective.least_squares and len(self.z) > 4 * (self.z.shape[1] + 20)

    def in_folds(self, tests: Sequence[Ints]) -> "Standardised":
        """Where they partition the rows, one pass gives their cross-products and the whole's."""
        few = len(tests) * self.z.shape[1] <= len(self.z)  # they then take less memory than z
        if few and (np.bincount(np.concatenate(tests), minlength=len(self.z)) == 1).all():
            return replace(self, folds=tests)
        return self

    @lazy
    def gram(self) -> Floats:
        if self.folds:
            return np.sum(list(self._fold_grams.values()), axis=0)
        return cross_products(self.z, self.y, self.weights)

    def gram_of(self, test: Ints) -> Floats:
        """Of one of `folds`, or if there are none, of any rows."""
        if self.folds:
            return self._fold_grams[test[0]]
        return cross_products(*self.part(test)[:3])

    @lazy
    def _fold_grams(self) -> dict[int, Floats]:
        """By each fold's first row."""
        return {test[0]: cross_products(*self.part(test)[:3]) for test in self.folds}

    def part(self, rows: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """Some rows' columns, response, weights and offset."""
        return self.z.T.take(rows, axis=1).T, self.y[rows], self.weights[rows], self.offset[rows]

    @lazy
    def compact(self) -> "Standardised":
        """The same fits from as few rows as there can be."""
        if not self.reducible:
            return self
        z, y, weights, offset = rows_with_gram(self.gram)
        return replace(self, objective=_squared_error(y), z=z, y=y, weights=weights, offset=offset)

    def information(self, eta: Floats) -> Floats:
        """Each row's working weight."""
        return self.objective.derivatives(eta, self.weights)[1]

    def scores(self, eta: Floats) -> Floats:
        """Each row's slope of the loss, downhill."""
        return self.objective.derivatives(eta, self.weights)[0]

    def informed(self, columns: Floats, eta: Floats | None) -> Floats:
        """Columns whose cross-products are the information in these ones, at this predictor."""
        if eta is None or self.objective.by_rows:
            weights = self.weights if eta is None else self.information(eta)
            return columns * np.sqrt(weights[:, None])
        loss, (span, triangle) = self.loss(), np.linalg.qr(columns)
        loss.evaluate(eta)
        values, vectors = np.linalg.eigh(loss.bent(span.T) @ span)
        return (vectors * np.sqrt(np.maximum(values, 0.0))).T @ triangle

    def loss(self) -> Loss:
        return self.objective.loss(self.weights, self.offset)

    @lazy
    def null_predictor(self) -> Floats:
        """The linear predictor with the unpenalised terms alone."""
        return self.z @ self.solve(np.array([BEYOND_ALL]), 1.0)[0][0] + self.offset

    def solve(
        self,
        penalties: Floats,
        alpha: float,
        accuracy: float = EXACT,
        advance: Advance = checkpoint,
    ) -> tuple[Floats, Flags]:
        """The coefficients at falling penalties, one fit a row, and whether each converged."""
        if not self.penalised.any() and penalties[0] < BEYOND_ALL:
            return self.solve(np.full(len(penalties), BEYOND_ALL), 1.0, accuracy, advance)
        start, spread, rounding = self._start
        penalties = np.minimum(penalties, BEYOND_ALL)
        tolerance = accuracy * np.minimum(spread, 1e4 * penalties * (alpha or spread)) + rounding
        schedule = Schedule(penalties * alpha, penalties * (1 - alpha), tolerance)
        idle, z, penalised = self.idle, self.z[:, self.idle :], self.penalised[self.idle :]
        if alpha > 0:
            problem = self._problem(z, self.edges[idle:] - idle, self.strengths[idle:])
            solved, converged = solve_path(problem, schedule, start, advance)
        else:  # ridge is the same in any rotation, and principal axes are few and uncorrelated
            axes, free = principal_axes(z[:, penalised], self.weights), len(start)
            z = np.hstack([z[:, ~penalised], z[:, penalised] @ axes])
            strengths = np.repeat([0.0, 1.0], [free, axes.shape[1]])
            problem = self._problem(z, np.arange(len(strengths) + 1), strengths)
            rotated, converged = solve_path(problem, schedule, start, advance)
            solved = np.empty((len(penalties), len(penalised)))
            solved[:, ~penalised] = rotated[:, :free]
            solved[:, penalised] = rotated[:, free:] @ axes.T
        return np.insert(solved, 0, 0.0, axis=1) if idle else solved, converged

    def _problem(self, z: Floats, edges: Ints, strengths: Floats) -> PenalisedLoss:
        # Read-only or strided arrays would be compiled for anew.
        return PenalisedLoss(np.require(z.T, float, ["C", "W"]), edges, strengths, self.loss())

    @lazy
    def _start(self) -> tuple[Floats, float, float]:
        """The unpenalised columns' first values; the scores' spread there, and their rounding."""
        start = np.zeros((~self.penalised).sum() - self.idle)
        if self.objective.least_squares:
            spread = float(np.sqrt(self.weights @ self.y**2))
            return start, spread, ROUNDING * spread
        free = self.terms.intercept and not self.idle
        start[: int(free)] = level = self.objective.level(self.weights, self.offset, free)
        scores, information = self.objective.derivatives(eta := self.offset + level, self.weights)
        spread = float(np.sqrt((scores**2 / self.weights).sum()))
        return start, spread, ROUNDING * (spread + float(information @ np.abs(eta)))


def _squared_error(y: Floats) -> Objective:
    return FamilyObjective(family_named("gaussian"), Response(y, *np.ones((2, len(y)))))


def weighted_gram(z: Floats, weights: Floats) -> Floats:
    gram, rows = np.zeros((z.shape[1], z.shape[1])), 1 + CELLS_AT_ONCE // (z.shape[1] + 1)
    equal = weights.min() == weights.max()
    for start in range(0, len(z), rows):
        checkpoint()
        part = z[start : start + rows]
        part = part if equal else part * np.sqrt(weights[start : start + rows, None])
        gram += part.T @ part
    return gram * weights[0] if equal else gram


def cross_products(z: Floats, y: Floats, weights: Floats) -> Floats:
    """Of the columns and the response, which comes last."""
    gram = np.zeros((z.shape[1] + 1, z.shape[1] + 1))
    gram[:-1, :-1] = weighted_gram(z, weights)
    gram[-1, :-1] = gram[:-1, -1] = (weights * y) @ z
    gram[-1, -1] = weights @ y**2
    return gram


def rows_with_gram(gram: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """A few rows with these cross-products: their columns, response, weights and offset."""
    lengths = np.ones(len(gram))
    lengths[-1] = np.sqrt(max(gram[-1, -1], 0)) or 1.0
    factor, order, rank, _ = lapack.dpstrf(gram / np.outer(lengths, lengths))
    rank = max(rank, 1)
    rows = np.empty((rank, len(gram)), order="F")
    rows[:, order - 1] = np.triu(factor[:rank])
    rows *= lengths * np.sqrt(rank)
    return rows[:, :-1], rows[:, -1], np.full(rank, 1 / rank), np.zeros(rank)


def principal_axes(z: Floats, weights: Floats) -> Floats:
    """Orthonormal directions that span the rows, along which the columns are uncorrelated."""
    if len(z) > z.shape[1]:
        return np.linalg.eigh(weighted_gram(z, weights))[1]
    scaled = z * np.sqrt(weights[:, None])
    values, vectors = np.linalg.eigh(scaled @ scaled.T)
    real = values > 1e-13 * values[-1]
    return scaled.T @ (vectors[:, real] / np.sqrt(values[real]))
