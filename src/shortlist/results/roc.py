"""Discrimination and calibration of scores for a binary outcome."""

import numpy as np
import pandas as pd

from shortlist.core.uncertainty import critical_value, two_sided_p
from shortlist.errors import ShortlistError, confidence_level, whole_number
from shortlist.inference.calibration import BINS, are_chances, calibration_curve, calibration_line
from shortlist.inference.roc import Scored
from shortlist.results.result import Result
from shortlist.results.wording import percent
from shortlist.tables.cells import format_value
from shortlist.tables.document import Document, Kind, Table

SHARES: dict[str, Kind] = dict.fromkeys(
    ("auc", "std_error", "conf_low", "conf_high", "sensitivity", "specificity"), "share"
)


class Roc(Result):
    """The result of `roc`. A higher score always means the event."""

    def __init__(self, scored: Scored, level: float, notes: list[str]) -> None:
        if not (scored.events.any() and scored.others.any()):
            raise ShortlistError(
                "The outcome has only one class in these rows. A ROC curve needs rows with and "
                "without the event."
            )
        self.scored, self.level, self._notes = scored, level, notes

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    def glance(self, level: float | None = None) -> pd.DataFrame:
        """The AUC with DeLong's interval, and Youden's threshold with its two rates."""
        auc, error = self.scored.auc, self.scored.auc_error()
        margin = critical_value(self.level if level is None else confidence_level(level)) * error
        low, high = np.clip([auc - margin, auc + margin], 0, 1)
        row = {"auc": auc, "std_error": error, "conf_low": low, "conf_high": high}
        return pd.DataFrame([row | self.scored.youden()])

    def tidy(self) -> pd.DataFrame:
        """The curve: the two rates when the event is called from each threshold up."""
        return self.scored.curve()

    def test(self, other: "Roc") -> pd.DataFrame:
        """DeLong's paired test: this AUC less that of another curve on the same rows."""
        own = self.scored
        if not isinstance(other, Roc) or not np.array_equal(own.events, other.scored.events):
            raise ShortlistError(
                "A paired test needs two results of roc on the same rows, with the same event."
            )
        difference, error = own.auc - other.scored.auc, own.auc_error(less=other.scored)
        with np.errstate(divide="ignore", invalid="ignore"):
            z = np.divide(difference, error) if difference else np.float64(0)
        margin = critical_value(self.level) * error
        row = {
            "estimate": difference,
            "std_error": error,
            "statistic": z,
            "p_value": two_sided_p(z, np.inf),
        }
        return pd.DataFrame(
            [row | {"conf_low": difference - margin, "conf_high": difference + margin}]
        )

    def calibration(self) -> pd.DataFrame:
        """The intercept (ideally 0) and slope (ideally 1; below it, chances are too extreme)."""
        return calibration_line(self.scored, self.level)

    def calibration_curve(self, bins: int = BINS) -> pd.DataFrame:
        """The observed share of events against the mean predicted chance, in bins of equal size."""
        return calibration_curve(self.scored, self.level, whole_number("bins", bins, 1))

    def summary(self) -> Document:
        glance = self.glance()
        auc, low, high = (
            format_value(glance[c][0], "share") for c in ("auc", "conf_low", "conf_high")
        )
        blocks: list[str | Table] = [
            f"The AUC is {auc} ({percent(self.level)} interval {low} to {high}): the chance that a "
            "row with the event scores above a row without it. A coin gives 0.5.",
            Table(
                "auc",
                "Discrimination",
                glance,
                "The threshold is Youden's, chosen on these same rows.",
                SHARES,
            ),
        ]
        if are_chances(self.scored):
            caption = (
                "Ideally the intercept is 0 and the slope 1. A lower slope means overconfidence."
            )
            blocks.append(Table("calibration", "Calibration", self.calibration(), caption))
        return Document("ROC curve", blocks, self.notes)
