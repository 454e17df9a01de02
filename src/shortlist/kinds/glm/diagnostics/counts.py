"""Whether counts and proportions vary more, or are zero more often, than their family allows."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, polygamma

from shortlist.arrays import Floats
from shortlist.core.diagnosis import ALARM, Check, Finding
from shortlist.core.kind import fit_design, kind_of
from shortlist.design.design import Design
from shortlist.families.registry import family_named
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.overdispersion import overdispersion

EXCESS_ZEROS = 0.03  # of all rows
NEARLY_POISSON = 1e4  # a θ that no longer moves with the zeros


def extra_variation(fit: GlmFit) -> Check | None:
    excess, name, findings = overdispersion(fit), "overdispersion", []
    if excess is None:
        return None
    if excess.is_clear:
        family = "quasibinomial" if fit.family.proportions else "negbin"
        message = (
            f"The data vary {excess.c_hat:.2f} times as much as the {fit.family.name} family "
            "allows."
        )
        advice = f'Use the family "{family}".'
        findings.append(Finding(name, message, advice, str(fit.design.formula), family))
    return Check(name, "ĉ", excess.c_hat, excess.p_value, findings)


def excess_zeros(residuals: Residuals, overdispersed: bool) -> Check | None:
    fit, design, name = residuals.fit, residuals.fit.design, "excess zeros"
    family, mu, zeros = fit.family, fit.fitted, design.y == 0
    if not family.discrete or family.quasi or family.proportions or not zeros.any():
        return None
    if overdispersed:  # which alone brings more zeros, and has the simpler cure
        family = family_named("negbin").tuned(design.y, np.log(mu), design.weights)
    chances = family.cumulative(np.zeros(design.n), mu, 1.0, design.weights)
    counts = design.counts
    variance = counts @ (chances * (1 - chances))
    if (design.weights == counts).all():  # the fit follows the zeros in part, and so steadies them
        followed = residuals.basis.T @ (chances * mu * np.sqrt(counts / family.variance(mu)))
        variance -= followed @ followed + _followed_by_theta(design, mu, family.theta, chances)
    variance *= residuals.design_effect(counts * (zeros - chances), np.ones(design.n, bool))
    seen, expected = round(counts @ zeros), float(counts @ chances)
    p_value = float(ndtr((expected + 0.5 - seen) / max(float(variance), 1.0) ** 0.5))
    findings = []
    if p_value < ALARM and seen - expected > EXCESS_ZEROS * design.observations:
        response = design.formula.response.label
        message = (
            f"{response} is zero in {seen:,} rows, where the {family.name} family expects "
            f"{expected:,.0f}."
        )
        inflated = _inflated_family(design)
        advice = (
            f'Use the family "{inflated}", or if every zero is of one kind, '
            f'"{inflated.replace("zi", "hurdle")}". Terms after the bar explain the zeros.'
        )
        formula = str(replace(design.formula, two_part=True))
        findings.append(Finding(name, message, advice, formula, inflated))
    return Check(name, "zeros seen over expected", seen / max(expected, 1e-9), p_value, findings)


def _followed_by_theta(design: Design, mu: Floats, theta: float, chances: Floats) -> float:
    if theta > NEARLY_POISSON:
        return 0.0
    y, counts = design.y, design.counts
    slope = counts @ (chances * (mu / (theta + mu) - np.log1p(mu / theta)))
    bends = polygamma(1, theta) - polygamma(1, y + theta) - mu / (theta * (theta + mu))
    information = counts @ (bends + (mu - y) / (theta + mu) ** 2)
    return float(slope**2 / information) if information > 0 else 0.0


def _inflated_family(design: Design) -> str:
    """The extra zeros alone may be what made the counts seem overdispersed."""
    inflated = design.in_family("zi_poisson")
    return (
        "zi_negbin" if kind_of(inflated).overdispersion(fit_design(inflated)) > 1 else "zi_poisson"
    )


def count_checks(extra: Check | None, residuals: Residuals) -> list[Check | None]:
    """Where both find a fault, the family that mends the zeros mends the variance too."""
    zeros = excess_zeros(residuals, bool(extra and extra.findings))
    if extra and extra.findings and zeros and zeros.findings:
        cure = zeros.findings[0]
        advice = "Allow for the excess of zeros first."
        own = replace(extra.findings[0], advice=advice, formula=cure.formula, family=cure.family)
        return [zeros, replace(extra, findings=[own])]
    return [extra, zeros]
