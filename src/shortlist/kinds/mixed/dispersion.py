"""How much the rows vary about their own groups' means, against what their family allows."""

from typing import cast

import numpy as np
from scipy.special import chdtrc

from shortlist.arrays import Floats
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.overdispersion import Overdispersion, tilt
from shortlist.kinds.glm.spread import Spread, changing_spread
from shortlist.kinds.mixed.errors import Unequal
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.kinds.mixed.laplace_fit import LaplaceFit

REWEIGHTINGS = 5


def own_dispersion(fit: MixedFit) -> float:
    """σ², or 1 over a gamma's shape."""
    if isinstance(fit, LaplaceFit) and cast(GlmFit, fit.given).family.estimates_dispersion:
        return float(np.exp(-fit.shapes[0]))
    return fit.dispersion


def overdispersion(fit: MixedFit) -> Overdispersion | None:
    given, response = cast(GlmFit, fit.given), fit.design.response
    if not given.family.can_be_overdispersed(response.y, response.trials) or fit.df_left < 1:
        return None
    statistic = max(fit.pearson_dispersion * fit.df_left - tilt(given), 0.0)
    return Overdispersion(fit.pearson_dispersion, float(chdtrc(fit.df_left, statistic)))


def spread_of(fit: MixedFit) -> Spread | None:
    """Where a measurement's spread clearly changes from row to row."""
    if cast(GlmFit, fit.given).family.discrete:
        return None
    return changing_spread(cast(GlmFit, fit.drawn))


def unequal_rows(fit: MixedFit) -> Unequal | None:
    given = cast(GlmFit, fit.given)
    if spread := spread_of(fit):
        variances, df = spread.at(fit.design.x, given.linear_predictor)
        pull = variances * fit.working.weights * (fit.working.net**2).sum(axis=1) + 1e-300
        vagueness = np.average(1 / df, weights=pull)
        return Unequal(
            variances / variances.mean(), "the variance is clearly unequal", 1 / vagueness
        )
    excess = overdispersion(fit)
    if not (excess and excess.is_clear):
        return None
    reason = f"the data are overdispersed (ĉ = {excess.c_hat:.2f})"
    return Unequal(_growing(fit, excess.c_hat), reason, fit.df_left, excess.c_hat)


def _growing(fit: MixedFit, c_hat: float) -> Floats:
    """Each row's dispersion: partly the same in all, and partly in step with its mean or trials."""
    from scipy.optimize import nnls

    given, design = cast(GlmFit, fit.given), fit.design
    counts = design.counts
    size = np.maximum(design.response.trials - 1, 0) if given.family.proportions else given.fitted
    spare = np.maximum(1 - fit.working.leverages / counts, 1e-3)
    excess = given.pearson_residuals**2 / counts / spare - 1
    parts = np.column_stack([size**0, size])
    dispersions = np.full(design.n, c_hat)
    for _ in range(REWEIGHTINGS):
        weights = np.sqrt(counts) * spare / dispersions
        dispersions = 1 + parts @ nnls(parts * weights[:, None], excess * weights)[0]
    return dispersions
