"""Intervals for relative hazards and for risks, on the scale of the log hazard."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import xlogy

from shortlist.arrays import Flags, Floats
from shortlist.core.predictor import Predictor, PredictorBands
from shortlist.core.uncertainty import critical_value
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.kinds.cox.baseline import Steps
from shortlist.kinds.cox.pooling import pooled
from shortlist.kinds.cox.predictor import CoxPredictor, RatioPredictor, ratio, risk

NEGLIGIBLE = 1e-7  # of a column's range


@dataclass(frozen=True, eq=False)
class RatioBands(PredictorBands):
    predictor: RatioPredictor
    covariance: Floats
    df: float
    unbounded: Flags  # by parameter
    ranges: Floats  # of their columns

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        if interval != "confidence":
            raise ShortlistError(
                "This model predicts a chance or a ratio, not a value that a row will take, so it "
                'has no prediction interval. Use interval="confidence".'
            )
        x, offset = self.predictor.centred(data)
        return self._around(data, x, x @ self.predictor.solution + offset, level)

    def _around(self, data: Columns, x: Floats, eta: Floats, level: float) -> tuple[Floats, Floats]:
        margins = self._margins(x, 0.0, level)
        return ratio(eta - margins), ratio(eta + margins)

    def _margins(self, gradients: Floats, more: Floats | float, level: float) -> Floats:
        variances = np.einsum("ij,ij->i", gradients @ self.covariance, gradients) + more
        adrift = (np.abs(gradients) > NEGLIGIBLE * self.ranges)[:, self.unbounded].any(axis=1)
        errors = np.sqrt(np.maximum(variances, 0))
        return np.where(adrift, np.nan, critical_value(level, self.df) * errors)


@dataclass(frozen=True, eq=False)
class RiskBands(RatioBands):
    predictor: CoxPredictor
    # The log baseline's variance, were the coefficients known; then any covariances with them.
    spread: Steps

    def beside(self, other: Predictor) -> Self:
        """A baseline can be worked out from its variance, so that follows the other's too."""
        assert isinstance(other, CoxPredictor)
        own, lent = self.spread, other.log_hazard
        if not own.fits_knots_of(lent):
            return self
        logs, values = lent.at_knots_of(own)[:, 0], own.values.copy()
        rough = np.concatenate([_untied_variance(logs[a:b]) for a, b in pairwise(own.edges)])[
            :, None
        ]
        values[:, :1] = rough * pooled(values[:, :1] / rough, logs, own.edges)
        return replace(super().beside(other), spread=replace(own, values=values))

    def loads(self, data: Columns) -> Floats:
        """Of each stratum's baseline."""
        predictor = self.predictor
        if predictor.horizon is None:
            return super().loads(data)
        strata, spared = predictor.strata_of(data), 1 - predictor.predict(data)
        loads = np.zeros((len(data), len(predictor.strata) or 1))
        errors = np.sqrt(self.spread.at(strata, predictor.horizon)[:, 0])
        loads[np.arange(len(data)), strata] = -xlogy(spared, spared) * errors
        return loads

    def _around(self, data: Columns, x: Floats, eta: Floats, level: float) -> tuple[Floats, Floats]:
        predictor, horizon = self.predictor, self.predictor.horizon
        if horizon is None:
            return super()._around(data, x, eta, level)
        assert predictor.drift is not None
        strata = predictor.strata_of(data)
        gradients = x - predictor.drift.at(strata, horizon)
        spread = self.spread.at(strata, horizon, np.nan)
        crossed = (gradients * spread[:, 1:]).sum(axis=1) if spread.shape[1] > 1 else 0.0
        margins = self._margins(gradients, spread[:, 0] + 2 * crossed, level)
        logs = eta + predictor.log_hazard.at(strata, horizon, -np.inf)[:, 0]
        return risk(logs - margins), risk(logs + margins)


def _untied_variance(logs: Floats) -> Floats:
    """Of a log cumulative hazard, were each of its rises one event."""
    with np.errstate(divide="ignore"):
        rises = logs + np.log(np.abs(np.expm1(-np.diff(logs, prepend=-np.inf))))
    return np.exp(np.logaddexp.accumulate(2 * rises) - 2 * logs)
