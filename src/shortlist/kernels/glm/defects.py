"""Redundancy and separation that have been met, and so need not be worked out again.

Both come from a few columns, and appear in every model that has those. Such a model is then fitted
by plain Newton steps without the defect's rows and spare columns. If that converges, it has proved
that there is no further defect.
"""

from bisect import insort
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.glm.prepared import Prepared

REMEMBERED = 48  # those with the fewest columns for a cause are kept
CERTAIN_ETA = 36.0  # past ± this, a mean is at its limit to rounding
NONE = -1


class PerfectRows(NamedTuple):
    rows: Flags  # the separated ones
    push: Floats  # a change of η that the model can make: it improves them, and is 0 elsewhere


class Defect(NamedTuple):
    cause: Flags  # by column, as are the next three
    spare: Flags  # redundant, once the separated rows are left out
    infinite: Floats  # the sign of an infinite coefficient, and otherwise 0
    direction: Floats  # the change of coefficients that gives the separation's push
    separation: PerfectRows
    lost_rank: int

    def send_far(self, data: Prepared, coefficients: Floats) -> Floats:
        """Move fits of the other rows (a row each) until they reproduce the separated rows too."""
        rows, push = self.separation
        eta = coefficients @ data.columns[:, rows] + data.problem.offset[rows]
        far = np.max((CERTAIN_ETA * data.sides[rows] - eta) / push[rows], axis=-1, initial=0)
        return coefficients + far[..., None] * self.direction

    def bring_back(self, coefficients: Floats) -> Floats:
        """Undo `send_far`, so that the fits can start others that lack the spare columns."""
        along = self.direction * self.spare
        far = coefficients @ along / (along @ along or 1.0)
        return coefficients - far[:, None] * self.direction


class Defects:
    def __init__(self, data: Prepared) -> None:
        self.rows = data.rows
        self.known: list[Defect] = []  # the most extensive first
        self.causes = np.zeros((0, data.width), bool)

    def remember(self, defect: Defect) -> None:
        if (self.causes == defect.cause).all(axis=1).any():
            return
        if len(self.known) == REMEMBERED:
            widths = self.causes.sum(axis=1)
            if defect.cause.sum() >= widths.max():
                return
            del self.known[widths.argmax()]
        insort(self.known, defect, key=lambda d: (-d.separation.rows.sum(), -d.spare.sum()))
        self.causes = np.array([d.cause for d in self.known])

    def in_models(self, held: Flags) -> Ints:
        """The place in `known` of each model's most extensive defect, or NONE."""
        if not self.known:
            return np.full(len(held), NONE)
        present = ~(~held @ self.causes.T)
        return np.where(present.any(axis=1), present.argmax(axis=1), NONE)

    def separation_in(self, held: Flags) -> PerfectRows:
        """All that is known to be separated in one model."""
        rows, push = np.zeros(self.rows, bool), np.zeros(self.rows)
        for k in np.flatnonzero(~(self.causes @ ~held)):
            rows |= self.known[k].separation.rows
            push += self.known[k].separation.push
        return PerfectRows(rows, push)
