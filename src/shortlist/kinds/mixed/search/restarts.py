"""Local searches over variances, repeated from other starts where one may have been misled."""

from abc import abstractmethod

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.fitter import Accuracy, Fits, Fitter
from shortlist.kernels.listing import rows_of
from shortlist.kernels.subsets import NOT_CONVERGED
from shortlist.kinds.mixed.numerics.descent import SAME_PEAK
from shortlist.kinds.mixed.numerics.effects import SMALL

REMEMBERED = 2**14


class LocalFitter(Fitter):
    """Its *extras* are the parameters that are searched for, but are no coefficients."""

    global_optima = False
    rough_share = 1e-3  # which leaves averages four digits, where more would cost as much again

    def __init__(self, owner: Ints, rows: int, restarts: list[Floats], folded: Flags) -> None:
        super().__init__(owner, rows)
        self.restarts, self.folded = restarts, folded
        self._found: dict[bytes, Floats] = {}

    @abstractmethod
    def descend(self, inside: Flags, starts: Floats, extras: Floats, accuracy: Accuracy) -> Fits:
        """It updates `extras`. Where they are NaN, a model starts from one fitted before."""

    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        keys, unknown = [model.tobytes() for model in inside], np.full(len(self.folded), np.nan)
        extras = np.array([self._found.get(key, unknown) for key in keys]).reshape(len(keys), -1)
        given, new = np.full((len(inside), len(self.owner)), np.nan), np.isnan(extras[:, 0])
        if starts is not None:
            given[: len(starts)] = starts
        fits = self.descend(inside, given, extras, accuracy)
        # A variance of 0 is always stationary, so a warm start may have stayed there for no reason.
        stuck = (np.abs(extras[:, self.folded]) < SMALL).any(axis=1)
        doubted = new & (stuck | (len(self.restarts) > 1)) | (fits.status == NOT_CONVERGED)
        places = np.flatnonzero(doubted)
        for restart in self.restarts if len(places) else ():
            before, others = rows_of(fits, places), np.tile(restart, (len(places), 1))
            near = np.where(before.regular[:, None], before.coefficients, np.nan)
            again = self.descend(inside[places], near, others, accuracy)
            mended = (before.status == NOT_CONVERGED) & (again.status != NOT_CONVERGED)
            better = again.loss < before.loss + np.where(mended, 100, -1) * SAME_PEAK
            for whole, part in zip((*fits, extras), (*again, others), strict=True):
                whole[places[better]] = part[better]
        if len(self._found) > REMEMBERED:
            self._found.clear()
        self._found.update(zip(keys, extras, strict=True))
        return fits
