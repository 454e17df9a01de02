"""The vectorised enumeration: all 2^k subsets of k terms, side by side in the last array axis.

Lane l is the model whose terms are the bits of l. Going down, each term doubles the lanes of a Gram
matrix and is eliminated in the new half. Later terms have more lanes but smaller matrices, so a
model costs O(1). Coming back up, back-substitution gives each term's coefficients from the later
ones' means and covariances, and the halves merge again.
"""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.vectors import (
    aligned_rows,
    copy,
    fill,
    least_of,
    less_product,
    multiply,
)

NEGLIGIBLE = 1e-150  # its square is near underflow, where arithmetic is slow
HUGE = 1e300  # stands for the best score of a cube that has no model
PADDING = 8  # rows a power of two apart would compete for the same places in the cache


class Tail(NamedTuple):
    """The terms that vary across lanes."""

    starts: Ints  # of each term's columns; every term has some
    size: Ints  # by lane
    terms: Ints  # by lane: their count, or more than any model has room for if they break a rule


class Heads(NamedTuple):
    """Choices of the other terms, a row each."""

    gram: Floats  # of the tail's columns and y, once the head's are projected out
    size: Ints
    room: Ints
    banned: Ints  # as bits: the tail's terms that cannot join this head


class Totals(NamedTuple):
    """By head. Weights are relative to its best model, and the last three are weighted means."""

    best: Floats
    weight: Floats
    importance: Floats  # by term, as a sum of weights
    noise: Floats  # the residual variance
    mean: Floats
    covariance: Floats  # within and between models


class Work(NamedTuple):
    gram: Floats  # its upper triangle; an eliminated row is divided by its pivot
    covariance: Floats  # its upper triangle
    mean: Floats
    weight: Floats
    noise: Floats
    rss: Floats  # infinite where the model is not admissible
    spare: Floats

    @classmethod
    def of(cls, tail: Tail) -> "Work":
        width, lanes = tail.starts[-1], len(tail.size) + PADDING
        shapes = (width + 1, width + 1), (width, width), (width,), (), (), (), (2,)
        return cls(*(aligned_rows(*shape, lanes) for shape in shapes))


@subroutine
def _eliminate(gram: Floats, column: int, source: int, half: int, share: Floats) -> None:
    """Fill the upper half with the models of the lanes from `source` on, plus one column."""
    pivot, inverse = gram[column, column, source:], gram[column, column, half:]
    copy(inverse, pivot, half)
    for lane in range(half):
        inverse[lane] = 1 / inverse[lane]
    for i in range(column + 1, len(gram)):
        multiply(share, gram[column, i, source:], inverse, half)
        for j in range(i, len(gram)):
            less_product(
                gram[i, j, half:], gram[i, j, source:], share, gram[column, j, source:], half
            )
        copy(gram[column, i, half:], share, half)


@subroutine
def _substitute(work: Work, column: int, half: int) -> None:
    """A column's mean and covariances: from later columns in the upper half, and 0 in the lower."""
    row, mean, covariance, width = work.gram[column], work.mean, work.covariance, len(work.mean)
    its_mean = mean[column, half:]
    fill(mean[column], 0.0, half)
    copy(its_mean, row[width, half:], half)
    for j in range(width - 1, column - 1, -1):
        entry = covariance[column, j, half:]
        fill(covariance[column, j], 0.0, 2 * half)
        if j > column:
            less_product(its_mean, its_mean, row[j, half:], mean[j, half:], half)
        else:
            multiply(entry, work.noise[half:], row[column, half:], half)
        for i in range(column + 1, width):
            less_product(entry, entry, row[i, half:], covariance[min(i, j), max(i, j), half:], half)


@subroutine
def _merge(work: Work, first: int, half: int) -> float:
    """Fold the upper half into the lower, from column `first` on. Returns the former's weight."""
    lower, upper, weight, noise, total = work.spare[0], work.spare[1], work.weight, work.noise, 0.0
    its_weight, its_noise = weight[half:], noise[half:]
    for lane in range(half):
        total += its_weight[lane]
        both = weight[lane] + its_weight[lane]
        inverse = 1 / both if both > 1 / HUGE else 0.0
        lower[lane], upper[lane], weight[lane] = (
            weight[lane] * inverse,
            its_weight[lane] * inverse,
            both,
        )
    for lane in range(half):
        noise[lane] = lower[lane] * noise[lane] + upper[lane] * its_noise[lane]
    for i in range(len(work.mean) - 1, first - 1, -1):
        mean, gap = work.mean[i], work.mean[i, half:]
        for lane in range(half):
            without, within = mean[lane], gap[lane]
            mean[lane], gap[lane] = lower[lane] * without + upper[lane] * within, within - without
        for j in range(i, len(work.mean)):
            low, high, other = (
                work.covariance[i, j],
                work.covariance[i, j, half:],
                work.mean[j, half:],
            )
            for lane in range(half):
                between = lower[lane] * gap[lane] * other[lane]
                low[lane] = lower[lane] * low[lane] + upper[lane] * (high[lane] + between)
    return total


@subroutine
def _squared(ratio: float) -> float:
    ratio = ratio if ratio > NEGLIGIBLE else 0.0
    return ratio * ratio


@subroutine
def _weigh(scores: Floats, best: float, rows: int, weight: Floats, lanes: int) -> None:
    """Set weight = (best / score) ** (rows / 2) by repeated squaring, which vectorises."""
    for lane in range(lanes):
        scores[lane] = best / scores[lane]
        weight[lane] = 1.0
    for lane in range(lanes if rows % 2 else 0):
        weight[lane] = np.sqrt(scores[lane])
    power = rows // 2
    while power:  # three binary digits a pass
        for lane in range(lanes):
            once = scores[lane]
            twice = _squared(once)
            four_times = _squared(twice)
            part = (once if power & 1 else 1.0) * (twice if power & 2 else 1.0)
            weight[lane] *= part * (four_times if power & 4 else 1.0)
            scores[lane] = _squared(four_times)
        power >>= 3


@subroutine
def _score(
    tail: Tail, banned: int, room: int, scale: Floats, per_freedom: Floats, work: Work
) -> float:
    """Fill in each lane's RSS and noise, and its score in `spare`. Returns the best score."""
    fitted, rss, scores = work.gram[-1, -1], work.rss, work.spare[0]
    for lane in range(len(tail.size)):
        rss[lane] = np.inf if (lane & banned > 0) | (tail.terms[lane] > room) else fitted[lane]
    for lane in range(len(tail.size)):
        size = np.uint64(tail.size[lane])  # unsigned, so never tested for a negative index
        work.noise[lane], scores[lane] = fitted[lane] * per_freedom[size], rss[lane] * scale[size]
    span = len(tail.size)
    copy(work.weight, scores, span)
    while span > 1:  # a knockout, since a running minimum does not vectorise
        span //= 2
        least_of(work.weight, work.weight, work.weight[span:], 0.0, span)
    return min(HUGE, work.weight[0])


@kernel
def sum_lanes(
    tail: Tail,
    heads: Heads,
    scale: Floats,
    per_freedom: Floats,
    rows: int,
    work: Work,
    totals: Totals,
    first: int,
    wanted: float,
) -> int:
    """Fill `totals` from the `first` head on. Returns the last head done.

    Stops after a head with a score under `wanted`, leaving its models' RSS in `work`. By size,
    `per_freedom` is 1 over the residual degrees of freedom.
    """
    gram, starts, width = work.gram, tail.starts, len(work.mean)
    for head in range(first, len(heads.size)):
        for i in range(width + 1):
            for j in range(i, width + 1):
                gram[i, j, 0] = heads.gram[head, i, j]
        for term in range(len(starts) - 1):
            half = 1 << term
            for column in range(starts[term], starts[term + 1]):
                source = 0 if column == starts[term] else half
                _eliminate(gram, column, source, half, work.spare[0])

        size = heads.size[head]
        best = _score(
            tail, heads.banned[head], heads.room[head], scale[size:], per_freedom[size:], work
        )
        _weigh(work.spare[0], best, rows, work.weight, len(tail.size))

        for term in range(len(starts) - 2, -1, -1):
            for column in range(starts[term + 1] - 1, starts[term] - 1, -1):
                _substitute(work, column, 1 << term)
            totals.importance[head, term] = _merge(work, starts[term], 1 << term)
        totals.best[head], totals.weight[head] = best, work.weight[0]
        totals.noise[head] = work.noise[0]
        for i in range(width):
            totals.mean[head, i] = work.mean[i, 0]
            for j in range(width):
                totals.covariance[head, i, j] = work.covariance[min(i, j), max(i, j), 0]
        if best < wanted:
            return head
    return len(heads.size) - 1
