"""Intervals for predictions in known and new groups. They hold no rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.predictor import PredictorBands
from shortlist.core.uncertainty import critical_value
from shortlist.data.columns import MISSING
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.kinds.mixed.errors import MixedErrors
from shortlist.kinds.mixed.numerics.sparse import Factor, inverse_forms
from shortlist.kinds.mixed.predictor import MixedPredictor
from shortlist.runtime.progress import checkpoint

BLOCK_ROWS = 2**13
NUDGE = 1e-4
NO_DF = 0.01  # all that is left for a variance of which the data say nothing


class Variance(NamedTuple):
    """By row; and how it moves with each independent error in the model's variances."""

    value: Floats
    moves: Floats

    def plus(self, other: "Variance") -> "Variance":
        return Variance(self.value + other.value, self.moves + other.moves)

    def margin(self, level: float) -> Floats:
        """With Satterthwaite's degrees of freedom."""
        with np.errstate(divide="ignore", invalid="ignore"):
            df = np.nan_to_num(2 * self.value**2 / (self.moves**2).sum(axis=0), nan=np.inf)
        return critical_value(level, np.where(df < NO_DF, np.nan, df)) * np.sqrt(self.value)


@dataclass(frozen=True, eq=False)
class GroupErrors:
    """How well a row's main linear predictor is known. Most of it is in units of σ."""

    sd: float
    root: Floats  # the design's columns × the working coordinates
    column_modes: Floats
    starts: Ints  # these four are the factor of the effects' conditional precision
    ends: Ints
    rows: Ints
    values: Floats
    c_hat: float
    coordinates: Floats  # this and the next two: a variance, and then its moves
    entries: Floats
    row: Floats

    @classmethod
    def of(cls, errors: MixedErrors) -> "GroupErrors":
        fit, (here, moves) = errors.fit, errors.variances
        root = np.zeros((len(fit.design.owner), fit.working.root.shape[1]))
        root[fit.working.columns] = fit.working.root
        here = here._replace(coordinates=here.coordinates + errors.excess)
        starts, ends, rows, values = fit.working.factor
        factor = starts, ends, rows.astype(np.int64), values
        stacked = (np.concatenate([a[None], b]) for a, b in zip(here, moves, strict=True))
        return cls(fit.sd, root, fit.working.column_modes, *factor, errors.c_hat, *stacked)

    def at(self, predictor: MixedPredictor, data: Columns) -> tuple[Variance, Variance]:
        """The error of each row's estimate, and the variance of its unknown groups' effects."""
        z, places = predictor.entries(data)
        known = places != MISSING
        loaded = predictor.triangle.T @ z * known / self.sd
        contrasts = predictor.encoding.encode(data) @ self.root
        for line, place in zip(loaded, places, strict=True):
            contrasts -= line[:, None] * self.column_modes[place]
        own = np.array(
            [((contrasts @ matrix) * contrasts).sum(axis=1) for matrix in self.coordinates]
        )
        own += np.outer(self.row, self.c_hat * self._conditional(loaded, places))
        own *= self.sd**2
        return Variance(np.maximum(own[0], 0), own[1:]), self.unknown(z, places)

    def unknown(self, z: Floats, places: Ints) -> Variance:
        z = self.sd * z * (places == MISSING)
        new = ((self.entries @ z) * z).sum(axis=1)
        return Variance(new[0], new[1:])

    def noise(self, variances: Floats) -> Variance:
        """Of new observations, with these variances."""
        return Variance(variances, np.outer(self.row[1:], variances))

    def _conditional(self, loaded: Floats, places: Ints) -> Floats:
        starts, ends = np.array(self.starts), np.array(self.ends)
        factor = Factor(starts, ends, self.rows.astype(np.uint32), np.array(self.values))
        out, spare = np.zeros(loaded.shape[1]), np.zeros(len(self.starts))
        some = np.flatnonzero(loaded.any(axis=0))
        for block in np.array_split(some, len(some) // BLOCK_ROWS + 1) if len(some) else ():
            checkpoint()
            forms, at = np.zeros(len(block)), np.maximum(places[:, block], 0).T.copy()
            inverse_forms(factor, at, loaded[:, block].T.copy(), spare, forms)
            out[block] = forms
        return out


@dataclass(frozen=True, eq=False)
class MixedBands(PredictorBands):
    """For a mean that rises or falls with the main predictor alone."""

    predictor: MixedPredictor
    errors: GroupErrors

    def notes(self, interval: str) -> list[str]:
        known = "A known group is predicted with its own effect."
        if interval == "prediction":
            return [
                f"{known} For a new or unnamed one, the interval includes how much groups vary."
            ]
        return [f"{known} A new or unnamed one is predicted as the mean over groups."]

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        if interval == "prediction":
            raise ShortlistError(
                'This model has no prediction intervals. Use interval="confidence".'
            )
        (own, new), mean = self.errors.at(self.predictor, data), self._mean_of(data)
        if self.predictor.curve != "flat" and new.value.any():  # the mean follows their variance
            rise = mean(NUDGE, 0.0) - (here := mean(0.0, 0.0))
            rate = (mean(0.0, NUDGE) - here) / np.where(rise != 0, rise, np.inf)
            own = own._replace(value=own.value + ((rate * new.moves) ** 2).sum(axis=0))
        margin = own.margin(level)
        low, high = np.sort([mean(-margin, 0.0), mean(margin, 0.0)], axis=0)
        return low, high

    def loads(self, data: Columns) -> Floats:
        if self.predictor.curve == "flat":
            return super().loads(data)
        mean, new = self._mean_of(data), self.errors.unknown(*self.predictor.entries(data))
        return np.einsum("i...,ji->i...j", mean(0.0, NUDGE) - mean(0.0, 0.0), new.moves / NUDGE)

    def _mean_of(self, data: Columns) -> Callable[[Floats | float, float], Floats]:
        """As a function of a move in the main predictor, and of one in the groups' variance."""
        predictor, (shift, variance) = self.predictor, self.predictor.shifts(data)
        return lambda further, wider: predictor.means_at(
            data, predictor.solution[None], shift + further, variance + wider
        )[0]
