"""Random folds: repeated, stratified or grouped."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Ints
from shortlist.data.columns import Labels
from shortlist.errors import ShortlistError, counted, whole_number
from shortlist.splits.scheme import Lookup, Sample, Scheme, Split, by_fold

USUAL_FOLDS = 10
FEWEST_BY_DEFAULT = 5  # the default shrinks to the number of events, but no further than this


@dataclass(frozen=True, eq=False)
class KFold(Scheme):
    """`folds` random folds, drawn afresh `repeats` times.

    The default is 10 folds, or fewer if there are fewer groups or events. A binary response is
    stratified unless `stratify` is false. Rows with the same `group` (a column's name, or a label
    for each row) stay together, as do those of a model's `cluster`.
    """

    folds: int | None = None
    repeats: int = 1
    stratify: bool = True
    group: object = None

    def __post_init__(self) -> None:
        whole_number("folds", USUAL_FOLDS if self.folds is None else self.folds, 2)
        whole_number("repeats", self.repeats, 1)

    @property
    def splits_rows(self) -> bool:
        return self.group is None

    def bound(self, lookup: Lookup) -> "KFold":
        return self if self.group is None else replace(self, group=lookup(self.group, "group"))

    def check(self, sample: Sample) -> None:
        sample = self.as_split(sample)
        units = int(sample.units().max()) + 1
        if self.folds is not None and self.folds > units:
            raise ShortlistError(
                f"There are more folds ({self.folds:,}) than {sample.unit}s ({units:,}). "
                f'Use {units:,} folds or fewer, or "loo".'
            )
        rarer = _rarer_class(sample)
        if rarer is not None and rarer < (self.folds or FEWEST_BY_DEFAULT):
            raise ShortlistError(
                f"Too few events to stratify {self.folds or USUAL_FOLDS} folds: the rarer outcome "
                f'has {counted(rarer, "row")}. Use fewer folds, or "loo".'
            )

    def splits(self, sample: Sample, rng: np.random.Generator) -> list[Split]:
        sample = self.as_split(sample)
        units, count, splits = sample.units(), self._count(sample), []
        for repeat in range(self.repeats):
            order = shuffled_units(sample, units, rng)
            folds = np.empty_like(order)
            folds[order] = np.arange(len(order)) % count
            splits += by_fold(folds[units], repeat)
        return splits

    def describe(self, sample: Sample) -> str:
        sample = self.as_split(sample)
        kind = "grouped " * (sample.clusters is not None) or "stratified " * (
            sample.events is not None
        )
        repeated = f", repeated {self.repeats} times" * (self.repeats > 1)
        return f"{kind}{self._count(sample)}-fold cross-validation{repeated}"

    def as_split(self, sample: Sample) -> Sample:
        if isinstance(self.group, Labels):
            sample = sample._replace(clusters=sample.codes(self.group, "group"))
        return sample if self.stratify else sample._replace(events=None)

    def _count(self, sample: Sample) -> int:
        wanted = self.folds or min(USUAL_FOLDS, max(_rarer_class(sample) or USUAL_FOLDS, 2))
        return min(wanted, int(sample.units().max()) + 1)


def shuffled_units(sample: Sample, units: Ints, rng: np.random.Generator) -> Ints:
    """The units in random order, sorted by their share of events, so that dealing stratifies."""
    order = rng.permutation(units.max() + 1)
    if sample.events is None:
        return order
    shares = np.bincount(units, sample.events) / np.bincount(units)
    return order[np.argsort(shares[order], kind="stable")]


def _rarer_class(sample: Sample) -> int | None:
    if sample.events is None or sample.clusters is not None:
        return None
    return int(len(sample.events) - np.bincount(sample.events).max())
