"""The checks of a family's residuals, given one draw of the groups' effects."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.diagnosis import Check, Diagnosis, Finding
from shortlist.core.kind import kind_of
from shortlist.inference.diagnostics.rewriting import with_response
from shortlist.kinds.glm.diagnostics import counts
from shortlist.kinds.glm.diagnostics.curvature import curvature
from shortlist.kinds.glm.diagnostics.diagnosis import STRAY_ROWS
from shortlist.kinds.glm.diagnostics.influence import influence, influence_table, with_group
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.diagnostics.scale import CLEAR_GAIN, family_choice
from shortlist.kinds.glm.diagnostics.shape import shape
from shortlist.kinds.glm.diagnostics.variance import unequal_variance
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.mixed.dispersion import overdispersion, own_dispersion
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.runtime.lazy import lazy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class _Conditional(Residuals):
    """From each group's own fit, with leverages that count the row's pull on its groups."""

    mixed: MixedFit

    @classmethod
    def of(cls, fit: MixedFit) -> "_Conditional":
        given, design = cast(GlmFit, fit.given), fit.design
        deviance = given.family.deviance(design.y, given.fitted, design.weights)
        return cls(replace(given, deviance=deviance * given.df_residual / fit.df_left), fit)

    @lazy
    def leverage(self) -> Floats:
        return self.mixed.working.leverages

    @lazy
    def cooks_distance(self) -> Floats:
        scale = self.leverage.sum() * own_dispersion(self.mixed)
        return self.fit.pearson_residuals**2 * self.leverage / (self.spare**2 * scale)


def row_checks(fit: MixedFit) -> Diagnosis:
    drawn = cast(GlmFit, fit.drawn)
    residuals = Residuals(drawn)
    if not residuals.informative:
        return kind_of(drawn.design).diagnose(drawn)
    conditional = _Conditional.of(fit)
    outliers, flagged = with_group(influence(conditional), residuals, fit)
    if drawn.family.discrete:
        checks = [curvature(residuals), *counts.count_checks(_extra_variation(fit), residuals)]
    elif (family := family_choice(cast(GlmFit, fit.plain))) and family.findings:
        checks = [family]
    else:
        rows = residuals.free & ~flagged if flagged.sum() <= STRAY_ROWS else residuals.free
        spread = [unequal_variance(residuals, rows), shape(residuals, rows)]
        checks = [family, curvature(residuals), *_with_scale_advice(fit, spread)]
    return Diagnosis([*filter(None, checks), outliers], influence_table(conditional, flagged))


def residuals_figure(fit: MixedFit, model: str) -> "Figure | None":
    """Given the draw, but with the rows' influence as the check has it. None if nothing varies."""
    from shortlist.plots.residuals import residual_plot

    drawn = cast(GlmFit, fit.drawn)
    residuals, conditional, family = Residuals(drawn), _Conditional.of(fit), drawn.family
    if not residuals.informative:
        return None
    name = "Standardised residual" if family.least_squares else "Quantile residual"
    axis = "Fitted value" + f", on the {family.link.name} scale" * (not family.least_squares)
    return residual_plot(
        f"Residuals of {model}",
        (name, np.where(residuals.free, residuals.normal, np.nan)),
        (axis, np.where(residuals.free, drawn.linear_predictor, np.nan)),
        fit.design.rows + 1,
        conditional.cooks_distance,
        with_group(influence(conditional), residuals, fit)[1],
    )


def _extra_variation(fit: MixedFit) -> Check | None:
    excess, name, family = overdispersion(fit), "overdispersion", cast(GlmFit, fit.given).family
    if excess is None:
        return None
    message = (
        f"Within their groups, the data vary {excess.c_hat:.2f} times as much as the {family.name} "
        "family allows."
    )
    finding = Finding(name, message, 'Use the family "negbin".', str(fit.design.formula), "negbin")
    if family.proportions:
        advice = "The errors allow for it. To model it, number the rows and add (1 | row)."
        finding = Finding(name, message, advice)
    return Check(name, "ĉ", excess.c_hat, excess.p_value, [finding] * excess.is_clear)


def _with_scale_advice(fit: MixedFit, checks: list[Check | None]) -> list[Check | None]:
    """A transform has to be judged by refitting, since it changes the groups' effects too."""
    design, formula = fit.design, fit.design.formula
    plain = formula.response.kind == "name" and not formula.offsets and design.y.min() > 0
    if not (fit.working.own_scale and plain and any(check and check.findings for check in checks)):
        return checks
    logs = np.log(design.y)
    logged = kind_of(design).fit(replace(design, response=replace(design.response, y=logs)))
    if logged.loglik - logs.sum() < fit.loglik + CLEAR_GAIN:
        return checks
    response = f"log({formula.response.label})"
    advice, better = f"Model {response}, which fits better.", with_response(formula, response)
    return [
        check
        and replace(
            check, findings=[replace(f, advice=advice, formula=better) for f in check.findings]
        )
        for check in checks
    ]
