"""Matching labels to a factor's known levels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Ints
from shortlist.data.columns import MISSING, Labels
from shortlist.data.levels import level_key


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
