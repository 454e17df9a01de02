"""Whether a numeric predictor's effect bends: a score test of its square and cube, then a refit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from shortlist.arrays import Floats
from shortlist.core.diagnosis import ALARM, MOST_FINDINGS, Check, Finding
from shortlist.core.uncertainty import two_sided_p
from shortlist.design.design import Design
from shortlist.inference.diagnostics.rewriting import straight_columns, with_terms
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import fit_glm
from shortlist.kinds.glm.reading import family_of
from shortlist.runtime.progress import checkpoint

NAME = "curvature"
MATTERS = 0.01  # the share of the residual deviance that a bend must explain
ALARM_SHARES = {2: 0.8, 3: 0.2}  # by degree
AT_ONCE = 16  # candidates, so that memory stays near the design's own


class Bend(NamedTuple):
    column: int
    degree: int


def curvature(residuals: Residuals) -> Check | None:
    fit, design = residuals.fit, residuals.fit.design
    columns = straight_columns(design)
    bends = [Bend(column, degree) for degree in ALARM_SHARES for column in columns]
    if not bends:
        return None
    blocks = (bends[start : start + AT_ONCE] for start in range(0, len(bends), AT_ONCE))
    shares, p_values = np.hstack([_score_tests(residuals, block) for block in blocks])
    tries = np.array([len(columns) / ALARM_SHARES[bend.degree] for bend in bends])
    adjusted = np.minimum(p_values * tries, 1.0)
    suspect = (adjusted < ALARM) & (shares > MATTERS / 2)
    findings = _missing_intercept(fit) if suspect.any() else []
    if not findings:
        strongest = dict.fromkeys(bends[k].column for k in np.argsort(-shares) if suspect[k])
        findings = _confirmed(fit, list(strongest)[: 2 * MOST_FINDINGS], len(columns))
    return Check(NAME, "share a bend would explain", shares.max(), adjusted.min(), findings)


def _confirmed(fit: GlmFit, suspects: list[int], tried: int) -> list[Finding]:
    """Each is refitted given those before it, or a correlated predictor would be blamed too."""
    design, findings = fit.design, []
    for column in suspects:
        degrees, left = [], 1.0
        for degree, alarm_share in ALARM_SHARES.items():
            powers = [_power(design, Bend(column, lower)) for lower in range(2, degree + 1)]
            curved = _with_columns(fit, powers)
            share, p_value = _improvement(fit, curved)
            if share > MATTERS and p_value * tried < ALARM * alarm_share:
                fit, left = curved, left * (1 - share)
                degrees.append(degree)
        if degrees:
            findings.append(_finding(design, Bend(column, degrees[-1]), 1 - left))
    return findings[:MOST_FINDINGS]


def _missing_intercept(fit: GlmFit) -> list[Finding]:
    """A line forced through zero looks like a bend."""
    formula = fit.design.formula
    if formula.intercept:
        return []
    share, p_value = _improvement(fit, _with_columns(fit, [np.ones(fit.design.n)]))
    if share <= MATTERS or p_value >= ALARM:
        return []
    message = "The model has no intercept, and the data do not pass through zero."
    return [Finding(NAME, message, "Add an intercept.", str(replace(formula, intercept=True)))]


def _with_columns(fit: GlmFit, columns: list[Floats]) -> GlmFit:
    return fit_glm(replace(fit.design, x=np.column_stack([fit.design.x, *columns])))


def _power(design: Design, bend: Bend) -> Floats:
    values = design.x[:, bend.column]
    if design.formula.intercept or design.encoding.layout.levels:
        values = values - values.mean()
    return (values / np.abs(values).max()) ** bend.degree


def _score_tests(residuals: Residuals, bends: list[Bend]) -> Floats:
    """Rows of shares and of p-values, which hold under unequal variance and clusters too."""
    checkpoint()
    fit, basis, clusters = residuals.fit, residuals.basis, residuals.fit.design.clusters
    added = np.array([_power(fit.design, bend) * fit.root_weights for bend in bends])
    lengths = np.linalg.norm(added, axis=1)
    added -= added @ basis @ basis.T
    pearson = np.where(residuals.free, fit.pearson_residuals, 0.0)
    tests, counts = np.array([np.zeros(len(bends)), np.ones(len(bends))]), fit.design.counts
    for place, new in enumerate(added):
        if (length := np.linalg.norm(new)) <= 1e-6 * lengths[place]:
            continue
        new /= length
        score, df = new @ pearson, fit.df_residual - 1.0
        left = pearson - score * new
        parts = new * left / np.maximum(1 - (residuals.leverage + new**2) / counts, 1e-7) ** 0.5
        if clusters is None:
            parts /= np.sqrt(counts)
        else:
            parts, df = np.bincount(clusters.codes, parts), min(df, len(clusters.levels) - 1)
        variance = max(parts @ parts, left @ left / (fit.df_residual - 1), 1e-30 * score**2)
        if not fit.family.estimates_dispersion:
            variance, df = max(variance, 1.0), np.inf if clusters is None else df
        tests[:, place] = score**2 / (pearson @ pearson), two_sided_p(score / variance**0.5, df)
    if not fit.family.least_squares:
        tests[0] = np.minimum(tests[0] * (pearson @ pearson) / fit.deviance, 1.0)
    return tests


def _improvement(fit: GlmFit, curved: GlmFit) -> tuple[float, float]:
    """The share of the deviance that the added columns explain, and its p-value."""
    df, design = curved.rank - fit.rank, fit.design
    if df < 1 or curved.df_residual < 1 or not fit.deviance > 0:
        return 0.0, 1.0
    drop = max(fit.deviance - fit.family.deviance(design.y, curved.fitted, design.weights), 0.0)
    if not fit.family.estimates_dispersion:
        return drop / fit.deviance, special.chdtrc(df, drop)
    ratio = drop / df / curved.dispersion if curved.dispersion else np.inf
    return drop / fit.deviance, special.fdtrc(df, curved.df_residual, ratio)


def _finding(design: Design, bend: Bend, share: float) -> Finding:
    term = design.terms[design.owner[bend.column]]
    powers = [f"I({term}^{degree})" for degree in range(2, bend.degree + 1)]
    new = " + ".join(power for power in powers if power not in design.terms)
    what = "variation" if family_of(design).least_squares else "deviance"
    return Finding(
        NAME,
        f"The effect of {term} bends in a way that the model misses: a curve explains "
        f"{share:.0%} of the remaining {what}.",
        f"Add curvature in {term}, with {new}.",
        with_terms(design.formula, powers),
    )
