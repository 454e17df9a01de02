"""The observations that stand behind a plot of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.description import Observed
from shortlist.core.kind import described, kind_of
from shortlist.design.design import Design
from shortlist.plots.clouds import binned_trend, level_means
from shortlist.plots.dots import Series
from shortlist.plots.profiles import Profile, Seen
from shortlist.results.figures.data import logged_response
from shortlist.runtime.lazy import lazy

MOST_ROWS = 1000
RUG_MARKS = 100


def spread_values(values: Floats, count: int) -> Floats:
    """Some of them, evenly spread by rank."""
    if len(values) <= count:
        return np.unique(values)
    return np.unique(np.quantile(values, np.linspace(0, 1, count), method="nearest"))


@dataclass(frozen=True, eq=False)
class Backdrop:
    design: Design
    offset: float  # at which the predictions are made
    outcomes: Sequence[str] | None

    @lazy
    def observed(self) -> Observed | None:
        """On the scale of the predictions, unless those are ratios to the average row."""
        design = self.design
        if described(design).relative:
            return None
        if self.binned:
            return Observed(design.y, design.weights, "")
        found = kind_of(design).observed(replace(design, offset=design.offset - self.offset))
        log = logged_response(design)
        return found._replace(values=log.inverse(found.values)) if found and log else found

    @property
    def binned(self) -> bool:
        """Whether a row is one of a few outcomes, so that only shares can be read."""
        return bool(self.outcomes or self.design.response.classes)

    @lazy
    def drawn(self) -> Flags:
        """The same rows in every panel."""
        return np.random.default_rng(0).permutation(self.design.n) < MOST_ROWS

    @property
    def words(self) -> tuple[str, str]:
        """For the marks, and for the rug."""
        if self.binned:
            events = self.design.response.classes and self.observed
            return "Observed share", "Rows, with events at the top" if events else "Rows"
        some = f" ({MOST_ROWS:,} random rows of {self.design.n:,})" * (self.design.n > MOST_ROWS)
        plain = not self.observed or (self.design.offset == self.offset).all()
        return f"Observed{'' if plain else ', rescaled'}{some}", "Rows"

    def behind(
        self,
        panel: Profile,
        across: Floats,
        groups: Sequence[Sequence[Series]],
        rows: Sequence[Flags | slice],
    ) -> Profile:
        """With each group of lines over its own rows. `across` is NaN in rows with no place."""
        used, seen = np.zeros(self.design.n, bool), []
        for own in rows:
            chosen = np.zeros_like(used)
            chosen[own] = ~np.isnan(across[own])
            used |= chosen
            seen += self._seen(panel, across, chosen)
        lines = [line for group in groups for line in group]
        return panel._replace(lines=lines, seen=seen, rugs=self._rugs(panel, across, used))

    def _seen(self, panel: Profile, across: Floats, rows: Flags) -> list[Seen]:
        if self.observed is None:
            return []
        y, weights, _ = self.observed
        if not self.binned:
            return [Seen(across[rows & self.drawn], y[rows & self.drawn])]
        codes = range(len(self.outcomes)) if self.outcomes else [1]
        x, y, weights = across[rows], y[rows], weights[rows]
        trends = (
            level_means(x, 1.0 * (y == code), weights)
            if panel.levels
            else binned_trend(x, 1.0 * (y == code), weights, panel.log_shift)
            for code in codes
        )
        return [Seen(*trend, binned=True) for trend in trends]

    def _rugs(self, panel: Profile, across: Floats, rows: Flags) -> list[Floats]:
        if panel.levels or (self.observed and not self.binned):
            return []
        events = self.design.y == 1
        sides = [rows & ~events, rows & events] if self.observed and not self.outcomes else [rows]
        return [spread_values(across[side], RUG_MARKS) for side in sides]
