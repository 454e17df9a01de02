"""Whether counts and proportions vary more, or are zero more often, than their family allows."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from shortlist.core.diagnosis import ALARM, Check, Finding
from shortlist.families.registry import family_named
from shortlist.inference.diagnostics.rewriting import with_response
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.overdispersion import overdispersion

EXCESS_ZEROS = 0.03  # of all rows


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
    # The fit follows the zeros in part, which takes this much from the variance of their count.
    followed = residuals.basis.T @ (chances * mu / np.sqrt(family.variance(mu)))
    variance = chances @ (1 - chances) - (design.unequal_weights is None) * followed @ followed
    variance *= residuals.design_effect(zeros - chances, np.ones(design.n, bool))
    seen, expected = int(zeros.sum()), float(chances.sum())
    p_value = float(ndtr((expected + 0.5 - seen) / max(float(variance), 1.0) ** 0.5))
    findings = []
    if p_value < ALARM and seen - expected > EXCESS_ZEROS * design.n:
        response = design.formula.response.label
        message = (
            f"{response} is zero in {seen:,} rows, where the {family.name} family expects "
            f"{expected:,.0f}."
        )
        advice = (
            "Leave out any rows in which a count was impossible, or model presence on its own "
            'with the family "binomial".'
        )
        presence = with_response(replace(design.formula, offsets=()), f"I({response} > 0)")
        findings.append(Finding(name, message, advice, presence, "binomial"))
    return Check(name, "zeros seen over expected", seen / max(expected, 1e-9), p_value, findings)
