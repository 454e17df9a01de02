"""From a design's rows and some coefficients to a predictor of risks."""

from dataclasses import replace
from typing import cast

import numpy as np

from shortlist.arrays import Floats
from shortlist.design.design import Design
from shortlist.kinds.cox.baseline import HAZARD_KNOTS, SMOOTH_KNOTS, Cumulative, Knots, Steps
from shortlist.kinds.cox.fit import columns_of, ratio_predictor
from shortlist.kinds.cox.predictor import AveragedCox, CoxPredictor
from shortlist.kinds.cox.response import Times
from shortlist.runtime.progress import checkpoint

SHIFT_CELLS = 2**15  # for all the submodels of an average
MOST_DRIFTING = 300  # coefficients, past which a model has no intervals that the slopes would serve


def times_of(design: Design) -> Times:
    return cast(Times, design.response)


class Baselines:
    def __init__(self, design: Design) -> None:
        self.design, self.times = design, times_of(design)
        self.plain = ratio_predictor(design, np.zeros(len(design.owner) - 1))
        self.x = columns_of(design) - self.plain.centre
        self.offset = design.offset - self.plain.level
        strata = None if self.times.strata is None else self.times.strata.without_unused()
        self.names = () if strata is None else strata.levels
        self.sets = self.times.sets(None if strata is None else strata.codes)
        self.ends = np.zeros(len(self.names) or 1)
        np.maximum.at(self.ends, self.sets.strata, self.times.stop)

    def at(self, solution: Floats, with_slopes: bool = False) -> Cumulative:
        checkpoint()
        point = self.sets.at(self.x @ solution + self.offset)
        return Cumulative(point, self.x if with_slopes else None)

    def knots(self, cumulative: Cumulative, most: int) -> Knots:
        return cumulative.knots(len(self.names) or 1, most)

    def drift(self, cumulative: Cumulative) -> Steps:
        knots = self.knots(cumulative, SMOOTH_KNOTS)
        return knots.pooled(knots.of(cumulative.centres).values)

    def predictor(self, solution: Floats) -> CoxPredictor:
        drifts = len(solution) <= MOST_DRIFTING
        cumulative = self.at(solution, drifts)
        return CoxPredictor(
            self.design.encoding,
            solution,
            self.plain.centre,
            self.plain.level,
            self.names,
            self.ends,
            self.knots(cumulative, HAZARD_KNOTS).of(cumulative.log_hazard[:, None]),
            solution,
            self.drift(cumulative) if drifts else None,
        )

    def averaged(self, mean: Floats, weights: Floats, solutions: Floats) -> AveragedCox:
        whole = self.at(mean)
        knots = self.knots(whole, min(SHIFT_CELLS // len(weights), HAZARD_KNOTS))
        shifts = [
            knots.of((self.at(solution).log_hazard - whole.log_hazard)[:, None]).values
            for solution in solutions
        ]
        predictor = replace(self.predictor(mean), drift=None)
        steps = knots.pooled(np.hstack(shifts))
        return AveragedCox(predictor, weights / weights.sum(), solutions, steps)
