"""Running every check of the residuals that suits a family."""

import numpy as np

from shortlist.arrays import Flags
from shortlist.core.diagnosis import Check, Diagnosis
from shortlist.kinds.glm.diagnostics import counts
from shortlist.kinds.glm.diagnostics.curvature import curvature
from shortlist.kinds.glm.diagnostics.influence import influence, influence_table, with_group
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.diagnostics.scale import family_choice
from shortlist.kinds.glm.diagnostics.shape import shape
from shortlist.kinds.glm.diagnostics.variance import unequal_variance
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import fit_glm

STRAY_ROWS = 3  # up to this many outliers are faults of their own, and not of the distribution


def diagnose(fit: GlmFit) -> Diagnosis:
    residuals = Residuals(fit)
    if not residuals.informative:
        note = "The residuals were not checked: the model fits (nearly) every row exactly."
        return Diagnosis((), influence_table(residuals, np.zeros(fit.design.n, bool)), [note])
    single = influence(residuals)
    outliers, flagged = with_group(single, residuals, fit)
    others, notes = [check for check in _residual_checks(residuals, flagged) if check], []
    if outliers is not single[0] and _explain_all(fit, flagged, others):
        notes.append(
            "Without the group of outliers, the other checks find nothing. Either those rows are "
            "of another kind, or the model is wrong for them, by a bend or a long tail."
        )
        return Diagnosis([outliers, *others], influence_table(residuals, flagged), notes)
    if flagged.any() and any(finding.formula for check in others for finding in check.findings):
        notes.append("Change the model before doubting a row: a better one may account for it.")
    return Diagnosis([*others, outliers], influence_table(residuals, flagged), notes)


def _explain_all(fit: GlmFit, flagged: Flags, checks: list[Check]) -> bool:
    """Whether other checks find faults, and only because of these rows."""
    if not any(check.findings for check in checks):
        return False
    rest = Residuals(fit_glm(fit.design.held_out(fit.design, np.flatnonzero(~flagged))))
    again = _residual_checks(rest, flagged[~flagged]) if rest.informative else []
    return not any(check and check.findings for check in again)


def _residual_checks(residuals: Residuals, flagged: Flags) -> list[Check | None]:
    fit = residuals.fit
    if fit.family.discrete:
        return [curvature(residuals), *counts.count_checks(counts.extra_variation(fit), residuals)]
    family = family_choice(fit)
    if family and family.findings:
        return [family]  # shape, spread and curvature would only repeat it
    rows = residuals.free & ~flagged if flagged.sum() <= STRAY_ROWS else residuals.free
    return [family, curvature(residuals), unequal_variance(residuals, rows), shape(residuals, rows)]
