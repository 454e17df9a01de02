"""The subsets of a linear mixed model with one or two scalar variances."""

import copy
from typing import Self

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import back_solve, cholesky
from shortlist.kernels.compiling import kernel
from shortlist.kernels.fitter import Accuracy, Fits, Fitter
from shortlist.kernels.vectors import copy as copy_vector
from shortlist.kinds.mixed.numerics.grid import LONGEST, STRETCH, Grid, Sweep, least_on_grid
from shortlist.kinds.mixed.search.standardised import (
    WELL_CONDITIONED,
    Standardised,
    list_columns,
    record,
)


class GridFitter(Fitter):
    """With one variance, each fit is the global optimum."""

    always_accurate = True

    def __init__(self, data: Standardised) -> None:
        super().__init__(data.owner, data.raw.rows)
        self.data, self.usable = data, data.usable[:-1]
        self.global_optima = len(data.raw.structure.z) == 1
        self.columns = data.columns @ data.orthonormal.T
        orthonormal = data.raw.with_columns(data.orthonormal)
        self.grid = Grid.around(orthonormal, self.columns[-1], data.base)
        self._sweep: Sweep | None = None

    def fork(self) -> Self:
        other = copy.copy(self)
        other._sweep = None
        return other

    def work(self, parameters: int) -> float:
        return len(self.grid.grams) * (100 + parameters**3 / 3)

    def directions(self) -> Floats:
        return self.columns[self.data.base : -1]

    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        held, count = self.data.without_redundant(self.held(inside)), len(self.columns)
        scratch = np.zeros(count, np.int64), np.zeros((count, count)), np.zeros(count)
        while True:
            fits, grid = Fits.blank(*held.shape), self.grid
            self._sweep = self._sweep or grid.sweep(self.columns)
            _fit_on_grid(
                self._sweep, held, fits, self.data.lever, self.data.base, self.rows, *scratch
            )
            if not np.isnan(fits.loss).any() or grid.ends.max() + STRETCH > LONGEST:
                return self.data.finish(fits, held)
            self.grid, self._sweep = Grid.to(grid.reduced, grid.ends + STRETCH), None


@kernel
def _fit_on_grid(
    w: Sweep,
    models: Flags,
    fits: Fits,
    lever: Floats,
    base: int,
    rows: int,
    places: Ints,
    low: Floats,
    beta: Floats,
) -> None:
    for model in range(len(models)):
        held = places[: list_columns(models[model], places)]
        fits.loss[model], last = least_on_grid(w, held, low), len(held) - 1
        pivot = cholesky(low, low, last + 1)
        fits.regular[model] = pivot > WELL_CONDITIONED and fits.loss[model] < np.inf
        copy_vector(beta, low[last], last)
        back_solve(low, beta, last)
        record(low, beta, held, lever, base, 1 / (rows * low[last, last] ** 2), fits, model)
