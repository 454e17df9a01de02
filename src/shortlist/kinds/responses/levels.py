"""What ordinal and multinomial models share: a response that is one of several levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shortlist import limits
from shortlist.arrays import Floats, Ints
from shortlist.core.diagnosis import Check, Finding
from shortlist.core.metrics import Metric
from shortlist.data.columns import Labels
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.nodes import Node
from shortlist.design.response import Response, known_codes
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, counted, listing
from shortlist.inference.metrics import OUTCOMES
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.kind import PartsKind
from shortlist.kinds.responses.law import Distribution
from shortlist.options import PredictOptions

RARE_ROWS = 5


@dataclass(frozen=True, eq=False)
class LevelResponse(Response):
    """`y` is the place of each row's level."""

    @property
    def events(self) -> Ints:
        return self.y.astype(np.int64)


@dataclass(frozen=True, eq=False)
class LevelChances(Distribution):
    chances: Floats  # solutions × rows × levels

    @property
    def mean(self) -> Floats:
        return self.chances @ self._places

    @property
    def variance(self) -> Floats:
        return (self.chances * (self._places - self.mean[..., None]) ** 2).sum(axis=-1)

    def cumulative(self, y: Floats) -> Floats:
        return (self.chances * (self._places <= y[:, None])).sum(axis=-1)

    def predicted(self, target: str) -> Floats:
        return self.chances

    @property
    def _places(self) -> Floats:
        return np.arange(self.chances.shape[-1], dtype=float)


def levels_of(node: Node, labels: Labels, family: str) -> tuple[str, ...]:
    levels = labels.without_unused().levels
    if len(levels) > limits.RESPONSE_LEVELS:
        raise ShortlistError(
            f"The response {node.label} has {len(levels):,} levels, and the limit for the {family} "
            f"family is {limits.RESPONSE_LEVELS}. Merge its levels into a few, or if they are "
            "numbers, use a family for numbers."
        )
    return levels


@dataclass(frozen=True)
class LevelKind(PartsKind):
    levels: tuple[str, ...]

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.levels

    def read(self, formula: Formula, data: Columns, prior: Floats) -> Response:
        codes = known_codes(formula.response, data, self.levels, prior > 0)
        return LevelResponse(np.maximum(codes, 0).astype(float), prior, prior)

    def totals(self, design: Design) -> Floats:
        """The weight of each level."""
        return np.bincount(design.y.astype(np.int64), design.weights, len(self.levels)).astype(
            float
        )

    def measure(self, design: Design) -> object:
        return self.levels

    def stand_ins(self, response: Response) -> Floats:
        return 1.0 * (response.y[:, None] == np.arange(1, len(self.levels)))

    def information(self, design: Design) -> tuple[float, str]:
        totals = self.totals(design)
        return design.observations * (
            1 - totals.max() / totals.sum()
        ), "rows outside the commonest level"

    def crowding(self, design: Design, rank: int) -> float:
        """As a variance by maximum likelihood is too small, so is the latent noise."""
        return design.observations / max(design.observations - rank, 1)

    def glance(self, fit: PartsFit) -> dict[str, float]:
        null, count = self.null_deviance(fit.design), fit.design.observations
        gain = np.float64(null - fit.deviance)
        with np.errstate(invalid="ignore"):
            nagelkerke = np.expm1(-gain / count) / np.expm1(-null / count)
            return {"null_deviance": null, "pseudo_r2": gain / null, "nagelkerke_r2": nagelkerke}

    def achievement(self, fit: PartsFit) -> str:
        share = self.glance(fit)["pseudo_r2"]
        return f"explains {share:z.1%} of the deviance in {fit.design.formula.response.label}"

    def limit(self, fit: PartsFit, model: str, terms: str) -> Finding | None:
        saturated = fit.estimate.saturated
        if np.array_equal(saturated, fit.exact_rows):
            return None
        message = (
            f"Separation in {model}: in {counted(int(saturated.sum()), 'row')}, some levels of "
            f"{fit.design.formula.response.label} can be ruled out from {terms}."
        )
        advice = "Merge levels, of the response or of the term, until every pair has rows."
        return Finding("separation", message, advice)

    def rare_levels(self, fit: PartsFit) -> Check:
        design, name, findings = fit.design, "rare outcomes", []
        rows = np.bincount(design.y.astype(np.int64), design.sampling.counts, len(self.levels))
        if (rare := rows < RARE_ROWS).any():
            named = listing(
                f'"{self.levels[code]}" ({counted(round(rows[code]), "row")})'
                for code in np.flatnonzero(rare)
            )
            message = f"{design.formula.response.label} has too few rows of {named}."
            advice = "Check the spelling, then merge with the level that is nearest in meaning."
            findings.append(Finding(name, message, advice))
        return Check(name, "rows of the rarest outcome", rows.min(), findings=findings)

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        return OUTCOMES
