"""Frequency tables, whose rows are cells and whose weights count individuals.

Holding out a cell of events would leave its twin of non-events alone to train on, so such a table
is split and drawn by individual.
"""

from dataclasses import replace

import numpy as np

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.families.family import fractional
from shortlist.splits.scheme import Scheme

MOST_INDIVIDUALS = 2_000_000
NOTE = "The weights count individuals, so resampling treats each individual as a row."


def is_frequency_table(design: Design) -> bool:
    """Whether most of a binary response's weight is in rows with a twin of the other outcome."""
    weights = design.unequal_weights
    if not design.response.classes or design.clusters is not None or weights is None:
        return False
    if fractional(weights).any():
        return False
    pattern = np.unique(design.x, axis=0, return_inverse=True)[1].ravel()
    share = np.bincount(pattern, design.y) / np.bincount(pattern)
    return bool(weights @ ((share > 0) & (share < 1))[pattern] > weights.sum() / 2)


def by_individual(design: Design) -> Design:
    """With a row of weight 1 for each individual."""
    count = round(design.weights.sum())
    if count > MOST_INDIVIDUALS:
        raise ShortlistError(
            f"The weights count {count:,} individuals, and resampling them is limited to "
            f"{MOST_INDIVIDUALS:,}. Validate on a test table, or with your own folds."
        )
    rows = design.take(np.repeat(np.arange(design.n), design.weights.round().astype(np.int64)))
    response = replace(rows.response, weights=np.ones(count), trials=np.ones(count))
    notes = (*design.notes, NOTE)
    return replace(rows, response=response, notes=notes, individuals=np.arange(count))


def needs_individuals(design: Design, scheme: Scheme | None) -> bool:
    return (scheme is None or scheme.splits_rows) and is_frequency_table(design)


def as_resampled(design: Design, scheme: Scheme | None = None) -> Design:
    """The design whose rows a scheme splits, or without one, that a bootstrap draws."""
    return by_individual(design) if needs_individuals(design, scheme) else design
