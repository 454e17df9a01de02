"""What a scheme is given, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.data.columns import MISSING, Labels
from shortlist.errors import ShortlistError, suggestion

Lookup = Callable[[object, str], Labels]  # a column's name or values, and their role → by table row


class Sample(NamedTuple):
    rows: Ints  # each row's place in the user's table; a bootstrap draw repeats some
    events: Flags | Ints | None = None  # for a binary response, or the class of each row
    clusters: Ints | None = None
    individuals: Ints | None = None  # where one row of the table stands for several

    @property
    def unit(self) -> str:
        return "row" if self.clusters is None else "group"

    def units(self) -> Ints:
        """For each row, the unit that it must stay with: its cluster, or copies of itself."""
        ids = next(ids for ids in (self.clusters, self.individuals, self.rows) if ids is not None)
        if (np.diff(ids) > 0).all():
            return np.arange(len(ids))
        return np.unique(ids, return_inverse=True)[1]

    def codes(self, labels: Labels, role: str) -> Ints:
        """Labels that are given by table row, for these rows."""
        codes = labels.codes[self.rows]
        if (missing := codes == MISSING).any():
            row = self.rows[missing][0] + 1
            raise ShortlistError(
                f"The {role} is missing in row {row}. Fill it in, or drop the row."
            )
        return codes


class Split(NamedTuple):
    test: Ints  # places in the sample
    repeat: int = 0
    only_train: Ints | None = None  # unless all other rows train

    def train(self, count: int) -> Ints:
        return (
            np.delete(np.arange(count), self.test) if self.only_train is None else self.only_train
        )


class Scheme(ABC):
    def __new__(cls, *arguments: object, **options: object) -> Self:
        known = list(getattr(cls, "__match_args__", options))  # a dataclass's fields
        for name in options.keys() - set(known):
            raise ShortlistError(f"{cls.__name__} has no option {name}. {suggestion(name, known)}")
        return super().__new__(cls)

    @property
    def splits_rows(self) -> bool:
        """Whether it deals rows out itself, and not by labels or times that they carry."""
        return True

    def bound(self, lookup: Lookup) -> "Scheme":
        """With the values of any column that it names."""
        return self

    def as_split(self, sample: Sample) -> Sample:
        """With the groups and strata that this scheme splits by."""
        return sample

    def check(self, sample: Sample) -> None:  # noqa: B027
        """Refuses what the whole data cannot give. Inside a resample, `splits` makes do."""

    @abstractmethod
    def splits(self, sample: Sample, rng: np.random.Generator) -> list[Split]: ...

    @abstractmethod
    def describe(self, sample: Sample) -> str:
        """As a methods section names it."""


def by_fold(folds: Ints, repeat: int = 0) -> list[Split]:
    """One split for each fold number that occurs."""
    order = np.argsort(folds, kind="stable")
    tests = np.split(order, np.flatnonzero(np.diff(folds[order])) + 1)
    if len(tests) < 2:
        raise ShortlistError("All rows fall in one fold. Validation needs at least two folds.")
    return [Split(test, repeat) for test in tests]
