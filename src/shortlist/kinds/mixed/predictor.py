"""Predictions for a known group, with its own effects, and for a new one, as their mean."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from scipy.special import roots_hermitenorm

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.predictor import LinearPredictor, OwnChances
from shortlist.data.columns import MISSING
from shortlist.design.encoding import Encoding
from shortlist.design.rows import Columns
from shortlist.kinds.mixed.random_part import RandomPart
from shortlist.options import PredictOptions

LEAST_NODES, NODES_PER_VARIANCE, MOST_NODES = 10, 8, 200  # of the mean over groups

# How the mean follows the main predictor. A `flat` one is taken at the typical group: it is either
# a straight line, or has no finite mean over groups.
Curve = Literal["flat", "exponential", "other"]


@dataclass(frozen=True, eq=False)
class _Shifted(Encoding):
    """Stands for the encoding of certain rows, with their groups' effects added to the offset."""

    x: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    total: Floats = field(default_factory=lambda: np.zeros(0))

    def encode(self, data: Columns) -> Floats:
        return self.x

    def offset(self, data: Columns) -> Floats:
        return self.total


@dataclass(frozen=True, eq=False)
class MixedPredictor(LinearPredictor):
    base: LinearPredictor  # without the random effects
    random: RandomPart
    triangle: Floats  # Λ, in the units of the linear predictor
    modes: Floats  # u
    curve: Curve
    knows_groups: bool = True

    @property
    def outcomes(self) -> tuple[str, ...] | None:
        return self.base.outcomes

    def impossible(self, predictions: Floats) -> tuple[Flags, str]:
        return self.base.impossible(predictions)

    def for_new_groups(self) -> Self:
        return replace(self, knows_groups=False)

    def with_options(self, options: PredictOptions) -> Self:
        curve = "other" if isinstance(options, OwnChances) else self.curve
        return replace(self, base=self.base.with_options(options), curve=curve)

    def entries(self, data: Columns) -> tuple[Floats, Ints]:
        """Entries × rows: z, and the effect that each takes, or MISSING."""
        z = self.random.z(data)
        return z, self.random.places(data) if self.knows_groups else np.full(z.shape, MISSING)

    def shifts(self, data: Columns) -> tuple[Floats, Floats]:
        """By row: what known groups add to the main predictor, and the variance of the rest."""
        z, places = self.entries(data)
        loaded, known = self.triangle.T @ z, places != MISSING
        return (loaded * self.modes[places] * known).sum(axis=0), (loaded**2 * ~known).sum(axis=0)

    def means(self, data: Columns, solutions: Floats) -> Floats:
        return self.means_at(data, solutions, *self.shifts(data))

    def means_at(self, data: Columns, solutions: Floats, shift: Floats, variance: Floats) -> Floats:
        x, centre = self.encoding.encode(data), self.encoding.offset(data) + shift

        def at(offset: Floats) -> Floats:
            encoding = _Shifted(self.encoding.layout, x=x, total=offset)
            return replace(self.base, encoding=encoding).means(data, solutions)

        if self.curve != "other" or not variance.any():
            return at(centre + variance / 2 * (self.curve == "exponential"))
        count = LEAST_NODES + NODES_PER_VARIANCE * np.nanmax(variance)
        nodes, weights = roots_hermitenorm(int(min(count, MOST_NODES)))
        pairs = zip(nodes, weights / weights.sum(), strict=True)
        return np.asarray(
            sum(weight * at(centre + node * np.sqrt(variance)) for node, weight in pairs)
        )
