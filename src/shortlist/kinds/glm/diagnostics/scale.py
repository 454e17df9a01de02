"""Whether the response would be better modelled on another scale, or by another family."""

import re
from dataclasses import replace
from typing import NamedTuple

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
RATING_STEPS, COARSE_STEPS, RATING_ROWS = 10, 7, 20
CEILING, CEILING_ROWS = 0.05, 5  # at the top value: more than a count's tail would hold
UNDER_POISSON = 0.55  # of the variance over the mean
NEAR_HUNDRED = 90
SHARE_NAMES = re.compile(r"percent|pct|%|proportion|share|cover\b", re.IGNORECASE)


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


class Suspicion(NamedTuple):
    """What a response that is fitted as Gaussian may really be."""

    kind: str
    limits: str  # in words: where its values cannot lie
    impossible: float  # the share of the model's values that do
    family: str | None  # to use instead, if it matters
    response: str | None = None  # as that family takes it


def family_choice(fit: GlmFit) -> Check | None:
    """Of a rating, a share or a count that is fitted as Gaussian."""
    formula, name = fit.design.formula, "family"
    plain = formula.response.kind != "call" or formula.response.calls("I")
    if not fit.family.least_squares or not plain or formula.offsets or fit.is_perfect:
        return None
    suspicions = [each for each in (_rating(fit), _share(fit)) if each]
    if not any(each.family for each in suspicions):
        suspicions = [*filter(None, [_count(fit)]), *suspicions]
    if not suspicions:
        return None
    found, findings = next((each for each in suspicions if each.family), suspicions[0]), []
    if found.family:
        message = f"{formula.response.label} looks like a {found.kind}, and the Gaussian model "
        message += (
            f"puts {found.impossible:.0%} of its values {found.limits}."
            if found.impossible >= IMPOSSIBLE_COUNTS
            else "takes its steps to be equal."
        )
        advice = f'Use the family "{found.family}".'
        if found.family == "beta":
            advice += ' If it is a share of counted trials, use "binomial", with cbind.'
        attempt = with_response(formula, found.response or formula.response.label)
        findings.append(Finding(name, message, advice, attempt, found.family))
    return Check(name, "share of impossible values", found.impossible, findings=findings)


def _beyond(fit: GlmFit, limit: float, side: int) -> float:
    spread = np.sqrt(fit.dispersion / fit.design.weights)
    return float(ndtr(side * (fit.fitted - limit) / spread).mean())


def _rating(fit: GlmFit) -> Suspicion | None:
    """A few whole steps. Unlike a count, it stops at a ceiling, or varies too little."""
    y = fit.design.y
    low, high = y.min(), y.max()
    if fractional(y).any() or not 2 <= high - low <= RATING_STEPS or len(y) < RATING_ROWS:
        return None
    if low not in (0, 1, -high) or len(np.unique(y)) < high - low:
        return None
    at_ceiling = (y == high).sum() >= max(CEILING_ROWS, CEILING * len(y))
    if low >= 0 and not (at_ceiling or fit.dispersion < UNDER_POISSON * y.mean()):
        return None
    impossible = _beyond(fit, low - 0.5, -1) + _beyond(fit, high + 0.5, 1)
    matters = high - low < COARSE_STEPS or impossible > IMPOSSIBLE_COUNTS
    limits = f"off its scale of {low:g} to {high:g}"
    return Suspicion("rating", limits, impossible, "ordinal" if matters else None)


def _share(fit: GlmFit) -> Suspicion | None:
    """Values that stay far below the whole are as likely to be amounts, unless named as shares."""
    y, node = fit.design.y, fit.design.formula.response
    whole, named = 1 if y.max() <= 1 else 100, bool(SHARE_NAMES.search(node.label))
    if y.min() < 0 or y.max() > whole or not (named or y.max() > whole / 2):
        return None
    below, above = _beyond(fit, 0, -1), _beyond(fit, whole, 1)
    if whole > 1 and not (named or (y.max() > NEAR_HUNDRED and above > IMPOSSIBLE_COUNTS)):
        return None
    strays = fit.fitted.min() < 0 or fit.fitted.max() > whole
    family = None
    if below + above > IMPOSSIBLE_SHARES * (1 if strays else 2) / (1 + named):
        family = "beta" if len(np.unique(y[(y > 0) & (y < whole)])) > 1 else "binomial"
        if family == "beta" and fit.design.unequal_weights is not None:
            family = "quasibinomial"  # which takes them as numbers of trials
    kind, response = (
        ("proportion", None) if whole == 1 else ("percentage", f"I({node.label} / 100)")
    )
    return Suspicion(kind, f"outside 0 to {whole}", below + above, family, response)


def _count(fit: GlmFit) -> Suspicion | None:
    y = fit.design.y
    if y.min() < 0 or y.max() <= 1 or fractional(y).any() or fit.design.unequal_weights is not None:
        return None
    impossible = _beyond(fit, 0, -1)
    family = _count_family(fit) if impossible > IMPOSSIBLE_COUNTS else None
    return Suspicion("count", "below zero", impossible, family)


def _count_family(fit: GlmFit) -> str | None:
    """The family for counts that fits clearly better, if one does."""

    def refit(family: str) -> GlmFit:
        return fit_glm(replace(fit.design, reader=FamilyReader(family_named(family))))

    counts = refit("poisson")
    if (excess := overdispersion(counts)) and excess.is_clear:
        counts = refit("negbin")
    return counts.family.name if counts.loglik > fit.loglik + CLEAR_GAIN else None
