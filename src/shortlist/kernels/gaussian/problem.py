"""A least-squares problem once its rows are gone: all that any search of it needs."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import States, consequences
from shortlist.kernels.reduce import CENTRED_TOLERANCE, UNCENTRED_TOLERANCE
from shortlist.kernels.subsets import BASE, Space
from shortlist.runtime.lazy import lazy


@dataclass(frozen=True)
class Reduced:
    """Everything is in scaled units, in which the model with no terms has an RSS of 1."""

    columns: Floats  # the factor's transpose: columns[j] is 0 past entry j, and y comes last
    units: Floats  # by column: the centred norm that it was divided by
    tolerance: Floats  # by column: the residual norm at which it is redundant
    starts: Ints  # term t has the columns from starts[t] up to starts[t + 1]
    rows: int
    space: Space
    known_variance: bool = False  # the RSS is itself -2 log-likelihood

    @classmethod
    def of(cls, r: Floats, rows: int, space: Space, known_variance: bool = False) -> "Reduced":
        # Kernels would be compiled anew for another type, order or a read-only array.
        owner = np.require(space.owner, np.int64, ["C", "W"])
        clashes = np.require(space.clashes, np.bool_, ["C", "W"])
        starts = np.searchsorted(owner, np.arange(BASE + 1, len(space.keep) + 1))
        whole = np.hypot.reduce(r, axis=0)  # unlike a sum of squares, this cannot overflow
        centred = np.hypot.reduce(r[starts[0] :], axis=0)
        units = np.maximum(centred, UNCENTRED_TOLERANCE * whole)
        units[: starts[0]] = whole[: starts[0]]
        units[units == 0] = 1.0
        tolerance = np.maximum(CENTRED_TOLERANCE, UNCENTRED_TOLERANCE * whole / units)
        tolerance[tolerance > 0.5] = np.inf  # a constant column, however it was rounded
        tolerance[-1] = min(tolerance[-1], 1.0)
        space = Space(owner, space.needs, clashes, space.keep, min(space.max_terms, len(clashes)))
        columns = np.ascontiguousarray((r / units).T)
        return cls(columns, units, tolerance, starts, int(rows), space, known_variance)

    @property
    def terms(self) -> int:
        return len(self.starts) - 1

    @property
    def base(self) -> int:
        """The number of base columns."""
        return int(self.starts[0])

    @property
    def total(self) -> float:
        """What a scaled RSS is multiplied by to give the loss."""
        return float(self.units[-1] ** 2)

    @property
    def variance(self) -> float:
        """Of the scaled response where that is known, and otherwise 0."""
        return 1 / self.total if self.known_variance else 0.0

    @property
    def floor(self) -> float:
        """The RSS of every perfect fit: one in which y itself would count as redundant."""
        return float(self.tolerance[-1] ** 2)

    @property
    def coefficient_units(self) -> Floats:
        return self.units[-1] / self.units[:-1]

    @lazy
    def dependencies(self) -> Ints:
        """Two rows: terms, in order, and a different term that each needs."""
        pairs = np.array(np.nonzero(self.space.needs))
        return np.ascontiguousarray(pairs[:, pairs[0] != pairs[1]])

    @lazy
    def consequences(self) -> States:
        return consequences(self.space)

    def columns_of(self, terms: Flags) -> Flags:
        """Which columns belong to the flagged terms. No base column does."""
        return np.append(terms, False)[self.space.owner]
