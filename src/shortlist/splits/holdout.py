"""One random share of the rows held out."""

from dataclasses import dataclass

import numpy as np

from shortlist.errors import ShortlistError, number
from shortlist.splits.kfold import shuffled_units
from shortlist.splits.scheme import Sample, Scheme, Split


@dataclass(frozen=True)
class Holdout(Scheme):
    """Holds out `share` of the rows, or of the clusters, stratified for a binary response."""

    share: float = 0.25

    def __post_init__(self) -> None:
        number("The share held out", self.share, 0, 1)

    def splits(self, sample: Sample, rng: np.random.Generator) -> list[Split]:
        units = sample.units()
        order = shuffled_units(sample, units, rng)
        count = round(self.share * len(order))
        if not 0 < count < len(order):
            raise ShortlistError(
                f"Holding out {self.share:.0%} of {len(order):,} {sample.unit}s leaves none to "
                f"{'train' if count else 'test'} on. Change the share."
            )
        evenly = ((np.arange(count) + 0.5) * len(order) / count).astype(int)
        return [Split(np.flatnonzero(np.isin(units, order[evenly])))]

    def describe(self, sample: Sample) -> str:
        return f"a hold-out of {self.share:.0%} of the {sample.unit}s"
