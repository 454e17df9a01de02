"""Each row, or each cluster, held out in turn."""

import numpy as np

from shortlist.splits.scheme import Sample, Scheme, Split, by_fold


class LeaveOneOut(Scheme):
    def splits(self, sample: Sample, rng: np.random.Generator) -> list[Split]:
        return by_fold(sample.units())

    def describe(self, sample: Sample) -> str:
        return f"leave-one-{'group-' * (sample.clusters is not None)}out cross-validation"
