"""The relaxed lasso: a blend of the penalised fit and a plain fit of the terms that it keeps."""

from collections.abc import Callable
from functools import partial

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import fit_design, objective_of
from shortlist.design.design import Design
from shortlist.kernels.reduce import triangular_factor
from shortlist.models.least_squares import solve
from shortlist.models.likelihood import NoValidFit
from shortlist.runtime.progress import checkpoint

GAMMAS = (1.0, 0.75, 0.5, 0.25, 0.0)  # the penalised fit's share in the blend

Refit = Callable[[Flags], Floats | None]  # terms -> the coefficients of their columns, if any


def refits(design: Design, included: Flags) -> Floats:
    """For each set of terms, the plain coefficients; NaN from the first set that has none."""
    refit: Refit = partial(_by_likelihood, design)
    if objective_of(design).least_squares:
        refit = _by_least_squares(design, np.logical_or.reduce(included))
    coefficients = np.full((len(included), len(design.owner)), np.nan)
    for place, inside in enumerate(included):
        checkpoint()
        if place and (inside == included[place - 1]).all():
            coefficients[place] = coefficients[place - 1]
            continue
        if (solution := refit(inside)) is None:
            break
        coefficients[place] = 0.0
        coefficients[place, design.columns_of(inside)] = solution
    return coefficients


def _by_likelihood(design: Design, inside: Flags) -> Floats | None:
    try:
        fit = fit_design(design.select(inside))
    except NoValidFit:
        return None
    if fit.separation or not (fit.has_spare_rows and fit.converged):
        return None
    solution = np.zeros(len(fit.design.owner))
    solution[fit.parameters.column] = fit.solution
    return solution


def _by_least_squares(design: Design, ever: Flags) -> Refit:
    """It reduces the rows only once."""
    columns = design.columns_of(ever)
    x, y = design.x[:, columns], design.y - design.offset
    factor = triangular_factor(x, y, design.unequal_weights)

    def refit(inside: Flags) -> Floats | None:
        own = design.columns_of(inside)[columns]
        solution = solve(factor, design.formula.intercept, own)
        return solution.coefficients[own] if solution.active.sum() < design.observations else None

    return refit


def blend(penalised: Floats, plain: Floats, gamma: float) -> Floats:
    return penalised if gamma == 1 else gamma * penalised + (1 - gamma) * plain
