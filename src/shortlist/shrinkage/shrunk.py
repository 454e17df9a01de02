"""The fit at one penalty."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import kind_of, parameters_of
from shortlist.core.predictor import LinearPredictor
from shortlist.design.design import Design
from shortlist.impute.design import completing_for
from shortlist.resampling.procedure import Outcome
from shortlist.runtime.lazy import lazy
from shortlist.shrinkage.gaps import FilledEncoding, Gap
from shortlist.shrinkage.path import Path


@dataclass(frozen=True, eq=False)
class Shrunk:
    path: Path  # of that penalty alone
    design: Design  # with any gaps; the path's has their imputations stacked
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

    @lazy
    def outcome(self) -> Outcome:
        design, entangled = self.path.design, np.zeros(len(self.path.design.owner), bool)
        for gap in self._gaps:
            entangled[gap.sources] |= gap.entangled
        columns = parameters_of(design).column
        predictor = completing_for(self.design, self._predictor())
        return Outcome(self.coefficients, self.included, predictor, entangled[columns])

    @property
    def _gaps(self) -> list[Gap]:
        """A term that is left out is zero, whatever levels it lacks."""
        gaps, owner = self.path.rows.basis.gaps, self.path.design.owner
        return [gap for gap in gaps if self.included[owner[gap.sources[gap.own][0]]]]

    def _predictor(self) -> LinearPredictor:
        """Of the terms that are left in, so that new rows need no other column."""
        whole, inside = self.path.design, self.included
        design = whole if inside.all() else whole.select(inside)
        solution = self.coefficients[parameters_of(whole).of_terms(inside)]
        predictor = kind_of(design).predictor(design, solution)
        places = np.cumsum(whole.columns_of(inside)) - 1
        if gaps := [replace(gap, sources=places[gap.sources]) for gap in self._gaps]:
            return replace(predictor, encoding=FilledEncoding.of(design.encoding, gaps))
        return predictor
