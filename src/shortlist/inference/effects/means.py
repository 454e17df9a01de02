"""Standardised differences between two groups' means."""

from typing import NamedTuple

import numpy as np
from scipy.special import poch

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.effects.groups import Groups
from shortlist.inference.effects.noncentral import t_limits


class Pair(NamedTuple):
    d: float  # the difference of means, in pooled standard deviations
    size: float  # n₁n₂/(n₁ + n₂), or the number of pairs
    df: float

    @property
    def t(self) -> float:
        return float(self.d * np.sqrt(self.size))

    @property
    def unbiasing(self) -> float:
        """Hedges' exact factor, Γ(ν/2) / (√(ν/2) Γ((ν − 1)/2))."""
        return float(poch((self.df - 1) / 2, 0.5) / np.sqrt(self.df / 2))

    def d_with_limits(self, level: float, factor: float = 1.0) -> tuple[float, float, float]:
        low, high = np.array(t_limits(self.t, self.df, level)) / np.sqrt(self.size)
        return self.d * factor, low * factor, high * factor


def pair_with_reference(design: Design, groups: Groups) -> list[Pair]:
    """Each later level against the first, with the standard deviation of those two alone."""
    counts = groups.totals(np.ones(design.n))
    y = design.y - design.y[0]  # a large common part would cost digits
    means = groups.totals(y) / counts
    squares = groups.totals((y - means[groups.codes]) ** 2)
    pairs = []
    for place, level in enumerate(groups.levels[1:], 1):
        df, difference = counts[0] + counts[place] - 2, means[place] - means[0]
        deviation = np.sqrt((squares[0] + squares[place]) / max(df, 1))
        if df < 2 or deviation <= 1e-13 * max(abs(means[0]), abs(means[place])):
            fault = "are too few rows" if df < 2 else "is no variation"
            raise ShortlistError(
                f'There {fault} within the groups "{groups.levels[0]}" and "{level}" of '
                f"{groups.name} to tell the spread of {design.formula.response.label}. "
                "The two need four rows or more between them, with differing values."
            )
        size = counts[0] * counts[place] / (counts[0] + counts[place])
        pairs.append(Pair(float(difference / deviation), float(size), float(df)))
    return pairs


def pair_within_subjects(design: Design, groups: Groups) -> list[Pair]:
    """Each later level against the first, in the subjects (the clusters) that have both."""
    subjects, name = design.clusters, design.origin.cluster
    assert subjects is not None
    cells = subjects.codes * len(groups.levels) + groups.codes
    if (again := np.bincount(cells)[cells] > 1).any():
        raise ShortlistError(
            f'{name} "{subjects.levels[subjects.codes[again][0]]}" has several rows at one level '
            f"of {groups.name}, first in {design.data.first(again)}. Average them, or use fit with "
            f"(1 | {name})."
        )
    wide = np.full((len(subjects.levels), len(groups.levels)), np.nan)
    wide[subjects.codes, groups.codes] = design.y
    pairs = []
    for level, differences in zip(groups.levels[1:], (wide[:, 1:] - wide[:, :1]).T, strict=True):
        both = differences[~np.isnan(differences)]
        if len(both) < 3 or both.std() <= 1e-13 * np.abs(design.y).max():
            raise ShortlistError(
                f'A paired d needs three or more of {name} at both "{groups.levels[0]}" and '
                f'"{level}", whose differences vary. There are {len(both)}.'
            )
        pairs.append(Pair(float(both.mean() / both.std(ddof=1)), len(both), len(both) - 1))
    return pairs
