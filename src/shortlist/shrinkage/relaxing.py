"""The relaxed lasso: a blend of the penalised fit and a plain fit of the terms that it keeps."""

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.design import Design
from shortlist.kinds.glm.fitting import ColumnFitter
from shortlist.models.likelihood import NoValidFit
from shortlist.runtime.progress import checkpoint

GAMMAS = (1.0, 0.75, 0.5, 0.25, 0.0)  # the penalised fit's share in the blend


def refits(design: Design, included: Flags) -> Floats:
    """For each set of terms, the plain coefficients; NaN from the first set that has none."""
    ever = np.logical_or.reduce(included)
    fitter, columns = ColumnFitter(design.select(ever)), design.columns_of(ever)
    coefficients = np.full((len(included), len(columns)), np.nan)
    for place, inside in enumerate(included):
        checkpoint()
        if place and (inside == included[place - 1]).all():
            coefficients[place] = coefficients[place - 1]
            continue
        try:
            fit = fitter.fit(design.columns_of(inside)[columns])
        except NoValidFit:
            break
        saturated = not fit.has_spare_rows
        if fit.separation or saturated or not fit.converged:
            break
        coefficients[place] = 0.0
        coefficients[place, columns] = fit.solution
    return coefficients


def blend(penalised: Floats, plain: Floats, gamma: float) -> Floats:
    return penalised if gamma == 1 else gamma * penalised + (1 - gamma) * plain
