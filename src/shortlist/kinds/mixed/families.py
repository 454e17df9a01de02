"""Random effects in linear and generalised linear models."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.diagnosis import Diagnosis
from shortlist.core.fit import Fit
from shortlist.core.kind import Kind, Request, Searcher
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.families.family import Family
from shortlist.families.links import LATENT
from shortlist.kernels.subsets import Space
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.kind import Glm
from shortlist.kinds.mixed import dispersion, family_rows
from shortlist.kinds.mixed.errors import MixedErrors, Unequal
from shortlist.kinds.mixed.family_bands import FamilyBands
from shortlist.kinds.mixed.fit import MixedFit, random_part_of
from shortlist.kinds.mixed.kind import Mixed
from shortlist.kinds.mixed.linear_fit import LinearFit, weights_loss
from shortlist.kinds.mixed.numerics.laplace import RowModel
from shortlist.kinds.mixed.numerics.linear import Reduced
from shortlist.kinds.mixed.parts import MixedParts
from shortlist.kinds.mixed.predictor import Curve
from shortlist.kinds.responses.kind import PartsKind

CURVES: dict[str, Curve] = {"identity": "flat", "inverse": "flat", "log": "exponential"}


def around_family(request: Request) -> Kind[Any]:
    base = request.others(replace(request.formula, structure=()))
    if isinstance(base, PartsKind):
        return MixedParts.around(base, request, own_scale=base.own_scale)
    if not isinstance(base, Glm):
        raise ShortlistError(
            f"The {base.name} family takes no random effects. Use the option cluster."
        )
    family = base.family
    if family.quasi:
        raise ShortlistError(
            f"The {family.name} family has no likelihood, which random effects need. Use "
            f'"{family.name.removeprefix("quasi")}": its results allow for any overdispersion.'
        )
    if family.least_squares and request.options.quadrature is not None:
        raise ShortlistError("A Gaussian model's likelihood is exact, so it takes no quadrature.")
    single = bool(base.classes) and not (request.options.weights or request.options.counts)
    kind = LinearMixed if family.least_squares else MixedFamily
    return kind.around(base, request, own_scale=family.least_squares or single)


@dataclass(frozen=True)
class MixedFamily(Mixed):
    base: Glm

    @property
    def family(self) -> Family:
        return self.base.family

    @property
    def curve(self) -> Curve:
        return CURVES.get(self.family.link.name, "other")

    def rows(self, design: Design) -> RowModel:
        return family_rows.row_model(self.family, design)

    def shaped(self, fit: Fit, shapes: Floats) -> Fit:
        return replace(cast(GlmFit, fit), family=family_rows.shaped(self.family, shapes))

    def own_measures(self, fit: MixedFit) -> dict[str, float]:
        if self.family.estimates_dispersion:
            return {"dispersion": dispersion.own_dispersion(fit)}
        return (
            {"theta": cast(GlmFit, fit.given).family.theta} if self.family.extra_parameters else {}
        )

    def latent_variance(self, fit: MixedFit) -> float:
        """By the lognormal approximation at the mean response, or the delta method."""
        family, design = cast(GlmFit, fit.given).family, fit.design
        if family.proportions:
            return LATENT[family.link.name]
        mean = np.array(np.average(design.y, weights=design.weights))
        scale = dispersion.own_dispersion(fit) * self.overdispersion(fit)
        relative = scale * family.variance(mean) / mean**2
        return float(np.log1p(relative) if family.link.name == "log" else relative / mean**2)

    def overdispersion(self, fit: MixedFit) -> float:
        excess = dispersion.overdispersion(fit)
        return excess.c_hat if excess and excess.is_clear else 1.0

    def unequal_rows(self, fit: MixedFit) -> Unequal | None:
        return dispersion.unequal_rows(fit)

    def bands(self, errors: MixedErrors) -> FamilyBands:
        return FamilyBands.of(errors)

    def row_checks(self, errors: MixedErrors) -> Diagnosis:
        from shortlist.kinds.mixed.family_checks import row_checks

        return row_checks(errors.fit)

    def residuals_figure(self, fit: MixedFit, model: str) -> Any:
        from shortlist.kinds.mixed.family_checks import residuals_figure

        return residuals_figure(fit, model) or super().residuals_figure(fit, model)

    def residuals(self, fit: MixedFit, kind: str) -> Floats:
        if str(kind).strip().lower() != "standardised":
            return super().residuals(fit, kind)
        spare = dispersion.own_dispersion(fit) * (1 - fit.working.leverages)
        return super().residuals(fit, "deviance") / np.sqrt(np.where(spare > 0, spare, np.nan))


@dataclass(frozen=True)
class LinearMixed(MixedFamily):
    @property
    def fitting(self) -> str:
        return "Effects were estimated by REML, and log-likelihoods by maximum likelihood."

    def fit_from(self, design: Design, plain: Fit) -> LinearFit:
        return LinearFit.of(design, plain)

    def own_measures(self, fit: MixedFit) -> dict[str, float]:
        return {"sigma": fit.sd}

    def latent_variance(self, fit: MixedFit) -> float:
        return float(fit.sd**2 * np.mean(1 / fit.design.weights))

    def searcher(self, design: Design, space: Space, c_hat: float) -> Searcher:
        from shortlist.kinds.mixed.search.engine import linear_searcher

        structure, y = random_part_of(design)[1], design.y - design.offset
        reduced = Reduced.of(structure, design.x, y, design.unequal_weights)
        return linear_searcher(reduced, space, weights_loss(design))
