"""Times to an event, and cases in matched sets, as the rows give them."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import LOGICAL_LEVELS, Labels, as_labels
from shortlist.design.evaluation import Evaluator
from shortlist.design.formula import Formula
from shortlist.design.functions import survival_arguments
from shortlist.design.levels import is_logical
from shortlist.design.nodes import Node
from shortlist.design.response import (
    PLAIN_EVENTS,
    Classes,
    Response,
    event_place,
    known_codes,
    response_values,
)
from shortlist.design.rows import Columns
from shortlist.design.structure import groups_of
from shortlist.errors import ShortlistError, listing
from shortlist.kinds.cox.life_table import LifeTable
from shortlist.kinds.cox.matched_sets import matched
from shortlist.kinds.cox.partial import Partial
from shortlist.kinds.cox.risk_sets import RiskSets

EVENT_WORDS = PLAIN_EVENTS | {"event", "dead", "died", "death", "deceased", "failed", "failure"}
CENSORED_WORDS = {"censored", "censor", "alive", "living", "survived"}
ROUNDING = 1e-12  # times that differ by this share of the largest are tied


@dataclass(frozen=True, eq=False, kw_only=True)
class Stratified(Response):
    """`y` is 1 for an event or a case."""

    strata: Labels | None = None
    matched: bool = False  # the strata are small sets, which are drawn whole

    @property
    def had(self) -> Flags:
        return self.y == 1

    @property
    def events(self) -> Flags | None:
        """A fold needs events, but no censored rows, so those may be few or none."""
        return self.had if self.y.mean() <= 0.5 else None

    @property
    def groups(self) -> Labels | None:
        return self.strata if self.matched else None

    @property
    def codes(self) -> Ints:
        return np.zeros(len(self.y), np.int64) if self.strata is None else self.strata.codes

    def sets(self, strata: Ints | None = None) -> Partial:
        return matched(self.had, self.weights, self.codes if strata is None else strata)


@dataclass(frozen=True, eq=False, kw_only=True)
class Times(Stratified):
    start: Floats | None
    stop: Floats

    @property
    def entry(self) -> Floats:
        """The start; without one, before any event."""
        return np.full(len(self.stop), -1.0) if self.start is None else self.start

    def sets(self, strata: Ints | None = None) -> RiskSets:
        strata = self.codes if strata is None else strata
        return RiskSets(self.start, self.stop, self.had, self.weights, strata)

    def life_table(self) -> LifeTable:
        return LifeTable.of(self.start, self.stop, self.had, self.weights)


def strata_of(formula: Formula, data: Columns) -> Labels | None:
    return groups_of(formula.strata, data) if formula.strata else None


def status_classes(formula: Formula, data: Columns, event: object) -> Classes:
    """The label of a censored row, and that of an event. Neither need occur."""
    node = survival_arguments(formula.response)[2]
    labels = as_labels(response_values(node, data)).without_unused()
    levels = labels.levels
    if len(levels) > 2:
        example = levels[-1] if levels[-1].isdigit() else f'"{levels[-1]}"'
        raise ShortlistError(
            f"As a status, {node.label} has {len(levels)} values ({listing(levels)}), and needs "
            f"two: censored, and the event. Say which is the event, as in {node.label} == "
            f"{example}; all other rows then count as censored."
        )
    if event is not None:
        return _named_classes(node, levels, event)
    if is_logical(labels):
        return LOGICAL_LEVELS[0], LOGICAL_LEVELS[1]
    for classes in ("0", "1"), ("1", "2"):
        if set(levels) <= set(classes) and not (
            classes[0] == "0" and _holds_two(node, data, levels)
        ):
            return classes
    words = [level.casefold() for level in levels]
    # Under a name such as "censored", "yes" is no event.
    unclear = PLAIN_EVENTS if node.label.casefold() in CENSORED_WORDS else set()
    signs = [(word in EVENT_WORDS - unclear) - (word in CENSORED_WORDS) for word in words]
    if len(levels) == 1 and signs[0]:
        return ("", levels[0]) if signs[0] > 0 else (levels[0], "")
    if len(set(signs)) == 2:
        return (levels[0], levels[1]) if signs[1] > signs[0] else (levels[1], levels[0])
    raise ShortlistError(
        f"As a status, {node.label} is {listing(levels, 'or')}, which does not say what the event "
        f'is. Name it with event="{levels[-1]}", or code it as 1 and a censored row as 0.'
    )


def _holds_two(node: Node, data: Columns, levels: tuple[str, ...]) -> bool:
    """Whether rows that are all 1 come from a column of 1s and 2s, and so are all censored."""
    if node.kind != "name" or levels != ("1",):
        return False
    return as_labels(data.whole[node.value]).without_unused().levels == ("1", "2")


def _named_classes(node: Node, levels: tuple[str, ...], event: object) -> Classes:
    never = f'There are no events: the status {node.label} is never "{event}" in the rows in use.'
    place = event_place(event, levels, never)
    return (*levels, "")[1 - place], levels[place]


def read_times(formula: Formula, data: Columns, prior: Floats, classes: Classes) -> Times:
    first, last, status = survival_arguments(formula.response)
    start, stop = None, _times(last, data)
    if first is None:
        stop = _tied(stop)
    else:
        start, stop = np.split(_tied(np.r_[_times(first, data), stop]), 2)
        if (faulty := stop <= start).any():
            raise ShortlistError(
                f"The stop time {last.label} ({stop[faulty][0]:g}) is not after the start time "
                f"{first.label} ({start[faulty][0]:g}) in {data.first(faulty)}. Correct that row; "
                "if both fell on one day, add half a day to the stop."
            )
    codes = known_codes(status, data, classes, role="The status ")
    compared = status.kind != "name" and classes == LOGICAL_LEVELS
    event = status.label if compared else f"{status.label} = {classes[1]}"
    times = Times(codes.astype(float), prior, prior, event=event, start=start, stop=stop)
    return replace(times, strata=strata_of(formula, data))


def _times(node: Node, data: Columns) -> Floats:
    evaluator = Evaluator(data, {}, whole=True)
    times = evaluator.finite(evaluator.numbers(node, node), node)
    if (faulty := times < 0).any():
        raise ShortlistError(
            f"The time {node.label} is {times[faulty][0]:g} in {data.first(faulty)}. A time counts "
            "from the start of follow-up, and cannot be negative. Correct that row."
        )
    return times


def _tied(times: Floats) -> Floats:
    """Times that were worked out, as 0.3 - 0.1 is, must tie with their equals."""
    found, place = np.unique(times, return_inverse=True)
    new = np.diff(found, prepend=-np.inf) > ROUNDING * found.max(initial=0)
    return found[new][new.cumsum() - 1][place]
