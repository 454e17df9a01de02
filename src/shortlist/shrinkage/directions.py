"""For each term, what is left of its columns once the other terms are taken out.

With few rows, least squares would leave little or nothing. So a light ridge takes the other terms
out, which one decomposition does for all, and only those that it leaves alike go out in full.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from shortlist.arrays import Flags, Floats, Ints
from shortlist.runtime.progress import checkpoint
from shortlist.shrinkage.problem import CELLS_AT_ONCE

# The ridge, as a share of a column's sum of squares, at so many columns a row. While the rows can
# tell a term from a sum of many others, a heavier one would credit it with their effects.
COLUMNS_A_ROW, RIDGES = (1, 2), (0.03, 0.3)  # shares of a column's sum of squares, at those widths
ALIKE = 0.25  # the correlation after the ridge, from which another term is taken out in full
MOST_ALIKE = 0.25  # columns, as a share of the rows
NOTHING_LEFT = 1e-6  # of a column's length


def directions(columns: Floats, edges: Ints, penalised: Flags) -> Floats:
    """Rows by columns. Zero for a term that others repeat, whose effect the data cannot tell."""
    span = _span(columns[:, ~penalised])
    whitener = _whitener(columns[:, penalised] - span @ (span.T @ columns[:, penalised]))
    white = whitener @ columns
    left = white - span @ (span.T @ white)
    for start, end in pairwise(edges):
        if not penalised[start]:
            others = ~penalised
            others[start:end] = False
            left[:, start:end] = _beyond(white[:, start:end], white[:, others])
    for own, alike in list(_alike(left, edges, penalised)):
        others = np.r_[alike, np.setdiff1d(np.flatnonzero(~penalised), own)]
        left[:, own] = _beyond(white[:, own], white[:, others])
    for start, end in pairwise(edges):
        least = np.linalg.svd(left[:, start:end], compute_uv=False)[-1]
        if least < NOTHING_LEFT * np.linalg.norm(white[:, start:end]):
            left[:, start:end] = 0.0
    return whitener @ left


def _whitener(columns: Floats) -> Floats:
    values, axes = np.linalg.eigh(columns @ columns.T)
    rows, count = columns.shape
    ridge = np.interp(count / rows, COLUMNS_A_ROW, RIDGES) * values.sum() / max(count, 1) or 1.0
    return axes / np.sqrt(1 + np.maximum(values, 0) / ridge) @ axes.T


def _alike(columns: Floats, edges: Ints, penalised: Flags) -> Iterator[tuple[Ints, Ints]]:
    """Each term's columns and those of its closest penalised terms, if it has any."""
    starts, widths = edges[:-1], np.diff(edges)
    owned = np.split(np.arange(edges[-1]), edges[1:-1])
    sizes = np.array([np.linalg.norm(columns[:, own].T @ columns[:, own]) for own in owned])
    sizes[sizes == 0] = np.inf
    by_chance = -ndtri(1 / max(len(starts), 2)) / np.sqrt(len(columns))  # about two terms pass it
    least = max(ALIKE, by_chance) ** 2
    step = 1 + CELLS_AT_ONCE // (edges[-1] * widths.max())
    for first in range(0, len(starts), step):
        checkpoint()
        part = edges[first : first + step + 1]
        squares = (columns[:, part[0] : part[-1]].T @ columns) ** 2
        squares = np.add.reduceat(np.add.reduceat(squares, starts, 1), part[:-1] - part[0], 0)
        for group, row in enumerate(squares / sizes * penalised[starts], first):
            row[group] = 0.0
            close = np.flatnonzero(row > least * sizes[group])
            close = close[np.argsort(-row[close], kind="stable")]
            close = close[np.cumsum(widths[close]) <= MOST_ALIKE * len(columns)]
            if len(close):
                yield owned[group], np.concatenate([owned[other] for other in close])


def _span(columns: Floats) -> Floats:
    vectors, values, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, values > NOTHING_LEFT * values.max(initial=0)]


def _beyond(columns: Floats, others: Floats) -> Floats:
    span = _span(others)
    return columns - span @ (span.T @ columns)
