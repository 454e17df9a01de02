"""Sorting, cutting and joining lists of fitted models, with the one rule for ties."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.subsets import Models

TIE = 1e-11  # accurate scores this close, relatively, differ by rounding alone

Rows = TypeVar("Rows", bound=tuple[Any, ...])  # a named tuple of arrays, with a row for each model


def rows_of(models: Rows, rows: Ints | Flags | slice) -> Rows:
    kind: Any = type(models)
    return kind(*[field[rows] for field in models])


def joined(parts: Sequence[Rows]) -> Rows:
    kind: Any = type(parts[0])
    return kind(*map(np.concatenate, zip(*parts, strict=True)))


def distinct(models: Rows) -> Rows:
    """The first row of each model. The first field says which terms are inside."""
    packed = np.packbits(models[0], axis=1)
    if not packed.size:
        return rows_of(models, slice(1))
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel().tolist()
    first = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
    return rows_of(models, np.sort(np.fromiter(first.values(), np.int64)))


def ranks(
    inside: Flags, size: Ints, score: Floats, rounding: Floats, top: int | None
) -> tuple[Ints, Ints]:
    """The rows of the `top` best models, or of the best of each size; and whom each ties with.

    Scores that differ by `rounding` tie. The model with fewer terms then goes first, and then the
    one with earlier terms.
    """
    order = np.lexsort((score, size) if top is None else (score,))
    leads = np.ones(len(order), np.bool_)
    leads[1:] = np.abs(np.diff(score[order])) > rounding[order[1:]]
    leader = order
    if not leads.all():
        if top is None:
            leads[1:] |= np.diff(size[order]) > 0
        group, terms = np.cumsum(leads) - 1, inside[order]
        lateness = np.packbits(~terms, axis=1).T[::-1]
        leader = order[leads][group]
        order = order[np.lexsort((*lateness, terms.sum(axis=1), group))]
    kept = np.unique(size[order], return_index=True)[1] if top is None else slice(top)
    return order[kept], leader[kept]


def best_rows(models: Models, scores: Floats, top: int | None) -> Models:
    """Best first, or the best of each size, without those whose score is undefined."""
    models, scores = rows_of(models, np.isfinite(scores)), scores[np.isfinite(scores)]
    return rows_of(models, ranks(models.inside, models.size, scores, TIE * abs(scores), top)[0])


def best_of_each_size(models: Models, largest: int) -> Models:
    return best_rows(models, np.where(models.size <= largest, models.loss, np.inf), None)
