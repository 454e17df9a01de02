"""Rows that the model cannot account for, and that move it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from shortlist.arrays import Flags, Floats
from shortlist.core.diagnosis import ALARM, Check, Finding, rows_to_look_at
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design, kind_of
from shortlist.core.uncertainty import two_sided_p
from shortlist.errors import listing
from shortlist.kinds.glm import goodness
from shortlist.kinds.glm.diagnostics.masking import hidden_group
from shortlist.kinds.glm.diagnostics.residuals import Residuals, normal_score
from shortlist.tables.cells import format_value

NAME = "influence"
MATTERS = 1.0  # standard errors by which a row moves its own fitted value
DOMINANT = 0.05  # or the share of all the residual variation that is its own
QUASI_TAILS = 1.2  # a quasi family says nothing of its tails, so allow them to be this much longer
GROSS = 8.0  # a residual this large is worth a look, however many rows dilute it
GROUP_DOMINANT = 0.25  # the share of the variation from which a group matters, whatever it moves
MOST_NAMED, MOST_CHANGES = 12, 3


def influence_table(residuals: Residuals, flagged: Flags) -> pd.DataFrame:
    """`row` counts from 1, and the index from 0."""
    fit = residuals.fit
    columns = {
        "row": fit.design.rows + 1,
        "fitted": fit.fitted,
        "residual": residuals.normal,
        "leverage": residuals.leverage,
        "cooks_distance": residuals.cooks_distance,
        "flagged": flagged,
    }
    return pd.DataFrame(columns, index=fit.design.rows)


def influence(residuals: Residuals) -> tuple[Check, Flags]:
    """The check, and the rows that it points to."""
    fit, free = residuals.fit, residuals.free
    distances, p_values = _surprise(residuals)
    # Half of the false-alarm rate goes to the rows that could do most harm.
    leverage = np.where(free, residuals.leverage, 0.0)
    p_values /= (1 / free.sum() + leverage / (leverage.sum() or 1.0)) / 2
    shifts = distances * np.sqrt(leverage / residuals.spare)
    large = distances > min(GROSS, np.sqrt(DOMINANT * fit.df_residual))
    flagged = (p_values < ALARM) & ((shifts > MATTERS) | large)
    cooks, findings = residuals.cooks_distance, []
    if flagged.any():
        worst = np.flatnonzero(flagged)[np.argsort(-cooks[flagged], kind="stable")]
        first, several = worst[0], len(worst) > 1
        rows, advice = rows_to_look_at(fit.design.rows[worst])
        where = f"in row {fit.design.rows[first] + 1} " * several
        message = (
            f"The model does not account for {rows}: {where}the response is "
            f"{format_value(fit.design.y[first], 'number')} and the fit "
            f"{format_value(fit.fitted[first], 'number')} "
            f"(Cook's distance {cooks[first]:.2g}, leverage {leverage[first]:.2g})."
        )
        findings.append(Finding(NAME, message, advice))
    p_value = min(float(np.nanmin(p_values)), 1.0)
    return Check(NAME, "largest Cook's distance", np.nanmax(cooks), p_value, findings), flagged


def _surprise(residuals: Residuals) -> tuple[Floats, Floats]:
    """How many standard deviations each row lies from what the others predict, and its p-value."""
    fit, df = residuals.fit, residuals.fit.df_residual
    if fit.family.discrete and not (fit.family.quasi and not fit.design.response.classes):
        below, at = residuals.chances
        distances = np.maximum(np.maximum(normal_score(below), -normal_score(at)), 0.0)
        if not fit.design.response.classes:
            off_the_scale = distances > GROSS
            distances[off_the_scale] = np.abs(goodness.residuals(fit))[off_the_scale]
            # Overdispersion is a finding of its own, and no fault of single rows.
            distances /= np.sqrt(np.maximum((fit.deviance - distances**2) / (df - 1), 1.0))
        distances /= np.sqrt(residuals.spare)
        return distances, 2 * ndtr(-distances)
    squares = residuals.normal**2
    others = np.maximum(np.nansum(squares * residuals.spare) - squares, 1e-12) / (df - 1)
    if fit.family.quasi:
        others = np.maximum(others, 1.0) * QUASI_TAILS**2
    distances = np.sqrt(squares / others)
    return distances, two_sided_p(distances, df - 1)


def with_group(single: tuple[Check, Flags], residuals: Residuals, fit: Fit) -> tuple[Check, Flags]:
    """The check of single rows, with any group that hides from it. `fit` has the estimates."""
    (check, flagged), group = single, hidden_group(residuals)
    if group is None or flagged[group.places].all():
        return single
    design, members = fit.design, np.isin(np.arange(len(flagged)), group.places)
    rest = fit_design(design.held_out(design, np.flatnonzero(~members)))
    errors = kind_of(design).uncertainty(rest, False, searched=False).std_errors
    shifts = np.nan_to_num(np.abs(rest.coefficients - fit.coefficients) / errors)
    if shifts.max() <= MATTERS and group.share < GROUP_DOMINANT:
        return single
    numbers = np.unique(design.rows[members]) + 1
    rows = f"row{'s' * (len(numbers) > 1)} {listing(numbers, most=MOST_NAMED)}"
    message = (
        f"A group of outliers hide each other: {rows}. They lie {group.distances.min():.1f} or "
        f"more standard deviations from the fit to the other rows. {_changes(fit, rest, shifts)}"
    )
    advice = (
        "Look at what those rows have in common: an error, or a population of their own, which a "
        "term could allow for. If they belong, report the fit with and without them."
    )
    others = check.findings if (flagged & ~members).any() else []
    findings = [Finding(NAME, message, advice), *others]
    return replace(
        check, p_value=min(check.p_value, group.p_value), findings=findings
    ), flagged | members


def _changes(fit: Fit, rest: Fit, shifts: Floats) -> str:
    """Of the effects that move most, or of the intercept if no effect does."""
    moved, parameters = shifts > MATTERS, fit.parameters
    if not moved.any():
        return (
            "Without them, no estimate moves by a standard error, but the intervals are narrower."
        )
    moved &= parameters.effects if (moved & parameters.effects).any() else True
    changes = (
        f"{parameters.names[k]} goes from {format_value(fit.coefficients[k])} to "
        f"{format_value(rest.coefficients[k])} ({shifts[k]:.1f} standard errors)"
        for k in np.argsort(-shifts * moved)[: min(MOST_CHANGES, moved.sum())]
    )
    return f"Without them, the estimate for {listing(changes)}."
