"""One linear mixed model as a function of its variances, and its best fit."""

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.basis import orthonormal_basis
from shortlist.kinds.mixed.numerics.descent import (
    Function,
    Minimum,
    curvature,
    descend,
    minimise,
    settled,
)
from shortlist.kinds.mixed.numerics.effects import SMALL
from shortlist.kinds.mixed.numerics.linear import MAXIMUM, RSS, SCALE, Reduced, criterion
from shortlist.kinds.mixed.numerics.sparse import solve_back

NO_GRADIENT = np.zeros(0)
SCAN = np.geomspace(0.02, 3000, 25)  # multiples of the usual θ, among which to look for peaks
SHORT_SCAN, SCAN_WORK = SCAN[3:20:4], 1e7
NOTHING_LEFT = 1e-12  # of what the columns alone leave of the response
RUNAWAY = 1e6  # of θ
SETTLED = 1e-11  # the gain at which to stop


class Profiled:
    """θ is relative to σ. The properties are those of the last evaluation."""

    def __init__(self, reduced: Reduced, held: Flags, intercept: bool) -> None:
        basis = orthonormal_basis(reduced.columns[np.append(held, True)], intercept)
        self.exact = not basis.independent[-1]  # the columns alone give the response
        self.rank = int(basis.independent[:-1].sum())
        self.structure, self.rows = reduced.structure, reduced.rows
        self._transform = np.zeros((self.rank + 1, len(held) + 1))
        self._transform[: len(basis.z), np.append(held, True)] = basis.transform
        self._unit = 1 / abs(self._transform[-1, -1] or 1.0)  # of y
        columns = np.vstack([basis.z, np.zeros((int(self.exact), basis.z.shape[1]))])
        self.effects, self.factor, self._data = reduced.with_columns(columns).workspace()
        self._held = np.arange(self.rank + 1)

    def value(
        self, theta: Floats, gradient: Floats = NO_GRADIENT, kind: int = MAXIMUM, sd: float = 0.0
    ) -> float:
        """Minus the log-likelihood, but for that of any weights. σ is `sd`, or its best value."""
        self._data.found[SCALE] = (sd / self._unit) ** 2
        return criterion(self.effects, self.factor, self._data, self._held, theta, gradient, kind)

    def loss(self, found: Minimum) -> float:
        """-2 log-likelihood at a maximum."""
        return float(2 * (found.value + self.rows * np.log(self._unit)))

    def freedom(self, kind: int) -> int:
        return self.rows - self.rank * (kind != MAXIMUM)

    def function(self, kind: int) -> Function:
        return lambda theta, gradient: self.value(theta, gradient, kind)

    def absolute(self, kind: int, unit: float) -> Function:
        """Of standard deviations in this unit: Λ's cells, and then σ."""

        def function(point: Floats, gradient: Floats) -> float:
            sd, slopes = abs(point[-1]) or np.inf, gradient[:-1]
            value = self.value(point[:-1] / sd, slopes, kind, sd * unit)
            slopes /= sd
            own = self.freedom(kind) - self.rss / (sd * unit) ** 2
            gradient[-1] = (own - slopes @ point[:-1]) / point[-1]
            return value

        return function

    def best(self, kind: int, near: Minimum | None = None) -> Minimum:
        """It leaves the model evaluated there. The Hessian may be rough.

        `near` is the best by the other criterion.
        """
        structure, function = self.structure, self.function(kind)
        starts, guess = structure.starts(thorough=True), None
        if self.exact:
            none = np.zeros(len(structure.free))
            return Minimum(none, self.value(none), False, np.eye(len(none)))
        if near is not None and not structure.has_few_levels:
            starts, guess = [near.point], near.hessian
        else:
            ray = np.outer(SCAN if structure.work < SCAN_WORK else SHORT_SCAN, starts[0])
            values = np.nan_to_num([self.value(theta, kind=kind) for theta in ray], nan=np.inf)
            around = np.r_[np.inf, values, np.inf]
            dips = ray[(values <= around[:-2]) & (values < around[2:] + 1e-9)][:3]
            starts = [*dips, *starts] if len(starts) > 1 and len(starts[0]) > 1 else list(dips)
            starts = starts or [ray[0]]
        if len(starts) == 1:  # away from 0 there is no saddle to look for
            guess = curvature(function, starts[0], central=False) if guess is None else guess
            found = descend(function, starts[0], guess, SETTLED)
            if found.converged and (np.abs(found.point[structure.diagonal]) > SMALL).all():
                return found
            starts = [found.point]
        found = minimise(function, starts, guess)
        return settled(function, found, np.ones(len(found.point), bool))

    def is_saturated(self, best: Minimum) -> bool:
        """Whether the columns and the groups give the response, so that no maximum exists."""
        left = self._data.found[RSS] > NOTHING_LEFT and np.abs(best.point).max() < RUNAWAY
        return self.exact or not left

    @property
    def rss(self) -> float:
        return float(self._data.found[RSS] * self._unit**2)

    @property
    def coefficients(self) -> Floats:
        mix = np.append(self._data.beta[: self.rank], -1.0)
        return (mix @ self._transform)[:-1] / (self._transform[-1, -1] or 1.0)

    @property
    def modes(self) -> Floats:
        """u, in the units of y."""
        return self._data.mode / (self._transform[-1, -1] or 1.0)

    @property
    def whitening(self) -> Floats:
        """Takes the orthonormal columns to those that are orthonormal under V⁻¹."""
        low = np.tril(self._data.low[: self.rank, : self.rank])
        np.fill_diagonal(low, 1 / np.diagonal(low))
        return np.asarray(np.linalg.inv(low.T), np.float64)

    @property
    def root(self) -> Floats:
        """Of the coefficients' covariance, at σ = 1."""
        return self._transform[:-1, :-1].T @ self.whitening

    def column_modes(self) -> Floats:
        """For each column of X @ `root`: u, if that column were the response."""
        modes = self.whitening.T @ self._data.solved[: self.rank]
        for line in modes:
            solve_back(self.factor, line)
        return modes
