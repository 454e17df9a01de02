"""Relative hazards and risks in any rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.predictor import BLOCK_CELLS, LinearPredictor, Predictor
from shortlist.data.columns import MISSING
from shortlist.design.levels import recoded
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.design.structure import groups_of
from shortlist.errors import ShortlistError, counted, listing, number
from shortlist.kinds.cox.baseline import Steps
from shortlist.kinds.cox.life_table import round_times
from shortlist.kinds.cox.pooling import pooled
from shortlist.options import PredictOptions

LARGEST_LOG = 700.0  # under separation, a ratio stays finite
MOST_SPELLED = 12  # strata, whose baselines an equation gives
NO_BASELINE = (
    "Matched sets give only ratios within a set, and no baseline from which to tell a risk. Leave "
    "out the horizon."
)


def ratio(logs: Floats) -> Floats:
    return np.exp(np.clip(logs, -LARGEST_LOG, LARGEST_LOG))


def risk(log_hazard: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(log_hazard, LARGEST_LOG)))


@dataclass(frozen=True, eq=False)
class RatioPredictor(LinearPredictor):
    """The hazard or odds, relative to the average row. Strata make no difference to it."""

    centre: Floats  # the average row, by parameter
    level: float  # and its offset

    @property
    def inputs(self) -> tuple[Node, ...]:
        formula = self.encoding.layout.formula
        return (*formula.variables.values(), *formula.offsets)

    def with_options(self, options: PredictOptions) -> Self:
        if options.horizon is not None:
            raise ShortlistError(NO_BASELINE)
        return super().with_options(options)

    def centred(self, data: Columns) -> tuple[Floats, Floats]:
        """The columns and the offset, less the average row's."""
        x, offset = self.encoding.encode(data)[:, 1:], self.encoding.offset(data)
        return x - self.centre, offset - self.level

    def means(self, data: Columns, solutions: Floats) -> Floats:
        x, offset = self.centred(data)
        return ratio(solutions @ x.T + offset)


@dataclass(frozen=True, eq=False)
class CoxPredictor(RatioPredictor):
    """With a horizon, the risk of the event by then."""

    strata: tuple[str, ...]
    ends: Floats  # of each one's follow-up
    log_hazard: Steps  # of the average row, cumulative
    fitted: Floats  # the coefficients that it belongs to
    drift: Steps | None  # minus its slopes in them, where they are kept
    horizon: float | None = None

    @property
    def inputs(self) -> tuple[Node, ...]:
        return super().inputs if self.horizon is None else self.encoding.layout.formula.inputs

    @property
    def end(self) -> float:
        return float(self.ends.max())

    def cautions(self, data: Columns) -> list[str]:
        if (horizon := self.horizon) is None:
            return []
        if horizon < (first := self.log_hazard.times.min(initial=np.inf)):
            return [
                f"The first event was at time {first:g}, so every risk by {horizon:g} is 0. The "
                "horizon is in the units of the time column."
            ]
        if not (short := self.unsupported(data)).any():
            return []
        strata = np.unique(self.strata_of(data)[short])
        ends = listing((f"{self.strata[k]} (at {self.ends[k]:g})" for k in strata), most=6)
        return [
            f"The risk by {horizon:g} is unknown for {counted(int(short.sum()), 'row')}, in strata "
            f"whose follow-up ends earlier: {ends}."
        ]

    def unsupported(self, data: Columns) -> Flags:
        if self.horizon is None:
            return super().unsupported(data)
        return self.ends[self.strata_of(data)] < self.horizon

    def with_options(self, options: PredictOptions) -> Self:
        super().with_options(replace(options, horizon=None))
        return replace(self, horizon=checked_horizon(options.horizon, self.end))

    def beside(self, other: Predictor) -> Self:
        """Two exact baselines would tell more of each row than one, so it follows the other's."""
        assert isinstance(other, CoxPredictor)
        own, lent = self.log_hazard, other.log_hazard
        if not own.fits_knots_of(lent):  # as where the events themselves were imputed
            return self
        shifts = pooled(own.at_knots_of(lent) - lent.values, lent.values[:, 0], lent.edges)
        return replace(self, log_hazard=replace(lent, values=lent.values + shifts))

    def strata_of(self, data: Columns) -> Ints:
        formula = self.encoding.layout.formula
        if not formula.strata:
            return np.zeros(len(data), np.int64)
        labels = groups_of(formula.strata, data)
        codes = recoded(labels, self.strata)
        if (unknown := codes == MISSING).any():
            name = labels.levels[labels.codes[unknown][0]]
            raise ShortlistError(
                f'The stratum "{name}", in {data.first(unknown)}, is new to the model, which has '
                f"no baseline hazard for it and so no risk. It knows {listing(self.strata)}. "
                "Without a horizon, it gives relative hazards in any stratum."
            )
        return codes

    def means(self, data: Columns, solutions: Floats) -> Floats:
        if self.horizon is None:
            return super().means(data, solutions)
        (x, offset), strata = self.centred(data), self.strata_of(data)
        logs = solutions @ x.T + offset + self.log_hazard.at(strata, self.horizon, -np.inf).T
        if self.drift is not None and (solutions != self.fitted).any():
            logs -= (solutions - self.fitted) @ self.drift.at(strata, self.horizon).T
        return risk(logs)

    def from_ratio(self) -> list[str]:
        if len(self.strata) > MOST_SPELLED:
            return []
        when = np.union1d(round_times(self.end)[1:], [] if self.horizon is None else [self.horizon])
        lines = ["risk by time t = 1 − exp(−H(t) × ratio)"]
        for place, name in enumerate(self.strata or [""]):
            logs = [self.log_hazard.at(np.array([place]), time, -np.inf).item() for time in when]
            hazards = np.exp(np.minimum(logs, LARGEST_LOG))
            values = [f"H({time:g}) = {h:.5g}" for time, h in zip(when, hazards, strict=True)]
            lines.append("\n".join([f"in stratum {name}:"] * bool(name) + values))
        return lines


def checked_horizon(horizon: object, end: float) -> float | None:
    if horizon is None:
        return None
    if (time := number("horizon", horizon, 0, np.inf)) > end:
        raise ShortlistError(
            f"The horizon {time:g} lies beyond the longest follow-up, {end:g}, so the data say "
            "nothing of the risk by then. Give an earlier one, in the units of the time column."
        )
    return time


@dataclass(frozen=True, eq=False)
class AveragedCox(Predictor):
    """Submodels' predictions, averaged. Each has its own baseline hazard."""

    whole: CoxPredictor
    weights: Floats
    solutions: Floats
    shifts: Steps  # by submodel: its log baseline less the whole's, which changes slowly

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.whole.inputs

    def with_options(self, options: PredictOptions) -> Self:
        return replace(self, whole=self.whole.with_options(options))

    def cautions(self, data: Columns) -> list[str]:
        return self.whole.cautions(data)

    def unsupported(self, data: Columns) -> Flags:
        return self.whole.unsupported(data)

    def predict(self, data: Columns) -> Floats:
        blocks = data.blocks(BLOCK_CELLS // len(self.weights))
        return np.concatenate([self._each(rows) @ self.weights for rows in blocks])

    def _each(self, data: Columns) -> Floats:
        whole, horizon = self.whole, self.whole.horizon
        x, offset = whole.centred(data)
        logs = x @ self.solutions.T + offset[:, None]
        if horizon is None:
            return ratio(logs)
        strata = whole.strata_of(data)
        baseline = whole.log_hazard.at(strata, horizon, -np.inf) + self.shifts.at(strata, horizon)
        return risk(logs + baseline)
