"""The two kinds of typed column. Numbers are float64 arrays, with NaN where missing."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats, Ints

MISSING = -1
LOGICAL_LEVELS = ("FALSE", "TRUE")


@dataclass(frozen=True, eq=False)
class Labels:
    """A categorical column. A boolean one has LOGICAL_LEVELS."""

    codes: Ints  # places in `levels`, or MISSING
    levels: tuple[str, ...]
    numbers: tuple[float, ...] | None = None  # the code behind each level, as SPSS keeps it
    ordered: bool = False  # declared so, as in an ordered factor

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Flags) -> "Labels":
        return replace(self, codes=self.codes[rows])

    def without_unused(self) -> "Labels":
        used = np.flatnonzero(np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:])
        return self if len(used) == len(self.levels) else self.only(used)

    def only(self, kept: Ints) -> "Labels":
        """With the levels at these places, and the rows of all others missing."""
        recode = np.full(len(self.levels) + 1, MISSING)
        recode[kept] = np.arange(len(kept))
        numbers = self.numbers and tuple(self.numbers[code] for code in kept)
        levels = tuple(self.levels[code] for code in kept)
        return Labels(recode[self.codes], levels, numbers, self.ordered)

    def as_numbers(self) -> Floats | None:
        """The code behind each row's label, if there are such codes."""
        return None if self.numbers is None else np.append(self.numbers, np.nan)[self.codes]


Column = Floats | Labels


def is_missing(column: Column) -> Flags:
    return column.codes == MISSING if isinstance(column, Labels) else np.isnan(column)


def as_labels(column: Column) -> Labels:
    """Numbers as levels in numeric order, spelled as R's factor() spells them."""
    if isinstance(column, Labels):
        return column
    values, codes = np.unique(column, return_inverse=True)
    spelled = [f"{value + 0.0:.15g}" for value in values[~np.isnan(values)]]
    # Values that differ only past the 15th digit are one level.
    place = {level: code for code, level in enumerate(dict.fromkeys(spelled))}
    recode = np.array([*(place[level] for level in spelled), MISSING])
    return Labels(recode[codes], tuple(place))
