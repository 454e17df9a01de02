"""The fit at one penalty."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.encoding import Encoding
from shortlist.design.rows import Columns
from shortlist.families.links import Link
from shortlist.resampling.procedure import Outcome
from shortlist.shrinkage.gaps import Gap, filled
from shortlist.shrinkage.path import Path


@dataclass(frozen=True, eq=False)
class Shrunk:
    path: Path  # of that penalty alone
    gamma: float
    place: int | None = None  # on the whole path, unless the penalty was given

    @property
    def penalty(self) -> float:
        return float(self.path.penalties[0])

    @property
    def converged(self) -> bool:
        return bool(self.path.converged[0])

    @property
    def coefficients(self) -> Floats:
        return self.path.coefficients(self.gamma)[0]

    @property
    def included(self) -> Flags:
        return self.path.included[0]

    def outcome(self, blank_undetermined: bool = False) -> Outcome:
        """In rows that lack a level, some coefficients say nothing, or mean something else."""
        design, basis, estimates = self.path.design, self.path.rows.basis, self.coefficients
        predict = partial(_predict, design.encoding, basis.gaps, design.family.link, estimates)
        if blank_undetermined:
            blank = basis.redundant & design.columns_of(self.included)
            for block in basis.blocks:
                if blank[block.sources].any() and self.included[basis.owner[block.targets][0]]:
                    blank[block.sources] |= basis.entangled[block.sources]
            estimates = np.where(blank, np.nan, estimates)
        return Outcome(estimates, self.included, predict)


def _predict(
    encoding: Encoding, gaps: list[Gap], link: Link, coefficients: Floats, data: Columns
) -> Floats:
    return link.mean(filled(encoding.encode(data), gaps) @ coefficients + encoding.offset(data))
