"""Counts behind a hurdle: one part decides whether a row is zero, and the other how far above."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.diagnosis import Finding
from shortlist.errors import counted
from shortlist.kinds.responses.counts import (
    log_zero,
    theta_of,
)
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.likelihoods.hurdle import hurdle_negbin, hurdle_poisson
from shortlist.kinds.responses.numerics.estimate import SATURATED
from shortlist.kinds.responses.numerics.model import Margin, Peaks
from shortlist.kinds.responses.numerics.rows import SHAPE, Sided
from shortlist.kinds.responses.two_part import TwoPart

LEAST_THETA = 1e-6  # under it, the counts are at their limit: the logarithmic series


@dataclass(frozen=True)
class Hurdle(TwoPart):
    prefix: ClassVar = "hurdle"
    title: ClassVar = "Hurdle"
    source: ClassVar = (
        "Mullahy J (1986). Specification and testing of some modified count data models. Journal "
        "of Econometrics 33:341–365."
    )
    fitting: ClassVar = (
        "The chance of a zero had a logit link, and other counts were zero-truncated."
    )
    zero_meaning: ClassVar = "a zero"
    count_meaning: ClassVar = "The mean is that of counts before their zeros are cut off."

    @property
    def peaks(self) -> Peaks:
        return Peaks.SEVERAL if self.clumped else Peaks.ONE

    @property
    def row(self) -> Callable[..., Sided]:
        return hurdle_negbin if self.clumped else hurdle_poisson

    def zero_shares(self, seen: float) -> Sequence[float]:
        return (seen,)

    def factor(self, rate: Floats, theta: Floats | None) -> Floats:
        return -1 / np.expm1(log_zero(rate, theta))

    def counted_rows(self, y: Floats) -> Flags:
        return y > 0

    def margins(self, y: Floats, predictors: Floats, scores: Floats) -> Iterable[Margin]:
        positive, ones = 1.0 * (y > 0), -1.0 * ((y == 1) & (np.abs(scores[0]) < SATURATED))
        yield Margin({1: 1.0}, np.where(y > 0, -1.0, 1.0) * (np.abs(scores[1]) < SATURATED))
        if not self.clumped:
            yield Margin({0: positive}, ones)
            return
        # As θ falls to 0, only the mean over θ is left to tell, and log θ is −2 |shape|.
        shape = float(predictors[SHAPE, 0])
        side = float(np.sign(shape) * (theta_of(shape)[0] < LEAST_THETA))
        yield Margin({0: positive, SHAPE: 2 * side * positive}, ones)
        yield Margin({SHAPE: 1.0}, np.full(len(y), side))

    def limit(self, fit: PartsFit, model: str, terms: str) -> Finding | None:
        saturated = fit.estimate.saturated
        if self.shape_values(fit.shapes).get("theta", 1.0) < LEAST_THETA:
            message = (
                f"In {model} the counts above zero are so clumped that θ runs to 0, and the count "
                "part's level with it. Its effects and its predictions still hold."
            )
            return Finding("clumping", message, "Look for a term that explains the largest counts.")
        if np.array_equal(saturated, fit.exact_rows):
            return None
        message = (
            f"Separation in {model}: {counted(int(saturated.sum()), 'row')}, set apart by {terms}, "
            "are always zero, never zero, or never above 1."
        )
        return Finding(
            "separation", message, "Merge those levels, or drop the term from that part."
        )

    def equation(self, fit: PartsFit, linear: Callable[..., str]) -> list[str]:
        *parts, mean = super().equation(fit, linear)
        theta = self.shape_values(fit.shapes).get("theta")
        none = f"(1 + exp(η) / {theta:.8g})^−{theta:.8g}" if theta else "exp(−exp(η))"
        return [*parts, f"{mean} / (1 − {none})"]
