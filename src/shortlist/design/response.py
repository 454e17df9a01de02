"""The response as a model takes it, and the reading of one that has two labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import MISSING, Column, Labels, as_labels
from shortlist.design.evaluation import Evaluator
from shortlist.design.formula import Formula
from shortlist.design.levels import find_level, recoded
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, listing, suggestion

PLAIN_EVENTS = {"case", "cases", "yes", "present", "true", "positive"}

Classes = tuple[str, str]  # the other label, then the event


@dataclass(frozen=True, eq=False)
class Response:
    """A kind of model may add fields. Any array or labels among them must run over the rows."""

    y: Floats
    weights: Floats  # prior weights, times the trials of cbind
    trials: Floats  # behind each proportion; for other responses, the weights again
    classes: Classes | None = None
    event: str | None = None  # in words
    proportions: bool = False  # y is a share of its trials, and a prediction the event's chance

    def take(self, places: Ints | Flags) -> Self:
        by_row: dict[str, Any] = {
            name: value[places]
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray | Labels)
        }
        return replace(self, **by_row)

    @property
    def events(self) -> Flags | Ints | None:
        """The rows that folds should share out evenly, or each row's class."""
        return self.y == 1 if self.classes else None

    @property
    def groups(self) -> Labels | None:
        """Rows that the model itself ties together, so that resamples take them whole."""
        return None

    @property
    def groups_name(self) -> str:
        """Those groups, as a sentence has them."""
        return "groups"


class ResponseReader(ABC):
    """The part of a kind of model that building a design needs."""

    @property
    @abstractmethod
    def name(self) -> str:
        """As messages and the option `family` spell it."""

    def arranged(self, formula: Formula) -> Formula:
        """The formula as this kind takes it."""
        return formula

    @abstractmethod
    def read(self, formula: Formula, data: Columns, prior: Floats) -> Response:
        """The response of any rows, training or new. It refuses values that cannot be."""

    @abstractmethod
    def check_varies(self, formula: Formula, response: Response) -> None:
        """Refuses training rows that leave nothing to explain."""

    @property
    def tallies(self) -> bool:
        """Whether the response is 0/1 or a count, on which a weight cannot be a precision."""
        return False

    @property
    def weights_count(self) -> bool:
        """Whether it takes a row of weight 3 as three rows. Otherwise counted rows are repeated."""
        return False


def response_values(node: Node, data: Columns) -> Column:
    value = Evaluator(data, {}, whole=True).value(node)
    if not isinstance(value, Labels) and value.ndim > 1:
        raise ShortlistError(f"The response {node.label} must be a single column.")
    return value


def is_zero_one(y: Floats) -> bool:
    return bool(y[0] in (0, 1) and ((y == 0) | (y == 1)).all())


def known_codes(
    node: Node, data: Columns, levels: Sequence[str], needed: Flags | bool = True, role: str = ""
) -> Ints:
    """Each row's place among the model's levels. Any other label is refused where it is needed."""
    labels = as_labels(response_values(node, data))
    codes = recoded(labels, levels)
    if (other := (codes == MISSING) & needed).any():
        raise ShortlistError(
            f'{role}{node.label} is "{labels.levels[labels.codes[other][0]]}" in '
            f"{data.first(other)}, but the model knows only {listing(filter(None, levels))}."
        )
    return codes


def event_place(event: object, levels: Sequence[str], refusal: str) -> int:
    """Of the level that the option event names, as a label or as a number."""
    spelled = f"{event:.15g}" if isinstance(event, int | float) else str(event)
    if (place := max(find_level(spelled, levels), find_level(str(event), levels))) == MISSING:
        raise ShortlistError(f"{refusal} {suggestion(spelled, levels)}")
    return place


def binary_response(node: Node, data: Columns, prior: Floats, classes: Classes) -> Response:
    codes = known_codes(node, data, classes)
    event = f"{node.label} = {classes[1]}"
    return Response(codes.astype(float), prior, prior, classes, event, proportions=True)


def two_classes(node: Node, labels: Labels, data: Columns, event: object) -> Classes:
    labels = labels.without_unused()
    levels = labels.levels
    if len(levels) == 1:
        raise ShortlistError(
            f'The response {node.label} is constant: it has only one class, "{levels[0]}", from '
            f"row {data.rows[0] + 1} on. A binary model needs rows with and without the event."
        )
    if len(levels) > 2:
        counts = np.bincount(labels.codes)
        rarest = labels.codes == counts.argmin()
        plainly = (level for level in levels if level.casefold() in PLAIN_EVENTS)
        meant = next(plainly, levels[counts.argmax()])
        raise ShortlistError(
            f"The response {node.label} has {len(levels)} labels ({listing(levels)}), and a "
            f'binomial model needs two. The rarest, "{levels[labels.codes[rarest][0]]}", is first '
            f"in {data.first(rarest)}. Correct it, or set one label against the rest: "
            f'I({node.label} == "{meant}"). To model them all, use the family "multinomial".'
        )
    if event is None:
        plain = [level.casefold() in PLAIN_EVENTS for level in levels]
        place = 0 if plain == [True, False] else 1
    else:
        place = event_place(event, levels, f'The event "{event}" is no label of {node.label}.')
    return levels[1 - place], levels[place]
