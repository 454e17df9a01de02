"""One model's likelihood with its random effects integrated out, and its best fit."""

import numpy as np
from scipy.special import logsumexp, roots_hermitenorm

from shortlist.arrays import Flags, Floats
from shortlist.kernels.rows import CURVATURE, ETA, EXCESS, SCORE
from shortlist.kinds.mixed.numerics.descent import Minimum, minimise, settled
from shortlist.kinds.mixed.numerics.effects import Structure
from shortlist.kinds.mixed.numerics.laplace import RowModel, laplace, pass_over

WIDTH = 1e-4  # of the differences that give a quadrature's gradient


class Integrated:
    """A point is θ, the shapes, and then the coefficients' move from `origin` along `basis`.

    The properties are those of the last evaluation.
    """

    def __init__(
        self, structure: Structure, rows: RowModel, origin: Floats, basis: Floats, nodes: int = 1
    ) -> None:
        self.structure, self.rows, self.nodes = structure, rows, nodes
        self.origin, self.basis = origin, basis
        self.variances = len(structure.free)
        self.others = self.variances + len(rows.shapes)  # the parameters that are no coefficients
        self._effects, self._factor = structure.workspace()
        self._data = rows.workspace(self.variances, structure.size)
        self._held = np.arange(self.others + len(origin))
        self._gradient = np.empty(len(self._held))

    def coefficients(self, point: Floats) -> Floats:
        return self.origin + self.basis @ point[self.others :]

    def value(self, point: Floats, gradient: Floats) -> float:
        """Minus the log-likelihood."""
        if self.nodes > 1:
            for j, move in enumerate(WIDTH * np.eye(len(point))):
                rise = self._by_quadrature(point + move) - self._by_quadrature(point - move)
                gradient[j] = rise / (2 * WIDTH)
            return self._by_quadrature(point)
        value = self._by_laplace(point)
        gradient[: self.others] = self._gradient[: self.others]
        gradient[self.others :] = self._gradient[self.others :] @ self.basis
        return value

    @property
    def folded(self) -> Flags:
        return np.r_[
            np.ones(self.variances, bool), self.rows.folded, np.zeros(self.basis.shape[1], bool)
        ]

    def best(self) -> Minimum:
        """It leaves the model evaluated there."""
        rest, nodes = np.r_[self.rows.shapes, np.zeros(self.basis.shape[1])], self.nodes
        self.nodes = 1
        starts = self.structure.starts(thorough=True)
        found = minimise(self.value, (np.r_[theta, rest] for theta in starts))
        self.nodes = nodes
        if nodes > 1:
            found = minimise(self.value, [found.point], found.hessian)
        return settled(self.value, found, self.folded)

    @property
    def modes(self) -> Floats:
        return self._data.by_effect[0].copy()

    @property
    def scores(self) -> Floats:
        return self._data.table[SCORE].copy()

    @property
    def curvatures(self) -> Floats:
        return self._data.table[CURVATURE].copy()

    def _by_laplace(self, point: Floats) -> float:
        whole = np.concatenate([point[: self.others], self.coefficients(point)])
        value = laplace(self._effects, self._factor, self._data, self._held, whole, self._gradient)
        return value - self.rows.constant

    def _by_quadrature(self, point: Floats) -> float:
        """Gauss and Hermite's rule for one scalar effect, at each group's mode and curvature."""
        if not (value := self._by_laplace(point)) < np.inf:
            return value
        table, group, loaded = self._data.table, self.structure.codes[0], self._effects.loaded[0]
        u, width, centre = self.modes, 1 / self._factor.values, table[ETA].copy()
        places, weights = roots_hermitenorm(self.nodes)
        logs = np.empty((self.nodes + 1, len(u)))
        for line, place in zip(logs, [*places, 0.0], strict=True):
            table[ETA] = centre + loaded * (place * width)[group]
            pass_over(self._data)
            line[:] = (place**2 - (u + place * width) ** 2) / 2
            line -= np.bincount(group, table[EXCESS], len(u))
        shares = weights[:, None] / weights.sum()
        return value - float(logsumexp(logs[:-1] - logs[-1], axis=0, b=shares).sum())
