"""How well scores tell events from non-events: the ROC curve and the area under it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shortlist.arrays import Floats, Ints
from shortlist.runtime.lazy import lazy


def placements(events: Floats, others: Floats, score: Floats) -> tuple[Floats, Floats]:
    """By row: the share of non-events that score lower, and of events that score higher.

    Ties count half. The mean of the first over events, or of the second over others, is the AUC.
    """
    _, rank = np.unique(score, return_inverse=True)

    def share_below(weights: Floats) -> Floats:
        tied = np.bincount(rank, weights)
        return (tied.cumsum() - tied / 2)[rank] / weights.sum()

    return share_below(others), 1 - share_below(events)


def tied_when_equal(chances: Floats) -> Floats:
    """Rows with the same predictors must tie, but a matrix product can differ in its last digit."""
    order = np.argsort(chances)
    ascending = chances[order]
    starts = np.r_[True, np.diff(ascending) > 1e-13 * np.abs(ascending[1:])]
    tied = np.empty_like(chances)
    tied[order] = ascending[starts][starts.cumsum() - 1]
    return tied


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores for rows, each of which stands for some events and some non-events."""

    events: Floats
    others: Floats
    score: Floats
    groups: Ints | None = None  # of rows that are not independent

    @lazy
    def _placements(self) -> tuple[Floats, Floats]:
        return placements(self.events, self.others, self.score)

    @lazy
    def auc(self) -> float:
        return float(self.events @ self._placements[0] / self.events.sum())

    def auc_error(self, less: "Scored | None" = None) -> float:
        """DeLong's standard error: of the AUC, or of its difference from a paired one."""
        parts = [placement - self.auc for placement in self._placements]
        if less is not None:
            parts = [
                own - (other - less.auc) for own, other in zip(parts, less._placements, strict=True)
            ]
        sides = list(zip((self.events, self.others), parts, strict=True))
        if min(self.events.sum(), self.others.sum()) <= 1:
            return np.nan
        if self.groups is None:
            return float(np.sqrt(sum(w @ part**2 / (w.sum() * (w.sum() - 1)) for w, part in sides)))
        influence = np.sum([w * part / w.sum() for w, part in sides], axis=0)
        return grouped_error(influence, self.groups)

    def curve(self) -> pd.DataFrame:
        """A row for each threshold at or above which the event is predicted, from the top."""
        thresholds, rank = np.unique(-self.score, return_inverse=True)
        hits, alarms = (np.r_[0, np.bincount(rank, w).cumsum()] for w in (self.events, self.others))
        return pd.DataFrame(
            {
                "threshold": np.r_[np.inf, -thresholds],
                "sensitivity": hits / hits[-1],
                "specificity": 1 - alarms / alarms[-1],
            }
        )

    def youden(self) -> dict[str, float]:
        """The threshold that maximises sensitivity + specificity, midway between two scores."""
        curve = self.curve()
        best = int((curve.sensitivity + curve.specificity).argmax())
        return {
            "threshold": float(curve.threshold[best : best + 2].mean()),
            "sensitivity": float(curve.sensitivity[best]),
            "specificity": float(curve.specificity[best]),
        }


def grouped_error(influence: Floats, groups: Ints) -> float:
    """The standard error of a sum of influences, where the rows of one group count together."""
    sums = np.bincount(groups, influence)[np.bincount(groups) > 0]
    return float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))) if len(sums) > 1 else np.nan
