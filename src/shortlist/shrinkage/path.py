"""One design's fits along some penalties."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import objective_of
from shortlist.core.objective import Objective
from shortlist.design.design import Design
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import Advance, checkpoint
from shortlist.shrinkage.freedom import degrees_of_freedom
from shortlist.shrinkage.problem import CELLS_AT_ONCE, EXACT, Standardised
from shortlist.shrinkage.relaxing import blend, refits


@dataclass(frozen=True, eq=False)
class Path:
    """Its arrays have a row for each penalty. `gamma` below 1 relaxes the fits."""

    design: Design
    rows: Standardised
    alpha: float
    penalties: Floats
    standardised: Floats  # the coefficients that the penalty sees
    converged: Flags

    @classmethod
    def along(
        cls,
        design: Design,
        rows: Standardised,
        alpha: float,
        penalties: Floats,
        accuracy: float = EXACT,
        advance: Advance = checkpoint,
    ) -> "Path":
        solved = rows.compact.solve(penalties, alpha, accuracy, advance)
        return cls(design, rows, alpha, penalties, *solved)

    def at(self, place: int) -> "Path":
        """One of its fits alone."""
        parts = self.penalties[[place]], self.standardised[[place]], self.converged[[place]]
        return Path(self.design, self.rows, self.alpha, *parts)

    @lazy
    def included(self) -> Flags:
        """By term. An interaction brings its margins with it."""
        rows, starts = self.rows, self.rows.edges[:-1]
        inside = np.zeros((len(self.penalties), len(rows.terms.kept) + 1), bool)
        inside[:, rows.basis.owner[starts]] = np.logical_or.reduceat(self.standardised, starts, 1)
        return rows.terms.with_margins(inside[:, :-1] | rows.terms.kept)

    def coefficients(self, gamma: float = 1.0) -> Floats:
        return self._penalised if gamma == 1 else blend(self._penalised, self._plain, gamma)

    def df(self, gamma: float = 1.0) -> Floats:
        """Effective degrees of freedom, besides the intercept."""
        if gamma == 1:
            return self._df
        return blend(
            self._df, np.abs(np.sign(self._plain[:, self.design.owner >= 0])).sum(1), gamma
        )

    def deviance(self, gamma: float = 1.0) -> Floats:
        design, rows = self.design, self.rows.compact
        if gamma == 1:
            weights = rows.weights * design.weights.sum()
            return deviances(rows.objective, rows.z, weights, rows.offset, self.standardised)
        return deviances_in(design, self.coefficients(gamma))

    @lazy
    def _penalised(self) -> Floats:
        return self.rows.original(self.standardised)

    @lazy
    def _plain(self) -> Floats:
        return refits(self.design, self.included)

    @lazy
    def _df(self) -> Floats:
        return degrees_of_freedom(self.rows.compact, self.penalties, self.alpha, self.standardised)


def deviances_in(design: Design, coefficients: Floats) -> Floats:
    return deviances(objective_of(design), design.x, design.weights, design.offset, coefficients)


def deviances(
    objective: Objective, x: Floats, weights: Floats, offset: Floats, coefficients: Floats
) -> Floats:
    """Each fit's deviance in some rows. NaN where there is no fit."""
    totals, step = np.full(len(coefficients), np.nan), 1 + CELLS_AT_ONCE // len(x)
    known = np.flatnonzero(~np.isnan(coefficients).any(axis=1))
    for start in range(0, len(known), step):
        checkpoint()
        fits = known[start : start + step]
        totals[fits] = objective.deviances(coefficients[fits] @ x.T + offset, weights)
    return np.maximum(totals, 0.0) if objective.by_rows else totals
