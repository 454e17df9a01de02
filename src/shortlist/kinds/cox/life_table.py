"""What the times alone say: Kaplan and Meier's curve, Nelson and Aalen's, and censoring."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints


class LifeTable(NamedTuple):
    """By distinct time at which something ends. Counts are sums of weights."""

    times: Floats
    at_risk: Floats
    events: Floats
    censored: Floats

    @classmethod
    def of(cls, start: Floats | None, stop: Floats, events: Flags, weights: Floats) -> "LifeTable":
        times, place = np.unique(stop, return_inverse=True)
        had, lost = (np.bincount(place, weights * part).astype(float) for part in (events, ~events))
        at_risk = (had + lost)[::-1].cumsum()[::-1]
        if start is not None:
            entered = np.bincount(np.searchsorted(times, start, "right"), weights, len(times) + 1)
            at_risk = np.maximum(at_risk - entered[:0:-1].cumsum()[::-1], had + lost)
        return cls(times, at_risk, had, lost)

    @property
    def survival(self) -> Floats:
        return (1 - self.events / self.at_risk).cumprod(dtype=np.float64)

    def interval(self, critical: float) -> tuple[Floats, Floats]:
        """Greenwood's, on the log-log scale. NaN where the curve is at 0 or 1."""
        survival = self.survival
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = np.cumsum(self.events / self.at_risk / (self.at_risk - self.events))
            power = np.exp(critical * np.sqrt(variance) / np.log(survival))
            inside = np.where((survival > 0) & (survival < 1), survival, np.nan)
            return inside ** (1 / power), inside**power

    def at(
        self, values: Floats, times: Floats | float, first: float, just_before: bool = False
    ) -> Floats:
        """A curve that starts at `first`."""
        return np.r_[first, values][
            np.searchsorted(self.times, times, "left" if just_before else "right")
        ]

    def cumulative_hazard(self, times: Floats) -> Floats:
        return self.at(np.cumsum(self.events / self.at_risk), times, 0.0)

    def still_followed(self, times: Floats) -> Floats:
        """The chance of not being censored before these times. At a tie, events come first."""
        spared = np.maximum(self.at_risk - self.events, self.censored)
        lost = np.divide(self.censored, spared, out=np.zeros(len(spared)), where=spared > 0)
        return self.at(np.cumprod(1 - lost), times, 1.0, just_before=True)


def round_times(end: float) -> Floats:
    """About five, from 0."""
    unit = 10 ** np.floor(np.log10(end / 6)) if end > 0 else 1.0
    step = next(size * unit for size in (1, 2, 5, 10) if end / (size * unit) < 7)
    return np.arange(int(end / step * (1 + 1e-12)) + 1) * step


@dataclass(frozen=True, eq=False)
class Exposure:
    """Given the rows' relative hazards, Breslow's baseline hazard over each one's time at risk."""

    entry: Ints  # these two are places among the distinct times, stratum after stratum
    stop: Ints
    events: Floats  # by those times
    weights: Floats

    @classmethod
    def of(
        cls, entry: Floats, stop: Floats, strata: Ints, events: Floats, weights: Floats
    ) -> "Exposure":
        ranks = np.unique(np.r_[entry, stop], return_inverse=True)[1].reshape(2, -1)
        places = np.unique(ranks + strata * (ranks.max() + 1), return_inverse=True)[1]
        first, last = places.reshape(2, -1)
        return cls(first, last, np.bincount(last, weights * events).astype(float), weights)

    def __call__(self, risks: Floats) -> Floats:
        leaving, entering = (
            np.bincount(places, self.weights * risks, len(self.events))
            for places in (self.stop, self.entry)
        )
        at_risk = (leaving - entering)[::-1].cumsum()[::-1]
        hazard = np.cumsum(self.events / np.maximum(at_risk, leaving + 1e-300))
        return hazard[self.stop] - hazard[self.entry]
