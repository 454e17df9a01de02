"""Intervals for a measure of prediction, and for the difference between two procedures."""

from dataclasses import dataclass, field

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.metrics import Measure
from shortlist.core.uncertainty import critical_value, two_sided_p

ANY = (-np.inf, np.inf)
SHARE = (0.0, 1.0)
PRIOR_TRIALS = 0.5  # keeps a share of exactly 0 or 1 from having no error


@dataclass(frozen=True, eq=False)
class Estimate:
    """A metric on unseen rows, and what makes it uncertain.

    In cross-validation each row tests one model and trains the others, so the rows' errors are
    correlated. That adds as much variance as other training rows would add to the rows' scores.
    """

    value: float
    testing: Floats  # by independent unit: its influence as a held-out row
    training: Floats = field(
        default_factory=lambda: np.zeros(0)
    )  # its squares sum to that variance
    bias: float = 0.0  # from training on fewer rows than the final model does
    count: float = np.inf

    @classmethod
    def of(cls, measure: Measure, units: Ints | None = None) -> "Estimate":
        """For fixed predictions. The rows of one unit count together."""
        testing = measure.influence if units is None else by_unit(measure.influence, units)
        return cls(measure.estimate, testing, count=measure.count)

    def __sub__(self, other: "Estimate") -> "Estimate":
        paired = self.training.shape == other.training.shape
        with np.errstate(invalid="ignore"):
            return Estimate(
                self.value - other.value,
                self.testing - other.testing,
                self.training - other.training if paired else np.r_[self.training, other.training],
                self.bias - other.bias,
                min(self.count, other.count),
            )

    @property
    def std_error(self) -> float:
        units = len(self.testing)
        if units < 2:
            return np.nan
        with np.errstate(over="ignore", invalid="ignore"):
            tested = self.testing @ self.testing * units / (units - 1)
            return float(np.sqrt(tested + self.training @ self.training))

    @property
    def df(self) -> float:
        """Satterthwaite's: few where a handful of rows make up most of the variance."""
        most = max(len(self.testing) - 1.0, 1.0)
        with np.errstate(all="ignore"):
            shares = self.testing**2 / (self.testing @ self.testing)
            return float(np.fmin(2 / (len(shares) * shares.var()), most))

    def interval(self, level: float, limits: tuple[float, float] = ANY) -> tuple[float, float]:
        """On the scale that suits the metric's limits, and stretched to allow for the bias."""
        (least, most), value = limits, self.value
        critical = float(critical_value(level, self.df))
        with np.errstate(all="ignore"):
            if limits == SHARE:
                low, high = self._as_share(float(critical_value(level, self._share_df)))
            elif value == least and np.isfinite(self.count):  # no events, where `count` were due
                low, high = value, value + critical**2 / self.count
            elif np.isfinite(least) != np.isfinite(most) and value not in limits:
                edge = least if np.isfinite(least) else most
                factor = np.exp(critical * self.std_error / abs(value - edge))
                low, high = np.sort(edge + (value - edge) * np.array([1 / factor, factor]))
            else:
                low, high = value - critical * self._error, value + critical * self._error
            ends = np.array([low - max(self.bias, 0), high - min(self.bias, 0)])
            return tuple(np.clip(ends, [least, value], [value, most]).tolist())

    @property
    def p_value(self) -> float:
        """That it is 0. It is under 1 − level exactly where the interval leaves 0 out."""
        nearest = np.median([0.0, self.value, self.value - self.bias])
        with np.errstate(all="ignore"):
            return float(two_sided_p(nearest / self._error if nearest else 0.0, self.df))

    def row(self, level: float, limits: tuple[float, float] = ANY) -> dict[str, float]:
        low, high = self.interval(level, limits)
        return {
            "estimate": self.value,
            "std_error": self.std_error,
            "conf_low": low,
            "conf_high": high,
        }

    @property
    def _error(self) -> float:
        return float(np.hypot(self.std_error, np.sqrt(PRIOR_TRIALS) / self.count))

    @property
    def _share_df(self) -> float:
        """Wilson's interval already allows for the skewness of hits and misses."""
        return self.df if np.isinf(self.count) else max(len(self.testing) - 1.0, 1.0)

    def _as_share(self, critical: float) -> tuple[float, float]:
        share = np.clip(self.value, 0, 1)
        if not self._error:
            return share, share
        trials = (share * (1 - share) + PRIOR_TRIALS / self.count) / self._error**2
        return wilson(share, trials, critical)


def wilson(share: float, trials: float, critical: float) -> tuple[float, float]:
    square = critical**2
    centre = (trials * share + square / 2) / (trials + square)
    margin = critical * np.sqrt(trials * share * (1 - share) + square / 4) / (trials + square)
    return float(np.clip(centre - margin, 0, share)), float(np.clip(centre + margin, share, 1))


def by_unit(influence: Floats, units: Ints) -> Floats:
    """Summed within each unit that occurs."""
    return np.asarray(np.bincount(units, influence), float)[np.bincount(units) > 0]
