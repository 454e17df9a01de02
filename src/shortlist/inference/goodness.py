"""How well one model fits: likelihood, criteria and R², and for a binary response its errors."""

import numpy as np
import pandas as pd

from shortlist.arrays import Floats, Ints
from shortlist.criteria import AIC, AICC, BIC
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, choice
from shortlist.families.negbin import NegativeBinomial
from shortlist.models.fit import Fit
from shortlist.models.fitting import likelihood_of
from shortlist.models.likelihood import NoValidFit

RESIDUAL_KINDS = ("deviance", "pearson", "response", "standardised")


def total_squares(design: Design) -> float:
    """What R² is a share of: about the mean, or without an intercept about zero."""
    y = design.y - design.offset
    if design.formula.intercept:
        y = y - y @ design.weights / design.weights.sum()
    return float(design.weights @ y**2)


def adjusted_r2(r2: Floats, rank: Ints, design: Design) -> Floats:
    spare = design.n - rank
    return 1 - (1 - r2) * (design.n - design.formula.intercept) / np.where(spare > 0, spare, np.nan)


def null_deviance(fit: Fit) -> float:
    """Of the intercept and offset alone, at this fit's θ."""
    design = fit.design
    if fit.family.least_squares:
        return total_squares(design)
    null = likelihood_of(design, fit.family)
    try:
        return null.part(np.ones(design.n, bool), design.owner < 0).maximum().deviance
    except NoValidFit:
        return np.nan


def glance(fit: Fit) -> pd.DataFrame:
    design, family = fit.design, fit.family
    loglik = np.nan if family.quasi else fit.loglik
    row: dict[str, float] = {"n": design.n, "k": fit.k, "loglik": loglik}
    row |= {each.name: float(each.score(loglik, fit.k, design.n)) for each in (AIC, AICC, BIC)}
    row |= {"deviance": fit.deviance, "df_residual": fit.df_residual}
    null = null_deviance(fit)
    explained = 1 - np.float64(fit.deviance) / null if null > 0 else np.float64(np.nan)
    if family.least_squares:
        adjusted = float(adjusted_r2(np.array(explained), np.array(fit.rank), design))
        row |= {"r2": explained, "adj_r2": adjusted, "sigma": np.sqrt(fit.dispersion)}
        return pd.DataFrame([row])
    row |= {"null_deviance": null, "pseudo_r2": explained}
    if isinstance(family, NegativeBinomial):
        row["theta"] = family.theta
    elif family.estimates_dispersion:
        row["dispersion"] = fit.dispersion
    else:
        null_loglik = loglik - (null - fit.deviance) / 2
        count = design.weights.sum() if design.response.classes else design.n
        ceiling = -np.expm1(2 * null_loglik / count)
        row["mcfadden_r2"] = 1 - loglik / null_loglik
        row["nagelkerke_r2"] = -np.expm1((fit.deviance - null) / count) / ceiling
    return pd.DataFrame([row])


def leverages(fit: Fit) -> Floats:
    basis = fit.basis()
    return np.einsum("ij,ij->i", basis, basis)


def residuals(fit: Fit, kind: str = "deviance") -> Floats:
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


def confusion(design: Design, chances: Floats, threshold: float) -> pd.DataFrame:
    """A chance at or above the threshold predicts the event. Each trial counts."""
    if not design.family.proportions:
        raise ShortlistError(
            f"A confusion table needs a binary response, and this is a {design.family.name} model."
        )
    events, others = design.weights * design.y, design.weights * (1 - design.y)
    called = chances >= threshold
    hits, misses = events[called].sum(), events[~called].sum()
    false_alarms, rejections = others[called].sum(), others[~called].sum()
    counts = np.array([hits, false_alarms, misses, rejections])
    names = ["true_positives", "false_positives", "false_negatives", "true_negatives"]
    whole = np.allclose(counts, counts.round(), rtol=0, atol=1e-6)
    return pd.DataFrame(
        [
            {
                "threshold": threshold,
                **dict(zip(names, counts.round().astype(int) if whole else counts, strict=True)),
                "accuracy": (hits + rejections) / counts.sum(),
                "sensitivity": hits / events.sum(),
                "specificity": rejections / others.sum(),
                "false_positive_rate": false_alarms / others.sum(),
                "false_negative_rate": misses / events.sum(),
            }
        ]
    )
