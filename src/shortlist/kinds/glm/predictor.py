"""A generalised linear model's mean in any rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.predictor import LinearPredictor, OwnChances
from shortlist.design.rows import Columns
from shortlist.families.family import Family
from shortlist.options import PredictOptions


@dataclass(frozen=True, eq=False)
class GlmPredictor(LinearPredictor):
    family: Family  # with its θ, if it has one
    own_chances: bool = False

    def with_options(self, options: PredictOptions) -> Self:
        if isinstance(options, OwnChances):
            return replace(self, own_chances=True)
        return super().with_options(options)

    def means(self, data: Columns, solutions: Floats) -> Floats:
        eta = solutions @ self.encoding.encode(data).T + self.encoding.offset(data)
        with np.errstate(divide="ignore"):
            means = self.family.link.mean(eta)
        if not self.own_chances:
            return means
        family, y = self.family, OwnChances.response(self.encoding, data)
        at, below = (family.cumulative(count, y, 1.0, np.ones(len(y))) for count in (y, y - 1))
        return (at - below) * np.exp(-family.unit_deviance(y, means) / 2)

    def impossible(self, predictions: Floats) -> tuple[Flags, str]:
        way_out = f'The {self.family.link.name} link allows that; link="log" does not.'
        return self.family.is_impossible(predictions), way_out
