"""Labels without an order: each one's log odds against the first, as in nnet::multinom."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from shortlist import limits
from shortlist.arrays import Floats
from shortlist.core.description import Description, Picture
from shortlist.core.diagnosis import Check
from shortlist.core.kind import Request
from shortlist.core.parameters import Parameters
from shortlist.data.columns import as_labels
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.layout import Layout
from shortlist.design.naming import Naming
from shortlist.design.response import response_values
from shortlist.errors import ShortlistError
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.law import Linear, level_start
from shortlist.kinds.responses.levels import LevelChances, LevelKind, levels_of
from shortlist.kinds.responses.likelihoods.multinomial import multinomial
from shortlist.kinds.responses.numerics.estimate import SATURATED
from shortlist.kinds.responses.numerics.model import Margin, Model, Part
from shortlist.kinds.responses.numerics.rows import (
    JointRows,
)


@dataclass(frozen=True)
class Multinomial(LevelKind):
    @classmethod
    def of(cls, request: Request) -> Self:
        node = request.formula.response
        cls.link_for(request, "multinomial")
        return cls(levels_of(node, as_labels(response_values(node, request.data)), "multinomial"))

    @property
    def name(self) -> str:
        return "multinomial"

    def arranged(self, formula: Formula) -> Formula:
        if formula.random:
            raise ShortlistError(
                "The multinomial family takes no random effects. Name the groups with the option "
                'cluster, or if the levels have an order, use the family "ordinal".'
            )
        if formula.offsets:
            raise ShortlistError(
                "The multinomial family takes no offset, since each level has a linear predictor "
                f"of its own. Write {formula.offsets[0].parts[0].label} as a term."
            )
        return super().arranged(formula)

    def parameters_for(self, layout: Layout) -> Parameters:
        """Column by column, so that a term's are together."""
        others = self.levels[1:]
        if len(layout.owner) * len(others) > limits.PART_COEFFICIENTS:
            raise ShortlistError(
                f"{len(layout.owner):,} columns for each of {len(others)} levels are more than the "
                f"limit of {limits.PART_COEFFICIENTS:,} coefficients. Merge levels, or use fewer "
                "terms."
            )
        column = np.arange(len(layout.owner)).repeat(len(others))
        names = tuple(layout.columns[place] for place in column)
        return Parameters(names, layout.owner[column], column, others * len(layout.owner))

    def model(self, design: Design) -> Model:
        width, size, x = len(self.levels) - 1, len(self.parameters(design)), design.x
        logs = np.log(np.maximum(self.totals(design), design.weights.min() / 2))
        level = level_start(x, np.ones(design.n), design.formula.intercept)
        return Model(
            rows=JointRows(multinomial, width),
            y=design.y,
            weights=design.weights,
            offset=design.offset,
            parts=tuple(Part(np.arange(k, size, width), x) for k in range(width)),
            starts=np.outer(level, logs[1:] - logs[0]).reshape(1, -1),
        )

    def margins(self, y: Floats, predictors: Floats, scores: Floats) -> Iterable[Margin]:
        """Each row's own level against each other."""
        chances = softmax(np.vstack([np.zeros(len(y)), predictors]), axis=0)
        for rival, chance in enumerate(chances):
            shares = {k: 1.0 * (y == k + 1) - (rival == k + 1) for k in range(len(predictors))}
            yield Margin(shares, 1.0 * (chance < SATURATED))

    def distribution(self, linear: Linear) -> LevelChances:
        parts = np.array(linear.parameters.parts, str)
        etas = [linear.sum(parts == level) for level in self.levels]  # none is the first's
        return LevelChances(softmax(np.stack(etas, axis=-1), axis=-1))

    def describe(self, design: Design) -> Description:
        predicted = f"chance of each level of {design.formula.response.label}"
        ratios = tuple(
            (own, f"odds ratio of {own} against {self.levels[0]}") for own in self.levels
        )
        reading = f'Each part gives the log odds of its level against "{self.levels[0]}".'
        return Description(
            "Multinomial model",
            predicted,
            "logit",
            "odds ratio",
            f"the {predicted}",
            reading=reading,
            part_ratios=ratios,
            sources=("Agresti A (2013). Categorical Data Analysis, 3rd edition. Wiley.",),
        )

    def data_pictures(self, design: Design, first: Sequence[str], naming: Naming) -> list[Picture]:
        def draw() -> Any:
            from shortlist.kinds.responses.figures import shares_figure

            return shares_figure(design, self.levels, first, naming)

        title = "The share of each level against each predictor"
        caption = "Lines join the shares in bins of rows. Each panel ignores the other predictors."
        return [Picture("data", title, caption, draw)] if design.terms else []

    def checks(self, fit: PartsFit) -> Iterable[Check]:
        return [self.rare_levels(fit)]

    def equation(self, fit: PartsFit, linear: Callable[..., str]) -> list[str]:
        parts = np.array(fit.parameters.parts, str)
        lines = [f"η[{level}] = {linear(parts == level)}" for level in self.levels]
        return [*lines, "P(level) = exp(η[level]) / the sum of exp(η) over all levels"]
