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
        dropped, in_zero = ~fit.parameters.of_terms(kept), np.array(fit.parameters.parts) == ZERO
        tries, counts = fit.limit_tries[dropped].max(initial=1.0), dropped & ~in_zero
        if fit.k == small.k:
            return None
        plain = (
            kept.sum() == len(small.design.terms) and np.isfinite(fit.coefficients[counts]).all()
        )
        of_counts = large.wald(np.eye(len(counts))[counts]) if plain and counts.any() else None
        if tries == 1:
            # A fence that only the smaller model has found would hide the count part's effect.
            fenced = small.limit_tries.max() > 1 and not (dropped & in_zero).any()
            return of_counts if fenced else None
        test = Test.likelihood_ratio(fit.k - small.k, max(small.deviance - fit.deviance, 0.0))
        p_value = tries * test.p_value
        if of_counts:  # which the fences' number must not swamp
            p_value = 2 * min(p_value, of_counts.p_value)
        return test._replace(p_value=min(p_value, 1.0), test=f"{test.test}, adjusted")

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
