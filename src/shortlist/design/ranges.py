"""What each column held in the training rows, in a form that keeps no rows."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags
from shortlist.data.codes import pass_for_numbers
from shortlist.data.columns import Column, Labels
from shortlist.design.rows import Columns
from shortlist.errors import counted

FAR = 0.5  # of a column's range, beyond either end


@dataclass(frozen=True)
class Ranges:
    ends: Mapping[str, tuple[float, float]]  # of each column of numbers; the others held labels
    codes: Mapping[str, tuple[str, ...]]  # the levels of those whose labels look like numbers

    @classmethod
    def of(cls, data: Columns, predictors: Container[str]) -> "Ranges":
        ends, codes = {}, {}
        for name in data.whole:
            column = data[name]
            if not isinstance(column, Labels):
                ends[name] = float(np.fmin.reduce(column)), float(np.fmax.reduce(column))
            elif name in predictors and pass_for_numbers(column.levels):
                codes[name] = column.levels
        return cls(ends, codes)

    def notes(self, data: Columns, names: Iterable[str]) -> list[str]:
        """On new values so far outside the training rows' that their prediction is a guess."""
        return [note for name in names if (note := self._note(name, data[name], data))]

    def far(self, name: str, column: Column) -> Flags:
        if isinstance(column, Labels) or name not in self.ends:
            return np.zeros(len(column), bool)
        low, high = self.ends[name]
        return (column < low - FAR * (high - low)) | (column > high + FAR * (high - low))

    def _note(self, name: str, column: Column, data: Columns) -> str:
        if isinstance(column, Labels) or not (far := self.far(name, column)).any():
            return ""
        low, high = self.ends[name]
        others = f" (and in {counted(int(far.sum()) - 1, 'more row')})" * bool(far.sum() > 1)
        return (
            f"{name} is {column[far][0]:g} in new row {data.rows[far][0] + 1}{others}, far outside "
            f"the {low:g} to {high:g} that the model has seen. Check the value: such a prediction "
            "cannot be trusted."
        )
