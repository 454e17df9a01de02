"""The simplest procedures, one fixed model and the null model, with their fast paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.design import Design
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.subsets import CONVERGED
from shortlist.models.fit import Fit
from shortlist.models.fitting import fit_design
from shortlist.resampling import linear_updates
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
        fit = self._plain_fit(design)
        if fit is None:
            return super().run_draws(design, counts)
        if design.family.least_squares:
            coefficients, clean = linear_updates.refit_draws(fit, counts)
        else:
            coefficients, clean = _refit_glm_draws(fit, counts)
        included = np.ones(len(design.terms), bool)
        return [
            Outcome(row, included, partial(_predict, design, row)) if usable else None
            for row, usable in zip(coefficients, clean.tolist(), strict=True)
        ]

    def predict_held_out(self, design: Design, splits: Sequence[Split]) -> Sequence[Floats | None]:
        fit = self._plain_fit(design) if design.family.least_squares else None
        if fit is None:
            return super().predict_held_out(design, splits)
        return linear_updates.predict_held_out(fit, splits)

    def _plain_fit(self, design: Design) -> Fit | None:
        """The fit that fast paths update, if every resample has the same matrix as it."""
        if self.firth or design.learns or not design.x.size:
            return None
        fit = fit_design(design)
        return fit if fit.converged and not (fit.separation or fit.redundant.any()) else None


class NullModel(Procedure):
    """The intercept and any offset: what a model has to beat."""

    selects = False

    @property
    def label(self) -> str:
        return "null model"

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        fit = fit_design(design.null())
        estimates = np.where(design.owner < 0, fit.coefficients[0], 0.0)
        return Outcome(estimates, np.zeros(len(design.terms), bool), fit.predict)

    def predict_held_out(self, design: Design, splits: Sequence[Split]) -> Sequence[Floats | None]:
        return Refit().predict_held_out(design.null(), splits)


def converged(fit: Fit) -> Fit:
    if not fit.converged:
        raise ShortlistError("The fit did not converge.")
    return fit


def outcome_of(fit: Fit) -> Outcome:
    everything = np.ones(len(fit.design.terms), bool)
    return Outcome(fit.coefficients, everything, fit.predict, fit.entangled)


def glm_problem(design: Design) -> GlmData:
    """The design as the compiled fits take it."""
    trials = design.response.trials
    return GlmData(design.x, design.y, design.weights, design.offset, design.family, trials)


def _refit_glm_draws(fit: Fit, counts: Floats) -> tuple[Floats, Flags]:
    from shortlist.kernels.glm.refit import refit_draws

    coefficients, status = refit_draws(glm_problem(fit.design), fit.solution, counts)
    return coefficients, status == CONVERGED


def _predict(design: Design, coefficients: Floats, data: Columns) -> Floats:
    if data is design.data:
        return design.family.link.mean(design.x @ coefficients + design.offset)
    encoding = design.encoding
    return design.family.link.mean(encoding.encode(data) @ coefficients + encoding.offset(data))
