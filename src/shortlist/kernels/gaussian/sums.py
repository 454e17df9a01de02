"""Weighted averages over sets of models, and how those of two sets combine."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from shortlist.arrays import Floats
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.gaussian.problem import Reduced
from shortlist.kernels.moments import mixture
from shortlist.kernels.subsets import Moments

HELD, MEAN, SQUARES = range(3)  # a column's tally, over the models that hold it


class Sums(NamedTuple):
    """Variances are kept about the mean, as raw squares would cancel in a near-perfect fit."""

    best: float  # the lowest score in the set
    weight: float  # of the set, with that of its best model as 1
    importance: Floats
    mean: Floats
    variance: Floats


@register_jitable(error_model="numpy")
def odds(score: Any, rival: Any, rows: int, variance: float) -> Any:
    """A model's weight against a rival's. `variance` is 0 unless it is known."""
    return np.exp((rival - score) / (2 * variance)) if variance else (rival / score) ** (rows / 2)


@subroutine
def noise(rss: float, rank: int, rows: int, variance: float) -> float:
    return variance if variance else rss / max(rows - rank, 1)


@subroutine
def tally(sums: Floats, weight: float, coefficient: float, variance: float) -> None:
    """Add one model to a column's running mean and squares about it (Welford's method)."""
    held, gap = sums[HELD], coefficient - sums[MEAN]
    step = gap * (weight / (held + weight))
    sums[HELD] = held + weight
    sums[MEAN] += step
    sums[SQUARES] += held * step * gap + weight * variance


def from_tallies(best: float, weight: float, by_term: Floats, by_column: Floats) -> Sums:
    """A model that lacks a column counts as a coefficient of 0."""
    held, mean, squares = by_column.T
    total = weight or 1.0
    share = held / total
    variance = squares / total + share * np.maximum(1 - share, 0) * mean**2
    return Sums(best, weight, by_term / total, share * mean, variance)


def merged(parts: list[Sums], problem: Reduced) -> Sums:
    """The sums over the union of disjoint sets."""
    parts = [part for part in parts if part.weight > 0] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return pooled(problem, *map(np.array, zip(*parts, strict=True)))


def pooled(
    problem: Reduced,
    best: Floats,
    weight: Floats,
    importance: Floats,
    means: Floats,
    variances: Floats,
) -> Sums:
    """The same, from the fields of `Sums` with a row for each set."""
    weights = weight * odds(best, best.min(), problem.rows, problem.variance)
    total, (_, mean, variance) = weights.sum(), mixture(weights[:, None], means, variances)
    importance = (weights[:, None] * importance).sum(axis=0) / (total or 1.0)
    return Sums(best.min(), total, importance, mean, variance)


def as_moments(problem: Reduced, sums: Sums) -> Moments:
    """Back on the scale of the data."""
    units = problem.coefficient_units
    return Moments(
        best_weight=1 / sums.weight,
        importance=np.where(problem.space.keep, 1.0, np.minimum(sums.importance, 1.0)),
        mean=sums.mean * units,
        variance=sums.variance * units**2,
        infinite=np.zeros((2, len(units))),
    )
