"""Phrases that several summaries share."""

import pandas as pd

from shortlist.design.design import Design
from shortlist.errors import counted


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def rows_used(design: Design) -> str:
    """Such as "333 of 344 rows"."""
    used, whole = design.table_rows, counted(design.origin.rows, "row")
    rows = whole if used == design.origin.rows else f"{used:,} of {whole}"
    if design.observations == used:
        return rows
    return f"{counted(design.observations, 'individual')} in {rows}"


def impossible_means(count: int, unit: str, way_out: str) -> str:
    return f"The model gives no possible mean for {counted(count, unit)}. {way_out}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


METRIC_TITLES = {
    "mse": "MSE",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "auc": "AUC",
    "brier": "Brier score",
    "log_loss": "log loss",
    "deviance": "deviance",
}


def with_metric_titles(table: pd.DataFrame) -> pd.DataFrame:
    """The table as people read it, with "log loss" for log_loss."""
    titles = [METRIC_TITLES.get(name, name.replace("_", " ")) for name in table.metric]
    return table.assign(metric=[capitalised(title) for title in titles])
