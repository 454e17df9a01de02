"""Conditional logistic regression, for cases and controls in matched sets."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.description import Description, Observed
from shortlist.core.kind import Request
from shortlist.data.columns import Labels, as_labels
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.response import (
    Response,
    binary_response,
    is_zero_one,
    response_values,
    two_classes,
)
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, counted, listing
from shortlist.kinds.cox import wording
from shortlist.kinds.cox.errors import PartialErrors
from shortlist.kinds.cox.fit import PartialFit, ratio_predictor, response_of
from shortlist.kinds.cox.kind import PartialKind
from shortlist.kinds.cox.predictor import RatioPredictor
from shortlist.kinds.cox.response import Stratified, strata_of


@dataclass(frozen=True)
class ConditionalLogistic(PartialKind):
    relative = "odds"

    @classmethod
    def of(cls, request: Request) -> Self:
        formula, data, options, _ = request
        node = formula.response
        value = None if node.calls("cbind") else response_values(node, data)
        named = isinstance(value, Labels) or options.event is not None
        plain = options.family in (None, "binomial") and options.link in (None, "logit")
        if value is None or not (plain and (named or is_zero_one(cast(Floats, value)))):
            raise ShortlistError(
                "strata(…) needs a time to event, as in Surv(time, status), or a response of cases "
                "and controls with the logit link. Otherwise write the groups as a factor, or as "
                "a random effect: (1 | group)."
            )
        return cls(two_classes(node, as_labels(value), data, options.event))

    @property
    def name(self) -> str:
        return "conditional logistic"

    def read(self, formula: Formula, data: Columns, prior: Floats) -> Stratified:
        plain = binary_response(formula.response, data, prior, self.classes)
        strata = strata_of(formula, data)
        return Stratified(plain.y, prior, prior, event=plain.event, strata=strata, matched=True)

    def check_varies(self, formula: Formula, response: Response) -> None:
        own, sets = cast(Stratified, response), listing(node.label for node in formula.strata)
        if not _compared(own).any():
            raise ShortlistError(
                f"No set of {sets} has both a case ({response.event}) and a control, so there is "
                "nothing to compare. Check that the column names the matched sets."
            )
        weights = np.zeros(own.codes.max() + 1)
        weights[own.codes] = own.weights
        if not np.allclose(weights[own.codes], own.weights):
            raise ShortlistError(
                f"The weights differ within a set of {sets}, but the exact likelihood can weight "
                "only whole sets. If a row stands for several people in its set, use counts."
            )

    def describe(self, design: Design) -> Description:
        odds = f"odds of {design.response.event}"
        title, predicted = "Conditional logistic model", f"relative {odds}"
        return Description(
            title,
            predicted,
            "logit",
            "odds ratio",
            f"the {odds}",
            True,
            wording.EXACT,
            sources=wording.MATCHED_SOURCES,
        )

    def predictor(self, design: Design, solution: Floats) -> RatioPredictor:
        return ratio_predictor(design, solution)

    def uncertainty(self, fit: PartialFit, robust: bool | None, searched: bool) -> PartialErrors:
        return PartialErrors.of(fit, robust, searched)

    def information(self, design: Design) -> tuple[float, str]:
        """In each set, the cases or the controls, whichever are fewer."""
        response, weights = response_of(design), design.counts
        sides = (np.bincount(response.codes, weights * side) for side in (design.y, 1 - design.y))
        return float(np.minimum(*sides).sum()), "events"

    def achievement(self, fit: PartialFit) -> str:
        return wording.achievement(
            fit, "case", "it gives the case higher odds than a control of its set"
        )

    def notes(self, fit: PartialFit, model: str) -> list[str]:
        response = response_of(fit.design)
        if not (idle := len(np.unique(response.codes[~_compared(response)]))):
            return wording.matched_on(fit)
        note = f"Nothing is learned from {counted(idle, 'set')} with only cases or only controls."
        return [*wording.matched_on(fit), note]

    def observed(self, design: Design) -> Observed:
        return Observed(design.y, design.weights, f"share with {design.response.event}")


def _compared(response: Stratified) -> Flags:
    """The rows whose set has both cases and controls."""
    cases, sizes = np.bincount(response.codes, response.y), np.bincount(response.codes)
    return ((cases > 0) & (cases < sizes))[response.codes]
