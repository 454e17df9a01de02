"""Completing new rows, without their response and without any training row.

The predictors are taken as jointly normal, once each number is on the scale of its normal scores
and each label is a set of indicators. A row with gaps becomes several rows, drawn given the values
that it has. The draws are fixed, so a row gets the same prediction in any table.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import Column, Labels, is_missing
from shortlist.design.levels import recoded
from shortlist.design.nodes import Node, columns_in
from shortlist.design.rows import Columns
from shortlist.impute.gaps import Gaps, blanked, named, stacked, undefined, with_columns

DRAWS = 32  # completions of a row, whose predictions are averaged
CHANCES = (np.arange(DRAWS) + 0.5) / DRAWS
KNOTS, ROWS_PER_KNOT = 33, 4
FEW_VALUES = 6  # a number that has no more is treated as a label
BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Margin:
    """How one column's values are spread."""

    name: str
    levels: tuple[str, ...] | None  # of labels
    values: Floats  # the quantiles of numbers, all of them if they are few, or the codes of labels
    scores: Floats  # the normal scores of those quantiles; otherwise empty
    whole: bool = False

    @classmethod
    def of(cls, name: str, column: Column, rows: int) -> "Margin":
        if isinstance(column, Labels):
            used = column.without_unused()
            return cls(name, used.levels, np.array(used.numbers or (), float), np.zeros(0))
        known = np.sort(column[~np.isnan(column)])
        if (np.diff(known) > 0).sum() < FEW_VALUES:
            return cls(name, None, np.unique(known), np.zeros(0))
        count = min(KNOTS, rows // ROWS_PER_KNOT + 3)
        scores = np.linspace(-1, 1, count) * -ndtri(0.5 / rows)
        values = np.interp(ndtr(scores) * (len(known) - 1), np.arange(len(known)), known)
        return cls(name, None, values, scores, bool((known == known.round()).all()))

    @property
    def width(self) -> int:
        return 1 if len(self.scores) else max(len(self.levels or self.values) - 1, 0)

    def lines(self, column: Column) -> Floats:
        """Rows by `width`. NaN for a gap, or for a label that the training rows lacked."""
        if isinstance(column, Labels):
            codes = recoded(column, self.levels or ())[:, None]
            return np.where(codes < 0, np.nan, codes == np.arange(1, self.width + 1))
        if not self.width:
            return np.zeros((len(column), 0))
        if not len(self.scores):
            place = np.interp(column, self.values, np.arange(len(self.values)))
            return np.maximum(1 - np.abs(place[:, None] - np.arange(1, self.width + 1)), 0)
        steps, step = np.unique(self.values, return_inverse=True)
        density = np.exp(-(self.scores**2) / 2)
        scores = np.bincount(step, density * self.scores) / np.bincount(step, density)
        return np.where(np.isnan(column), np.nan, np.interp(column, steps, scores))[:, None]

    def filled(self, column: Column, gaps: Flags, lines: Floats, chances: Floats) -> Column:
        """`lines` are, for each gap, a drawn score or the expected indicators."""
        if len(self.scores):
            values = np.interp(lines[:, 0], self.scores, self.values)
            return _placed(column, gaps, values.round() if self.whole else values)
        shares = np.maximum(np.column_stack([1 - lines.sum(axis=1), lines]), 0).cumsum(axis=1)
        places = (chances[:, None] * shares[:, -1:] > shares).sum(axis=1)
        if not isinstance(column, Labels):
            return _placed(column, gaps, self.values[places])
        drawn = Labels(places, self.levels or (), tuple(self.values.tolist()) or None)
        return _placed_labels(column, gaps, drawn)


def _placed(column: Column, gaps: Flags, values: Floats) -> Floats:
    numbers = np.array(column)
    numbers[gaps] = values
    return numbers


def _placed_labels(column: Labels, gaps: Flags, drawn: Labels) -> Labels:
    """In the model's own spelling, followed by any levels that it lacks."""
    known = recoded(Labels(np.arange(len(column.levels)), column.levels), drawn.levels)
    new = np.flatnonzero(known < 0)
    places = np.append(known, -1)
    places[new] = len(drawn.levels) + np.arange(len(new))
    codes = places[column.codes]
    codes[gaps] = drawn.codes
    levels, own = (*drawn.levels, *(column.levels[place] for place in new)), column.numbers
    numbers = drawn.numbers and (*drawn.numbers, *(own[k] if own else np.nan for k in new))
    return Labels(codes, levels, numbers, column.ordered)


class Completed(NamedTuple):
    """Rows without gaps. Those that stand for one row of the table lie together."""

    data: Columns
    owner: Ints
    draw: Ints  # -1 for a row that had no gap

    def mean(self, values: Floats, axis: int = 0) -> Floats:
        """By row of the table."""
        if (self.draw < 0).all():
            return values
        _, first, counts = np.unique(self.owner, return_index=True, return_counts=True)
        sums = np.add.reduceat(values, first, axis).swapaxes(axis, -1)
        return (sums / counts).swapaxes(axis, -1)


@dataclass(frozen=True, eq=False)
class Completer:
    margins: tuple[Margin, ...]
    mean: Floats  # by line: the margins' in turn
    covariance: Floats
    orders: Ints  # by line, and then by margin: the order in which it takes the CHANCES

    @classmethod
    def of(cls, tables: Sequence[Columns], names: Sequence[str]) -> "Completer":
        """From training rows whose own gaps have been imputed."""
        rows, margins, lines = len(tables[0]), [], [np.zeros((len(tables) * len(tables[0]), 0))]
        for name in names:
            column = stacked([table[name] for table in tables])
            if not is_missing(column).all():
                margins.append(Margin.of(name, column, rows))
                lines.append(margins[-1].lines(column))
        z = np.hstack(lines)
        mean = np.nanmean(z, axis=0)
        z = np.nan_to_num(z - mean)
        covariance, shrinkage = z.T @ z / len(z), len(mean) / (len(mean) + rows)
        variances = np.diagonal(covariance) + 1e-12
        covariance = (1 - shrinkage) * covariance + shrinkage * np.diag(variances)
        orders = np.tile(np.arange(DRAWS), (len(mean) + len(margins), 1))
        return cls(
            tuple(margins), mean, covariance, np.random.default_rng(0).permuted(orders, axis=1)
        )

    @property
    def names(self) -> list[str]:
        return [margin.name for margin in self.margins]

    def inputs(self, nodes: Sequence[Node]) -> tuple[Node, ...]:
        """What a reader of `nodes` reads, once it is served. A gap in `is.na(x)` costs no row."""
        own = set(self.names)
        fixed = [node for node in nodes if own.isdisjoint(node.names())]
        others = set(columns_in(nodes)) - own - set(columns_in(fixed))
        tolerant = (Node("call", "is.na", (named(name),)) for name in self.names)
        return (*fixed, *map(named, sorted(others)), *tolerant)

    def helpers(self, nodes: Sequence[Node]) -> list[str]:
        """The columns that only help to complete the others."""
        needed = set(columns_in(nodes))
        return [name for name in self.names if name not in needed]

    def _served(self, nodes: Sequence[Node]) -> list[Node]:
        own = set(self.names)
        return [node for node in nodes if not own.isdisjoint(node.names())]

    def blanked(self, data: Columns, nodes: Sequence[Node]) -> tuple[Columns, Gaps]:
        """With the gaps that it fills."""
        (data, gaps), own = blanked(data, self._served(nodes)), set(self.names)
        return data, {name: rows for name, rows in gaps.items() if name in own}

    def complete(self, data: Columns, nodes: Sequence[Node]) -> Completed:
        (data, gaps), nodes = self.blanked(data, nodes), self._served(nodes)
        if not gaps:
            return Completed(data, np.arange(len(data)), np.full(len(data), -1))
        lacking = np.logical_or.reduce(list(gaps.values()))
        copies = np.where(lacking, DRAWS, 1)
        owner = np.repeat(np.arange(len(data)), copies)
        draw = np.where(
            lacking[owner], np.arange(len(owner)) - (copies.cumsum() - copies)[owner], -1
        )
        many, changed = data.take(owner), {}
        drawn = self._drawn(data.take(np.flatnonzero(lacking)), set(columns_in(nodes)))
        for place, margin in enumerate(self.margins):
            if margin.name in gaps:
                rows = gaps[margin.name]
                lines = drawn[margin.name][rows[lacking]].swapaxes(1, 2)
                lines = lines.reshape(len(lines) * DRAWS, margin.width)
                chances = np.tile(CHANCES[self.orders[len(self.mean) + place]], rows.sum())
                changed[margin.name] = margin.filled(many[margin.name], rows[owner], lines, chances)
        many = with_columns(many, changed)
        # A draw for which the formula has no value is passed over, unless the row has no other.
        fine = ~undefined([node for node in nodes if len(set(node.names())) > 1], many)
        kept = np.flatnonzero(fine | (np.bincount(owner, fine) == 0)[owner])
        return Completed(
            many if len(kept) == len(many) else many.take(kept), owner[kept], draw[kept]
        )

    def _drawn(self, data: Columns, needed: Collection[str]) -> dict[str, Floats]:
        """By needed column, rows by lines by draws. A label's lines hold their expectations."""
        ends = np.cumsum([margin.width for margin in self.margins])
        spans = {
            m: np.arange(end - m.width, end) for m, end in zip(self.margins, ends, strict=True)
        }
        wanted = [margin for margin in self.margins if margin.name in needed]
        known = [
            margin
            for margin in self.margins
            if margin.name not in needed
            and margin.name in data.whole
            and not is_missing(data[margin.name]).all()
        ]
        lines = np.concatenate([spans[margin] for margin in wanted + known])
        z = np.hstack([margin.lines(data[margin.name]) for margin in wanted + known])
        z, count = z - self.mean[lines], sum(margin.width for margin in wanted)
        precision = np.linalg.inv(self.covariance[np.ix_(lines, lines)])
        pulls, noise = np.nan_to_num(z) @ precision, ndtri(CHANCES)[self.orders[lines]]
        is_number = np.repeat([bool(len(m.scores)) for m in wanted], [m.width for m in wanted])
        drawn = np.zeros((len(z), count, DRAWS))
        for rows, absent in _by_number_of_gaps(np.isnan(z)):
            spread = np.linalg.inv(precision[absent[:, :, None], absent[:, None]])
            means = -spread @ pulls[rows[:, None], absent, None]
            shifts = np.linalg.cholesky(spread) @ noise[absent]
            row, place = np.nonzero(absent < count)
            line = absent[row, place]
            drawn[rows[row], line] = means[row, place] + is_number[line, None] * shifts[row, place]
        drawn += self.mean[lines[:count], None]
        parts = np.split(drawn, np.cumsum([margin.width for margin in wanted])[:-1], axis=1)
        return {margin.name: part for margin, part in zip(wanted, parts, strict=True)}


def _by_number_of_gaps(absent: Flags) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of rows, with the places of each row's gaps."""
    counts = absent.sum(axis=1)
    for count in np.unique(counts[counts > 0]).tolist():
        alike, step = np.flatnonzero(counts == count), max(BLOCK_CELLS // count**2, 1)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            yield rows, np.nonzero(absent[rows])[1].reshape(len(rows), count)
