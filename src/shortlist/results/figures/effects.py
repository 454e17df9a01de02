"""Plots of coefficients, on one scale whatever their units."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shortlist.core.kind import described, parameters_of
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.effects.standardised import standard_scales
from shortlist.plots.dots import Series, interval_plot
from shortlist.results.figures.data import part_shown

MOST_ROWS = 25
VALUES = ("estimate", "conf_low", "conf_high", "averaged")


def effects_figure(design: Design, table: pd.DataFrame, name: str) -> Figure:
    """`table` has a row for each parameter: estimate, and any limits and average."""
    scales = standard_scales(design)
    scaled = table.assign(
        **{column: table[column] * scales for column in VALUES if column in table}
    )
    return standardised_figure(design, scaled[parameters_of(design).effects], name)


def standardised_figure(design: Design, scaled: pd.DataFrame, name: str) -> Figure:
    if scaled.empty:
        raise ShortlistError("The model has no terms, so there is no effect to plot.")
    largest = np.argsort(-scaled.estimate.abs().to_numpy(), kind="stable")[:MOST_ROWS]
    shown = scaled.iloc[np.sort(largest)]
    values = {column: shown[column].to_numpy() for column in VALUES if column in shown}
    main = Series(name, values["estimate"], values.get("conf_low"), values.get("conf_high"))
    averaged = "averaged" in shown and shown.averaged.notna().any()
    second = Series("Averaged", values["averaged"]) if averaged else None
    names = shown.term + " (" + shown.part + ")" if "part" in shown else shown.term
    title = part_shown(len(shown), len(scaled), "effects")
    title = title and f"The largest {title}"
    return interval_plot(list(names), main, second, (0.0, ""), _axis(design), title)


def _axis(design: Design) -> str:
    description, unit = described(design), "SDs of the response"
    if description.ratio:
        unit = f"Log {description.ratio}"
    elif description.scale:
        unit = f"Effect on the {description.scale} scale"
    return f"{unit}, for one SD of a predictor or for a level against its reference"
