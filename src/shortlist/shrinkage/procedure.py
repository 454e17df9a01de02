"""Shrinkage as a procedure: the path, the choice of a penalty, and the fit there."""

from dataclasses import dataclass, field

import numpy as np

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.runtime.workers import Workers
from shortlist.shrinkage.relaxing import GAMMAS
from shortlist.shrinkage.tuning import Tuning
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme


@dataclass(frozen=True)
class Shrink(Procedure):
    alpha: float = 1.0
    keep: tuple[int, ...] = ()  # the places of terms that are not penalised
    penalty: float | None = None  # else the criterion chooses it
    criterion: str = "cv"
    rule: str = "min"
    folds: Scheme = field(default_factory=KFold)
    relax: bool = False
    gamma: float | None = None
    n_penalties: int = 100

    @property
    def label(self) -> str:
        name = {0.0: "ridge", 1.0: "lasso"}.get(self.alpha, "elastic net")
        return f"relaxed {name}" if self.relax else name

    @property
    def gammas(self) -> tuple[float, ...]:
        """The blends to choose from. Only cross-validation can judge between them."""
        if not self.relax:
            return (1.0,)
        if self.gamma is None and self.penalty is None and self.criterion == "cv":
            return GAMMAS
        return (self.gamma or 0.0,)

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        fit = Tuning(self, design, rng, Workers()).fit
        if not fit.converged:
            raise ShortlistError("The fit did not converge.")
        return fit.outcome
