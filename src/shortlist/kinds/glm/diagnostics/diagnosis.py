"""Running every check of the residuals that suits a family."""

import numpy as np

from shortlist.arrays import Flags
from shortlist.core.diagnosis import Check, Diagnosis
from shortlist.kinds.glm.diagnostics import counts
from shortlist.kinds.glm.diagnostics.curvature import curvature
from shortlist.kinds.glm.diagnostics.influence import influence, influence_table
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.diagnostics.scale import family_choice
from shortlist.kinds.glm.diagnostics.shape import shape
from shortlist.kinds.glm.diagnostics.variance import unequal_variance
from shortlist.kinds.glm.fit import GlmFit

STRAY_ROWS = 3  # up to this many outliers are faults of their own, and not of the distribution


def diagnose(fit: GlmFit) -> Diagnosis:
    residuals = Residuals(fit)
    if not residuals.informative:
        note = "The residuals were not checked: the model fits (nearly) every row exactly."
        return Diagnosis((), influence_table(residuals, np.zeros(fit.design.n, bool)), [note])
    outliers, flagged = influence(residuals)
    others, notes = [check for check in _residual_checks(residuals, flagged) if check], []
    if flagged.any() and any(finding.formula for check in others for finding in check.findings):
        notes.append("Change the model before doubting a row: a better one may account for it.")
    return Diagnosis([*others, outliers], influence_table(residuals, flagged), notes)


def _residual_checks(residuals: Residuals, flagged: Flags) -> list[Check | None]:
    fit = residuals.fit
    if fit.family.discrete:
        return [curvature(residuals), *counts.count_checks(counts.extra_variation(fit), residuals)]
    family = family_choice(fit)
    if family and family.findings:
        return [family]  # shape, spread and curvature would only repeat it
    rows = residuals.free & ~flagged if flagged.sum() <= STRAY_ROWS else residuals.free
    return [family, curvature(residuals), unequal_variance(residuals, rows), shape(residuals, rows)]
