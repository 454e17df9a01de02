"""The checks that suit every family here: of curvature, of the distribution, and of single rows."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import kolmogorov, ndtr

from shortlist.arrays import Flags, Floats
from shortlist.core.diagnosis import (
    ALARM,
    Check,
    Diagnosis,
    Finding,
    rows_to_look_at,
)
from shortlist.inference.diagnostics.rewriting import straight_columns, with_terms
from shortlist.kinds.responses.added import added_test, new_columns
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.numerics.model import Part
from shortlist.kinds.responses.residuals import cooks_distances, quantile_residuals, tails

MATTERS = 0.01  # a gain in deviance, for each row
FAR = 0.05  # between two distribution functions
SHIFT, GROSS = 1.0, 1e-12  # standard errors that a row moves the fit; a tail that no row may be in
MOST_BENDS = 50  # each costs a refit


def diagnose(fit: PartsFit, own: Iterable[Check | None], robust: bool) -> Diagnosis:
    normal, cooks = quantile_residuals(fit), cooks_distances(fit)
    outliers, flagged = influence(fit, cooks)
    checks = [check for check in (curvature(fit, robust), *own) if check]
    if not any(check.findings for check in checks):  # it would only repeat them
        checks += filter(None, [distribution(fit, normal)])
    columns = {"row": fit.design.rows + 1, "residual": normal, "cooks_distance": cooks}
    table = pd.DataFrame(columns | {"flagged": flagged}, index=fit.design.rows)
    return Diagnosis([*checks, outliers], table)


def curvature(fit: PartsFit, robust: bool) -> Check | None:
    design, name, columns = fit.design, "curvature", straight_columns(fit.design)
    if not columns or len(columns) > MOST_BENDS or fit.df_residual < 2 * fit.rank:
        return None
    tests, gains, findings = {}, [], []
    for column in columns:
        if added := _square(fit, column):
            tests[column] = test = added_test(fit, added, robust)
            gains.append(
                test.statistic * (test.df if "F" in test.test else 1) / design.observations
            )
    if not tests:
        return None
    p_values = np.minimum([test.p_value * len(tests) for test in tests.values()], 1.0)
    # Only the worst is named, since a predictor that is correlated with it would be blamed too.
    if p_values[worst := int(p_values.argmin())] < ALARM and gains[worst] > MATTERS:
        term = design.formula.terms[design.owner[list(tests)[worst]]]
        square = f"I({term.written}^2)"
        message = f"The effect of {term.label} bends in a way that the model misses."
        advice = f"Add curvature in {term.label}, with {square}."
        formula = with_terms(design.formula, [square], term.part)
        findings.append(Finding(name, message, advice, formula))
    return Check(name, "deviance a bend would gain, per row", max(gains), p_values.min(), findings)


def _square(fit: PartsFit, column: int) -> dict[int, Part]:
    """In every part that has this column."""
    values, places = fit.design.x[:, column], np.flatnonzero(fit.parameters.column == column)
    added: dict[int, Part] = {}
    for k, part in enumerate(fit.model.parts):
        if np.isin(part.places, places + len(fit.shapes)).any():
            known = np.column_stack(
                [np.ones(len(values)), fit.estimate.standardised.model.parts[k].x]
            )
            if (square := new_columns((values - values.mean())[:, None] ** 2, known)).size:
                added[k] = Part(np.array([len(added)]), square)
    return added


def distribution(fit: PartsFit, normal: Floats) -> Check | None:
    """Kolmogorov's test of the quantile residuals. Fitted parameters make it conservative."""
    design, name, findings = fit.design, "distribution", []
    if design.unequal_weights is not None or design.clusters is not None:
        return None
    steps = np.arange(design.n) / design.n
    chances = np.sort(ndtr(normal))
    distance = float(np.maximum(chances - steps, steps + 1 / design.n - chances).max())
    p_value = float(kolmogorov(distance * np.sqrt(design.n)))
    if p_value < ALARM and distance > FAR:
        message = (
            f"{design.formula.response.label} does not follow the {design.reader.name} family: "
            "its quantile residuals are not normal."
        )
        advice = "Look at the plot of residuals, and fit with robust=True."
        findings.append(Finding(name, message, advice))
    return Check(name, "Kolmogorov's distance", distance, p_value, findings)


def influence(fit: PartsFit, cooks: Floats) -> tuple[Check, Flags]:
    """The check, and the rows that it points to: all but impossible, and moving the fit."""
    (below, at), design, name, findings = tails(fit), fit.design, "influence", []
    p_values = 2 * np.minimum(at, 1 - below) * design.observations
    if fit.law.outcomes:
        p_values = (at - below) * design.observations
    flagged = (p_values < ALARM) & ((cooks * fit.rank > SHIFT**2) | (p_values < GROSS))
    if flagged.any():
        rows, advice = rows_to_look_at(
            design.rows[flagged][np.argsort(-cooks[flagged], kind="stable")]
        )
        findings.append(Finding(name, f"The model does not account for {rows}.", advice))
    p_value = float(np.clip(p_values.min(), 0, 1))
    return Check(name, "largest Cook's distance", cooks.max(), p_value, findings), flagged
