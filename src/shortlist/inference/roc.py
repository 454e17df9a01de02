"""How well scores tell events from non-events: the ROC curve, its area, and net benefit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from shortlist.arrays import Floats, Ints
from shortlist.core.metrics import Measure
from shortlist.core.uncertainty import critical_value
from shortlist.inference.performance import SHARE, Estimate
from shortlist.runtime.lazy import lazy

EPSILON = float(np.finfo(float).eps)
FEW_MISRANKED = 5  # rows of the rarer outcome; with fewer, the AUC is far from normal
THRESHOLDS = np.arange(1, 100) / 100


def ranks(score: Floats) -> Ints:
    """Rows with the same predictors must tie, but a matrix product can differ in its last digit."""
    order = np.argsort(score)
    ascending, rank = score[order], np.empty(len(score), np.int64)
    with np.errstate(invalid="ignore"):
        rises = ascending[1:] * (1 - 1e-13 * np.sign(ascending[1:])) > ascending[:-1]
    rank[order] = np.r_[0, rises.cumsum()]
    return rank


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores for rows, each of which stands for some events and some non-events."""

    events: Floats
    others: Floats
    score: Floats
    units: Ints | None = None  # the independent ones, unless the weights count individuals

    @lazy
    def trials(self) -> Floats:
        return self.events + self.others

    @lazy
    def rank(self) -> Ints:
        return ranks(self.score)

    @lazy
    def logits(self) -> Floats:
        return logit(np.clip(self.score, EPSILON, 1 - EPSILON))

    @property
    def are_chances(self) -> bool:
        return bool(((self.score >= 0) & (self.score <= 1)).all())

    @lazy
    def _placements(self) -> tuple[Floats, Floats]:
        """By row: the share of non-events that score lower, and of events that score higher."""

        def share_below(weights: Floats) -> Floats:
            tied = np.bincount(self.rank, weights)
            return (tied.cumsum() - tied / 2)[self.rank] / weights.sum()

        return share_below(self.others), 1 - share_below(self.events)

    @lazy
    def area(self) -> Measure:
        of_events, of_others = map(Measure.share, self._placements, (self.events, self.others))
        influence = of_events.influence + of_others.influence
        return Measure(of_events.estimate, influence, min(of_events.count, of_others.count))

    @property
    def auc(self) -> float:
        return self.area.estimate

    def auc_error(self, less: "Scored | None" = None) -> float:
        """DeLong's standard error: of the AUC, or of its difference from a paired one."""
        if min(self.events.sum(), self.others.sum()) <= 1 and self.units is None:
            return np.nan
        if self.units is not None:
            own = Estimate.of(self.area, self.units)
            return (own if less is None else own - Estimate.of(less.area, self.units)).std_error
        parts = [placement - self.auc for placement in self._placements]
        if less is not None:
            parts = [
                own - (other - less.auc) for own, other in zip(parts, less._placements, strict=True)
            ]
        sides = zip((self.events, self.others), parts, strict=True)
        return float(np.sqrt(sum(w @ part**2 / (w.sum() * (w.sum() - 1)) for w, part in sides)))

    def auc_row(self, level: float) -> dict[str, float]:
        """With DeLong's interval, unless the rows are clustered or it would be near 0 or 1."""
        auc, error = self.auc, self.auc_error()
        rarer = min(self.events.sum(), self.others.sum())
        if self.units is not None or rarer * min(auc, 1 - auc) < FEW_MISRANKED:
            return Estimate.of(self.area, self.units).row(level, SHARE) | {"std_error": error}
        margin = float(critical_value(level)) * error
        low, high = max(auc - margin, 0.0), min(auc + margin, 1.0)
        return {"estimate": auc, "std_error": error, "conf_low": low, "conf_high": high}

    @lazy
    def _confusions(self) -> dict[float, Floats]:
        return {}

    def confusion(self, threshold: float) -> Floats:
        """Each row's true positives, false negatives, false positives and true negatives."""
        if threshold not in self._confusions:
            called = self.score >= threshold
            sides = [w * side for w in (self.events, self.others) for side in (called, ~called)]
            self._confusions[threshold] = np.array(sides)
        return self._confusions[threshold]

    def curve(self) -> pd.DataFrame:
        """A row for each threshold at or above which the event is predicted, from the top."""
        place = self.rank.max() - self.rank
        thresholds = np.empty(place.max() + 1)
        thresholds[place] = self.score
        hits, alarms = (
            np.r_[0, np.bincount(place, w).cumsum()] for w in (self.events, self.others)
        )
        return pd.DataFrame(
            {
                "threshold": np.r_[np.inf, thresholds],
                "sensitivity": hits / hits[-1],
                "specificity": 1 - alarms / alarms[-1],
            }
        )

    def youden(self) -> dict[str, float]:
        """The threshold that maximises sensitivity + specificity, midway between two scores."""
        curve = self.curve()
        best = int((curve.sensitivity + curve.specificity).argmax())
        sensitivity, specificity = curve.sensitivity[best], curve.specificity[best]
        hits, misses = self.events.sum() * np.array([sensitivity, 1 - sensitivity])
        passes, alarms = self.others.sum() * np.array([specificity, 1 - specificity])
        return {
            "threshold": float(curve.threshold[best : best + 2].mean()),
            "sensitivity": float(sensitivity),
            "specificity": float(specificity),
            "ppv": float(hits / (hits + alarms or np.nan)),
            "npv": float(passes / (passes + misses or np.nan)),
        }

    def net_benefit(self, thresholds: Floats = THRESHOLDS) -> pd.DataFrame:
        """True positives for each row, less false ones weighed by the odds of the threshold."""
        thresholds = np.sort(thresholds)
        passed, total = np.searchsorted(thresholds, self.score, "right"), self.trials.sum()
        hits, alarms = (
            np.bincount(passed, w, len(thresholds) + 1)[::-1].cumsum()[::-1] / total
            for w in (self.events, self.others)
        )
        odds = thresholds / (1 - thresholds)
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "net_benefit": hits[1:] - odds * alarms[1:],
                "treat_all": hits[0] - odds * alarms[0],
                "treated": hits[1:] + alarms[1:],
            }
        )
