"""The penalties that a path visits."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.shrinkage.freedom import beyond_unpenalised, spectrum
from shortlist.shrinkage.problem import Standardised

TALL_RANGE, WIDE_RANGE = 1e-4, 1e-2  # the last penalty over the first
RIDGE_MARGIN = 0.01  # degrees of freedom from either end


def penalty_grid(whole: Standardised, alpha: float, count: int) -> Floats:
    """Evenly spaced on the log scale, from the largest down."""
    rows = whole.compact
    if alpha == 0:
        values = spectrum(beyond_unpenalised(rows, rows.z[:, rows.penalised], rows.null_predictor))
        values = values if len(values) else np.ones(1)
        return np.geomspace(values.sum() / RIDGE_MARGIN, RIDGE_MARGIN / (1 / values).sum(), count)

    slopes = rows.scores(rows.null_predictor) @ rows.z
    lengths, penalised = np.sqrt(np.add.reduceat(slopes**2, rows.edges[:-1])), rows.strengths > 0
    # If no term has any slope, every penalty gives the same fit.
    first = (lengths[penalised] / rows.strengths[penalised]).max(initial=0) / alpha or 1.0
    ratio = TALL_RANGE if whole.observations > whole.z.shape[1] else WIDE_RANGE
    last = first * ratio
    if alpha < 1:  # the ridge part does not scale with the response, and must fade too
        last = min(last, 10 * ratio * rows.information(rows.null_predictor).sum() / (1 - alpha))
    return np.geomspace(first, last, count)
