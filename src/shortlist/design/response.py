"""The response as a family models it: numbers, or proportions with their trials."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import MISSING, Column, Labels, as_labels
from shortlist.design.encoding import LARGEST
from shortlist.design.evaluation import Evaluator
from shortlist.design.functions import arguments
from shortlist.design.levels import find_level, recoded
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, listing, suggestion
from shortlist.families.family import Family, fractional
from shortlist.families.registry import family_named

PLAIN_EVENTS = {"case", "cases", "yes", "present", "true", "positive"}


@dataclass(frozen=True, eq=False)
class Response:
    family: Family
    y: Floats
    weights: Floats  # prior weights, times the trials of cbind
    trials: Floats  # behind each proportion; for other families, the weights again
    classes: tuple[str, str] | None = None  # the other label, then the event
    event: str | None = None  # in words, for any family of proportions

    def take(self, places: Ints | Flags) -> "Response":
        return replace(
            self, y=self.y[places], weights=self.weights[places], trials=self.trials[places]
        )


def read_response(
    node: Node, data: Columns, prior: Floats, family: object, link: object, event: object
) -> Response:
    """The training rows' response. Without a `family`, its values choose one."""
    value = None if node.calls("cbind") else _value(node, data)
    binary = value is None or isinstance(value, Labels) or event is not None or _is_zero_one(value)
    default = "binomial" if binary else "gaussian"
    chosen = family_named(default if family is None else family, link)
    if event is not None and (value is None or not chosen.proportions):
        raise ShortlistError("The option event is only for a binomial response with two labels.")
    classes = None
    if value is not None and chosen.proportions and binary:
        classes = _classes(node, as_labels(value), data, event)
    return encode_response(node, data, prior, chosen, classes)


def encode_response(
    node: Node, data: Columns, prior: Floats, family: Family, classes: tuple[str, str] | None
) -> Response:
    if node.calls("cbind"):
        return _from_counts(node, data, prior, family)
    value = _value(node, data)
    if classes:
        labels = as_labels(value)
        codes = recoded(labels, classes)
        if (other := codes == MISSING).any():
            raise ShortlistError(
                f'{node.label} is "{labels.levels[labels.codes[other][0]]}" in '
                f"{data.first(other)}, but the model knows only {listing(classes)}."
            )
        y = codes.astype(float)
        return Response(family, y, prior, prior, classes, f"{node.label} = {classes[1]}")
    if isinstance(value, Labels) and not set(value.levels) <= {"TRUE", "FALSE"}:
        raise ShortlistError(
            f"The {family.name} family needs numbers, but the response {node.label} holds labels "
            f'such as "{value.levels[value.codes[0]]}". For two labels, use the family "binomial".'
        )
    y = np.array(Evaluator(data, {}, whole=True).numbers(node, node))
    huge = (~(np.abs(y) < LARGEST), "too large to compute with", "Correct the row.")
    for faulty, what, way_out in (huge, *family.faults(y, prior)):
        if faulty.any():
            raise ShortlistError(
                f"The response {node.label} is {what} in {data.first(faulty)} "
                f"({y[faulty][0]:g}). {way_out}"
            )
    event = f"a success counted in {node.label}" if family.proportions else None
    return Response(family, y, prior, prior, None, event)


def check_varies(node: Node, response: Response, has_offset: bool) -> None:
    y = response.y
    at_edge = response.family.edge(y[:1])[0] != 0
    if np.ptp(y) <= 4 * np.finfo(float).eps * np.abs(y[0]) and (at_edge or not has_offset):
        raise ShortlistError(
            f"The response {node.label} is constant: it is {y[0]:g} in every row in use, so there "
            "is nothing to explain. Check the column, and which rows are complete."
        )


def _value(node: Node, data: Columns) -> Column:
    value = Evaluator(data, {}, whole=True).value(node)
    if not isinstance(value, Labels) and value.ndim > 1:
        raise ShortlistError(f"The response {node.label} must be a single column.")
    return value


def _is_zero_one(y: Floats) -> bool:
    return bool(y[0] in (0, 1) and ((y == 0) | (y == 1)).all())


def _classes(node: Node, labels: Labels, data: Columns, event: object) -> tuple[str, str]:
    labels = labels.without_unused()
    levels = labels.levels
    if len(levels) == 1:
        raise ShortlistError(
            f'The response {node.label} is constant: it has only one class, "{levels[0]}", from '
            f"row {data.rows[0] + 1} on. A binary model needs rows with and without the event."
        )
    if len(levels) > 2:
        rarest = labels.codes == np.bincount(labels.codes).argmin()
        raise ShortlistError(
            f"The response {node.label} has {len(levels)} labels ({listing(levels)}), and a "
            f'binomial model needs two. The rarest, "{levels[labels.codes[rarest][0]]}", is first '
            f"in {data.first(rarest)}. Correct it, or set one label against the rest: "
            f'I({node.label} == "{levels[-1]}").'
        )
    if event is None:
        plain = [level.casefold() in PLAIN_EVENTS for level in levels]
        place = 0 if plain == [True, False] else 1
    else:
        spelled = f"{event:.15g}" if isinstance(event, int | float) else str(event)
        place = max(find_level(spelled, levels), find_level(str(event), levels))
        if place == MISSING:
            raise ShortlistError(
                f'The event "{event}" is no label of {node.label}. {suggestion(spelled, levels)}'
            )
    return levels[1 - place], levels[place]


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
    return Response(family, y, prior * trials, trials, None, event)
