"""A generalised linear model's own plots."""

import numpy as np
from matplotlib.figure import Figure

from shortlist.errors import ShortlistError
from shortlist.kinds.glm.diagnostics.influence import influence, with_group
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.fit import GlmFit
from shortlist.plots.residuals import residual_plot


def residuals_figure(fit: GlmFit, model: str) -> Figure:
    residuals, design = Residuals(fit), fit.design
    if not residuals.informative:
        raise ShortlistError(
            f"There are no residuals to plot: {model} fits (nearly) every row exactly."
        )
    axis = "Fitted value" + f", on the {fit.family.link.name} scale" * (
        not fit.family.least_squares
    )
    plain = fit.family.least_squares or (fit.family.quasi and not design.response.classes)
    return residual_plot(
        f"Residuals of {model}",
        (
            "Standardised residual" if plain else "Quantile residual",
            np.where(residuals.free, residuals.normal, np.nan),
        ),
        (axis, np.where(residuals.free, fit.linear_predictor, np.nan)),
        design.rows + 1,
        residuals.cooks_distance,
        with_group(influence(residuals), residuals, fit)[1],
    )
