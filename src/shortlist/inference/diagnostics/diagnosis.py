"""Running every check that suits a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shortlist.arrays import Flags
from shortlist.inference.diagnostics import counts, structure
from shortlist.inference.diagnostics.collinearity import Collinearity
from shortlist.inference.diagnostics.curvature import curvature
from shortlist.inference.diagnostics.findings import Check, Finding
from shortlist.inference.diagnostics.influence import influence, influence_table
from shortlist.inference.diagnostics.residuals import Residuals
from shortlist.inference.diagnostics.scale import family_choice
from shortlist.inference.diagnostics.shape import shape
from shortlist.inference.diagnostics.variance import unequal_variance
from shortlist.models.fit import Fit

STRAY_ROWS = 3  # up to this many outliers are faults of their own, and not of the distribution


@dataclass(frozen=True, eq=False)
class Diagnosis:
    findings: list[Finding]  # in the order in which to deal with them
    checks: pd.DataFrame  # check, measure, statistic, p_value, verdict
    collinearity: pd.DataFrame  # term, df, gvif, vif, se_factor
    influence: pd.DataFrame  # row, fitted, residual, leverage, cooks_distance, flagged
    notes: list[str]


def diagnose(fit: Fit) -> Diagnosis:
    collinearity, residuals = Collinearity(fit.design), Residuals(fit)
    inflation, flagged, notes = collinearity.table(), np.zeros(fit.design.n, bool), []
    tried = [
        structure.sample_size(fit),
        structure.redundancy(fit),
        structure.rare_levels(fit),
        structure.separation(fit),
        collinearity.check(inflation),
    ]
    if residuals.informative:
        outliers, flagged = influence(residuals)
        others = _residual_checks(residuals, flagged)
        tried += [*others, outliers]
        if flagged.any() and any(f.formula for check in others if check for f in check.findings):
            notes.append("Change the model before doubting a row: a better one may account for it.")
    else:
        notes.append("The residuals were not checked: the model fits (nearly) every row exactly.")
    checks = [check for check in tried if check]
    table = pd.DataFrame(
        [
            (c.name, c.measure, float(c.statistic), c.p_value, "act" if c.findings else "ok")
            for c in checks
        ],
        columns=["check", "measure", "statistic", "p_value", "verdict"],
    )
    findings = [finding for check in checks for finding in check.findings]
    return Diagnosis(findings, table, inflation, influence_table(residuals, flagged), notes)


def _residual_checks(residuals: Residuals, flagged: Flags) -> list[Check | None]:
    fit = residuals.fit
    if fit.family.discrete:
        extra = counts.extra_variation(fit)
        zeros = counts.excess_zeros(residuals, bool(extra and extra.findings))
        return [curvature(residuals), extra, zeros]
    family = family_choice(fit)
    if family and family.findings:
        return [family]  # shape, spread and curvature would only repeat it
    rows = residuals.free & ~flagged if flagged.sum() <= STRAY_ROWS else residuals.free
    return [family, curvature(residuals), unequal_variance(residuals, rows), shape(residuals, rows)]
