"""Right and wrong calls of an outcome."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.design.design import Design
from shortlist.errors import ShortlistError


def confusion(design: Design, chances: Floats, threshold: float) -> pd.DataFrame:
    """A chance at or above the threshold predicts the event. Each trial counts."""
    if not design.response.proportions:
        raise ShortlistError(
            f"A confusion table needs a binary response, and this is a {design.reader.name} model."
        )
    events, others = design.weights * design.y, design.weights * (1 - design.y)
    called = chances >= threshold
    hits, misses = events[called].sum(), events[~called].sum()
    false_alarms, rejections = others[called].sum(), others[~called].sum()
    counts = np.array([hits, false_alarms, misses, rejections])
    names = ["true_positives", "false_positives", "false_negatives", "true_negatives"]
    whole = np.allclose(counts, counts.round(), rtol=0, atol=1e-6)
    return pd.DataFrame(
        [
            {
                "threshold": threshold,
                **dict(zip(names, counts.round().astype(int) if whole else counts, strict=True)),
                "accuracy": (hits + rejections) / counts.sum(),
                "sensitivity": hits / events.sum(),
                "specificity": rejections / others.sum(),
                "false_positive_rate": false_alarms / others.sum(),
                "false_negative_rate": misses / events.sum(),
            }
        ]
    )


def outcome_counts(observed: Floats, chances: Floats, weights: Floats) -> Floats:
    """By the outcome that was observed, and by the likeliest."""
    counts = np.zeros((chances.shape[1],) * 2)
    np.add.at(counts, (observed.astype(np.int64), chances.argmax(axis=1)), weights)
    return counts


def cross_table(counts: Floats, outcomes: Sequence[str]) -> pd.DataFrame:
    whole = np.allclose(counts, counts.round())
    table = pd.DataFrame(
        counts.round().astype(np.int64) if whole else counts,
        columns=[f"predicted[{outcome}]" for outcome in outcomes],
    )
    table.insert(0, "observed", list(outcomes))
    return table
