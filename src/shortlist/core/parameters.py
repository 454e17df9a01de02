"""The coefficients of a model, and the terms and columns that they belong to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats, Ints
from shortlist.design.design import Design
from shortlist.design.layout import NO_TERM

NO_COLUMN = -1


@dataclass(frozen=True, eq=False)
class Parameters:
    """Those in every model come first, then each term's. A σ or θ is not among them."""

    names: tuple[str, ...]
    owner: Ints  # the term of each, or NO_TERM for an intercept or a threshold
    column: Ints  # the column of the design that each multiplies, or NO_COLUMN
    parts: tuple[str, ...] | None = None  # where there are several linear predictors: whose it is

    @classmethod
    def of_columns(cls, design: Design, intercept: bool = True) -> "Parameters":
        """One for each column, or for each but the intercept's."""
        first = int(design.formula.intercept and not intercept)
        owner = design.owner[first:]
        return cls(design.columns[first:], owner, np.arange(first, first + len(owner)))

    def __len__(self) -> int:
        return len(self.owner)

    @property
    def effects(self) -> Flags:
        """Those that belong to a term."""
        return self.owner != NO_TERM

    def of_terms(self, inside: Flags) -> Flags:
        """Those of the submodel with these terms."""
        return np.append(inside, True)[self.owner]

    def labels(self, **columns: Floats) -> pd.DataFrame:
        """The first columns of any table with a row for each, and then these."""
        parts = {} if self.parts is None else {"part": list(self.parts)}
        return pd.DataFrame({**parts, "term": list(self.names), **columns})

    def named(self, chosen: Flags) -> list[str]:
        """As a sentence names them."""
        places = np.flatnonzero(chosen).tolist()
        if self.parts is None:
            return [self.names[place] for place in places]
        return [f"{self.names[place]} ({self.parts[place]})" for place in places]
