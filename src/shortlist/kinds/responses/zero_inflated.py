"""Counts with extra zeros: a row is zero for certain, or else a count that may be zero too."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import binom, expit

from shortlist.arrays import Flags, Floats
from shortlist.core.diagnosis import Finding
from shortlist.core.uncertainty import Test, Uncertainty
from shortlist.design.design import Design
from shortlist.design.terms import ZERO
from shortlist.errors import counted
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.law import Distribution
from shortlist.kinds.responses.likelihoods.zero_inflated import inflated_negbin, inflated_poisson
from shortlist.kinds.responses.numerics.estimate import SATURATED
from shortlist.kinds.responses.numerics.model import Margin, Peaks
from shortlist.kinds.responses.numerics.rows import SHAPE, Sided
from shortlist.kinds.responses.two_part import TwoPart

NEGLIGIBLE = 1e-5  # a chance of an extra zero
MOST_FENCES = 1e100


@dataclass(frozen=True)
class ZeroInflated(TwoPart):
    prefix: ClassVar = "zi"
    title: ClassVar = "Zero-inflated"
    source: ClassVar = (
        "Lambert D (1992). Zero-inflated Poisson regression, with an application to defects in "
        "manufacturing. Technometrics 34:1–14."
    )
    fitting: ClassVar = (
        "The chance of an extra zero had a logit link. Each likelihood was maximised from more "
        "than one start."
    )
    zero_meaning: ClassVar = "an extra zero"
    count_meaning: ClassVar = "The count part accounts for the other zeros."

    @property
    def peaks(self) -> Peaks:
        return Peaks.SEVERAL

    @property
    def row(self) -> Callable[..., Sided]:
        return inflated_negbin if self.clumped else inflated_poisson

    def zero_shares(self, seen: float) -> Sequence[float]:
        """Either part may explain the zeros, and each way may be a peak."""
        return 0.9 * seen, 0.05 * seen

    def factor(self, rate: Floats, theta: Floats | None) -> float:
        return 1.0

    def margins(self, y: Floats, predictors: Floats, scores: Floats) -> Iterable[Margin]:
        eta, odds = predictors[:2]
        certain = (y == 0) & (np.minimum(eta, -odds) < np.log(SATURATED))
        yield Margin({0: 1.0}, -1.0 * certain)
        yield Margin({1: 1.0}, np.where(expit(odds) < NEGLIGIBLE, -1.0, 1.0 * certain))
        if self.clumped:
            yield Margin({SHAPE: 1.0}, np.zeros(len(y)))

    def limit_tries(self, design: Design, unbounded: Flags, fitted: Distribution) -> Floats:
        """Without inflation elsewhere, a zero part can fence off any few zeros at an edge.

        Each fence is a peak, and chance alone makes the best of them look like an effect.
        """
        parameters = self.parameters(design)
        slopes = unbounded & parameters.effects & (np.array(parameters.parts) == ZERO)
        if not (slopes.any() and (fitted.predicted(ZERO) < NEGLIGIBLE).any()):
            return np.ones(len(unbounded))
        points = len(np.unique(design.x[:, parameters.column[slopes]], axis=0))
        fences = np.clip(binom(points, min(slopes.sum(), points // 2)), 1, MOST_FENCES)
        return np.where(slopes, fences, 1.0)

    def test(self, small: PartsFit, large: Uncertainty, largest: Uncertainty) -> Test | None:
        fit = large.fit
        assert isinstance(fit, PartsFit)
        kept = np.isin(fit.design.terms, small.design.terms)
        tries = fit.limit_tries[~fit.parameters.of_terms(kept)].max(initial=1.0)
        if tries == 1 or fit.k == small.k:
            return None
        test = Test.likelihood_ratio(fit.k - small.k, max(small.deviance - fit.deviance, 0.0))
        return test._replace(p_value=min(tries * test.p_value, 1.0), test=f"{test.test}, adjusted")

    def limit(self, fit: PartsFit, model: str, terms: str) -> Finding | None:
        none, formula = fit.distribution.predicted(ZERO)[0] < NEGLIGIBLE, fit.design.formula
        if none.all():
            message = (
                f"The zero inflation runs to nothing in {model}: the count part accounts for all "
                "the zeros, so the zero part has no finite estimate."
            )
            simpler = str(formula.first_part())
            return Finding(
                "zero inflation", message, f'Use the family "{self.base}".', simpler, self.base
            )
        if not (none := none & fit.estimate.saturated & ~fit.exact_rows).any():
            return None
        message = (
            f"The zero inflation runs to nothing in {counted(int(none.sum()), 'row')} of {model}, "
            f"set apart by {terms}."
        )
        if fit.exact_rows.any():
            message += (
                f" It only picks out {counted(int(fit.exact_rows.sum()), 'zero')} at an edge of "
                "the data, as chance can where there is no inflation."
            )
        advice = f'Use fewer terms in the zero part, and compare with the family "{self.base}".'
        simpler = str(replace(formula.first_part(), two_part=True))
        return Finding("zero inflation", message, advice, simpler)

    def notes(self, fit: PartsFit, model: str) -> list[str]:
        """Random effects can take the inflation's place, where the model without them has some."""
        limit = None if fit.separation else self.limit(fit, model, "")
        return [*super().notes(fit, model), *([f"{limit.message} {limit.advice}"] if limit else [])]
