"""Forward in time: each period is predicted from those before it."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Ints
from shortlist.data.columns import Labels
from shortlist.errors import ShortlistError, whole_number
from shortlist.splits.scheme import Lookup, Sample, Scheme, Split

USUAL_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Forward(Scheme):
    """Cuts `time` (a column's name, or a value for each row; else the rows' order) into periods.

    Each of the last `folds` periods (5 by default) is predicted from all the earlier ones. Rows of
    one time stay together.
    """

    time: object = None
    folds: int | None = None

    def __post_init__(self) -> None:
        whole_number("folds", USUAL_FOLDS if self.folds is None else self.folds, 1)

    @property
    def splits_rows(self) -> bool:
        return False

    def bound(self, lookup: Lookup) -> "Forward":
        return self if self.time is None else replace(self, time=lookup(self.time, "time"))

    def check(self, sample: Sample) -> None:
        times = int(self._ranks(sample).max()) + 1
        if times <= (self.folds or 1):
            raise ShortlistError(
                f"{self.folds or 1} folds forward in time need more than that many different "
                f"times, and there are {times}. Use fewer folds."
            )

    def splits(self, sample: Sample, rng: np.random.Generator) -> list[Split]:
        periods = self._periods(sample)
        return [
            Split(np.flatnonzero(periods == period), only_train=np.flatnonzero(periods < period))
            for period in range(1, periods.max() + 1)
        ]

    def describe(self, sample: Sample) -> str:
        return f"{self._periods(sample).max()}-fold validation forward in time"

    def _ranks(self, sample: Sample) -> Ints:
        times = sample.codes(self.time, "time") if isinstance(self.time, Labels) else sample.rows
        return np.unique(times, return_inverse=True)[1]

    def _periods(self, sample: Sample) -> Ints:
        ranks = self._ranks(sample)
        times = ranks.max() + 1
        return ranks * min((self.folds or USUAL_FOLDS) + 1, times) // times
