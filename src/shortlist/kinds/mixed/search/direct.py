"""The subsets of any linear mixed model, by a search over the variances of each."""

import copy
import math
from typing import Self

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import kernel
from shortlist.kernels.fitter import Accuracy, Fits
from shortlist.kernels.subsets import BASE, CONVERGED
from shortlist.kernels.vectors import copy as copy_vector
from shortlist.kinds.mixed.numerics.descent import GOING_ON, Walk, advance, positive_inverse
from shortlist.kinds.mixed.numerics.effects import SMALL, Effects, example_structure
from shortlist.kinds.mixed.numerics.linear import MAXIMUM, PIVOT, RSS, Linear, Reduced, criterion
from shortlist.kinds.mixed.numerics.linking import apart
from shortlist.kinds.mixed.numerics.profiled import Profiled
from shortlist.kinds.mixed.numerics.sparse import Factor
from shortlist.kinds.mixed.search.restarts import LocalFitter
from shortlist.kinds.mixed.search.standardised import (
    WELL_CONDITIONED,
    Standardised,
    list_columns,
    record,
)

GAINS = {Accuracy.RANKING: 3e-6, Accuracy.SAMPLING: 3e-6, Accuracy.AVERAGING: 1e-11}

_LINE, _EXAMPLE = np.zeros(1), Reduced(example_structure(), np.eye(2), 2).workspace()
_criterion = apart(criterion, *_EXAMPLE, np.arange(1), _LINE, _LINE, MAXIMUM)
_advance = apart(advance, Walk.at(np.zeros(2), np.eye(2)), 0.0, 0.0)


class DirectFitter(LocalFitter):
    def __init__(self, data: Standardised) -> None:
        structure = data.raw.structure
        super().__init__(data.owner, data.raw.rows, structure.starts(False), structure.diagonal)
        self.data, self.usable = data, data.usable[:-1]
        whole = Profiled(
            data.raw, self.usable if not data.exact else data.owner == BASE, bool(data.base)
        )
        found = whole.best(MAXIMUM)
        self._usual = Walk.at(found.point, positive_inverse(found.hessian, found.point, 1.0))
        self._workspace: tuple[Effects, Factor, Linear, Walk] | None = None

    def fork(self) -> Self:
        other = copy.copy(self)
        other._workspace, other._found = None, {}
        return other

    def work(self, parameters: int) -> float:
        structure, length = self.data.raw.structure, self.data.columns.shape[1]
        each = structure.work * (1 + parameters / 10) + length * parameters**2
        return 6 * len(self.restarts) * each

    def directions(self) -> Floats:
        return self.data.columns[self.data.base : -1]

    def descend(self, inside: Flags, starts: Floats, extras: Floats, accuracy: Accuracy) -> Fits:
        data, usual = self.data, self._usual
        if self._workspace is None:
            walk = Walk.at(usual.point, usual.inverse)
            self._workspace = *data.raw.with_columns(data.columns).workspace(), walk
        held = data.without_redundant(self.held(inside))
        fits, places = Fits.blank(*held.shape), np.zeros(len(data.columns), np.int64)
        given = held, fits, data.lever, data.base, places, extras, self.folded, usual.inverse
        effects, factor, linear, walk = self._workspace
        _fit_directly(effects, factor, linear, walk, *given, GAINS[accuracy])
        return data.finish(fits, held)


@kernel
def _fit_directly(
    e: Effects,
    factor: Factor,
    d: Linear,
    walk: Walk,
    models: Flags,
    fits: Fits,
    lever: Floats,
    base: int,
    places: Ints,
    thetas: Floats,
    diagonal: Flags,
    usual: Floats,
    tolerance: float,
) -> None:
    at, count = walk.progress[0], len(walk.point)
    for model in range(len(models)):
        held, status = places[: list_columns(models[model], places)], GOING_ON
        at.taken = 0
        for j in range(count):
            copy_vector(walk.inverse[j], usual[j], count)
            if not np.isnan(thetas[model, j]):
                walk.point[j] = thetas[model, j]
            elif not np.isfinite(walk.point[j]) or (diagonal[j] and abs(walk.point[j]) < SMALL):
                walk.point[j] = 2 * SMALL
        while status == GOING_ON:
            value = _criterion(e, factor, d, held, walk.point, walk.gradient, MAXIMUM)
            status = _advance(walk, value, tolerance)
        copy_vector(thetas[model], walk.point, count)
        fits.loss[model] = (2 * at.value - at.gain) / d.rows - math.log(
            2 * math.pi * math.e / d.rows
        )
        fits.regular[model] = status == CONVERGED and d.found[PIVOT] > WELL_CONDITIONED
        record(d.low, d.beta, held, lever, base, d.found[RSS] / d.rows, fits, model)
