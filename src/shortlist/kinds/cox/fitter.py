"""The compiled fits of many submodels, for the search."""

from typing import Any

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import TILE
from shortlist.kernels.fitter import Accuracy, Fits
from shortlist.kernels.newton import NewtonFitter, objective
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED, SEPARATED
from shortlist.kinds.cox.estimate import estimate
from shortlist.kinds.cox.matched_sets import MatchedSets, matched_loss
from shortlist.kinds.cox.partial import Partial
from shortlist.kinds.cox.risk_sets import RiskSets
from shortlist.kinds.cox.sweeps import SweepData, cox_loss

ADRIFT = 1e5  # a variance of the linear predictor that only an undetermined coefficient gives


class PartialFitter(NewtonFitter):
    """A model that the compiled steps cannot settle is fitted again, as a single model is."""

    updating = True

    def __init__(self, sets: Partial, x: Floats, offset: Floats, owner: Ints) -> None:
        self.sets, self.x, self.offset = sets, sets.centred(x), sets.centred(offset[:, None])[:, 0]
        self.least_loss = 0.0 if (sets.weights == 1).all() else -np.inf
        reach = np.abs(self.x).max(axis=0)
        super().__init__(owner, len(x), np.zeros(len(owner)), reach, self.x.T)

    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        fits = super().fit(inside, starts, accuracy)
        doubtful = ~fits.regular
        if accuracy == Accuracy.RANKING:
            doubtful &= fits.status != SEPARATED
        else:  # only where several run off together can a sign be in doubt
            adrift = (fits.variances * self.reach**2 > ADRIFT).any(axis=1)
            doubtful &= adrift | (np.count_nonzero(fits.infinite, axis=1) != 1)
        for model in np.flatnonzero(doubtful).tolist():
            self._refit(self.held(inside[model, None])[0], fits, model)
        return fits

    def _refit(self, held: Flags, fits: Fits, model: int) -> None:
        found = estimate(self.sets, self.x[:, held], self.offset)
        fits.size[model] = len(found.whole.basis.z)
        fits.loss[model] = fits.deviance[model] = 2 * found.best.point.loss
        fits.status[model] = CONVERGED if found.best.converged else NOT_CONVERGED
        fits.coefficients[model, held], fits.infinite[model] = found.solution, 0.0
        fits.variances[model, held] = (found.root**2).sum(axis=1)
        if found.separation:
            fits.status[model] = SEPARATED
            fits.infinite[model, held] = np.sign(found.separation.limits)
            fits.variances[model, held] *= ~found.separation.unbounded


class CoxFitter(PartialFitter):
    descent = objective(cox_loss)
    sets: RiskSets

    def data(self) -> Any:
        sets, rows, room = self.sets, self.sets.entry_rows, len(self.owner) + TILE
        scratch = np.arange(room), np.empty((room, len(sets.step_rows))), np.zeros((room, room))
        return SweepData(sets.entries(), self.x.T.take(rows, axis=1), self.offset[rows], *scratch)


class MatchedFitter(PartialFitter):
    descent = objective(matched_loss)
    sets: MatchedSets

    def data(self) -> Any:
        return self.sets.data(self.x, self.offset)


def fitter_for(sets: Partial, x: Floats, offset: Floats, owner: Ints) -> PartialFitter:
    return (CoxFitter if isinstance(sets, RiskSets) else MatchedFitter)(sets, x, offset, owner)
