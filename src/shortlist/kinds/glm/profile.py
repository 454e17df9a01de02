"""Profile-likelihood intervals, for finite and for infinite coefficients."""

from dataclasses import replace

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import likelihood_of
from shortlist.models.likelihood import Likelihood, NoValidFit, Point
from shortlist.runtime.lazy import lazy

QUICK_STEPS = 25
DOUBLINGS = 40
ACCURACY = 1e-8  # of a bound's deviance, as a share of the allowed rise


class Profile:
    """The deviance with one coefficient held fixed. As in R, θ keeps its fitted value."""

    def __init__(self, fit: GlmFit) -> None:
        self.fit = fit
        self._all = likelihood_of(fit.design, fit.family, fit.firth)

    @lazy
    def _finite(self) -> tuple[Likelihood, Flags, Point]:
        """The fit without any separated rows, which no finite coefficient can unsettle."""
        fit, columns = self.fit, np.abs(self.fit.root).sum(axis=1) > 0
        rows = ~fit.separation.rows if fit.separation else np.ones(fit.design.n, bool)
        likelihood = self._all.part(rows, columns)
        best = likelihood.maximum() if fit.separation else likelihood.at(fit.solution[columns])
        return likelihood, columns, best

    def rise_at(self, column: int, value: float) -> float:
        """How much the deviance rises when the coefficient is held at `value`."""
        likelihood, columns, best = self._finite
        start = best.coefficients.copy()
        if not np.isfinite(self.fit.coefficients[column]):
            columns = ~self.fit.redundant
            likelihood = self._all.part(np.ones(self.fit.design.n, bool), columns)
            start = np.zeros(columns.sum())
        held = np.flatnonzero(columns) == column
        start[held] = value
        try:
            return max(likelihood.maximum(start, ~held).objective - best.objective, 0.0)
        except NoValidFit:
            return np.inf

    def interval(self, column: int, rise: float) -> tuple[float, float]:
        """The values at which the deviance has risen by `rise`."""
        fit, estimate = self.fit, self.fit.coefficients[column]
        if fit.redundant[column] or not np.isfinite(rise):
            return np.nan, np.nan
        if np.isnan(estimate):
            return -np.inf, np.inf
        if np.isfinite(estimate):
            return self._finite_bound(column, rise, -1), self._finite_bound(column, rise, 1)
        away, x = -np.sign(estimate), fit.design.x[:, column]
        step = 1 / (np.ptp(x) or np.abs(x).max())
        inside = 0.0
        for doubling in range(DOUBLINGS):
            if self.rise_at(column, inside) < rise:
                break
            inside -= away * step * 2**doubling
        bound = self._search(column, rise, inside, away * step)
        return (bound, np.inf) if estimate > 0 else (-np.inf, bound)

    def _finite_bound(self, column: int, rise: float, side: int) -> float:
        """Solves for the bound with the fit's own curvature, which needs no refit."""
        likelihood, columns, best = self._finite
        root, place = self.fit.root[columns], int(columns[:column].sum())
        own, variance = root[place], float(root[place] @ root[place])
        point, miss = best, np.inf
        for _ in range(QUICK_STEPS):
            slopes = likelihood.working_residuals(point) * likelihood.information(point.eta)
            score = slopes @ likelihood.x @ root
            short = rise - (point.objective - best.objective)
            astray = score @ score - (own @ score) ** 2 / variance
            miss, before = abs(short) + astray, miss
            if miss < ACCURACY * rise + 1e-13 * best.deviance:
                return float(point.coefficients[place])
            room = short + score @ score
            if not (miss < before and room > 0):
                break
            step = root @ (score + side * np.sqrt(room / variance) * own)
            point = likelihood.at(point.coefficients + step)
            if not np.isfinite(point.objective):
                break
        wald = side * np.sqrt(rise * variance)
        return self._search(column, rise, best.coefficients[place], wald)

    def _search(self, column: int, rise: float, inside: float, step: float) -> float:
        """Steps outwards from a value inside the interval until it can close in on the bound."""
        from scipy.optimize import brentq

        def excess(value: float) -> float:
            return np.sqrt(min(self.rise_at(column, value), 100 * rise)) - np.sqrt(rise)

        if excess(inside) >= 0:
            return inside
        for _ in range(DOUBLINGS):
            if excess(inside + step) > 0:
                return float(brentq(excess, inside, inside + step, xtol=ACCURACY * abs(step)))
            inside, step = inside + step, 2 * step
        return np.copysign(np.inf, step)

    def signed_root(self, column: int, dispersion: float) -> Floats:
        """The likelihood-ratio test of a zero coefficient, on the scale of z."""
        sign = -1.0 if self.fit.coefficients[column] < 0 else 1.0
        undetermined = np.isnan(self.fit.coefficients[column])
        return sign * np.sqrt((0.0 if undetermined else self.rise_at(column, 0.0)) / dispersion)

    def penalised_rise(self, small: GlmFit) -> float:
        """The rise within a nested model's span. Firth's penalty stays that of this whole model."""
        likelihood, _, best = self._finite
        inner = small.design.x[:, ~small.redundant]
        within = np.linalg.lstsq(likelihood.x, inner)[0]
        # The penalty does not change under a rotation, which makes that span the first columns.
        rotation = np.linalg.qr(within, mode="complete")[0]
        nested = replace(likelihood, x=likelihood.x @ rotation, offset=small.design.offset)
        free = np.arange(len(rotation)) < small.rank
        return max(nested.maximum(np.zeros(len(free)), free).objective - best.objective, 0.0)
