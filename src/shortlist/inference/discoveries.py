"""Which effects are clear: the one rule behind every sentence that names an effect."""

from collections.abc import Iterable

import numpy as np

from shortlist.arrays import Flags, Floats, Ints

FALSE_DISCOVERY_RATE = 0.05


def clear_effects(p_values: Floats, owner: Ints, kept: Iterable[int] = ()) -> Flags:
    """By coefficient. A kept term was named beforehand, so it is judged apart from the others.

    `owner` holds each coefficient's term, and is negative for an intercept, which is no effect.
    """
    kept, clear = list(kept), np.zeros(len(owner), bool)
    searched = (owner >= 0) & ~np.isin(owner, kept)
    for together in (searched, *(owner == term for term in kept)):
        tested = together & ~np.isnan(p_values)
        clear[tested] = _discoveries(p_values[tested])
    return clear


def _discoveries(p_values: Floats) -> Flags:
    """Benjamini and Hochberg's step-up rule."""
    ordered = np.sort(p_values)
    passing = ordered * len(ordered) <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1)
    return p_values <= ordered[passing].max(initial=-1.0)
