"""What each term adds to all the terms that do not contain it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import ColumnFitter, likelihood_of
from shortlist.models.least_squares import solve
from shortlist.models.likelihood import TOLERANCE, Likelihood, NoValidFit
from shortlist.models.quasi_newton import settle
from shortlist.runtime.lazy import lazy

FAR = 10.0  # times the whole model's deviance, where its information is no guide


class Addition(NamedTuple):
    df: int
    drop: float  # in deviance, or in the residual sum of squares
    contrasts: Floats | None  # orthonormal rows that span it, in the coordinates of GlmFit.basis()


class TypeTwo:
    def __init__(self, fit: GlmFit) -> None:
        self.fit, self.design = fit, fit.design

    def additions(self) -> Iterator[Addition]:
        terms = self.design.formula.terms
        for place, term in enumerate(terms):
            containing = np.array([*(term.key < other.key for other in terms), False])
            yield self._addition(self.design.owner == place, containing[self.design.owner])

    @lazy
    def effects(self) -> Floats:
        """The linear predictor, in the coordinates of `GlmFit.basis()`."""
        fit, design = self.fit, self.design
        return fit.basis().T @ (fit.root_weights * (fit.linear_predictor - design.offset))

    @lazy
    def deviance(self) -> float:
        """Of the whole model, without any penalty."""
        return self._deviance(~self.fit.redundant) if self.fit.firth else self.fit.deviance

    def _addition(self, own: Flags, above: Flags) -> Addition:
        fit, large, small = self.fit, ~above, ~above & ~own
        if (fit.entangled & ~small).any():
            large, small = self._independent(large), self._independent(small)
            df = int(large.sum() - small.sum())
            contrasts = self._between(small, large, df) if df and not fit.separation else None
        else:
            large, small, df = large & ~fit.redundant, small & ~fit.redundant, int(own.sum())
            contrasts = None if fit.separation else _beyond(fit.root[above], fit.root[own])
        if df == 0:
            return Addition(0, np.nan, None)
        if contrasts is not None and fit.family.least_squares:
            return Addition(df, float(((contrasts @ self.effects) ** 2).sum()), contrasts)
        reached = self._deviance(large) if above.any() else self.deviance
        return Addition(df, float(np.maximum(self._deviance(small) - reached, 0)), contrasts)

    @lazy
    def _factor(self) -> Floats:
        return ColumnFitter(self.design).factor

    @lazy
    def _columns(self) -> Floats:
        return (self.fit.basis().T * self.fit.root_weights) @ self.design.x

    def _independent(self, columns: Flags) -> Flags:
        return solve(self._factor, self.design.formula.intercept, columns).active

    def _between(self, small: Flags, large: Flags, df: int) -> Floats:
        inner, outer = (np.linalg.qr(self._columns[:, used])[0] for used in (small, large))
        return np.linalg.svd(outer - inner @ (inner.T @ outer), full_matrices=False)[0].T[:df]

    def _deviance(self, columns: Flags) -> float:
        """At the whole model's θ, so that deviances can be compared."""
        fit = self.fit
        likelihood = likelihood_of(self.design, fit.family)
        if not (fit.separation or (columns & fit.redundant).any()):
            nearby = _nearby_deviance(fit, likelihood, ~columns & ~fit.redundant)
            if nearby is not None:
                return nearby
        start = None if fit.separation else fit.solution[columns]
        try:
            return likelihood.part(np.ones(self.design.n, bool), columns).maximum(start).deviance
        except NoValidFit:
            return np.nan


def _nearby_deviance(fit: GlmFit, likelihood: Likelihood, dropped: Flags) -> float | None:
    """From the whole model's curvature, which needs no new decomposition, if that converges."""
    count = int(dropped.sum())
    turn, triangle = np.linalg.qr(fit.root[dropped].T, mode="complete")
    move = -turn[:, :count] @ np.linalg.solve(triangle[:count].T, fit.solution[dropped])
    start = np.where(dropped, 0.0, fit.solution + fit.root @ move)
    point = likelihood.at(start)
    if not point.deviance < FAR * (fit.deviance + 1):
        return None
    tolerance = TOLERANCE * likelihood.scale(point)
    (least,) = settle(likelihood.at_each, start, fit.root @ turn[:, count:], tolerance)[1]
    return float(least) if np.isfinite(least) else None


def _beyond(known: Floats, rows: Floats) -> Floats:
    """Orthonormal rows for the part of `rows` at right angles to `known`, pointing as they do."""
    q, r = np.linalg.qr(np.vstack([known, rows]).T)
    return (q * np.sign(np.diagonal(r))).T[len(known) :]
