"""Discrimination, calibration and usefulness of scores for a binary outcome."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.uncertainty import critical_value, two_sided_p
from shortlist.design.naming import Labelling
from shortlist.errors import ShortlistError, whole_number
from shortlist.inference.calibration import BINS, binned_curve, smooth_curve
from shortlist.inference.metrics import CHANCES
from shortlist.inference.performance import SHARE, Estimate, by_unit
from shortlist.inference.roc import Scored
from shortlist.results.chances import (
    calibration_frame,
    calibration_table,
    net_benefit_table,
    require_chances,
    thresholds_of,
)
from shortlist.results.result import Plots, Result
from shortlist.tables.cells import format_value, percent
from shortlist.tables.document import Document, Kind, Table


class Roc(Result):
    """The result of `roc`. A higher score always means the event."""

    def __init__(
        self,
        scored: Scored,
        level: float,
        notes: list[str],
        validated: Mapping[str, Estimate] | None = None,
    ) -> None:
        if not (scored.events.any() and scored.others.any()):
            raise ShortlistError(
                "The outcome has only one class in these rows. A ROC curve needs rows with and "
                "without the event."
            )
        self.scored, self.level, self._notes, self._validated = scored, level, notes, validated

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    def glance(self, level: float | None = None) -> pd.DataFrame:
        """The AUC with its interval, and Youden's threshold with its rates."""
        level = self._level(level)
        row = self._area.row(level, SHARE) if self._validated else self.scored.auc_row(level)
        return pd.DataFrame([row | self.scored.youden()]).rename(columns={"estimate": "auc"})

    def tidy(self) -> pd.DataFrame:
        """The curve: the two rates when the event is called from each threshold up."""
        return self.scored.curve()

    def test(self, other: "Roc") -> pd.DataFrame:
        """This AUC less that of another curve on the same rows. For fixed scores, DeLong's test."""
        if not isinstance(other, Roc) or not np.array_equal(self._pairing, other._pairing):
            raise ShortlistError(
                "A paired test needs two results of roc on the same rows, with the same event. "
                "Cross-validated ones also need the same groups."
            )
        paired = self._area - other._area
        row, p_value = paired.row(self.level), paired.p_value
        fixed = not (self._validated or other._validated) and self.scored.units is None
        if fixed and (error := self.scored.auc_error(less=other.scored)) > 0:
            margin = float(critical_value(self.level)) * error
            ends = {"conf_low": paired.value - margin, "conf_high": paired.value + margin}
            row |= {"std_error": error, **ends}
            p_value = float(two_sided_p(paired.value / error, np.inf))
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.divide(paired.value, row["std_error"]) if paired.value else 0.0
        table = pd.DataFrame([row])
        table.insert(2, "statistic", statistic)
        table.insert(3, "p_value", p_value)
        return table

    @property
    def _pairing(self) -> Floats:
        events, units = self.scored.events, self.scored.units
        return np.round(events if units is None else by_unit(events, units), 9)

    @property
    def _area(self) -> Estimate:
        if self._validated:
            return self._validated["auc"]
        return Estimate.of(self.scored.area, self.scored.units)

    def calibration(self) -> pd.DataFrame:
        """The intercept (ideally 0), the slope and observed over expected events (ideally 1)."""
        scored = require_chances(self.scored)
        with np.errstate(all="ignore"):
            estimates = self._validated or {
                metric.name: Estimate.of(metric.measure(scored, scored.score), scored.units)
                for metric in CHANCES
            }
        return calibration_frame(estimates, self.level)

    def calibration_curve(self, bins: int = BINS, smooth: bool = False) -> pd.DataFrame:
        """The observed share of events by predicted chance: in bins of equal size, or smooth."""
        scored, bins = require_chances(self.scored), whole_number("bins", bins, 1)
        return (
            smooth_curve(scored, self.level) if smooth else binned_curve(scored, self.level, bins)
        )

    def net_benefit(self, thresholds: object = None) -> pd.DataFrame:
        """The decision curve: of treating from each threshold up, and of treating all."""
        return require_chances(self.scored).net_benefit(thresholds_of(thresholds))

    def summary(self) -> Document:
        glance = self.glance()
        auc, low, high = (
            format_value(glance[c][0], "share") for c in ("auc", "conf_low", "conf_high")
        )
        shares: dict[str, Kind] = {name: "share" for name in glance if name != "threshold"}
        caption = "The threshold is Youden's, chosen on these same rows."
        blocks: list[str | Table] = [
            f"The AUC is {auc} ({percent(self.level)} interval {low} to {high}): the chance that a "
            "row with the event scores above a row without it. A coin gives 0.5.",
            Table("auc", "Discrimination", glance, caption, shares),
        ]
        if self.scored.are_chances:
            blocks += [calibration_table(self.calibration()), net_benefit_table(self.scored)]
        return Document("ROC curve", blocks, self.notes)

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures.validation import chance_plots

        return chance_plots(lambda: {"": self.scored}, self.level, "")
