"""Whether the response would be better modelled on another scale, or by another family."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from shortlist.core.diagnosis import Check, Finding
from shortlist.families.family import fractional
from shortlist.families.gaussian import gaussian_loglik
from shortlist.families.registry import family_named
from shortlist.inference.diagnostics.rewriting import with_response
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import fit_glm
from shortlist.kinds.glm.overdispersion import overdispersion
from shortlist.kinds.glm.reading import FamilyReader

CLEAR_GAIN = 5.0  # in log-likelihood
IMPOSSIBLE_COUNTS, IMPOSSIBLE_SHARES = 0.01, 0.05  # of the values that the model predicts


def better_scale(residuals: Residuals) -> tuple[str, str] | None:
    """The response and formula of a transform that raises the Box–Cox likelihood, if one does."""
    fit, design = residuals.fit, residuals.fit.design
    y, formula = design.y, design.formula
    transformed = formula.response.kind == "call" and not formula.response.calls("I")
    if not fit.family.least_squares or transformed or formula.offsets or y.min() < 0:
        return None
    if y.min() > 0:  # each with the logarithm of its slope
        scales = {"log": (np.log(y), -np.log(y)), "sqrt": (np.sqrt(y), -np.log(4 * y) / 2)}
    elif not fractional(y).any():
        scales = {"log1p": (np.log1p(y), -np.log1p(y))}
    else:
        return None
    gains = {}
    for name, (values, log_slopes) in scales.items():
        weighted = values * fit.root_weights
        left = weighted - residuals.basis @ (residuals.basis.T @ weighted)
        gains[name] = gaussian_loglik(left @ left, design.weights) + log_slopes.sum() - fit.loglik
    best = max(gains, key=gains.__getitem__)
    response = f"{best}({formula.response.label})"
    return (response, with_response(formula, response)) if gains[best] > CLEAR_GAIN else None


def family_choice(fit: GlmFit) -> Check | None:
    """Of a count or a proportion that is fitted as Gaussian."""
    design, name = fit.design, "family"
    y, formula, response = design.y, design.formula, design.formula.response
    plain = response.kind != "call" or response.calls("I")
    if not fit.family.least_squares or not plain or formula.offsets or y.min() < 0:
        return None
    spread, whole = np.sqrt(fit.dispersion / design.weights), not fractional(y).any()
    if 0.5 < y.max() <= 1:  # smaller values are as likely to be concentrations
        kind, limits = "proportion", "outside 0 to 1"
        impossible = float((ndtr(-fit.fitted / spread) + ndtr((fit.fitted - 1) / spread)).mean())
        strays = fit.fitted.min() < 0 or fit.fitted.max() > 1
        misfits = impossible > IMPOSSIBLE_SHARES * (1 if strays else 2)
        family = ("binomial" if whole else "quasibinomial") if misfits else None
    elif whole and design.unequal_weights is None:
        kind, limits = "count", "below zero"
        impossible = float(ndtr(-fit.fitted / spread).mean())
        family = _count_family(fit) if impossible > IMPOSSIBLE_COUNTS else None
    else:
        return None
    findings = []
    if family:
        message = (
            f"{response.label} looks like a {kind}, and the Gaussian model puts {impossible:.0%} "
            f"of its values {limits}."
        )
        trials = ", with any numbers of trials as weights" * (family == "quasibinomial")
        advice = f'Use the family "{family}"{trials}.'
        findings.append(Finding(name, message, advice, str(formula), family))
    return Check(name, "share of impossible values", impossible, findings=findings)


def _count_family(fit: GlmFit) -> str | None:
    """The family for counts that fits clearly better, if one does."""

    def refit(family: str) -> GlmFit:
        return fit_glm(replace(fit.design, reader=FamilyReader(family_named(family))))

    counts = refit("poisson")
    if (excess := overdispersion(counts)) and excess.is_clear:
        counts = refit("negbin")
    return counts.family.name if counts.loglik > fit.loglik + CLEAR_GAIN else None
