"""Turns the misfit that fits minimise (see rows.py) into the loss and the deviance.

Where θ is estimated, the misfit is measured from the saturated model of the family's limit.
"""

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.rows import new_table, shape_table
from shortlist.runtime.lazy import lazy


class Losses:
    def __init__(self, problem: GlmData) -> None:
        self.problem, self.limit = problem, problem.family.limit
        self.profiled = problem.family.row_likelihood.fit_shape is not None
        self.total = float(problem.weights.sum())
        self.constant = self.limit.constant(problem.y, problem.weights, problem.trials)
        self.saturated = self.limit.saturated(problem.y)

    def table(self) -> Floats:
        make = shape_table if self.profiled else new_table
        return make(self.problem.y, self.problem.weights, self.problem.offset, self.saturated)

    def loss(self, misfit: Floats) -> Floats:
        """-2 log-likelihood, which rises with the misfit."""
        return self.limit.loss(misfit, self.total) - 2 * self.constant

    def misfit_rise(self, misfit: float, loss_rise: Floats) -> Floats:
        return self.limit.deviance_rise(misfit, loss_rise, self.total)

    @lazy
    def _tallies(self) -> tuple[Floats, Floats]:
        values, level = np.unique(self.problem.y, return_inverse=True)
        return values, np.asarray(np.bincount(level, self.problem.weights), float)

    def deviance(self, misfit: Floats, theta: Floats) -> Floats:
        if self.profiled:
            constants = self.problem.family.constants(*self._tallies, theta)
            misfit = misfit + 2 * (constants - self.constant)
        return np.maximum(misfit, 0.0)
