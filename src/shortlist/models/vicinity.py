"""A likelihood around one point, from which its profiles are followed."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.models.likelihood import Likelihood, NoValidFit
from shortlist.models.quasi_newton import Aims, settle
from shortlist.runtime.lazy import lazy

DOUBLINGS = 40
ACCURACY = 1e-7  # of a bound's deviance, as a share of the allowed rise
CELLS_AT_ONCE = 2**16  # problems times coefficients


@dataclass(frozen=True, eq=False)
class Vicinity:
    """Its likelihood's coefficients are changes from `centre`, in some of a design's columns."""

    likelihood: Likelihood
    columns: Flags
    centre: Floats  # by column of the design
    least: float | None = None  # the objective that rises are measured from, if not the centre's

    @classmethod
    def of(
        cls, whole: Likelihood, rows: Flags, columns: Flags, centre: Floats, least: float | None
    ) -> "Vicinity":
        moved = replace(whole, offset=whole.offset + whole.x @ centre)
        return cls(moved.part(rows, columns), columns, centre, least)

    @lazy
    def base(self) -> float:
        if self.least is not None:
            return self.least
        return self.likelihood.at(np.zeros(len(self._root))).objective

    def bounds(self, columns: Ints, sides: Floats, rises: Floats) -> Floats:
        """The values, on these sides, at which the objective has risen by so much."""
        places, tolerance = self._places(columns), ACCURACY * rises.min(initial=np.inf)
        changes = self._settle(places, sides, self.base + rises, True, tolerance)[0]
        for k in np.flatnonzero(np.isnan(changes)):
            changes[k] = self._search(places[k], sides[k], rises[k])
        return self.centre[columns] + changes

    def rises_at_zero(self, columns: Ints) -> Floats:
        """How much the objective rises when each coefficient in turn is held at 0."""
        places, changes = self._places(columns), -self.centre[columns]
        rises = self._settle(places, np.ones(len(places)), changes, False, ACCURACY)[1] - self.base
        for k in np.flatnonzero(np.isnan(rises)):
            rises[k] = self._rise_at(places[k], changes[k])
        return np.maximum(rises, 0.0)

    @lazy
    def _root(self) -> Floats:
        return self.likelihood.root(self.likelihood.offset)

    def _places(self, columns: Ints) -> Ints:
        return np.cumsum(self.columns)[columns] - 1

    def _settle(
        self, places: Ints, sides: Floats, targets: Floats, on_contour: bool, tolerance: float
    ) -> Floats:
        """Each coefficient's change, and the objective there. NaN where quick steps fail."""
        width, found = len(self._root), np.empty((2, len(places)))
        for first in range(0, len(places), step := 1 + CELLS_AT_ONCE // (1 + width)):
            part = slice(first, first + step)
            own = np.arange(width) == places[part, None]
            aims = Aims(own * sides[part, None], targets[part], on_contour)
            changes, found[1, part] = settle(
                self.likelihood.at_each, np.zeros(width), self._root, tolerance, aims
            )
            found[0, part] = changes[own]
        return found

    def _rise_at(self, place: int, change: float) -> float:
        held = np.arange(len(self._root)) == place
        try:
            return max(self.likelihood.maximum(held * change, ~held).objective - self.base, 0.0)
        except NoValidFit:
            return np.inf

    def _search(self, place: int, side: float, rise: float) -> float:
        """Steps towards the bound, refitting each time, until it can close in on it."""
        from scipy.optimize import brentq

        def excess(change: float) -> float:
            return np.sqrt(min(self._rise_at(place, change), 100 * rise)) - np.sqrt(rise)

        x, outside = self.likelihood.x[:, place], excess(0.0) > 0
        size = np.sqrt(rise) * np.linalg.norm(self._root[place])
        if self.least is not None:  # the curvature on the way to infinity is no guide
            size = 1 / (np.ptp(x) or np.abs(x).max())
        here, step = 0.0, size * (-side if outside else side)
        for _ in range(DOUBLINGS):
            if (excess(here + step) > 0) != outside:
                return float(brentq(excess, here, here + step, xtol=ACCURACY * abs(step)))
            here, step = here + step, 2 * step
        return np.copysign(np.inf, step)
