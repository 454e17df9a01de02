"""Columns that are nearly all zeros, as those of a factor with many levels are.

In a wide model their part of a Newton step is made from their other entries alone.
"""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import subroutine

SPARSE_SHARE = 0.05  # of the rows
WIDE = 24  # columns; in a narrower model, plain loops are as quick


class Entries(NamedTuple):
    """Those of the sparse columns that are not 0, in the order of the rows."""

    sparse: Flags  # by column
    rows: Ints
    columns: Ints
    values: Floats
    overlap: int  # the most that one row has

    @classmethod
    def none(cls, width: int) -> "Entries":
        return cls(np.zeros(width, bool), np.zeros(0, int), np.zeros(0, int), np.zeros(0), 0)

    @classmethod
    def of(cls, x: Floats) -> "Entries":
        """`x` has a column of the design in each of its rows."""
        if len(x) < WIDE:
            return cls.none(len(x))
        filled = x != 0
        sparse = np.count_nonzero(filled, axis=1) <= SPARSE_SHARE * x.shape[1]
        if sparse.sum() < WIDE:
            return cls.none(len(x))
        rows, among = np.nonzero(filled[sparse].T)
        columns, overlap = np.flatnonzero(sparse)[among], int(np.bincount(rows).max(initial=0))
        return cls(sparse, rows.copy(), columns, x[columns, rows], overlap)


@subroutine
def set_apart(entries: Entries, columns: Ints, dense: Ints, place: Ints) -> int:
    """Lists a model's `dense` columns and counts them. Gives each column its `place`, or -1."""
    count = 0
    for column in range(len(place)):
        place[column] = -1
    for j in range(len(columns)):
        place[columns[j]], dense[count] = j, columns[j]
        count += len(columns) < WIDE or not entries.sparse[columns[j]]
    return count


@subroutine
def add_predictions(entries: Entries, place: Ints, beta: Floats, eta: Floats) -> None:
    for e in range(len(entries.rows)):
        j = place[entries.columns[e]]
        if j >= 0:
            eta[entries.rows[e]] += beta[j] * entries.values[e]


@subroutine
def add_slopes(entries: Entries, place: Ints, scores: Floats, slopes: Floats) -> None:
    for e in range(len(entries.rows)):
        j = place[entries.columns[e]]
        if j >= 0:
            slopes[j] += scores[entries.rows[e]] * entries.values[e]


@subroutine
def widen_products(
    entries: Entries, x: Floats, columns: Ints, dense: Ints, place: Ints, w: Floats, out: Floats
) -> None:
    """Turns the lower triangle of X'WX in the `dense` columns into that in all the `columns`."""
    a = len(dense) - 1
    for j in range(len(columns) - 1, -1, -1):  # from the back, since entries only move that way
        b, own = a, not entries.sparse[columns[j]]
        for k in range(j, -1, -1):
            moved = own and not entries.sparse[columns[k]]
            out[j, k] = out[a, b] if moved else 0.0
            b -= moved
        a -= own
    first = 0  # of the row's entries
    for e in range(len(entries.rows)):
        row, j = entries.rows[e], place[entries.columns[e]]
        first = first if entries.rows[first] == row else e
        if j >= 0:
            weighted = w[row] * entries.values[e]
            for a in range(len(dense)):
                k = place[dense[a]]
                out[j if j > k else k, k if j > k else j] += weighted * x[dense[a], row]
            for other in range(first, e + 1):
                k = place[entries.columns[other]]
                if k >= 0:
                    out[j, k] += weighted * entries.values[other]
