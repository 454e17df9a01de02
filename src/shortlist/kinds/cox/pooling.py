"""Keeping single rows out of the tables that a saved model holds.

From one event time to the next, a sum over the rows at risk changes by the row that left. So a
table of the predictors' means among them would spell out that row. Such tables are exact only after
each pool of several events, and in between they follow the baseline hazard.
"""

from itertools import pairwise

import numpy as np

from shortlist.arrays import Floats, Ints

LEAST_POOL = 5  # events


def pooled(values: Floats, log_hazard: Floats, edges: Ints, events: Ints | None = None) -> Floats:
    """`values` are by knot, and are running means that weigh each time by its rise in the hazard.

    `events` counts those of the stratum up to each knot. By default, a knot is taken as one.
    """
    before, after = _pool_ends(edges, events)
    earlier = np.where(before < 0, -np.inf, log_hazard[before])
    with np.errstate(invalid="ignore", divide="ignore"):
        share = np.expm1(earlier - log_hazard) / np.expm1(earlier - log_hazard[after])
    share = np.nan_to_num(share, nan=1).clip(0, 1)[:, None]
    return share * values[after] + (1 - share) * values[before]


def _pool_ends(edges: Ints, events: Ints | None) -> tuple[Ints, Ints]:
    """For each knot, the last of the pool before it (-1 if none), and the last of its own."""
    before, after = np.zeros((2, edges[-1]), np.int64)
    for start, end in pairwise(edges.tolist()):
        counts = range(1, end - start + 1) if events is None else events[start:end].tolist()
        first, passed = start, 0
        for knot, count in enumerate(counts, start):
            if knot == end - 1 or min(count - passed, counts[-1] - count) >= LEAST_POOL:
                before[first : knot + 1] = first - 1 if first > start else -1
                after[first : knot + 1] = knot
                first, passed = knot + 1, count
    return before, after
