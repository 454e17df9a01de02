"""Profile-likelihood intervals, for finite and for infinite coefficients."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.reduce import triangular_factor
from shortlist.kernels.separation import Separation, still_separated
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import likelihood_of
from shortlist.models.least_squares import solve
from shortlist.models.vicinity import Vicinity
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import progress

CENTRE_RISE = 1.0  # at the point from which an infinite coefficient's profile is followed


class Profile:
    """The deviance with one coefficient held fixed. As in R, θ keeps its fitted value."""

    def __init__(self, fit: GlmFit) -> None:
        self.fit = fit
        self._all = likelihood_of(fit.design, fit.family, fit.firth)
        self._near: dict[int, Vicinity] = {}  # by infinite coefficient
        self._by_rows: dict[bytes, Vicinity] = {}

    def intervals(self, columns: Ints, rises: Floats) -> Floats:
        """The lower and the upper values at which the deviance has risen by `rises`."""
        estimates = self.fit.coefficients[columns]
        sides = np.array([[-1.0], [1.0]]).repeat(len(columns), axis=1)
        known = np.isfinite(rises) & ~self.fit.redundant[columns]
        ends = np.where(known, np.where(rises > 0, sides * np.inf, estimates), np.nan)
        with progress("Profiling", len(columns)) as advance:
            for vicinity, chosen in self._vicinities(columns):
                wanted = chosen & known & (rises > 0) & (estimates != ends)
                places = np.nonzero(wanted)[1]
                ends[wanted] = vicinity.bounds(columns[places], sides[wanted], rises[places])
                advance(chosen.sum())
        return ends

    def signed_roots(self, columns: Ints, dispersion: float) -> Floats:
        """The likelihood-ratio tests of zero coefficients, on the scale of z."""
        rises = np.zeros(len(columns))
        for vicinity, chosen in self._vicinities(columns):
            rises[chosen] = vicinity.rises_at_zero(columns[chosen])
        return np.where(self.fit.coefficients[columns] < 0, -1.0, 1.0) * np.sqrt(rises / dispersion)

    def penalised_rise(self, small: GlmFit) -> float:
        """The rise within a nested model's span. Firth's penalty stays that of this whole model."""
        likelihood = self._finite.likelihood
        inner = small.design.x[:, ~small.redundant]
        within = np.linalg.lstsq(likelihood.x, inner)[0]
        # The penalty does not change under a rotation, which makes that span the first columns.
        rotation = np.linalg.qr(within, mode="complete")[0]
        nested = replace(likelihood, x=likelihood.x @ rotation, offset=small.design.offset)
        free = np.arange(len(rotation)) < small.rank
        return max(nested.maximum(np.zeros(len(free)), free).objective - self._finite.base, 0.0)

    def _vicinities(self, columns: Ints) -> Iterator[tuple[Vicinity, Flags]]:
        """Each with those of the columns that it serves. An undetermined coefficient has none."""
        estimates = self.fit.coefficients[columns]
        yield self._finite, np.isfinite(estimates)
        if separation := self.fit.separation:
            sharing: dict[Vicinity, Flags] = {}
            for place in np.flatnonzero(np.isinf(estimates)):
                vicinity = self._infinite(int(columns[place]), separation)
                sharing.setdefault(vicinity, np.zeros(len(columns), bool))[place] = True
            yield from sharing.items()

    @lazy
    def _finite(self) -> Vicinity:
        """The fit without any separated rows, which no finite coefficient can unsettle."""
        fit, columns = self.fit, np.abs(self.fit.root).sum(axis=1) > 0
        rows = ~fit.separation.rows if fit.separation else np.ones(fit.design.n, bool)
        return Vicinity.of(self._all, rows, columns, fit.solution, None)

    def _infinite(self, column: int, separation: Separation) -> Vicinity:
        """The fit without the rows that stay separated while this coefficient is held."""
        if column not in self._near:
            free, pulls, direction = self._running_off
            rows = np.ones(self.fit.design.n, bool)
            rows[separation.rows] = ~still_separated(pulls, direction, free[column])
            if (key := rows.tobytes()) not in self._by_rows:
                self._by_rows[key] = self._on_the_way(rows, separation.direction)
            self._near[column] = self._by_rows[key]
        return self._near[column]

    @lazy
    def _running_off(self) -> tuple[Floats, Floats, Floats]:
        """The directions that move no finite row, a column each; how they move the separated rows
        towards their edges; and the combination of them that moves all.
        """
        fit, finite, separation = self.fit, self._finite, self.fit.separation
        assert separation
        x, spare, root = self._all.x, ~finite.columns & ~fit.redundant, fit.root
        free = -root @ (fit.basis().T @ (x[:, spare] * fit.root_weights[:, None]))
        free[spare] = np.eye(spare.sum())
        sides = fit.family.edge(self._all.y[separation.rows])
        return free, sides[:, None] * (x[separation.rows] @ free), separation.direction[spare]

    def _on_the_way(self, rows: Flags, direction: Floats) -> Vicinity:
        """Around the point, back from the limit, at which these rows' deviance has risen a bit."""
        from scipy.optimize import brentq

        fit, least = self.fit, self._finite.base
        used = ~fit.redundant & self._all.x[rows].any(axis=0)
        some = self._all.part(rows, used)
        factor = triangular_factor(some.x, some.y)
        columns = used.copy()
        columns[used] = solve(factor, fit.design.formula.intercept).active

        def excess(back: float) -> float:
            point = some.at((fit.solution - back * direction)[used])
            return min(point.objective - least - CENTRE_RISE, 100.0)

        far = 1 / np.abs(some.x @ direction[used]).max()
        while excess(far) < 0:
            far *= 4
        centre = fit.solution - brentq(excess, 0.0, far, rtol=1e-6) * direction
        return Vicinity.of(self._all, rows, columns, centre, least)
