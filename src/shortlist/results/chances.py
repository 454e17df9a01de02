"""The tables that judge predicted chances, for a ROC curve, a validation and a report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.errors import ShortlistError, number
from shortlist.inference.metrics import CHANCES
from shortlist.inference.performance import Estimate
from shortlist.inference.roc import THRESHOLDS, Scored
from shortlist.tables.document import Kind, Table

TERMS = {
    "calibration_intercept": "intercept",
    "calibration_slope": "slope",
    "observed_expected": "observed/expected",
}
ROUND_THRESHOLDS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])


def calibration_frame(estimates: Mapping[str, Estimate], level: float) -> pd.DataFrame:
    return pd.DataFrame(
        {"term": TERMS[metric.name], **estimates[metric.name].row(level, metric.range)}
        for metric in CHANCES
        if metric.name in TERMS
    )


def calibration_table(frame: pd.DataFrame, title: str = "Calibration") -> Table:
    caption = (
        "Ideally the intercept is 0, and the slope and the ratio of observed to expected events "
        "are 1. A lower slope means overconfidence."
    )
    return Table("calibration", title, frame, caption)


def net_benefit_table(scored: Scored) -> Table:
    table = scored.net_benefit(ROUND_THRESHOLDS)
    telling = table[table.treated.between(0.01, 0.99)]
    caption = (
        "True positives for each row, less false positives weighed by the odds of the threshold. "
        "The model helps where it beats both treating all and treating none, which gives 0. "
        "Treated is the share of rows at or above the threshold."
    )
    kinds: dict[str, Kind] = dict.fromkeys(table.columns, "share")
    shown = telling if len(telling) else table
    return Table("net_benefit", "Net benefit", table, caption, kinds, shown_frame=shown)


def thresholds_of(given: object) -> Floats:
    if given is None:
        return THRESHOLDS
    values = np.atleast_1d(np.asarray(given, dtype=object)).ravel()
    return np.array([number("A threshold", each, 0, 1) for each in values])


def require_chances(scored: Scored) -> Scored:
    if not scored.are_chances:
        raise ShortlistError(
            "Calibration and net benefit need scores that are chances, between 0 and 1."
        )
    return scored
