"""The raw columns behind a design, and the choice of its rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from shortlist import limits
from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import Column, Labels
from shortlist.errors import ShortlistError, counted, listing
from shortlist.runtime.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Columns:
    """Some rows of some columns. A column is copied only when it is asked for."""

    whole: Mapping[str, Column]
    rows: Ints  # each row's place in the user's table, from 0
    picked: Ints | None = None  # each row's place in `whole`, unless they are all its rows
    # Where it is given, levels that a model lacks are listed here and not refused.
    unseen: dict[str, None] | None = None
    counts: Floats | None = None  # by row: the individuals that it teaches an encoding for

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Column:
        column = self.whole[name]
        return column if self.picked is None else column[self.picked]

    def is_numeric(self, name: str) -> bool:
        return not isinstance(self.whole[name], Labels)

    def take(self, places: Ints) -> "Columns":
        picked = places if self.picked is None else self.picked[places]
        counts = None if self.counts is None else self.counts[places]
        return Columns(self.whole, self.rows[places], picked, self.unseen, counts)

    def by_individual(self, values: Floats) -> Floats:
        """Each as often as its row is counted, or in proportion where that would be too many."""
        if self.counts is None:
            return values
        share = min(limits.INDIVIDUALS / self.counts.sum(), 1.0)
        return np.repeat(values, np.ceil(share * self.counts).astype(np.int64))

    def blocks(self, size: int) -> Iterator["Columns"]:
        """At least one, with a chance for Ctrl-C before each."""
        size = max(size, 1)
        for start in range(0, len(self) or 1, size):
            checkpoint()
            yield self.take(np.arange(start, min(start + size, len(self))))

    def first(self, faulty: Flags) -> str:
        """The first faulty row, as a message names it. A file's title and header do not count."""
        return f"row {self.rows[faulty.argmax()] + 1} of the data"


def costliest(counts: Mapping[str, int], most: int = 5) -> str:
    worst = sorted(counts, key=lambda name: -counts[name])
    return listing((f"{name} ({counts[name]:,})" for name in worst), most=most)


def describe_gaps(gaps: Mapping[str, int]) -> str:
    return f"missing values in {costliest(gaps, 30)}"


def note_lost_rows(used: int, count: int, gaps: Mapping[str, int]) -> list[str]:
    if used == 0:
        raise ShortlistError(
            f"None of the {counted(count, 'row')} is complete: {describe_gaps(gaps)}. "
            'Leave out the emptiest columns, or fill the gaps with incomplete="impute".'
        )
    if not gaps:
        return []
    return [f"Left out {count - used:,} of {count:,} rows, for {describe_gaps(gaps)}."]
