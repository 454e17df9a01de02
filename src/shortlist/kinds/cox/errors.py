"""The errors of a fit by partial likelihood, and its table of coefficients."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.uncertainty import critical_value, two_sided_p
from shortlist.inference.errors import LikelihoodErrors, is_crowded
from shortlist.inference.profiling import within_reach
from shortlist.inference.sandwich import Influence, Sandwich, sandwich_of
from shortlist.kinds.cox.bands import RatioBands, RiskBands
from shortlist.kinds.cox.baseline import SMOOTH_KNOTS, Cumulative, Knots, Steps
from shortlist.kinds.cox.fit import PartialFit, response_of
from shortlist.kinds.cox.predicting import Baselines
from shortlist.kinds.cox.profile import Profile
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import checkpoint, progress

ROBUST_KNOTS = 100  # each costs a pass over the rows
CROWDING_POWER = 1.3  # fitted to simulations of the likelihood-ratio test; 1 suits Wald's
MOST_LEVERAGE = 0.95


def crowding(fit: PartialFit) -> float:
    """From the leverage that a typical part of the information rests on.

    Risk sets shrink, so a few rows decide the later events, and Firth's penalty is not enough.
    """
    leverages = (fit.point.information_rows(fit.x @ fit.root) ** 2).sum(axis=1)
    typical = leverages @ (leverages / fit.design.counts) / max(leverages.sum(), 1e-300)
    return float(1 - min(typical, MOST_LEVERAGE)) ** -CROWDING_POWER


def units_of(fit: PartialFit) -> Ints:
    """Each row's independent unit: its cluster, its matched set, or itself."""
    design = fit.design
    if design.clusters is not None:
        return design.clusters.codes
    if response_of(design).matched:
        return np.unique(fit.sets.strata, return_inverse=True)[1]
    return np.arange(design.n)


def totals_by(groups: Ints, values: Floats, count: int = 0) -> Floats:
    totals = np.zeros((count or groups.max() + 1, *values.shape[1:]))
    np.add.at(totals, groups, values)
    return totals


class PlainSandwich(Sandwich):
    """coxph's, with no allowance for leverage or for few clusters."""

    def __init__(self, influence: Influence, clusters: Ints) -> None:
        totals = totals_by(clusters, influence.row_scores)
        self.meat, self.blind = totals.T @ totals, influence.basis[:0]
        self.rank = len(totals) - 1  # at most, since they sum to zero

    def degrees_of_freedom(self, contrasts: Floats) -> float:
        return np.inf if len(contrasts) <= self.rank else self.rank


@dataclass(eq=False)
class PartialErrors(LikelihoodErrors[PartialFit]):
    plain: bool = False  # whether clusters get R's errors

    @classmethod
    def of(cls, fit: PartialFit, robust: bool | None, searched: bool) -> Self:
        clustered = fit.design.clusters is not None and not fit.design.sampling.is_survey
        errors = cls(fit, bool(robust), plain=clustered and robust is False)
        if searched and robust is None and not errors.robust and is_crowded(fit):
            errors.crowding = crowding(fit)
        return errors

    def scores(self) -> Floats:
        """The rows of a matched set are not independent, so its first row speaks for it."""
        fit, scores = self.fit, self.fit.point.scores(self.fit.x)
        if not response_of(fit.design).matched:
            return scores
        _, first, sets = np.unique(fit.sets.strata, return_index=True, return_inverse=True)
        return totals_by(first[sets], scores, len(scores))

    def influence(self) -> Influence:
        """Leverages come from the information: the scores' long tails would overstate them."""
        fit, point, matched = self.fit, self.fit.point, response_of(self.fit.design).matched
        loads, rows, scores = (
            fit.root,
            point.information_rows(fit.x @ fit.root),
            self.scores() @ fit.root,
        )
        if not matched:  # the baseline has the leverage of an intercept
            total = max(point.expected.sum(), 1e-300)
            rows = np.c_[rows, np.sqrt(point.expected / total)]
            scores, loads = (
                np.c_[scores, point.residuals / np.sqrt(total)],
                np.pad(loads, ((0, 0), (0, 1))),
            )
        groups = units_of(fit) if matched else None
        return Influence.of_information(loads, rows, scores, groups)

    @lazy
    def _robust_parts(self) -> tuple[Floats, Sandwich]:
        influence = self.influence()
        if self.plain:
            return influence.loads, PlainSandwich(influence, units_of(self.fit))
        return influence.loads, sandwich_of(influence, self.fit.design)

    @property
    def method(self) -> str:
        if self.plain:
            return f"the plain sandwich for the clusters of {self.fit.design.origin.cluster}"
        return super().method

    @property
    def model_method(self) -> str:
        if self.fit.firth:
            return "penalised profile likelihood" + self._widened
        return super().model_method

    @lazy
    def _profiled(self) -> tuple[Flags, list[str]]:
        fit, infinite = self.fit, ~np.isfinite(self.fit.coefficients)
        return within_reach(fit, ~fit.redundant & (infinite | fit.firth & ~self.robust_parameters))

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._profiled[1]]

    def table(self, level: float) -> pd.DataFrame:
        """Wald's, as in R, but for infinite and penalised coefficients, which are profiled."""
        fit, table, profiled = self.fit, super().table(level), self._profiled[0]
        if not profiled.any():
            return table
        profile, rise = Profile(fit.estimate), self.crowding * float(critical_value(level)) ** 2
        columns = ["statistic", "p_value", "conf_low", "conf_high"]
        values = np.array(table[columns])
        with progress("Profiling", int(profiled.sum())) as advance:
            for column in np.flatnonzero(profiled).tolist():
                value = fit.coefficients[column]
                lost = 0.0 if np.isnan(value) else profile.rise(np.eye(1, len(table), column))
                root = np.sqrt(lost / self.crowding) * (-1 if value < 0 else 1)
                bounds = profile.interval(column, value, rise)
                values[column] = root, two_sided_p(root, np.inf), *bounds
                advance(1)
        return table.assign(**dict(zip(columns, values.T, strict=True)))

    @lazy
    def bands(self) -> RatioBands:
        return self._new_bands()

    def _new_bands(self) -> RatioBands:
        fit = self.fit
        unbounded = ~(np.isfinite(fit.coefficients) | fit.redundant)
        df = float(self.df.min(initial=np.inf))
        return RatioBands(fit.predictor, self.covariance, df, unbounded, np.ptp(fit.x, axis=0))


@dataclass(eq=False)
class CoxErrors(PartialErrors):
    def _new_bands(self) -> RiskBands:
        plain, baselines = super()._new_bands(), Baselines(self.fit.design)
        cumulative = baselines.at(self.fit.solution, with_slopes=True)
        knots = baselines.knots(cumulative, SMOOTH_KNOTS)
        predictor = replace(
            baselines.predictor(self.fit.solution), drift=baselines.drift(cumulative)
        )
        spread, df = knots.of(self.crowding * cumulative.variance[:, None]), plain.df
        if self.robust:
            spread = self._robust_spread(cumulative, baselines.knots(cumulative, ROBUST_KNOTS))
            df = min(df, float(units_of(self.fit).max()))
        return RiskBands(predictor, plain.covariance, df, plain.unbounded, plain.ranges, spread)

    def _robust_spread(self, cumulative: Cumulative, knots: Knots) -> Steps:
        """From each cluster's influence on the log baseline, and on the coefficients."""
        fit, sets, units = self.fit, cumulative.sets, units_of(self.fit)
        count, strata, design = int(units.max()) + 1, len(knots.edges) - 1, fit.design
        pulls = totals_by(units, fit.point.scores(fit.x), count) @ fit.root @ fit.root.T
        cells, cell = np.unique(sets.strata * count + units, return_inverse=True)
        stratum, unit = np.divmod(cells, count)
        counted = design.clusters is None and design.sampling.counts is not None
        scale = (1 / design.weights[unit] if counted else 1.0) * count / (count - 1)
        own, values = np.diff(knots.edges), np.zeros((len(knots.times), 1 + pulls.shape[1]))
        for place in range(own.max()):  # all strata at once
            checkpoint()
            reached = np.minimum(knots.edges[:-1] + place, len(knots.times) - 1)
            influence = np.bincount(cell, cumulative.influence(knots.earliest[reached]))
            products = (scale * influence)[:, None] * np.c_[influence, pulls[unit]]
            values[reached[own > place]] = totals_by(stratum, products, strata)[own > place]
        # With few clusters in a stratum, their influences nearly cancel.
        values[:, 0] = np.maximum(values[:, 0], cumulative.variance[knots.earliest])
        values[:, 1:] = knots.pooled(values[:, 1:]).values
        return Steps(knots.edges, knots.times, values)
