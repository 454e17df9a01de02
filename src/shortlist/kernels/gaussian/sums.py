"""Weighted averages over sets of models, and how those of two sets combine."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.gaussian.problem import Problem
from shortlist.kernels.subsets import Moments

HELD, MEAN, SQUARES = range(3)  # a column's tally, over the models that hold it


class Sums(NamedTuple):
    """Variances are kept about the mean, as raw squares would cancel in a near-perfect fit."""

    best: float  # the lowest score in the set
    weight: float  # of the set, with that of its best model as 1
    importance: Floats
    mean: Floats
    variance: Floats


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


def merged(parts: list[Sums], rows: int) -> Sums:
    """The sums over the union of disjoint sets."""
    parts = [part for part in parts if part.weight > 0] or parts[:1]
    return parts[0] if len(parts) == 1 else pooled(rows, *map(np.array, zip(*parts, strict=True)))


def pooled(
    rows: int, best: Floats, weight: Floats, importance: Floats, means: Floats, variances: Floats
) -> Sums:
    """The same, from the fields of `Sums` with a row for each set."""
    weights = weight * (best.min() / best) ** (rows / 2)
    shares = (weights / (weights.sum() or 1.0))[:, None]
    mean = (shares * means).sum(axis=0)
    variance = (shares * (variances + (means - mean) ** 2)).sum(axis=0)
    return Sums(best.min(), weights.sum(), (shares * importance).sum(axis=0), mean, variance)


def as_moments(problem: Problem, sums: Sums) -> Moments:
    """Back on the scale of the data."""
    units = problem.coefficient_units
    return Moments(
        best_weight=1 / sums.weight,
        importance=np.where(problem.space.keep, 1.0, np.minimum(sums.importance, 1.0)),
        mean=sums.mean * units,
        variance=sums.variance * units**2,
        infinite=np.zeros((2, len(units))),
    )
