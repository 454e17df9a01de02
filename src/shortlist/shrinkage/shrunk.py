"""The fit at one penalty."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import kind_of, parameters_of
from shortlist.resampling.procedure import Outcome
from shortlist.shrinkage.gaps import FilledEncoding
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
        """By parameter."""
        return self.path.coefficients(self.gamma)[0, parameters_of(self.path.design).column]

    @property
    def included(self) -> Flags:
        return self.path.included[0]

    @property
    def outcome(self) -> Outcome:
        design, basis, estimates = self.path.design, self.path.rows.basis, self.coefficients
        predictor = kind_of(design).predictor(design, estimates)
        if basis.gaps:
            predictor = replace(predictor, encoding=FilledEncoding.of(design.encoding, basis.gaps))
        entangled = np.zeros(len(design.owner), bool)
        for gap in basis.gaps:  # a term that is left out is zero, whatever levels it lacks
            if self.included[design.owner[gap.sources[gap.own][0]]]:
                entangled[gap.sources] |= gap.entangled
        return Outcome(estimates, self.included, predictor, entangled[parameters_of(design).column])
