"""Sorting, cutting and joining lists of fitted models."""

from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.subsets import Models


def rows_of(models: Models, rows: Ints | Flags | slice) -> Models:
    return Models._make(field[rows] for field in models)


def joined(parts: Sequence[Models]) -> Models:
    return Models(*(np.concatenate(fields) for fields in zip(*parts, strict=True)))


def distinct(models: Models) -> Models:
    first = {terms.tobytes(): row for row, terms in reversed(list(enumerate(models.inside)))}
    return rows_of(models, np.array(sorted(first.values()), np.int64))


def best_rows(models: Models, scores: Floats, top: int) -> Models:
    """Best first, without those whose score is undefined."""
    order = np.argsort(scores, kind="stable")[:top]
    return rows_of(models, order[np.isfinite(scores[order])])


def best_of_each_size(models: Models, largest: int) -> Models:
    order = np.lexsort((models.loss, models.size))
    sizes, first = np.unique(models.size[order], return_index=True)
    return rows_of(models, order[first[sizes <= largest]])
