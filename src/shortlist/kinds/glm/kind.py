"""What the shared layers ask of a linear or generalised linear model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from shortlist.arrays import Floats, Ints
from shortlist.core.description import Description, Observed, Picture
from shortlist.core.diagnosis import Diagnosis
from shortlist.core.kind import Kind, Searcher
from shortlist.core.losses import LossScale, SumOfSquares
from shortlist.core.metrics import Metric, Tally
from shortlist.core.objective import Objective
from shortlist.core.uncertainty import Test, Uncertainty
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.design.response import Response
from shortlist.errors import confidence_level
from shortlist.families.family import Family
from shortlist.families.gaussian import gaussian_loglik
from shortlist.kernels.subsets import Space
from shortlist.kinds.glm import fast_paths, goodness, metrics, nested, wording
from shortlist.kinds.glm.errors import GlmErrors
from shortlist.kinds.glm.fit import GlmFit, total_squares
from shortlist.kinds.glm.fitting import fit_glm
from shortlist.kinds.glm.overdispersion import clear_overdispersion
from shortlist.kinds.glm.predictor import GlmPredictor
from shortlist.kinds.glm.reading import FamilyReader
from shortlist.options import PredictOptions
from shortlist.splits.scheme import Split


@dataclass(frozen=True)
class Glm(FamilyReader, Kind[GlmFit]):
    @property
    def offers_firth(self) -> bool:
        return self.family.discrete and not (self.family.quasi or self.family.extra_parameters)

    def describe(self, design: Design) -> Description:
        return wording.describe(self.family, design)

    def fit(self, design: Design, firth: bool = False) -> GlmFit:
        return fit_glm(design, firth)

    def predictor(self, design: Design, solution: Floats) -> GlmPredictor:
        return GlmPredictor(design.encoding, solution, self.family)

    def loss_scale(self, design: Design) -> LossScale:
        family, squares = self.family, None
        if family.least_squares:
            loglik = partial(gaussian_loglik, weights=design.weights)
            squares = SumOfSquares(loglik, partial(total_squares, design))
        return LossScale(
            n=goodness.individuals(design),
            base=int(design.formula.intercept),
            extra=family.extra_parameters,
            squares=squares,
            fixed_variance=family.discrete and not family.extra_parameters,
            may_be_overdispersed=family.can_be_overdispersed(design.y, design.response.trials),
            quasi=family.quasi,
            groups=design.observations,
        )

    def uncertainty(self, fit: GlmFit, robust: bool | None, searched: bool) -> GlmErrors:
        return GlmErrors.of(fit, robust, searched)

    def searcher(self, design: Design, space: Space, c_hat: float) -> Searcher:
        return fast_paths.searcher(design, space, c_hat)

    def overdispersion(self, fit: GlmFit) -> float:
        return clear_overdispersion(fit)

    def measure(self, design: Design) -> object:
        family = self.family
        if family.quasi or not (family.discrete or design.unequal_weights is None):
            return self.name  # weights enter each density in a way of its own
        return "proportions" if family.proportions else "counts" if family.discrete else "density"

    def objective(self, design: Design) -> Objective:
        from shortlist.core.family_objective import FamilyObjective

        return FamilyObjective(self.family, design.response)

    def at_shape_of(self, fit: GlmFit) -> "Glm":
        return replace(self, family=fit.family)

    def glance(self, fit: GlmFit) -> dict[str, float]:
        return goodness.glance(fit)

    def achievement(self, fit: GlmFit) -> str:
        return wording.achievement(fit)

    def notes(self, fit: GlmFit, model: str) -> list[str]:
        return wording.notes(fit, model)

    def test(self, small: GlmFit, large: Uncertainty, largest: Uncertainty) -> Test:
        errors, scale = cast(GlmErrors, large), cast(GlmErrors, largest)
        if not errors.robust and errors.c_hat != scale.c_hat:
            errors = GlmErrors(errors.fit, c_hat=scale.c_hat)
        return nested.test_within(small, errors, scale.dispersion, scale.fit.df_residual)

    def drop1(self, uncertainty: Uncertainty, terms: Sequence[int]) -> list[Test]:
        return nested.drop_each(cast(GlmErrors, uncertainty), terms)

    def residuals(self, fit: GlmFit, kind: str) -> Floats:
        return goodness.residuals(fit, kind)

    def diagnose(self, fit: GlmFit) -> Diagnosis:
        from shortlist.kinds.glm.diagnostics.diagnosis import diagnose

        return diagnose(fit)

    def null_deviance(self, design: Design) -> float:
        return goodness.null_deviance(design, self.family)

    def family_of(self, design: Design) -> Family:
        return self.family

    def information(self, design: Design) -> tuple[float, str]:
        family, y = self.family, design.y
        weights = design.weights / min(design.weights.mean(), 1.0)
        if family.proportions and (self.classes or not family.quasi):
            events, others = float(weights @ y), float(weights @ (1 - y))
            return (events, "events") if events <= others else (others, "non-events")
        factors = design.encoding.layout.levels.keys()
        cells = family.name == "poisson" and design.formula.variables.keys() <= factors
        if family.discrete and not family.quasi and (cells or weights @ y < design.observations):
            return float(weights @ y), "events"
        return super().information(design)

    def methods(
        self, fit: GlmFit, uncertainty: Uncertainty | None, level: float
    ) -> Mapping[str, Callable[..., pd.DataFrame]]:
        usual = level

        def effect_sizes(level: float | None = None) -> pd.DataFrame:
            """By term: type II partial η² and partial r, or the partial share of deviance."""
            from shortlist.kinds.glm.effect_sizes import term_effect_sizes

            own = usual if level is None else confidence_level(level)
            return term_effect_sizes(cast(GlmErrors, uncertainty), own)

        return {"effect_sizes": effect_sizes} if uncertainty else {}

    def pictures(self, fit: GlmFit, model: str, naming: Naming) -> list[Picture]:
        def draw() -> Any:
            from shortlist.kinds.glm.figures import residuals_figure

            return residuals_figure(fit, model)

        return [Picture("residuals", f"Residuals of {model}", wording.residuals_caption(fit), draw)]

    def observed(self, design: Design) -> Observed:
        """Counts with an exposure are comparable only as rates."""
        label = self.describe(design).predicted
        link = self.family.link
        offsets = design.formula.offsets
        if offsets and link.name == "log":
            exposure, inner = np.exp(design.offset), offsets[0].parts[0]
            plain = len(offsets) == 1 and inner.calls("log") and len(inner.parts) == 1
            label += f" per unit of {inner.parts[0].label if plain else 'exp(offset)'}"
            return Observed(design.y / exposure, design.weights * exposure, label)
        if offsets and link.name == "identity":
            return Observed(design.y - design.offset, design.weights, f"{label} less the offset")
        return Observed(design.y, design.weights, label)

    def response_spread(self, design: Design) -> Floats | None:
        return design.y - design.offset if self.family.least_squares else None

    def equation(self, fit: GlmFit, linear: Callable[..., str]) -> list[str]:
        return wording.equation(self.family, linear(np.ones(len(fit.solution), bool)))

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        return metrics.metrics(self.family, design.response)

    def tally(self, response: Response, options: PredictOptions) -> Tally | None:
        return metrics.tally(response)

    def refit_draws(self, design: Design, counts: Floats) -> Sequence[Floats | None]:
        return fast_paths.refit_draws(design, counts)

    def predict_held_out(
        self, design: Design, splits: Sequence[Split], probes: Sequence[Ints]
    ) -> Sequence[Floats | None]:
        return fast_paths.predict_held_out(design, splits, probes)
