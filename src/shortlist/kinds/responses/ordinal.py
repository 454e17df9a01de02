"""Ordered levels: P(y ≤ level) = F(threshold − η), as in ordinal::clm."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.description import Description, Observed
from shortlist.core.diagnosis import Check
from shortlist.core.kind import Request
from shortlist.core.losses import LossScale
from shortlist.core.metrics import Metric
from shortlist.core.parameters import NO_COLUMN, Parameters
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.columns import Labels, as_labels
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.layout import NO_TERM, Layout
from shortlist.design.response import response_values
from shortlist.errors import ShortlistError
from shortlist.families.family import fractional
from shortlist.families.links import LATENT, link_named
from shortlist.inference.metrics import OUTCOMES, RANKED_PROBABILITY
from shortlist.kinds.glm.wording import MEANS
from shortlist.kinds.responses import proportional
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.law import Linear
from shortlist.kinds.responses.levels import LevelChances, LevelKind, levels_of
from shortlist.kinds.responses.likelihoods.ordinal import HIGHEST, LOWEST, ROWS, TAILS
from shortlist.kinds.responses.numerics.model import Margin, Model, Part
from shortlist.kinds.responses.numerics.rows import SidedRows
from shortlist.kinds.responses.thresholds import (
    threshold_margins,
)
from shortlist.options import PredictOptions
from shortlist.tables.document import Table

SOURCES = (
    "McCullagh P (1980). Regression models for ordinal data. Journal of the Royal Statistical "
    "Society B 42:109–142.",
)


@dataclass(frozen=True)
class Ordinal(LevelKind):
    link: str = "logit"
    absent: tuple[int, ...] = ()  # the levels that its training rows lack

    links: ClassVar = tuple(ROWS)

    @classmethod
    def of(cls, request: Request) -> Self:
        node, data = request.formula.response, request.data
        value = response_values(node, data)
        if (
            not isinstance(value, Labels)
            and (faulty := ~np.isfinite(value) | fractional(value)).any()
        ):
            raise ShortlistError(
                f"The response {node.label} is {value[faulty][0]:g} in {data.first(faulty)}, and "
                f"an ordinal one holds whole numbers or ordered labels. If each value is a level, "
                f"write ordered({node.label})."
            )
        levels = levels_of(node, as_labels(value), "ordinal")
        if isinstance(value, Labels) and len(levels) > 1 and not _has_order(value):
            quoted = ", ".join(f'"{level}"' for level in levels)
            raise ShortlistError(
                f"The labels of {node.label} have no order, and the alphabet's would be a guess. "
                f"List its levels from lowest to highest: factor({node.label}, levels = "
                f'c({quoted})). For labels without an order, use the family "multinomial".'
            )
        return cls(levels, cls.link_for(request, "ordinal"))

    @property
    def name(self) -> str:
        return "ordinal"

    @property
    def latent_variance(self) -> float:
        return LATENT[self.link]

    def arranged(self, formula: Formula) -> Formula:
        """The thresholds stand for the intercept, so factors are always coded as beside one."""
        return replace(super().arranged(formula), intercept=True)

    def for_rows(self, design: Design) -> Self:
        return replace(self, absent=tuple(np.flatnonzero(self.totals(design) == 0).tolist()))

    @property
    def _present(self) -> list[int]:
        """Each but the last has the threshold above it."""
        return [code for code in range(len(self.levels)) if code not in self.absent]

    def parameters_for(self, layout: Layout) -> Parameters:
        names = [f"{low}|{high}" for low, high in pairwise(self.levels)]
        owner = np.r_[np.full(len(names), NO_TERM), layout.owner[1:]]
        column = np.r_[np.full(len(names), NO_COLUMN), np.arange(1, len(layout.owner))]
        return Parameters((*names, *layout.columns[1:]), owner, column)

    def loss_scale(self, design: Design) -> LossScale:
        return LossScale(n=design.observations, base=len(self.for_rows(design)._present) - 1)

    def model(self, design: Design) -> Model:
        y, present, count = design.y, np.array(self._present), len(self.levels) - 1
        cuts, size = present[:-1], count + len(design.owner) - 1
        start, level = np.zeros((2, size))
        shares = self.totals(design).cumsum()[cuts] / design.weights.sum()
        start[cuts] = link_named(self.link).of_mean(shares) + design.offset.mean()
        level[cuts] = -1.0
        if not len(cuts):
            raise ShortlistError(
                f"{design.formula.response.label} has only one level in these rows."
            )
        return Model(
            rows=SidedRows(ROWS[self.link]),
            y=np.interp(y, present[[0, -1]], [LOWEST, HIGHEST]),
            weights=design.weights,
            offset=design.offset,
            parts=(
                Part(np.arange(count, size), design.x[:, 1:]),
                Part(cuts, 1.0 * (y[:, None] == cuts), plain=True),
                Part(cuts, 1.0 * (y[:, None] == present[1:]), plain=True),
            ),
            starts=start[None],
            level=level,
        )

    def margins(self, y: Floats, predictors: Floats, scores: Floats) -> Iterable[Margin]:
        return threshold_margins(y < HIGHEST, y > LOWEST, scores)

    def distribution(self, linear: Linear) -> LevelChances:
        eta, present = linear.sum(linear.parameters.effects) + linear.offset, self._present
        with np.errstate(all="ignore"):
            tails = TAILS[self.link](linear.solutions[:, None, present[:-1]] - eta[..., None])
        below = np.diff(tails[0], prepend=0.0, append=1.0)
        above = -np.diff(tails[1], prepend=1.0, append=0.0)  # which keeps small chances' digits
        chances = np.zeros((*eta.shape, len(self.levels)))
        chances[..., present] = np.where(np.cumsum(below, axis=-1) - below > 0.5, above, below)
        return LevelChances(np.maximum(chances, 0.0))

    def describe(self, design: Design) -> Description:
        predicted = f"chance of each level of {design.formula.response.label}"
        ratio = "odds ratio" if self.link == "logit" else None
        reading = (
            f"Effects are on the {self.link} scale. A positive one makes higher levels more "
            "likely, at every threshold alike."
        )
        title = f"Ordinal model ({self.link} link)"
        return Description(
            title,
            predicted,
            self.link,
            ratio,
            f"the {predicted}",
            reading=reading,
            ratio_of=f" of a higher {design.formula.response.label}",
            sources=SOURCES,
        )

    def observed(self, design: Design) -> Observed:
        label, numbers = design.formula.response.label, pd.to_numeric(self.levels, "coerce")
        if np.isfinite(numbers).all():
            return Observed(
                np.asarray(numbers, float)[design.y.astype(np.int64)], design.weights, label
            )
        ends = f"1 = {self.levels[0]}, {len(self.levels)} = {self.levels[-1]}"
        return Observed(design.y + 1, design.weights, f"{label} ({ends})")

    def information(self, design: Design) -> tuple[float, str]:
        """Whitehead's share of what a continuous response would tell."""
        shares = self.totals(design) / design.weights.sum()
        return design.observations * float(1 - (shares**3).sum()), "effective rows"

    def equation(self, fit: PartsFit, linear: Callable[..., str]) -> list[str]:
        label, places = fit.design.formula.response.label, np.arange(len(fit.solution))
        cuts = (
            f"P({label} ≤ {level}) = F({linear(places == k, offset=False)} − η)"
            for k, level in enumerate(self.levels[:-1])
            if not fit.redundant[k]
        )
        curve = f"F(z) = {MEANS[self.link].replace('η', 'z')}"
        return [f"η = {linear(fit.parameters.effects)}", "\n".join(cuts), curve]

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        return *OUTCOMES, RANKED_PROBABILITY

    # Whether each term acts alike at every threshold

    def methods(
        self, fit: PartsFit, uncertainty: Uncertainty | None, level: float
    ) -> Mapping[str, Callable[..., pd.DataFrame]]:
        def proportional_odds() -> pd.DataFrame:
            """For each term, a test of whether its effect differs among the thresholds."""
            return proportional.tests_by_term(fit)

        return {"proportional_odds": proportional_odds} if uncertainty else {}

    def checks(self, fit: PartsFit) -> Iterable[Check | None]:
        return [proportional.check(fit)]

    def tables(self, fit: PartsFit, uncertainty: Uncertainty, level: float) -> list[Table]:
        if not proportional.is_testable(fit):
            return []
        caption = "A small p says that the term's effect differs from one threshold to another."
        return [
            Table(
                "proportional_odds", "Proportional odds", proportional.tests_by_term(fit), caption
            )
        ]


def _has_order(labels: Labels) -> bool:
    levels = labels.without_unused().levels
    numbers = pd.to_numeric(levels, "coerce")
    rising = bool((np.diff(numbers) > 0).all())
    return labels.ordered or labels.numbers is not None or rising or levels == ("FALSE", "TRUE")
