"""Predictions with confidence and prediction intervals."""

import numpy as np
from scipy.special import ndtri

from shortlist.arrays import Flags, Floats
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.inference.uncertainty import Uncertainty, critical_value
from shortlist.models.fit import Fit

INTERVALS = ("confidence", "prediction")
NODES = 40  # equally likely values of the mean, over which a new observation is mixed
BISECTIONS = 50
EXACT_DF_ROWS = 1000  # for more rows, robust intervals share the coefficients' least df


def predict_with_interval(
    uncertainty: Uncertainty, data: Columns, interval: str, level: float
) -> Floats:
    """Rows of estimate, lower and upper bound, on the scale of the response."""
    fit, encoding = uncertainty.fit, uncertainty.fit.design.encoding
    family, x = fit.family, encoding.encode(data)
    if interval == "prediction" and family.proportions:
        raise ShortlistError(
            "A prediction interval for a binary outcome says only that either may happen. "
            'Use interval="confidence" for the chance of the event.'
        )
    eta, contrasts = x @ fit.solution + encoding.offset(data), x @ fit.root
    errors = uncertainty.errors_of(contrasts)
    if fit.separation:  # a mean at its limit has no standard error
        pushed = np.abs(x * fit.separation.direction)
        errors[np.abs(x @ fit.separation.direction) > 1e-7 * pushed.sum(axis=1)] = np.nan
    errors[is_unestimable(fit, x)] = np.nan
    few = len(x) <= EXACT_DF_ROWS
    df = uncertainty.df_of(contrasts) if few else uncertainty.df.min(initial=uncertainty.model_df)
    if interval == "prediction" and not family.least_squares:
        bounds = _new_observation(uncertainty, eta, errors, level)
        return np.column_stack([family.link.mean(eta), *bounds])
    if interval == "prediction":
        # Satterthwaite's df for the sum of the two variances; the model's own if they share it.
        total = errors**2 + fit.dispersion
        spread = errors**4 / df + (total**2 - errors**4) / uncertainty.model_df
        errors, df = np.sqrt(total), total**2 / np.where(spread > 0, spread, np.nan)
    margin = critical_value(level, df) * errors
    ends = np.sort([_mean(uncertainty, eta - margin), _mean(uncertainty, eta + margin)], axis=0)
    return np.column_stack([family.link.mean(eta), *ends])


def is_unestimable(fit: Fit, x: Floats) -> Flags:
    """New rows that break a redundancy of the training rows, as in a cell that had none."""
    if fit.separation or not fit.redundant.any():
        return np.zeros(len(x), bool)
    spare = fit.design.x[:, fit.redundant]
    recipes = fit.root @ (fit.basis().T @ (spare * fit.root_weights[:, None]))
    scale = np.abs(x) @ np.abs(recipes) + np.abs(spare).max(axis=0)
    return (np.abs(x[:, fit.redundant] - x @ recipes) > 1e-6 * scale).sum(axis=1) > 0


def _mean(uncertainty: Uncertainty, eta: Floats) -> Floats:
    """Past zero, the inverse link's mean is unbounded and not negative."""
    link = uncertainty.fit.family.link
    with np.errstate(divide="ignore"):
        return link.mean(np.maximum(eta, 0.0) if link.name == "inverse" else eta)


def _new_observation(
    uncertainty: Uncertainty, eta: Floats, errors: Floats, level: float
) -> list[Floats]:
    """Quantiles of the family's distribution, mixed over the uncertainty in its mean."""
    family, nodes = uncertainty.fit.family, ndtri((np.arange(NODES) + 0.5) / NODES)
    means = _mean(uncertainty, eta + np.outer(nodes / nodes.std(), errors))
    bounds = []
    for chance in ((1 - level) / 2, (1 + level) / 2):
        centre = np.log(np.abs(family.link.mean(eta)))
        low, high = np.minimum(centre - 40, -1 if family.discrete else np.inf), centre + 40
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            below = family.cumulative(np.exp(middle), means, uncertainty.dispersion, np.ones(1))
            reached = below.mean(axis=0) >= chance
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        bound = np.floor(np.exp(high) + 1e-6) if family.discrete else np.exp(high)
        bounds.append(np.where(np.isnan(errors), np.nan, bound))
    return bounds
