"""Predictions from several linear predictors."""

from dataclasses import dataclass, replace
from typing import Self

from shortlist.arrays import Floats
from shortlist.core.predictor import LinearPredictor, OwnChances
from shortlist.design.rows import Columns
from shortlist.errors import choice
from shortlist.kinds.responses.law import Distribution, Law, Linear
from shortlist.options import PredictOptions

OWN = "own"  # the target that is the chance of each row's own response
MOST_DRIFT = 1.0  # of a shape: the straight line that it follows holds only nearby


@dataclass(frozen=True, eq=False)
class PartsPredictor(LinearPredictor):
    """A shape is no coefficient, but a mean may depend on it. So it follows the coefficients."""

    law: Law
    shapes: Floats
    centre: Floats  # the solution that they go with
    drift: Floats  # shapes × coefficients
    target: str = ""

    @property
    def outcomes(self) -> tuple[str, ...] | None:
        return self.law.outcomes

    def with_options(self, options: PredictOptions) -> Self:
        if isinstance(options, OwnChances):
            return replace(self, target=OWN)
        if options.part is None or not self.law.targets:
            return super().with_options(options)
        super().with_options(replace(options, part=None))
        return replace(self, target=choice("part", options.part, self.law.targets))

    def means(self, data: Columns, solutions: Floats) -> Floats:
        x, offset = self.encoding.encode(data), self.encoding.offset(data)
        distribution = self.distribution(x, offset, solutions)
        if self.target == OWN:
            return distribution.chance(OwnChances.response(self.encoding, data))
        return distribution.predicted(self.target)

    def distribution(
        self, x: Floats, offset: Floats, solutions: Floats, nudges: Floats | float = 0.0
    ) -> Distribution:
        """`nudges` move the shapes by themselves."""
        drifted = ((solutions - self.centre) @ self.drift.T).clip(-MOST_DRIFT, MOST_DRIFT)
        shapes = self.shapes + drifted + nudges
        parameters = self.law.parameters_for(self.encoding.layout)
        return self.law.distribution(Linear(parameters, x, offset, solutions, shapes))
