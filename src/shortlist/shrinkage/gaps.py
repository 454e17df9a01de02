"""Rows of a kind that a term never met in training, such as an empty cell of an interaction."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.design.encoding import Encoding
from shortlist.design.rows import Columns
from shortlist.models.least_squares import Solution

MISMATCH = 1e-9  # as a share of a column's size


@dataclass(frozen=True, eq=False)
class Gap:
    """A term whose columns, with those of its margins, are not of full rank."""

    sources: Ints  # those columns
    own: Flags  # by source
    entangled: Flags  # by source: whether it takes part in a relation
    relations: Floats  # combinations of the sources that are zero in every training row
    sizes: Floats  # of the columns that they make redundant
    from_margins: Floats  # the regression of its own columns on the others

    @classmethod
    def of(cls, sources: Ints, own: Flags, factor: Floats, solution: Solution) -> "Gap":
        r, root, spare = factor[:, :-1], solution.root, ~solution.active
        shares, margins = (r @ root).T @ r, solution.active[~own].sum()
        relations = (np.eye(len(sources)) - root @ shares)[:, spare]
        from_margins = root[:, :margins] @ shares[:margins, own]
        sizes = np.linalg.norm(r[:, spare], axis=0)
        return cls(sources, own, solution.entangled, relations, sizes, from_margins)


@dataclass(frozen=True, eq=False)
class FilledEncoding(Encoding):
    """It gives the columns as `filled` leaves them, and so serves any kind's predictor."""

    gaps: list[Gap] = field(default_factory=list)

    @classmethod
    def of(cls, encoding: Encoding, gaps: list[Gap]) -> "FilledEncoding":
        return cls(**{f.name: getattr(encoding, f.name) for f in fields(Encoding)}, gaps=gaps)

    def encode(self, data: Columns) -> Floats:
        return filled(super().encode(data), self.gaps)


def filled(x: Floats, gaps: Iterable[Gap]) -> Floats:
    """New rows, in which a term adds nothing to its margins where training could not tell.

    Left alone, the prediction there would depend on which level is the reference.
    """
    for gap in gaps:
        part = x[:, gap.sources]
        unmet = (np.abs(part @ gap.relations) > MISMATCH * gap.sizes).any(axis=1)
        if unmet.any():
            x = x.copy()
            x[np.ix_(unmet, gap.sources[gap.own])] = part[unmet] @ gap.from_margins
    return x
