"""Rows that belong together: clusters, strata, and the groups of random effects."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.design.design import Design
from shortlist.design.structure import groups_of
from shortlist.design.terms import Term

LEAST_REPEATS = 4  # rows that agree with their group, before a column is taken to be the group's


@dataclass(frozen=True, eq=False)
class Grouping:
    codes: Ints
    slopes: tuple[Term, ...] = ()  # whose effects vary among the groups

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def sums(self, values: Floats) -> Floats:
        """Over the last axis, which runs over the rows."""
        lines, count = values.reshape(-1, len(self.codes)), self.count
        places = (np.arange(len(lines))[:, None] * count + self.codes).ravel()
        sums = np.asarray(np.bincount(places, lines.ravel()), float)
        return sums.reshape(*values.shape[:-1], count)

    def means(self, values: Floats) -> Floats:
        """For each row, the mean of its group."""
        return (self.sums(values) / np.bincount(self.codes))[..., self.codes]

    def one_row(self, among: Flags) -> Ints:
        """By group: one of these rows, or -1."""
        rows = np.full(self.count, -1)
        rows[self.codes[among]] = np.flatnonzero(among)
        return rows

    def decides(self, values: Floats | Ints, known: Flags) -> bool:
        """Whether a column describes the groups and not their rows, as a site's altitude does."""
        rows = self.one_row(known)
        agree = (values == values[rows[self.codes]])[known].all()
        return bool(agree and known.sum() - (rows >= 0).sum() >= LEAST_REPEATS)

    def draw(
        self, residuals: Floats, weights: Floats, along: Floats | float, rng: np.random.Generator
    ) -> Floats:
        """By chain and row: a draw of the group's own coefficient of `along`, given the residuals.

        The variances within and between groups are estimated by moments.
        """
        information = self.sums(weights * along**2)
        score, seen = self.sums(weights * along * residuals), information > 0
        explained = (score**2 / np.where(seen, information, 1)).sum(axis=1)
        groups, rows = seen.sum(axis=1), (weights > 0).sum(axis=1)
        left = (weights * residuals**2).sum(axis=1) - explained
        within = np.maximum(left / np.maximum(rows - groups, 1), 1e-12)
        # With few groups the variance between them is itself uncertain.
        spread = explained * groups / rng.chisquare(np.maximum(groups, 1)) - groups * within
        between = np.where(rows > groups, spread, 0) / np.maximum(information.sum(axis=1), 1e-12)
        precision = information + (within / np.maximum(between, 1e-12 * within))[:, None]
        noise = rng.standard_normal(score.shape) * np.sqrt(within[:, None] / precision)
        return (score / precision + noise)[:, self.codes]


def groupings_of(design: Design) -> list[Grouping]:
    """Those with the fewest groups first."""
    formula, sampling = design.formula, design.sampling
    found = [(block.group.variables, block.terms) for block in formula.random]
    found += [(formula.strata, ())] * bool(formula.strata)
    labelled = [(groups_of(variables, design.data), slopes) for variables, slopes in found]
    labelled += [] if design.clusters is None else [(design.clusters, ())]
    labelled += [(sampling.strata.labels, ())] if sampling.strata else []
    distinct: dict[bytes, Grouping] = {}
    for labels, slopes in labelled:
        codes = np.unique(labels.codes, return_inverse=True)[1]
        earlier = distinct.get(codes.tobytes(), Grouping(codes))
        distinct[codes.tobytes()] = Grouping(codes, (*earlier.slopes, *slopes))
    useful = (each for each in distinct.values() if 1 < each.count < design.n)
    return sorted(useful, key=lambda each: each.count)
