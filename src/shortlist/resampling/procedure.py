"""What can be cross-validated and bootstrapped: a recipe that turns rows into predictions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.predictor import Predictor
from shortlist.design.design import Design
from shortlist.design.new_rows import Reading
from shortlist.splits.scheme import Split


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a procedure learned from some rows."""

    estimates: Floats  # by parameter of the design; 0 if left out, NaN if these rows cannot tell
    included: Flags  # by term
    predictor: Predictor
    entangled: Flags | None = None  # columns whose meaning a redundancy in these rows changes
    choice: str | None = None  # the model's name, where its terms do not identify it


class Procedure(ABC):
    """It holds options and no data, and it pickles. A ShortlistError marks a failed resample."""

    selects: ClassVar[bool] = True  # whether the data choose its terms or its tuning

    @property
    @abstractmethod
    def label(self) -> str:
        """Its short name in a table."""

    @abstractmethod
    def run(self, design: Design, rng: np.random.Generator) -> Outcome: ...

    def caveats(self, design: Design) -> list[str]:
        """What to bear in mind when reading its bootstrapped coefficients."""
        return []

    def run_draws(self, design: Design, counts: Floats) -> Sequence[Outcome | None]:
        """A fast path for draws given as counts of each row. None leaves a draw to `run`."""
        return [None] * len(counts)

    def predict_held_out(
        self, design: Design, splits: Sequence[Split], probes: Sequence[Ints]
    ) -> Sequence[Floats | None]:
        """A fast path to each split's rows and then its probe. None leaves a split to `run`."""
        return [None] * len(splits)


class Stored(NamedTuple):
    """What a saved model has in place of its training rows."""

    reading: Reading
    null: Outcome


class Entrant(NamedTuple):
    """A procedure that is to be validated."""

    name: str
    procedure: Procedure
    design: Design
    outcome: Outcome  # on all the rows
    stored: Stored | None = None
