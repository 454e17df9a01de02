"""A family's likelihood, as shrinkage takes it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.objective import Objective
from shortlist.design.response import Response
from shortlist.errors import ShortlistError
from shortlist.families.family import Family
from shortlist.kernels.rows import Loss, new_table, row_pass


@dataclass(frozen=True, eq=False)
class FamilyObjective(Objective):
    family: Family
    response: Response

    def loss(self, weights: Floats, offset: Floats) -> Loss:
        family, y = self.family, self.response.y
        table = new_table(y, weights, offset, family.saturated(y))
        address = row_pass(family.row_likelihood.row, None).address
        return Loss(address, table, np.array([family.theta]), True, family.least_squares)

    def take(self, rows: Ints) -> Self:
        return replace(self, response=self.response.take(rows))

    @property
    def least_squares(self) -> bool:
        return self.family.least_squares

    @property
    def theta(self) -> float | None:
        return self.family.theta if self.family.row_likelihood.fit_shape else None

    def loglik(self, deviance: float) -> float:
        response = self.response
        return self.family.loglik(response.y, deviance, response.weights, response.trials)

    def level(self, weights: Floats, offset: Floats, free: bool) -> float:
        level = self.family.level(self.response.y, weights * len(weights), offset) if free else 0.0
        if self.family.row_likelihood.positive and offset.min() + level <= 0:
            raise ShortlistError(
                f"With the {self.family.link.name} link this model gives impossible means. Add an "
                'intercept, or use link="log".'
            )
        return level

    def deviances(self, etas: Floats, weights: Floats) -> Floats:
        if self.least_squares:
            return (self.response.y - etas) ** 2 @ weights
        return super().deviances(etas, weights)

    def derivatives(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        _, score, _, information, _, _ = self.family.derivatives(self.response.y, eta)
        return weights * score, weights * information
