"""Least squares on a triangular factor, with redundant columns set aside in order."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Flags, Floats
from shortlist.kernels.reduce import CENTRED_TOLERANCE, UNCENTRED_TOLERANCE


class Solution(NamedTuple):
    coefficients: Floats  # 0 for a redundant column
    rss: float
    active: Flags  # the columns that are not redundant
    root: Floats  # columns by rank: root @ root.T is the inverse Gram matrix of the active ones
    entangled: Flags  # the columns that take part in a redundancy, on either side


def solve(factor: Floats, intercept: bool, allowed: Flags | None = None) -> Solution:
    """The fit of a triangular factor's last column on the `allowed` ones among the others."""
    count = factor.shape[1] - 1
    lengths = np.linalg.norm(factor[:, :-1], axis=0)
    centred = np.linalg.norm(factor[int(intercept) :, :-1], axis=0)
    least = np.maximum(CENTRED_TOLERANCE * centred, UNCENTRED_TOLERANCE * lengths)
    candidates = np.arange(count) if allowed is None else np.flatnonzero(allowed)
    r, kept = _triangular_basis(factor[:, np.append(candidates, count)], least[candidates])
    rank, columns = int(kept.sum()), candidates[kept]

    root, active = np.zeros((count, rank)), np.zeros(count, bool)
    coefficients, active[columns] = np.zeros(count), True
    entangled, spare = ~active, candidates[~kept]
    if rank:
        triangle = r[:rank, :-1][:, kept]
        coefficients[columns] = lapack.dtrtrs(triangle, r[:rank, -1])[0]
        root[columns] = np.triu(lapack.dtrtri(triangle)[0])
    if rank and len(spare):
        shares = np.abs(root @ r[:rank, :-1][:, ~kept]) * lengths[:, None]
        entangled |= (shares > 1e-7 * lengths[spare]).any(axis=1)
    return Solution(coefficients, float(r[rank:, -1] @ r[rank:, -1]), active, root, entangled)


def _triangular_basis(matrix: Floats, least: Floats) -> tuple[Floats, Flags]:
    """The matrix rotated so that its kept columns are triangular, and which those are."""
    r, count = np.triu(lapack.dgeqrf(matrix)[0]), len(least)
    kept = np.zeros(count, bool)
    kept[: len(r)] = np.abs(np.diagonal(r)[:count]) > least[: len(r)]
    if kept.all():
        return r, kept
    rank = int(kept.argmin())
    kept[rank:] = False
    for column in range(rank, count):
        length = np.linalg.norm(r[rank:, column])
        if length > least[column]:
            rest = r[rank : column + 1, column:]  # the rows below hold zeros in this column
            mirror = rest[:, 0].copy()
            mirror[0] += np.copysign(length, mirror[0])
            rest -= np.outer(mirror, mirror @ rest / (length * abs(mirror[0])))
            rest[1:, 0], kept[column], rank = 0.0, True, rank + 1
    return r, kept
