"""Fits given models by Householder reflections, which stay accurate on any data."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.gaussian.problem import Reduced
from shortlist.kernels.vectors import add_multiple, copy, dot
from shortlist.runtime.progress import checkpoint

FLOPS_PER_CALL = 2e8  # between returns to Python, where Ctrl-C is noticed


class Fits(NamedTuple):
    size: Ints
    rss: Floats
    kept: Flags  # models by columns: in the model, and not redundant there


@subroutine
def triangulate(
    columns: Floats, tolerance: Floats, owner: Ints, inside: Flags, chosen: Ints, work: Floats
) -> tuple[int, float]:
    """One model's rank and RSS.

    Leaves its kept columns listed in `chosen`, and their triangular factor in `work`, a column to
    a row, with y after them.
    """
    response, length = len(owner), columns.shape[1]
    count = 0
    for column in range(response + 1):
        if column == response or owner[column] < 0 or inside[owner[column]]:
            chosen[count] = column
            copy(work[count], columns[column], length)
            count += 1
    rank, squares = 0, 0.0
    for j in range(count):
        column = chosen[j]
        tail, reach = work[j, rank:], min(column + 1, length) - rank
        squares = dot(tail, tail, reach)
        norm = np.sqrt(squares)
        keeping = column < response and norm > tolerance[column]
        if keeping:
            diagonal = -norm if tail[0] > 0 else norm
            tail[0] -= diagonal
            factor = 1 / (diagonal * tail[0])
            for k in range(j + 1, count):
                later = work[k, rank:]
                add_multiple(later, factor * dot(tail, later, reach), tail, reach)
            tail[0] = diagonal
        if rank < j:
            chosen[rank] = column
            copy(work[rank], work[j], length)
        rank += keeping
    return rank, squares


@kernel
def _fit_each(
    columns: Floats,
    tolerance: Floats,
    owner: Ints,
    inside: Flags,
    chosen: Ints,
    work: Floats,
    fits: Fits,
) -> None:
    for model in range(len(inside)):
        rank, rss = triangulate(columns, tolerance, owner, inside[model], chosen, work)
        fits.size[model], fits.rss[model] = rank, rss
        for j in range(rank):
            fits.kept[model, chosen[j]] = True


def fit(problem: Reduced, inside: Flags) -> Fits:
    """Fit each row of `inside` (models by terms)."""
    inside = np.array(inside, np.bool_, order="C")
    count, (width, length) = len(inside), problem.columns.shape
    size, rss = np.empty(count, np.int64), np.empty(count)
    kept = np.zeros((count, width - 1), np.bool_)
    chosen, work = np.empty(width, np.int64), np.empty((width, length))
    widest = width
    if count * width**2 * length > FLOPS_PER_CALL:
        widest = int((inside @ np.diff(problem.starts)).max()) + 2
    step = max(1, int(FLOPS_PER_CALL / (widest**2 * length)))
    for start in range(0, count, step):
        checkpoint()
        part = slice(start, start + step)
        fits = Fits(size[part], rss[part], kept[part])
        owner = problem.space.owner
        _fit_each(problem.columns, problem.tolerance, owner, inside[part], chosen, work, fits)
    return Fits(size - problem.base, np.maximum(rss, problem.floor), kept)
