"""Intervals for predictions that come after a search."""

from typing import TYPE_CHECKING

import pandas as pd

from shortlist.errors import ShortlistError, confidence_level
from shortlist.results.model import predictions_with_interval
from shortlist.results.result import with_notes

if TYPE_CHECKING:
    from shortlist.results.model_set import ModelSet


def with_global_interval(
    table: pd.DataFrame, models: "ModelSet", new: object, interval: str | None, level: float | None
) -> pd.DataFrame:
    if interval is None:
        return table
    if models.uncertainty is None:
        raise ShortlistError(
            "No interval holds after this search, since the global model cannot be fitted. "
            "Leave out interval, and use cross_validate for the size of the errors."
        )
    level = models.level if level is None else confidence_level(level)
    bounds = predictions_with_interval(models.uncertainty, new, interval, level)
    table = table.assign(conf_low=bounds.conf_low.to_numpy(), conf_high=bounds.conf_high.to_numpy())
    note = "The interval is the global model's, so that it holds after the search."
    return with_notes(table, [note, *bounds.attrs.get("notes", ())])
