"""The response as a family models it: numbers, or proportions with their trials."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.kind import Request
from shortlist.data.columns import Labels, as_labels
from shortlist.design.design import Design
from shortlist.design.encoding import LARGEST
from shortlist.design.evaluation import Evaluator
from shortlist.design.formula import Formula
from shortlist.design.functions import arguments
from shortlist.design.nodes import Node
from shortlist.design.response import (
    Classes,
    Response,
    ResponseReader,
    binary_response,
    is_zero_one,
    response_values,
    two_classes,
)
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.families.family import Family, Fault, fractional
from shortlist.families.registry import family_named


@dataclass(frozen=True)
class FamilyReader(ResponseReader):
    family: Family
    classes: Classes | None = None

    @classmethod
    def of(cls, request: Request) -> Self:
        """Without the option `family`, the response's values choose one."""
        formula, data, options, _ = request
        node, event = formula.response, options.event
        refuse_structure(formula, options.family)
        value = None if node.calls("cbind") else response_values(node, data)
        binary = (
            value is None or isinstance(value, Labels) or event is not None or is_zero_one(value)
        )
        if options.family is None and not binary:
            _refuse_two_codes(node, cast(Floats, value))
        usual = "binomial" if binary else "gaussian"
        family = family_named(options.family or usual, options.link)
        if event is not None and (value is None or not family.proportions):
            raise ShortlistError(
                "The option event is only for a binomial response with two labels."
            )
        if value is not None and family.proportions and binary:
            return cls(family, two_classes(node, as_labels(value), data, event))
        return cls(family)

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def tallies(self) -> bool:
        family = self.family
        return bool(self.classes) or (family.discrete and not (family.proportions or family.quasi))

    @property
    def weights_count(self) -> bool:
        return self.tallies and not self.family.quasi

    def read(self, formula: Formula, data: Columns, prior: Floats) -> Response:
        node, family = formula.response, self.family
        if node.calls("cbind"):
            return _from_counts(node, data, prior, family)
        if self.classes:
            return binary_response(node, data, prior, self.classes)
        y = checked_numbers(node, data, family.name, lambda y: family.faults(y, prior))
        event = f"a success counted in {node.label}" if family.proportions else None
        return Response(y, prior, prior, None, event, family.proportions)

    def check_varies(self, formula: Formula, response: Response) -> None:
        y = response.y
        at_edge = self.family.edge(y[:1])[0] != 0
        if np.ptp(y) <= 4 * np.finfo(float).eps * np.abs(y[0]) and (at_edge or not formula.offsets):
            raise ShortlistError(
                f"The response {formula.response.label} is constant: it is {y[0]:g} in every row "
                "in use, so there is nothing to explain. Check the column, and which rows are "
                "complete."
            )


def family_of(design: Design) -> Family:
    return cast(FamilyReader, design.reader).family


def checked_numbers(
    node: Node, data: Columns, family: str, faults: Callable[[Floats], Iterable[Fault]]
) -> Floats:
    value = response_values(node, data)
    if isinstance(value, Labels) and not set(value.levels) <= {"TRUE", "FALSE"}:
        raise ShortlistError(
            f"The {family} family needs numbers, but the response {node.label} holds labels such "
            f'as "{value.levels[value.codes[0]]}". For two labels, use the family "binomial"; for '
            'more, "ordinal" or "multinomial".'
        )
    y = np.array(Evaluator(data, {}, whole=True).numbers(node, node))
    huge = (~(np.abs(y) < LARGEST), "too large to compute with", "Correct the row.")
    for faulty, what, way_out in (huge, *faults(y)):
        if faulty.any():
            raise ShortlistError(
                f"The response {node.label} is {what} in {data.first(faulty)} "
                f"({y[faulty][0]:g}). {way_out}"
            )
    return y


def refuse_structure(formula: Formula, family: str | None, random: bool = False) -> None:
    """`random` lets random effects pass."""
    model = f"The {family} family" if family else "This kind of model"
    if formula.two_part:
        raise ShortlistError(
            f"{model} has one part, so its formula takes no bar. For counts with many zeros, use "
            'a family such as "zi_negbin". A random effect needs brackets: (1 | site).'
        )
    pieces = [piece.label for piece in formula.structure if not (random and piece.blocks)]
    for piece in [formula.response.label] * formula.response.calls("Surv") + pieces:
        raise ShortlistError(f"{model} takes no {piece}. Change the family, or the formula.")


def _refuse_two_codes(node: Node, y: Floats) -> None:
    low, high = y.min(), y.max()
    if low < high and len(y) > 3 and y[0] in (low, high) and ((y == low) | (y == high)).all():
        raise ShortlistError(
            f"The response {node.label} is only ever {low:g} or {high:g}. If these are codes, name "
            f"the one that is the event, as in event={high:g}. If they are measurements, write "
            'family="gaussian".'
        )


def _from_counts(node: Node, data: Columns, prior: Floats, family: Family) -> Response:
    if not family.proportions:
        raise ShortlistError(f'{node.label} needs the family "binomial" or "quasibinomial".')
    evaluator, parts = Evaluator(data, {}, whole=True), arguments(node)
    counts = {}
    for role, part in parts.items():
        count = counts[role] = evaluator.finite(evaluator.numbers(part, node), part)
        cause = "the successes exceed the trials" if role == "failures" else "a count is 0 or more"
        for faulty, what in (
            (count < 0, f"negative: {cause}"),
            (fractional(count) & (not family.quasi), "fractional: a count is a whole number"),
        ):
            if faulty.any():
                raise ShortlistError(
                    f"{part.label} is {count[faulty][0]:g} in {data.first(faulty)}, which is "
                    f"{what}. Correct that row."
                )
    trials = counts["successes"] + counts["failures"]
    y = counts["successes"] / np.where(trials > 0, trials, 1.0)
    event = f"a success counted in {parts['successes'].label}"
    return Response(y, prior * trials, trials, None, event, proportions=True)
