"""The user's own fold labels."""

from dataclasses import dataclass

import numpy as np

from shortlist.data.columns import Labels
from shortlist.splits.scheme import Sample, Scheme, Split, by_fold


@dataclass(frozen=True, eq=False)
class GivenFolds(Scheme):
    labels: Labels  # by row of the user's table

    @property
    def splits_rows(self) -> bool:
        return False

    def splits(self, sample: Sample, rng: np.random.Generator) -> list[Split]:
        return by_fold(sample.codes(self.labels, "fold label"))

    def describe(self, sample: Sample) -> str:
        count = len(np.unique(sample.codes(self.labels, "fold label")))
        return f"cross-validation on {count:,} given folds"
