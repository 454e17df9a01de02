"""Each row's residuals and influence."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.errors import choice
from shortlist.kinds.glm.diagnostics.residuals import randomised_score
from shortlist.kinds.responses.fit import PartsFit

KINDS = ("deviance", "pearson", "response", "quantile")


def residuals(fit: PartsFit, kind: str) -> Floats:
    kind, design, fitted = choice("kind of residual", kind, KINDS), fit.design, fit.distribution
    if kind == "quantile":
        return quantile_residuals(fit)
    raw = design.y - fitted.mean[0]
    if kind == "response":
        return raw
    if kind == "pearson":
        return raw * np.sqrt(design.weights / np.maximum(fitted.variance[0], np.finfo(float).tiny))
    model = fit.model
    predictors = model.predictors(fit.point)
    excess = model.by_row(predictors)[0] - fit.law.least_losses(model, predictors)
    return np.sign(raw) * np.sqrt(2 * design.weights * np.maximum(excess, 0))


def tails(fit: PartsFit) -> tuple[Floats, Floats]:
    """The chance of a value below each observation, and of one at or below it."""
    return fit.distribution.below(fit.design.y)[0], fit.distribution.cumulative(fit.design.y)[0]


def quantile_residuals(fit: PartsFit) -> Floats:
    """Standard normal if the model is right."""
    return randomised_score(*tails(fit))


def cooks_distances(fit: PartsFit) -> Floats:
    """To first order, for one individual of each row."""
    pulls = fit.scores() @ fit.root / fit.design.counts[:, None]
    return (pulls**2).sum(axis=1) / max(fit.rank, 1)
