"""Phrases that several summaries share."""

import pandas as pd

from shortlist.design.design import Design
from shortlist.errors import counted
from shortlist.families.family import Family


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def model_kind(family: Family) -> str:
    """Such as "Binomial model (logit link)"."""
    return family.title if family.least_squares else f"{family.title} ({family.link.name} link)"


def rows_used(design: Design) -> str:
    """Such as "333 of 344 rows"."""
    whole = counted(design.origin.rows, "row")
    if design.individuals is not None:
        return f"{counted(design.n, 'individual')} in {whole}"
    return whole if design.n == design.origin.rows else f"{design.n:,} of {whole}"


def impossible_means(family: Family, count: int, unit: str) -> str:
    return (
        f"With the {family.link.name} link, the model gives no possible mean for "
        f'{counted(count, unit)}. Use link="log", which always does.'
    )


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
