"""Shrinkage as a procedure: the path, the choice of a penalty, and the fit there."""

from dataclasses import dataclass

import numpy as np

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.runtime.workers import Workers
from shortlist.shrinkage.options import Penalising
from shortlist.shrinkage.tuning import Tuning


@dataclass(frozen=True)
class Shrink(Penalising, Procedure):
    @property
    def label(self) -> str:
        name = {0.0: "ridge", 1.0: "lasso"}.get(self.alpha, "elastic net")
        return f"relaxed {name}" if self.relax else name

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        fit = Tuning(self, design, rng, Workers()).fit
        if not fit.converged:
            raise ShortlistError("The fit did not converge.")
        return fit.outcome
