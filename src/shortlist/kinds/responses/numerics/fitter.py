"""The compiled fits of many submodels, for the search."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.fitter import ROW_WORK, USUAL_ITERATIONS, Accuracy, Fits, Fitter
from shortlist.kernels.listing import rows_of
from shortlist.kernels.newton import NewtonFitter, objective
from shortlist.kernels.subsets import BASE, CONVERGED, NOT_CONVERGED, SEPARATED
from shortlist.kinds.responses.numerics.descent import SAME_PEAK
from shortlist.kinds.responses.numerics.estimate import Margins, estimate, triangle_of
from shortlist.kinds.responses.numerics.model import Model, Peaks
from shortlist.kinds.responses.numerics.passes import BLOCK, Lines, compiled, submodel_loss
from shortlist.kinds.responses.numerics.rows import line_count
from shortlist.runtime.lazy import lazy

ADRIFT = 1e5  # a variance of a linear predictor that only an undetermined coefficient gives


class Centred(NewtonFitter):
    """Its parameters are the shapes and the coefficients. Columns far from 0 are centred.

    Others are not, so that an infinite effect of one level leaves the intercept finite.
    """

    descent = objective(submodel_loss)

    def __init__(self, model: Model, owner: Ints) -> None:
        base, order = int((owner == BASE).sum()), np.argsort(model.y, kind="stable")
        shift, reach = np.zeros((base, len(owner))), np.full(len(owner), np.finfo(float).tiny)
        blocks, entries, known = [np.zeros((0, len(order)))], [], dict[int, int]()
        columns = [np.zeros((len(owner), 0))]
        for k, part in enumerate(model.parts):
            x, owned = part.x.T[:, order], part.places >= base
            informed = np.ones(len(order), bool) if part.informed is None else part.informed[order]
            if owned.any() and informed.any():
                level, seen = _level(model, k, base), x[owned][:, informed]
                ranges = np.ptp(seen, axis=1)
                means = np.where(ranges > 0, seen.mean(axis=1), seen[:, 0]) * level.any()
                factor = triangle_of(seen.T - means)  # which tells as well which are redundant
                columns.append(np.eye(len(owner))[:, part.places[owned]] @ factor.T)
                means *= np.abs(means) > ranges
                x[owned] -= means[:, None]
                shift[:, part.places[owned]] -= np.outer(level, means)
            x *= informed
            if id(part.x) not in known:
                known[id(part.x)] = sum(map(len, blocks))
                blocks.append(x)
            reach[part.places] = np.maximum(reach[part.places], np.abs(x).max(axis=1))
            for line, (place, used) in enumerate(zip(part.places, x != 0, strict=True)):
                span = used.argmax(), len(used) - used[::-1].argmax()
                entries.append((place, k, known[id(part.x)] + line, *span))
        self.table = np.array(sorted(entries), np.int64).reshape(-1, 5)
        self.x, self.family, self.parts = np.vstack(blocks), model.rows, len(model.parts)
        self.given = np.array([model.y[order], model.weights[order], model.offset[order]])
        self.starts = model.starts.copy()
        self.starts[:, :base] -= model.starts @ shift.T
        super().__init__(owner, len(order), self.starts[0], reach, np.hstack(columns)[base:])
        self.shift = shift
        self.fed = np.isin(np.arange(len(owner)), self.table[:, 0])

    def data(self) -> Lines:
        firsts = np.searchsorted(self.table[:, 0], np.arange(len(self.owner) + 1))
        width, active = self.family.width, np.zeros((2, len(self.table)), np.int64)
        scratch = np.zeros((line_count(width), BLOCK)), np.zeros((self.parts, BLOCK)), active
        known = np.ascontiguousarray(self.x), self.given, self.table[:, 1:].copy(), firsts
        return Lines(compiled(self.family).address, *known, np.array([float(width)]), *scratch)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_data": None}  # an address holds in one process only


def _level(model: Model, k: int, base: int) -> Floats:
    """The move of the parameters in every model that raises a part by 1, or none."""
    part, level = model.parts[k], np.zeros(base)
    if k == 0 and model.level is not None:
        return model.level[:base]
    if not part.plain and len(part.places) and part.places[0] < base:
        level[part.places[0]] = 1.0
    return level


class PartsFitter(Fitter):
    """A model that the compiled steps cannot settle is fitted again, as a single model is."""

    def __init__(self, model: Model, margins: Margins, owner: Ints, peaks: Peaks) -> None:
        super().__init__(owner, len(model.y))
        self.model, self.margins, self.peaks = model, margins, peaks
        self.global_optima = peaks is Peaks.ONE
        self._warm = Centred(model, np.r_[np.full(model.shapes, BASE), owner])
        self._cold = self._warm.fork()  # so that restarts leave the chain of warm starts alone
        self.usable = self._warm.usable[model.shapes :]

    @property
    def several_peaks(self) -> bool:
        return self.peaks is Peaks.SEVERAL

    def fork(self) -> Self:
        _ = self.is_ambiguous  # worked out once, for all forks
        other = copy.copy(self)
        other._warm, other._cold = self._warm.fork(), self._cold.fork()
        return other

    def work(self, parameters: int) -> float:
        each = parameters**2 + ROW_WORK * len(self.model.parts)
        return USUAL_ITERATIONS * (2 * len(self.model.starts) - 1) * self.rows * each

    def size(self, inside: Flags) -> int:
        return self._warm.size(inside)

    def directions(self) -> Floats:
        return self._warm.columns

    @lazy
    def is_ambiguous(self) -> bool:
        """Whether the model of all terms, or that of none, shows signs of several peaks."""
        starts, terms = self._cold.starts, self.owner.max(initial=-1) + 1
        if len(starts) == 1:
            return False
        inside = np.repeat([[True], [False]], len(starts), axis=0).repeat(terms, axis=1)
        fits = self._cold.fork().fit(inside, np.tile(starts, (2, 1)), Accuracy.RANKING)
        gaps = np.ptp(fits.loss.reshape(2, -1), axis=1)
        return not ((fits.status == CONVERGED).all() and (gaps < 2 * SAME_PEAK).all())

    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        shapes, shift, given = self.model.shapes, self._warm.shift, None
        if starts is not None:
            given = np.hstack([np.tile(self._warm.cold[:shapes], (len(starts), 1)), starts])
            given[:, : len(shift)] -= given @ shift.T
        fits = self._warm.fit(inside, given, accuracy)
        self._restart(inside, fits, accuracy)
        fits.variances[:, ~self._warm.fed] = 0.0
        adrift = fits.variances * self._warm.reach**2 > ADRIFT
        adrift[:, : len(shift)] |= (fits.infinite != 0) @ (shift != 0).T
        adrift &= (fits.status == SEPARATED)[:, None]
        fits.infinite[adrift], fits.variances[adrift] = np.nan, 0.0
        fits.coefficients[:, : len(shift)] += fits.coefficients @ shift.T
        own = fits.coefficients[:, shapes:], fits.variances[:, shapes:], fits.infinite[:, shapes:]
        loss = fits.loss + 2 * self.model.constant
        fits = Fits(fits.size, loss, loss.copy(), fits.status, *own, fits.regular)
        for place in np.flatnonzero(fits.status == NOT_CONVERGED).tolist():
            self._refit(self.held(inside[place, None])[0], fits, place)
        return fits

    def _restart(self, inside: Flags, fits: Fits, accuracy: Accuracy) -> None:
        """A warm start is one guess at the highest peak. The cold ones are others."""
        starts = self._cold.starts
        for k, start in enumerate(starts):
            doubted = fits.status == NOT_CONVERGED
            if len(starts) > 1:
                routine = k == 0 and accuracy == Accuracy.RANKING
                doubted |= ~fits.regular | routine | self.is_ambiguous
            if not len(places := np.flatnonzero(doubted)):
                continue
            before = rows_of(fits, places)
            again = self._cold.fit(inside[places], np.tile(start, (len(places), 1)), accuracy)
            mended = (before.status == NOT_CONVERGED) & (again.status != NOT_CONVERGED)
            better = again.loss < before.loss + np.where(mended, 2, -2) * SAME_PEAK
            for whole, part in zip(fits, again, strict=True):
                whole[places[better]] = part[better]

    def _refit(self, held: Flags, fits: Fits, place: int) -> None:
        model, shapes = self.model, self.model.shapes
        kept = np.r_[np.ones(shapes, bool), held]
        parts = (
            part._replace(places=part.places[kept[part.places]], x=part.x[:, kept[part.places]])
            for part in model.parts
        )
        found = estimate(replace(model, parts=tuple(parts)), self.margins)
        if 2 * found.peak.at.loss > fits.loss[place] + 2 * SAME_PEAK:
            return
        fits.loss[place] = fits.deviance[place] = 2 * found.peak.at.loss
        fits.status[place] = CONVERGED if found.peak.converged else NOT_CONVERGED
        fits.coefficients[place], fits.infinite[place] = found.point[shapes:], 0.0
        fits.variances[place] = (found.root[shapes:] ** 2).sum(axis=1)
        if found.separation:
            fits.status[place] = SEPARATED
            fits.infinite[place] = np.sign(found.separation.limits[shapes:])
            fits.variances[place] *= ~found.separation.unbounded[shapes:]
