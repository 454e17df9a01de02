"""Plots along a shrinkage path."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shortlist.core.kind import parameters_of
from shortlist.criteria import CRITERIA
from shortlist.design.naming import Naming
from shortlist.plots.curves import path_plot, tuning_plot
from shortlist.plots.dots import Series
from shortlist.shrinkage.tuning import Tuning


def path_figure(tuning: Tuning, table: pd.DataFrame, naming: Naming) -> Figure:
    parameters, chosen = parameters_of(tuning.given), tuning.fit.penalty
    width, effects = len(parameters), parameters.effects
    penalties = table.penalty.to_numpy()[::width]
    paths = table.standardised.to_numpy().reshape(-1, width).T[effects]
    names = np.array(naming.coefficients(tuning.given.encoding.layout), object)
    names = names[parameters.column[effects]]
    sizes = np.abs(np.nan_to_num(paths))
    at_choice = sizes[:, np.abs(penalties - chosen).argmin()]
    order = np.lexsort((-sizes.sum(axis=1), -at_choice))
    order = order[sizes.any(axis=1)[order]]  # of wide data, most never leave zero
    return path_plot(penalties, paths[order], list(names[order]), chosen)


def tuning_figure(tuning: Tuning, path: pd.DataFrame) -> Figure:
    criterion = tuning.options.criterion
    if criterion == "cv":
        error, margin = path.cv_error.to_numpy(), path.cv_std_error.to_numpy()
        loss = "MSE" if tuning.rows.objective.least_squares else "deviance"
        series = Series(f"Cross-validated {loss}", error, error - margin, error + margin)
    else:
        series = Series(CRITERIA[criterion].title, path[criterion].to_numpy())
    return tuning_plot(path.penalty.to_numpy(), series, tuning.fit.penalty)
