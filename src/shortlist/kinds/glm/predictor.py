"""A generalised linear model's mean in any rows."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.predictor import LinearPredictor
from shortlist.design.rows import Columns
from shortlist.families.family import Family


@dataclass(frozen=True, eq=False)
class GlmPredictor(LinearPredictor):
    family: Family  # with its θ, if it has one

    def means(self, data: Columns, solutions: Floats) -> Floats:
        eta = solutions @ self.encoding.encode(data).T + self.encoding.offset(data)
        with np.errstate(divide="ignore"):
            return self.family.link.mean(eta)

    def impossible(self, predictions: Floats) -> tuple[Flags, str]:
        way_out = f'The {self.family.link.name} link allows that; link="log" does not.'
        return self.family.is_impossible(predictions), way_out
