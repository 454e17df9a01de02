"""Matching labels to a factor's known levels, and TRUE and FALSE as levels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Column, Labels
from shortlist.data.levels import alphabetical, level_key
from shortlist.design.nodes import Node
from shortlist.errors import ShortlistError, suggestion


def recoded(labels: Labels, levels: Sequence[str]) -> Ints:
    """Each row's place among `levels`, or MISSING. Another spelling counts if it fits only one."""
    if labels.levels == levels:
        return labels.codes
    exact = {level: code for code, level in enumerate(levels)}
    loose: dict[str, int] = {}
    if not exact.keys() >= set(labels.levels):
        keys = [level_key(level) for level in levels]
        uses = Counter(keys)
        loose = {key: code for code, key in enumerate(keys) if uses[key] == 1}
    places = [
        exact[level] if level in exact else loose.get(level_key(level), MISSING)
        for level in labels.levels
    ]
    return np.array([*places, MISSING])[labels.codes]


def find_level(name: str, levels: Sequence[str]) -> int:
    return int(recoded(Labels(np.zeros(1, np.int64), (name,)), levels)[0])


def check_level(name: str, levels: Sequence[str], within: Node) -> None:
    if find_level(name, levels) == MISSING:
        raise ShortlistError(
            f'{within.label} names the level "{name}", which no row in use has. '
            + suggestion(name, levels)
        )


def relabelled(labels: Labels, names: Sequence[str], order: Sequence[str]) -> Labels:
    """With a new name for each level. Levels that get one name merge."""
    place = {level: code for code, level in enumerate(dict.fromkeys(order))}
    return Labels(np.array([*map(place.get, names), MISSING])[labels.codes], tuple(place))


def is_alphabetical(levels: Sequence[str]) -> bool:
    """Whether they stand as plain text does, in an order that nobody chose."""
    return list(levels) == sorted(levels, key=alphabetical)


def logical(flags: Flags, unknown: Flags | bool = False) -> Labels:
    return Labels(np.where(unknown, MISSING, flags).astype(np.int64, copy=False), LOGICAL_LEVELS)


def is_logical(column: Column) -> bool:
    return isinstance(column, Labels) and set(column.levels) <= set(LOGICAL_LEVELS)


def holds_words(column: Column) -> bool:
    """Whether it cannot count as numbers, as TRUE and FALSE can."""
    return isinstance(column, Labels) and not is_logical(column)


def as_numbers(column: Column) -> Floats:
    """Of numbers, or of TRUE and FALSE."""
    if not isinstance(column, Labels):
        return column
    return np.array([*(level == "TRUE" for level in column.levels), np.nan])[column.codes]
