"""The user's own pairs of training and test rows, as scikit-learn's splitters give them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.arrays import Ints
from shortlist.errors import ShortlistError, counted
from shortlist.splits.scheme import Sample, Scheme, Split

USAGE = "Give a list of (train, test) positions, such as list(splitter.split(X, y))."


def lists_splits(folds: object) -> bool:
    """Whether `folds` is meant as pairs of rows, rather than as a label for each row."""
    if isinstance(folds, list | tuple):
        return len(folds) > 0 and isinstance(folds[0], list | tuple | np.ndarray)
    return isinstance(folds, Iterator) or hasattr(folds, "get_n_splits")


@dataclass(frozen=True, eq=False)
class ListedSplits(Scheme):
    pairs: tuple[tuple[Ints, Ints], ...]  # positions in the user's table

    @classmethod
    def of(cls, given: object, rows: int) -> "ListedSplits":
        if not isinstance(given, Iterable):
            raise ShortlistError(f"folds cannot be a splitter itself. {USAGE}")
        pairs = tuple(_checked(pair, rows, number) for number, pair in enumerate(given, 1))
        if not pairs:
            raise ShortlistError(f"folds has no splits left: a generator serves once. {USAGE}")
        return cls(pairs)

    @property
    def splits_rows(self) -> bool:
        return False

    def splits(self, sample: Sample, rng: np.random.Generator) -> list[Split]:
        """A split that holds out a row again starts a new repeat."""
        splits, repeat, tested = [], 0, np.zeros(len(sample.rows), bool)
        for train, test in self._usable(sample):
            if tested[test].any():
                repeat, tested = repeat + 1, np.zeros_like(tested)
            tested[test] = True
            splits.append(
                Split(test, repeat, None if len(train) + len(test) == len(tested) else train)
            )
        return splits

    def describe(self, sample: Sample) -> str:
        usable = self._usable(sample)
        used = np.zeros(len(sample.rows), bool)
        for pair in usable:
            used[np.concatenate(pair)] = True
        idle = f", none of which uses {counted(int((~used).sum()), 'row')}" * (not used.all())
        return f"validation on {counted(len(usable), 'given split')}{idle}"

    def _usable(self, sample: Sample) -> list[tuple[Ints, Ints]]:
        """As places in the sample, which lacks the table's incomplete rows."""
        placed = ([np.flatnonzero(np.isin(sample.rows, rows)) for rows in p] for p in self.pairs)
        usable = [(train, test) for train, test in placed if len(train) and len(test)]
        if not usable:
            raise ShortlistError("No split has usable rows both to train and to test on.")
        return usable


def _checked(pair: Any, rows: int, number: int) -> tuple[Ints, Ints]:
    try:
        train, test = (_positions(np.asarray(side), rows) for side in pair)
    except (TypeError, ValueError):
        raise ShortlistError(f"Split {number} of folds is no pair of positions. {USAGE}") from None
    both = np.concatenate([train, test])
    if (outside := (both < 0) | (both >= rows)).any():
        raise ShortlistError(
            f"Split {number} names position {both[outside][0]:,}, and the data have {rows:,} rows. "
            "Split the whole table, and count its rows from 0."
        )
    if (uses := np.bincount(both)).max(initial=0) > 1:
        raise ShortlistError(
            f"Split {number} names position {uses.argmax():,} twice. A row may train or be tested "
            "in a split, and only once."
        )
    return train, test


def _positions(side: Any, rows: int) -> Ints:
    if side.dtype == bool and side.shape == (rows,):
        return np.flatnonzero(side)
    if side.ndim != 1 or (len(side) and side.dtype.kind not in "iu"):
        raise TypeError
    return side.astype(np.int64)
