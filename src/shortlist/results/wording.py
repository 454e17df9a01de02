"""Phrases that several summaries share."""

from collections.abc import Mapping

import pandas as pd

from shortlist.core.metrics import Metric
from shortlist.design.design import Design
from shortlist.design.rows import costliest
from shortlist.errors import counted
from shortlist.impute.design import imputations_of
from shortlist.impute.loss import NOTABLE
from shortlist.impute.wording import opening
from shortlist.options import PredictOptions
from shortlist.tables.cells import capitalised


def rows_used(design: Design) -> str:
    """Such as "333 of 344 rows"."""
    used, whole = design.table_rows, counted(design.origin.rows, "row")
    rows = whole if used == design.origin.rows else f"{used:,} of {whole}"
    if design.observations == used:
        return rows
    return f"{counted(design.observations, 'individual')} in {rows}"


def with_gaps(sentence: str, design: Design) -> str:
    """A summary's first sentence, followed by what became of incomplete rows if that matters."""
    origin, imputations, sentences = design.origin, imputations_of(design), [sentence]
    if (lost := len(origin.lost)) > NOTABLE * origin.rows:
        sentences.append(
            f"{lost / origin.rows:.0%} of the rows were left out, for missing values in "
            f"{costliest(origin.gaps)}."
        )
    return " ".join(filter(None, [*sentences, opening(imputations) if imputations else ""]))


def impossible_means(count: int, unit: str, way_out: str) -> str:
    return f"The model gives no possible mean for {counted(count, unit)}. {way_out}"


def with_metric_titles(table: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """The table as people read it, with "Log loss" for log_loss."""
    return table.assign(metric=[capitalised(metrics[name].title) for name in table.metric])


def by_horizon(options: PredictOptions) -> str:
    if options.horizon is None:
        return ""
    return (
        f"Chances are of the event by time {options.horizon:g}, and are scored with weights that "
        "allow for censoring."
    )
