"""One incomplete column's equation: what predicts it, and how its donors are drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import Column, Labels, is_missing
from shortlist.impute.features import Features, standardised
from shortlist.impute.groups import Grouping
from shortlist.kernels.matching import ROWS_PER_COLUMN, match, regress

MOST_LINES = 50  # that predict one column
GROUPS_PER_MEAN = 3
DONORS = 10  # rows with the nearest predictions, of which one lends a gap its residual
SKEWED = 1.0
RIDGE = 1e-5  # for each row
PILED = 0.1  # the share of rows that makes a value special, as 0 is in a count of cigarettes


class Reach(NamedTuple):
    """The rows that a column needs filled. Where it describes groups, one row stands for each."""

    gaps: Ints  # in the order of their recipients
    recipients: Ints
    whose: Ints  # by gap: its place among the recipients
    lenders: Flags
    level: int | None  # the grouping that it describes

    @classmethod
    def of(
        cls, column: Column, gaps: Flags, groupings: Sequence[Grouping], source: Ints
    ) -> "Reach":
        """It sets `source` for the gaps in a group that has a value elsewhere."""
        known = ~is_missing(column)
        values = column.codes if isinstance(column, Labels) else column
        for level, grouping in enumerate(groupings):
            if grouping.decides(values, known):
                lending = grouping.one_row(known)
                settled = gaps & (lending[grouping.codes] >= 0)
                source[settled] = lending[grouping.codes[settled]]
                rows = np.flatnonzero(gaps & ~settled)
                rows = rows[np.argsort(grouping.codes[rows], kind="stable")]
                _, first, whose = np.unique(
                    grouping.codes[rows], return_index=True, return_inverse=True
                )
                source[rows] = source[rows[first]][whose]
                return cls(rows, rows[first], whose, np.isin(np.arange(len(gaps)), lending), level)
        rows = np.flatnonzero(gaps)
        return cls(rows, rows, np.arange(len(rows)), known, None)


@dataclass(frozen=True, eq=False)
class Equation:
    """Labels are drawn level by level: the first against the rest, then the second, and so on."""

    name: str
    reach: Reach
    key: Floats  # by row: the number that is predicted, or the place of its level
    splits: int  # 0 for a number
    curved: bool  # whether the model takes it otherwise than as one plain term
    bell_shaped: bool
    lines: Ints  # of the table, the most useful first
    first_lines: Ints  # those that are known before anything later is imputed
    blind_lines: Ints  # those that say nothing of the response
    groupings: Sequence[Grouping]  # whose groups each have a level of their own
    ladder: Ints  # a lender of each distinct number, from the least up
    piled: Flags  # by row: whether its number is shared by so many that it is lent unchanged

    @classmethod
    def of(cls, name: str, reach: Reach, features: Features, later: Collection[str]) -> "Equation":
        blocks, lenders = features.reading(name), np.flatnonzero(reach.lenders)
        value, plain = features.data[name], False
        if (variable := blocks[0].variable) and sum(not each.factors for each in blocks) == 1:
            own = features.value(variable.node, features.data)
            if len(blocks[0].reads) == 1 and (isinstance(own, Labels) or own.ndim == 1):
                value, plain = own, len(blocks) == 1
        slopes = (term for grouping in features.groupings for term in grouping.slopes)
        varies = any(features.blocks[term.made_of] in blocks for term in slopes)
        key, splits = _key(value, lenders)
        steps, first, counts = np.unique(key[lenders], return_index=True, return_counts=True)
        piled = np.isin(key, steps[counts > max(PILED * len(lenders), 2)])
        if skewed := not splits and is_skewed(key[lenders]):  # normal scores keep residuals even
            key = np.interp(key, steps, ndtri((counts.cumsum() - counts / 2) / len(lenders)))
        targets = np.arange(splits + 1)[:, None] == key[lenders] if splits else key[None, lenders]
        lines = _predictors(name, reach, features, standardised(targets.astype(float)))
        own_lines = lines % features.width
        unknown = features.lines_of(b for b in features.blocks.values() if b.reads & set(later))
        return cls(
            name,
            reach,
            key,
            splits,
            varies or not plain,
            not (splits or skewed or piled.any()),
            lines[:MOST_LINES],
            lines[~np.isin(own_lines, unknown)][:MOST_LINES],
            lines[~np.isin(own_lines, features.response)][:MOST_LINES],
            features.groupings[: reach.level],
            lenders[first],
            piled,
        )

    def draw(
        self, table: Floats, sources: Ints, weights: Floats, first: bool, rng: np.random.Generator
    ) -> Ints:
        """A donor for each recipient, among the rows that have a value and are like it."""
        lenders = self.reach.lenders
        window = min(DONORS, max(int(lenders.sum()) // 3, 3))
        lines = self.first_lines if first else self.lines
        return self._donors(table, lines, sources, weights * lenders, window, 1, rng)

    def propose(
        self, table: Floats, sources: Ints, weights: Floats, count: int, rng: np.random.Generator
    ) -> Ints:
        """Donors that ignore the response. So they come from all rows, as those are filled now."""
        pool = self.reach.lenders.copy()
        pool[self.reach.recipients] = True
        rows, smooth = int(pool.sum()), not (self.splits or self.piled.any())
        window = max(50, rows // 4) if smooth else max(30, 2 * int(np.sqrt(rows)))
        return self._donors(table, self.blind_lines, sources, weights * pool, window, count, rng)

    def _donors(
        self,
        table: Floats,
        lines: Ints,
        sources: Ints,
        weights: Floats,
        window: int,
        count: int,
        rng: np.random.Generator,
    ) -> Ints:
        """Chains by recipients by `count`."""
        recipients, keys = self.reach.recipients, self.key[sources]
        chains, shape = np.arange(len(table))[:, None, None], (len(table), len(recipients), count)
        rows = int((weights[0] > 0).sum())

        def matched(target: Floats, weights: Floats) -> tuple[Ints, Floats]:
            means = regress(table, lines, target, weights, RIDGE * rows)[1]
            for grouping in self.groupings:
                means += grouping.draw(target - means, np.sign(weights), 1.0, rng)
            return match(means, weights, recipients, window, rng.random(shape)), means

        if self.splits:
            found = np.full(shape, -1)
            for split in range(self.splits):
                drawn = matched(1.0 * (keys == split), weights * (keys >= split))[0]
                last = split == self.splits - 1
                found = np.where(
                    (found < 0) & (last | (keys[chains, drawn] == split)), drawn, found
                )
                if found.min() >= 0:
                    break
            return sources[chains, found]
        drawn, means = matched(keys, weights)
        # A donor lends its residual, which the fit has made too small.
        widening = 1 / (1 - min(len(lines) / rows, 1 / ROWS_PER_COLUMN))
        numbers = means[:, recipients, None] + widening * (keys - means)[chains, drawn]
        steps = self.key[self.ladder]
        nearest = self.ladder[np.searchsorted((steps[1:] + steps[:-1]) / 2, numbers)]
        lent = sources[chains, drawn]
        return np.where(self.piled[lent], lent, nearest)


def is_skewed(values: Floats) -> bool:
    return bool(abs((standardised(values) ** 3).mean()) > SKEWED)


def _key(value: Column, lenders: Ints) -> tuple[Floats, int]:
    if not isinstance(value, Labels):
        known = value[lenders]
        return np.nan_to_num((value - known.mean()) / (known.std() or 1.0)), 0
    counts = np.bincount(value.codes[lenders], minlength=len(value.levels))
    order = np.argsort(counts == 0 if value.ordered else -counts, kind="stable")
    return np.argsort(order)[value.codes].astype(float), int((counts > 0).sum()) - 1


def _predictors(name: str, reach: Reach, features: Features, targets: Floats) -> Ints:
    """The constant and the response, and then the other lines by their correlation."""
    table, response = features.table, features.response
    others = features.lines_of(b for b in features.blocks.values() if name not in b.reads)
    everywhere = np.zeros((table.shape[1], len(targets)))
    everywhere[reach.lenders] = targets.T
    strength = np.abs(table @ everywhere).max(axis=1) / features.spreads

    def by_use(lines: Ints) -> Ints:
        varying = lines[np.isfinite(features.spreads[lines])]
        return varying[np.argsort(-strength[varying], kind="stable")]

    if reach.level is not None:
        response, others = (features.means_of(lines, reach.level) for lines in (response, others))
        return np.r_[0, response, by_use(others)]
    for level, grouping in enumerate(features.groupings):
        own = np.r_[features.response, others[others < features.width]]
        means = features.means_of(own, level)
        means = means[~np.isclose(table[means], table[own]).all(axis=1)]
        theirs = np.isin(means % features.width, features.response)
        room = max(grouping.count // GROUPS_PER_MEAN - int(theirs.sum()), 0)
        response = np.r_[response, means[theirs]]
        others = np.r_[others, by_use(means[~theirs])[:room]]
    return np.r_[0, response, by_use(others)]
