"""The simplest procedure, one fixed model, with its fast paths."""

from dataclasses import dataclass

import numpy as np

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.models.fit import Fit
from shortlist.models.fitting import fit_design
from shortlist.resampling.procedure import Outcome, Procedure


@dataclass(frozen=True)
class Refit(Procedure):
    firth: bool = False
    name: str = "fixed model"

    selects = False

    @property
    def label(self) -> str:
        return self.name

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        return outcome_of(converged(fit_design(design, self.firth)))


def converged(fit: Fit) -> Fit:
    if not fit.converged:
        raise ShortlistError("The fit did not converge.")
    return fit


def outcome_of(fit: Fit) -> Outcome:
    return Outcome(fit.coefficients, np.ones(len(fit.design.terms), bool), fit.predict)
