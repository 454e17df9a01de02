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
from shortlist.kernels.gaussian.vectors import copy

NEGLIGIBLE = 1e-150  # its square is near underflow, where arithmetic is slow
HUGE = 1e300  # stands for the best score of a cube that has no model
PADDING = 8  # rows a power of two apart would compete for the same places in the cache


class Tail(NamedTuple):
    """The terms that vary across lanes."""

    starts: Ints  # of each term's columns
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

    rss: Floats  # by lane; infinite where the model is not admissible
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
    spare: Floats

    @classmethod
    def of(cls, tail: Tail) -> "Work":
        width, lanes = tail.starts[-1], len(tail.size) + PADDING
        shapes = (width + 1, width + 1), (width, width), (width,), (), (), (2,)
        return cls(*(np.empty((*shape, lanes)) for shape in shapes))


@subroutine
def _subtract_product(target: Floats, left: Floats, right: Floats, half: int) -> None:
    """In the upper half of the lanes."""
    target, left, right = target[half:], left[half:], right[half:]
    for lane in range(half):
        target[lane] -= left[lane] * right[lane]


@subroutine
def _eliminate(gram: Floats, column: int, half: int, spare: Floats) -> None:
    """Bring a column into the upper half's models."""
    pivot, share = gram[column, column, half:], spare[half:]
    for lane in range(half):
        pivot[lane] = 1 / pivot[lane]
    for i in range(column + 1, len(gram)):
        entry = gram[column, i, half:]
        for lane in range(half):
            share[lane] = entry[lane] * pivot[lane]
        for j in range(i, len(gram)):
            _subtract_product(gram[i, j], spare, gram[column, j], half)
        copy(entry, share, half)


@subroutine
def _substitute(work: Work, column: int, half: int) -> None:
    """A column's mean and covariances: from later columns in the upper half, and 0 in the lower."""
    row, mean, covariance, width = work.gram[column], work.mean, work.covariance, len(work.mean)
    for lane in range(half):
        mean[column, lane] = 0.0
    copy(mean[column, half:], row[width, half:], half)
    for j in range(width - 1, column - 1, -1):
        entry = covariance[column, j]
        for lane in range(2 * half):
            entry[lane] = 0.0
        if j > column:
            _subtract_product(mean[column], row[j], mean[j], half)
        else:
            own, noise, inverse = entry[half:], work.noise[half:], row[column, half:]
            for lane in range(half):
                own[lane] = noise[lane] * inverse[lane]
        for i in range(column + 1, width):
            _subtract_product(entry, row[i], covariance[min(i, j), max(i, j)], half)


@subroutine
def _merge(work: Work, first: int, half: int) -> float:
    """Fold the upper half into the lower, from column `first` on. Returns the former's weight."""
    lower, upper, weight, noise, total = work.spare[0], work.spare[1], work.weight, work.noise, 0.0
    its_weight, its_noise = weight[half:], noise[half:]
    for lane in range(half):
        total += its_weight[lane]
        both = weight[lane] + its_weight[lane]
        inverse = 1 / both if both > 0 else 0.0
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
def _weigh(scores: Floats, best: float, rows: int, weight: Floats, lanes: int) -> None:
    """Set weight = (best / score) ** (rows / 2) by repeated squaring, which vectorises."""
    for lane in range(lanes):
        scores[lane] = best / scores[lane]
        weight[lane] = np.sqrt(scores[lane]) if rows % 2 else 1.0
    power = rows // 2
    while power:
        for lane in range(lanes):
            ratio = scores[lane] if scores[lane] > NEGLIGIBLE else 0.0
            if power % 2:
                weight[lane] *= ratio
            scores[lane] = ratio * ratio
        power //= 2


@kernel
def sum_lanes(
    tail: Tail,
    heads: Heads,
    scale: Floats,
    per_freedom: Floats,
    rows: int,
    work: Work,
    totals: Totals,
) -> None:
    """Fill `totals`. By size, `per_freedom` is 1 over the residual degrees of freedom."""
    gram, starts, lanes, width = work.gram, tail.starts, len(tail.size), len(work.mean)
    for head in range(len(heads.size)):
        for i in range(width + 1):
            for j in range(i, width + 1):
                gram[i, j, 0] = heads.gram[head, i, j]
        for term in range(len(starts) - 1):
            half = 1 << term
            for i in range(starts[term], width + 1):
                for j in range(i, width + 1):
                    copy(gram[i, j, half:], gram[i, j], half)
            for column in range(starts[term], starts[term + 1]):
                _eliminate(gram, column, half, work.spare[0])

        rss, scores, best = totals.rss[head], work.spare[0], HUGE
        banned, room, smallest = heads.banned[head], heads.room[head], heads.size[head]
        for lane in range(lanes):
            size, fitted = np.uint64(smallest + tail.size[lane]), gram[width, width, lane]
            rss[lane] = np.inf if lane & banned or tail.terms[lane] > room else fitted
            work.noise[lane], scores[lane] = fitted * per_freedom[size], rss[lane] * scale[size]
            if scores[lane] < best:
                best = scores[lane]
        _weigh(scores, best, rows, work.weight, lanes)

        for term in range(len(starts) - 2, -1, -1):
            for column in range(starts[term + 1] - 1, starts[term] - 1, -1):
                _substitute(work, column, 1 << term)
            totals.importance[head, term] = _merge(work, starts[term], 1 << term)
        totals.best[head], totals.weight[head], totals.noise[head] = (
            best,
            work.weight[0],
            work.noise[0],
        )
        for i in range(width):
            totals.mean[head, i] = work.mean[i, 0]
            for j in range(width):
                totals.covariance[head, i, j] = work.covariance[min(i, j), max(i, j), 0]
