"""Effective degrees of freedom: how far the fitted values follow the response."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.runtime.progress import progress
from shortlist.shrinkage.problem import Standardised

NEGLIGIBLE = 1e-12  # an eigenvalue below this share of the largest is rounding
UNBENT = 1e-9  # stands for no curvature of the penalty, as a share of the loss's


def degrees_of_freedom(
    rows: Standardised, penalties: Floats, alpha: float, coefficients: Floats
) -> Floats:
    """The trace of each fit's hat matrix, less 1 for any intercept."""
    free = unpenalised_span(rows).shape[1] - rows.terms.intercept
    if alpha == 0 and rows.objective.least_squares:
        values = spectrum(beyond_unpenalised(rows, rows.z[:, rows.penalised]))
        return free + (values / (values + penalties[:, None])).sum(axis=1)
    if alpha == 1 and rows.strengths.max(initial=0) <= 1:  # a lasso of single columns
        return free + np.count_nonzero(coefficients[:, rows.penalised], axis=1) * 1.0
    traces = np.zeros(len(penalties))
    with progress("Degrees of freedom", len(penalties)) as advance:
        for fit, (penalty, beta) in enumerate(zip(penalties, coefficients, strict=True)):
            traces[fit] = _trace(rows, penalty * alpha, penalty * (1 - alpha), beta)
            advance(1)
    return free + traces


def _trace(rows: Standardised, lasso: float, ridge: float, beta: Floats) -> float:
    """tr[H (H + P)⁻¹] in the penalised columns that are in, where P is the penalty's curvature."""
    starts, widths = rows.edges[:-1], np.diff(rows.edges)
    lengths = np.sqrt(np.add.reduceat(beta**2, starts))
    inside = (rows.strengths > 0) & ((lengths > 0) | (lasso == 0))
    bent = np.flatnonzero(inside & (widths > 1) & (lasso > 0))
    if not inside.any() or not (ridge or len(bent)):
        return float(widths[inside].sum())
    eta = rows.z @ beta + rows.offset
    columns = np.repeat(inside, widths)
    ridge = ridge or UNBENT * rows.information(eta).sum()
    whitened = rows.z[:, columns] / np.sqrt(ridge)
    for group in bent:  # a group's length curves across its direction, and not along it
        direction = beta[starts[group] : starts[group] + widths[group]] / lengths[group]
        block = whitened[:, columns[: starts[group]].sum() :][:, : widths[group]]
        along = np.outer(block @ direction, direction)
        bend = lasso * rows.strengths[group] / lengths[group]
        block[:] = along + (block - along) * np.sqrt(ridge / (ridge + bend))
    values = np.linalg.eigvalsh(_smaller_gram(beyond_unpenalised(rows, whitened, eta)))
    return float((values / (1 + values)).sum())


def unpenalised_span(rows: Standardised) -> Floats:
    """Orthonormal columns that span the weighted, unpenalised ones."""
    return _span(rows.informed(rows.z[:, ~rows.penalised], None))


def beyond_unpenalised(rows: Standardised, columns: Floats, eta: Floats | None = None) -> Floats:
    """What is left of some columns, once the unpenalised ones are taken out.

    They are weighted by the information at `eta`, or without one by the rows' own weights.
    """
    free = rows.z[:, np.flatnonzero(~rows.penalised)[rows.idle :]]
    both = rows.informed(np.hstack([free, columns]), eta)
    span, weighted = _span(both[:, : free.shape[1]]), both[:, free.shape[1] :]
    weighted -= span @ (span.T @ weighted)
    return weighted


def _span(columns: Floats) -> Floats:
    vectors, values, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, values**2 > NEGLIGIBLE * values.max(initial=0) ** 2]


def spectrum(columns: Floats) -> Floats:
    """The eigenvalues of the columns' cross-products that are more than rounding."""
    values = np.linalg.eigvalsh(_smaller_gram(columns))
    return values[values > NEGLIGIBLE * values.max(initial=0)]


def _smaller_gram(columns: Floats) -> Floats:
    return columns.T @ columns if len(columns) > columns.shape[1] else columns @ columns.T
