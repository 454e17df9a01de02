"""How well one model fits: R² and its analogues, and its residuals."""

import numpy as np
from scipy.special import xlog1py, xlogy

from shortlist.arrays import Floats
from shortlist.criteria import adjusted_r2
from shortlist.design.design import Design
from shortlist.errors import choice
from shortlist.families.family import Family
from shortlist.kinds.glm.fit import GlmFit, total_squares
from shortlist.kinds.glm.fitting import likelihood_of
from shortlist.kinds.glm.reading import family_of
from shortlist.models.likelihood import NoValidFit

RESIDUAL_KINDS = ("deviance", "pearson", "response", "standardised")


def individuals(design: Design) -> float:
    """What AICc, BIC and pseudo-R² count, so that they are the same in every layout of the data."""
    family = family_of(design)
    if not family.proportions or family.quasi:
        return design.observations
    surveyed = design.sampling.is_survey
    return max(round((design.response.trials if surveyed else design.weights).sum()), design.n)


def null_deviance(design: Design, family: Family) -> float:
    """Of the intercept and offset alone, at this family's θ."""
    if family.least_squares:
        return total_squares(design)
    null = likelihood_of(design, family)
    try:
        return null.part(np.ones(design.n, bool), design.owner < 0).maximum().deviance
    except NoValidFit:
        return np.nan


def explained(fit: GlmFit) -> float:
    """The share of the variation, or of the deviance."""
    return glance(fit)["r2" if fit.family.least_squares else "pseudo_r2"]


def glance(fit: GlmFit) -> dict[str, float]:
    design, family, null = fit.design, fit.family, null_deviance(fit.design, fit.family)
    row = {"individuals": individuals(design)}
    share = 1 - fit.deviance / null if null > 0 else np.nan
    if family.least_squares:
        adjusted = adjusted_r2(
            np.array(share), np.array(fit.rank), design.n, design.formula.intercept
        )
        return row | {"r2": share, "adj_r2": float(adjusted), "sigma": np.sqrt(fit.dispersion)}
    row |= {"null_deviance": null, "pseudo_r2": share}
    if family.estimates_dispersion:
        return row | {"dispersion": fit.dispersion}
    if family.extra_parameters:
        return row | {"theta": family.theta}
    loglik, gain, count = fit.loglik, np.float64(null - fit.deviance) / 2, row["individuals"]
    if family.proportions:  # as of one row for each trial
        y, mu = design.y, fit.fitted
        loglik = float(design.weights @ (xlogy(y, mu) + xlog1py(1 - y, -mu)))
        row["pseudo_r2"] = gain / (gain - loglik)
    row["mcfadden_r2"] = gain / (gain - loglik)
    row["nagelkerke_r2"] = np.expm1(-2 * gain / count) / np.expm1(2 * (loglik - gain) / count)
    return row


def leverages(fit: GlmFit) -> Floats:
    basis = fit.basis()
    return np.einsum("ij,ij->i", basis, basis)


def residuals(fit: GlmFit, kind: str = "deviance") -> Floats:
    kind, design = choice("kind of residual", kind, RESIDUAL_KINDS), fit.design
    raw = design.y - fit.fitted
    if kind == "response":
        return raw
    if kind == "pearson":
        return fit.pearson_residuals
    units = np.maximum(fit.family.unit_deviance(design.y, fit.fitted), 0)
    signed = np.sign(raw) * np.sqrt(design.weights * units)
    if kind == "deviance":
        return signed
    spare = fit.dispersion * (1 - leverages(fit))
    return signed / np.sqrt(np.where(spare > 1e-10 * fit.dispersion, spare, np.nan))
