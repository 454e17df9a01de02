"""The subsets of a mixed model that is fitted by Laplace's method."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.fitter import Accuracy, Fits
from shortlist.kernels.newton import NewtonFitter, objective
from shortlist.kernels.subsets import BASE, CONVERGED, SEPARATED
from shortlist.kinds.mixed.numerics.effects import Effects, Structure, example_structure
from shortlist.kinds.mixed.numerics.laplace import MAIN, UNFED, RowModel, Rows, laplace
from shortlist.kinds.mixed.numerics.linking import apart
from shortlist.kinds.mixed.numerics.sparse import Factor
from shortlist.kinds.mixed.search.restarts import LocalFitter

EVALUATIONS, PASSES, ROW_WORK = (
    6,
    4,
    80,
)  # for each fit, for each of those, and for each row of those


_LINE, _TABLE = np.zeros(1), np.zeros((2, 2))
_ROWS = Rows(0, _TABLE, _TABLE.astype(np.int64), _TABLE, _LINE, _TABLE, _TABLE)
_laplace = apart(laplace, *example_structure().workspace(), _ROWS, np.arange(1), _LINE, _LINE)


class Centred(NamedTuple):
    effects: Effects
    factor: Factor
    rows: Rows
    shift: Floats
    point: Floats


def centred_loss(
    data: Centred, held: Ints, beta: Floats, gradient: Floats, hessian: Floats, curvature: bool
) -> float:
    point, shift = data.point, data.shift
    for j in range(len(held)):
        point[j] = beta[j]
        for k in range(len(held) if j < len(shift) else 0):
            point[j] += shift[j, held[k]] * beta[k]
    value = _laplace(data.effects, data.factor, data.rows, held, point, gradient)
    for k in range(len(shift), len(held)):
        for j in range(len(shift)):
            gradient[k] += shift[j, held[k]] * gradient[j]
    return value


class Newton(NewtonFitter):
    """Its parameters are θ, the shapes and the coefficients, with every column centred."""

    descent = objective(centred_loss)
    has_hessian = False

    def __init__(self, structure: Structure, rows: RowModel, owner: Ints) -> None:
        self.structure, self.model, shapes = structure, rows, len(rows.shapes)
        self.extras = len(structure.free) + shapes
        feeds, base = rows.feeds[shapes:], int((owner == BASE).sum())
        shift, reach = np.zeros((base, len(owner))), np.full(len(owner), np.finfo(float).tiny)
        columns = np.zeros((len(owner) - base, feeds.shape[1], len(rows.y)))
        for predictor, lines in enumerate(feeds.T):
            level = _level(rows, lines[:base], predictor)
            for parameter in np.flatnonzero(lines != UNFED):
                line = rows.x[lines[parameter]]
                if parameter >= base:
                    mean = line.mean() * level.any()
                    shift[:, parameter] -= mean * level
                    varies = np.ptp(line) > 0 or not level.any()
                    line = columns[parameter - base, predictor] = (line - mean) * varies
                reach[parameter] = max(reach[parameter], np.abs(line).max() / rows.unit)
        super().__init__(
            np.r_[np.full(self.extras, BASE), owner],
            len(rows.y),
            np.r_[structure.starts(False)[0], rows.shapes, rows.cold],
            np.r_[np.ones(self.extras), reach],
            columns[:, (feeds[base:] != UNFED).any(axis=0)].reshape(
                len(columns), -1 if len(columns) else 0
            ),
        )
        self.shift = np.pad(shift, ((self.extras, 0), (self.extras, 0)))

    def data(self) -> Centred:
        rows = self.model.workspace(len(self.structure.free), self.structure.size)
        return Centred(*self.structure.workspace(), rows, self.shift, np.zeros(len(self.owner)))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_data": None}  # an address holds in one process only


def _level(rows: RowModel, lines: Ints, predictor: int) -> Floats:
    """The move of the base coefficients that raises a predictor by 1, or none."""
    if predictor == MAIN and rows.level is not None:
        return rows.level[: len(lines)]
    return np.array([line != UNFED and (rows.x[line] == 1).all() for line in lines], float)


class LaplaceFitter(LocalFitter):
    def __init__(self, structure: Structure, rows: RowModel, owner: Ints) -> None:
        restarts = [np.r_[theta, rows.shapes] for theta in structure.starts(False)]
        super().__init__(owner, len(rows.y), restarts, np.r_[structure.diagonal, rows.folded])
        self._newton, self._recent = Newton(structure, rows, owner), restarts[0]
        self.usable = self._newton.usable[len(self.folded) :]

    def fork(self) -> Self:
        other = copy.copy(self)
        other._newton, other._found = self._newton.fork(), {}
        return other

    def work(self, parameters: int) -> float:
        newton = self._newton
        passes = PASSES + 3 * newton.model.sides
        each = passes * (ROW_WORK * self.rows + newton.structure.work / 4)
        return EVALUATIONS * len(self.restarts) * (each + 10 * self.rows * parameters)

    def size(self, inside: Flags) -> int:
        return self._newton.size(inside)

    def directions(self) -> Floats:
        return self._newton.columns

    def descend(self, inside: Flags, starts: Floats, extras: Floats, accuracy: Accuracy) -> Fits:
        newton, count = self._newton, len(self.folded)
        shift = newton.shift[count:, count:]
        unstarted = np.isnan(starts).any(axis=1, keepdims=True)
        given = np.where(np.isnan(extras) & ~unstarted, self._recent, extras)
        starts = starts.copy()
        starts[:, : len(shift)] -= starts @ shift.T
        fits = newton.fit(inside, np.hstack([given, starts]), accuracy)
        extras[:] = fits.coefficients[:, :count]
        if fits.regular.any():
            self._recent = extras[fits.regular][-1]
        coefficients, infinite = fits.coefficients[:, count:], fits.infinite[:, count:]
        coefficients[:, : len(shift)] += coefficients @ shift.T
        fits.status[(fits.status == SEPARATED) & ~infinite.any(axis=1)] = CONVERGED
        loss = fits.loss - 2 * newton.model.constant
        by_parameter = coefficients, fits.variances[:, count:], infinite
        return Fits(fits.size, loss, loss.copy(), fits.status, *by_parameter, fits.regular)
