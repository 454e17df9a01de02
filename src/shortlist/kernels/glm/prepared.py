"""A problem made ready for fitting. Nothing here changes afterwards, so tasks can share it."""

from typing import Any

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.basis import orthonormal_basis
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.glm.losses import Losses
from shortlist.kernels.glm.newton import WELL_CONDITIONED
from shortlist.kernels.glm.solver import Solver, new_scratch
from shortlist.kernels.glm.sparse import Entries
from shortlist.kernels.rows import ETA, call_pass, row_pass
from shortlist.runtime.lazy import lazy

ANCESTOR_CELLS = 2**20  # the memory for the Hessians that warm starts come from
FAINT_SPREAD, LEAST_SPREAD = 1e-7, 1e-5  # of a column, relative to its mean


class Prepared:
    def __init__(self, problem: GlmData, first_is_base: bool) -> None:
        self.problem = problem
        self.width, self.rows = self.columns.shape
        self.family, self.likelihood = problem.family, problem.family.row_likelihood
        self.losses = Losses(problem)
        self.profiled = self.losses.profiled
        self.intercept = first_is_base and bool((self.columns[0] == 1).all())
        # Centring keeps a column with a large mean from looking like the intercept.
        self.centre = self.columns.sum(axis=1) * (self.intercept / self.rows)
        self.entries = Entries.of(self.columns)
        self.centre[:1] = self.centre[self.entries.sparse] = 0.0
        self.x = np.subtract(self.columns, self.centre[:, None], order="C")
        self.reach = np.maximum(self.x.max(axis=1), -self.x.min(axis=1))
        self.all_zero = (self.reach == 0) & (self.centre == 0)
        # What may be only rounding error is blanked, which leaves it to the careful path.
        self.x[self.reach < FAINT_SPREAD * abs(self.centre)] = 0.0
        self.eta_unit = 1 / problem.y.max() if self.likelihood.positive else 1.0
        self.level = self.family.level(problem.y, problem.weights, problem.offset)

    @property
    def columns(self) -> Floats:
        """The original design, with a column in each row."""
        return self.problem.x.T

    @lazy
    def sides(self) -> Floats:
        return self.family.edge(self.problem.y)

    @lazy
    def spreads(self) -> Floats:
        """Each column's root mean square about its centre, kept above the centre's rounding."""
        squares = np.einsum("ij,ij->i", self.x, self.x) / self.rows
        return np.maximum(np.sqrt(squares), LEAST_SPREAD * abs(self.centre))

    @lazy
    def has_floor(self) -> bool:
        """Whether floor.py's bound holds. For 0s and 1s it does under each binomial link."""
        return self.likelihood.one_peak or (bool(self.sides.all()) and not self.profiled)

    @property
    def _pass(self) -> Any:
        return row_pass(self.likelihood.row, self.likelihood.fit_shape)

    @lazy
    def ceiling(self) -> float:
        """The misfit of a cold start. A warm start that is worse is abandoned."""
        table = self.losses.table()
        table[ETA] = self.problem.offset + self.level * self.intercept
        return self.evaluate(table)

    def evaluate(self, table: Floats) -> float:
        """Run the likelihood's pass at the table's η, and return the misfit."""
        return call_pass(self._pass.address, table, np.ones(1))

    def rank(self, held: Flags) -> int:
        if np.count_nonzero(held) < self.rows and _clearly_independent(self.x, held):
            return int(np.count_nonzero(held))
        return len(orthonormal_basis(self.copy_columns(held), self.intercept).z)

    def copy_columns(self, held: Flags) -> Floats:
        return np.ascontiguousarray(self.columns[held])

    def solver(self, table: Floats, width: int, ceiling: float) -> Solver:
        """For models of up to `width` of the problem's own columns."""
        cold = np.zeros(self.width)
        cold[:1] = self.level * self.intercept
        ancestors = min(2 * width, ANCESTOR_CELLS // (width + 1) ** 2 + 1)
        start = self.x, self.entries, self.centre, self.reach, cold, ceiling
        return Solver(*start, table, *self._traits(), new_scratch(width, ancestors, self.width))

    def basis_solver(self, table: Floats, z: Floats, cold: Floats) -> Solver:
        """For one model, whose columns are the rows of z."""
        start = z, Entries.none(len(z)), np.zeros(len(z)), abs(z).max(axis=1), cold, np.inf
        return Solver(*start, table, *self._traits(), new_scratch(len(z), 0, len(z)))

    def _traits(self) -> tuple[int, bool, float, bool, int]:
        limit = row_pass(self.family.limit.row_likelihood.row, None).address
        barrier = 1 / float(self.problem.weights.min()) if self.likelihood.positive else 0.0
        return self._pass.address, self.likelihood.canonical, barrier, self.profiled, limit


def _clearly_independent(x: Floats, held: Flags) -> bool:
    columns = x if held.all() else x[held]
    gram = columns @ columns.T
    try:
        pivots = np.linalg.cholesky(gram).diagonal() ** 2
    except np.linalg.LinAlgError:
        return False
    return bool((pivots > WELL_CONDITIONED * gram.diagonal()).all())
