"""The simplest procedures, one fixed model and the null model, with their fast paths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design, kind_of
from shortlist.core.predictor import LinearPredictor, Mixture
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.translation import translate
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.splits.scheme import Split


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

    def run_draws(self, design: Design, counts: Floats) -> Sequence[Outcome | None]:
        if self.firth:
            return super().run_draws(design, counts)
        kind, included = kind_of(design), np.ones(len(design.terms), bool)
        return [
            None if row is None else Outcome(row, included, kind.predictor(design, row))
            for row in kind.refit_draws(design, counts)
        ]

    def predict_held_out(
        self, design: Design, splits: Sequence[Split], probes: Sequence[Ints]
    ) -> Sequence[Floats | None]:
        if self.firth:
            return super().predict_held_out(design, splits, probes)
        return kind_of(design).predict_held_out(design, splits, probes)


class NullModel(Procedure):
    """The intercept and any offset: what a model has to beat."""

    selects = False

    @property
    def label(self) -> str:
        return "null model"

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        fit = fit_design(design.null())
        estimates = translate(fit, design).estimates
        return Outcome(estimates, np.zeros(len(design.terms), bool), fit.predictor)

    def predict_held_out(
        self, design: Design, splits: Sequence[Split], probes: Sequence[Ints]
    ) -> Sequence[Floats | None]:
        return Refit().predict_held_out(design.null(), splits, probes)


def steadied(outcome: Outcome, train: Design) -> Outcome:
    """A resample that separates predicts with certainty, and one miss would swamp any score.

    Firth's fit predicts in its place. Where there is none, the null model counts as one more row.
    """
    if not np.isinf(outcome.estimates).any():
        return outcome
    if kind_of(train).offers_firth and isinstance(outcome.predictor, LinearPredictor):
        fit = fit_design(train.select(outcome.included), firth=True)
        return replace(outcome, predictor=fit.predictor)
    parts, count = (outcome.predictor, fit_design(train.null()).predictor), train.observations
    return replace(outcome, predictor=Mixture(parts, np.array([count, 1]) / (count + 1)))


def converged(fit: Fit) -> Fit:
    if not fit.converged:
        raise ShortlistError("The fit did not converge.")
    return fit


def outcome_of(fit: Fit) -> Outcome:
    everything = np.ones(len(fit.design.terms), bool)
    return Outcome(fit.coefficients, everything, fit.predictor, fit.entangled)
