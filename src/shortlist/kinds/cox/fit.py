"""One fit by partial likelihood, and the predictors that a design's rows give."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of
from shortlist.core.parameters import Parameters
from shortlist.design.design import Design
from shortlist.kinds.cox.concordance import concordance
from shortlist.kinds.cox.estimate import Estimate, estimate
from shortlist.kinds.cox.partial import Partial, Point
from shortlist.kinds.cox.predictor import RatioPredictor
from shortlist.kinds.cox.response import Stratified
from shortlist.kinds.cox.risk_sets import RiskSets
from shortlist.runtime.lazy import lazy


def response_of(design: Design) -> Stratified:
    return cast(Stratified, design.response)


def strata_codes(design: Design) -> Ints:
    """A matched set that was drawn twice is two sets."""
    response = response_of(design)
    return response.codes if response.groups is None else design.apart(response.groups).codes


def sets_of(design: Design) -> Partial:
    return response_of(design).sets(strata_codes(design))


def columns_of(design: Design) -> Floats:
    """The baseline takes the intercept's place."""
    return design.x[:, 1:]


def event_count(design: Design) -> float:
    """Those observed: a survey's weights make them no more."""
    return float(design.counts @ design.y)


def ratio_predictor(design: Design, solution: Floats) -> RatioPredictor:
    shares = design.weights / design.weights.sum()
    centre, level = shares @ columns_of(design), float(shares @ design.offset)
    return RatioPredictor(design.encoding, solution, centre, level)


@dataclass(frozen=True, eq=False, kw_only=True)
class PartialFit(Fit):
    estimate: Estimate

    @classmethod
    def of(cls, design: Design, firth: bool) -> "PartialFit":
        found = estimate(sets_of(design), columns_of(design), design.offset, firth)
        return cls(
            design=design,
            solution=found.solution,
            root=found.root,
            redundant=~found.whole.basis.independent,
            entangled=found.whole.entangled,
            deviance=2 * found.best.point.loss,
            converged=found.best.converged,
            separation=found.separation,
            firth=firth,
            estimate=found,
        )

    @lazy
    def parameters(self) -> Parameters:
        return kind_of(self.design).parameters(self.design)

    @lazy
    def predictor(self) -> RatioPredictor:
        return cast(RatioPredictor, kind_of(self.design).predictor(self.design, self.solution))

    @property
    def sets(self) -> Partial:
        return self.estimate.whole.sets

    @property
    def point(self) -> Point:
        """At the estimate; under separation, in the limit."""
        return self.estimate.best.point

    @property
    def has_spare_rows(self) -> bool:
        return self.df_residual > 1

    @lazy
    def x(self) -> Floats:
        """The columns, less the average row."""
        return columns_of(self.design) - ratio_predictor(self.design, self.solution).centre

    @lazy
    def eta(self) -> Floats:
        """The log of each row's hazard or odds, relative to the average row."""
        offset = self.design.offset
        return self.x @ self.solution + offset - np.average(offset, weights=self.design.weights)

    @lazy
    def null_deviance(self) -> float:
        return 2 * self.sets.at(self.design.offset).loss

    @lazy
    def concordance(self) -> float:
        return concordance(ranked_pairs(self.sets), self.eta)[0]


def ranked_pairs(sets: Partial) -> RiskSets:
    """In a matched set, every case is ranked against every control."""
    if isinstance(sets, RiskSets):
        return sets
    return RiskSets(None, np.ones(len(sets.events)), sets.events, sets.weights, sets.strata)
