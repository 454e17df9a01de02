"""The fit at one penalty."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.predictor import LinearPredictor
from shortlist.design.rows import Columns
from shortlist.families.links import Link
from shortlist.resampling.procedure import Outcome
from shortlist.shrinkage.gaps import Gap, filled
from shortlist.shrinkage.path import Path


@dataclass(frozen=True, eq=False)
class Shrunk:
    path: Path  # of that penalty alone
    gamma: float
    place: int | None = None  # on the whole path, unless the penalty was given

    @property
    def penalty(self) -> float:
        return float(self.path.penalties[0])

    @property
    def converged(self) -> bool:
        return bool(self.path.converged[0])

    @property
    def coefficients(self) -> Floats:
        return self.path.coefficients(self.gamma)[0]

    @property
    def included(self) -> Flags:
        return self.path.included[0]

    @property
    def outcome(self) -> Outcome:
        design, basis, estimates = self.path.design, self.path.rows.basis, self.coefficients
        predictor = ShrunkPredictor(design.encoding, estimates, basis.gaps, design.family.link)
        entangled = np.zeros(len(estimates), bool)
        for gap in basis.gaps:  # a term that is left out is zero, whatever levels it lacks
            if self.included[design.owner[gap.sources[gap.own][0]]]:
                entangled[gap.sources] |= gap.entangled
        return Outcome(estimates, self.included, predictor, entangled)


@dataclass(frozen=True, eq=False)
class ShrunkPredictor(LinearPredictor):
    gaps: list[Gap]
    link: Link

    def means(self, data: Columns, solutions: Floats) -> Floats:
        x = filled(self.encoding.encode(data), self.gaps)
        return self.link.mean(solutions @ x.T + self.encoding.offset(data))
