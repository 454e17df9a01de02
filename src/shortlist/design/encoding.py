"""Turning rows into a design matrix, with what was learned from the training rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from shortlist import limits
from shortlist.arrays import Floats, Ints
from shortlist.data.columns import MISSING, Column, Labels, as_labels
from shortlist.design.evaluation import Evaluator, Transform
from shortlist.design.formula import Formula
from shortlist.design.inputs import settled
from shortlist.design.layout import Layout
from shortlist.design.levels import recoded
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.design.size import check_cells, check_room
from shortlist.design.terms import Term
from shortlist.errors import ShortlistError, listing

LARGEST = 1e150  # squares of larger numbers overflow


@dataclass(frozen=True, eq=False)
class Encoding:
    """A layout, and what its columns learned. `learn` fills the three tables; nothing else does."""

    layout: Layout
    centred: bool = False  # whether numeric partners enter interactions less their means
    transforms: dict[str, Transform] = field(default_factory=dict)
    shares: dict[str, Floats] = field(default_factory=dict)  # by factor: of rows, at each level
    means: dict[str, Floats] = field(default_factory=dict)  # by centred partner

    def encode(self, data: Columns) -> Floats:
        return _Builder(self, Evaluator(data, self.transforms, whole=False), {}).matrix()

    def offset(self, data: Columns) -> Floats:
        evaluator, total = Evaluator(data, self.transforms, whole=False), np.zeros(len(data))
        for node in self.layout.formula.offsets:
            total += evaluator.numbers(node, node)
        return total


def learn(formula: Formula, data: Columns) -> tuple[Encoding, Floats]:
    """The encoding and the matrix of all the training rows."""
    formula = settled(formula, data)
    transforms: dict[str, Transform] = {}
    evaluator = Evaluator(data, transforms, whole=True)
    values, levels, widths, cells = {}, {}, {}, 0
    for label, node in formula.variables.items():
        if node.kind == "name" and data.is_numeric(node.value):
            continue
        value = values[label] = evaluator.value(node)
        if isinstance(value, Labels):
            levels[label] = _checked_levels(label, value)
        elif value.ndim > 1:
            widths[label] = value.shape[1]
        cells += len(data) * widths.get(label, 1)
        check_cells(cells)
    encoding = Encoding(Layout(formula, levels, widths), transforms=transforms)
    return encoding, _Builder(encoding, evaluator, values).matrix()


def relearn(layout: Layout, data: Columns, centred: bool) -> tuple[Encoding, Floats]:
    """The same columns, with knots, scalings and means learned from these rows alone."""
    encoding = Encoding(layout, centred)
    return encoding, encoding.encode(data)


def _checked_levels(label: str, labels: Labels) -> tuple[str, ...]:
    levels = labels.without_unused().levels
    if len(levels) > limits.LEVELS:
        raise ShortlistError(
            f"{label} has {len(levels):,} levels, and the limit is {limits.LEVELS:,}. "
            f'If it only names the rows, leave it out, as in "y ~ . - {label}".'
        )
    return levels


class _Builder:
    def __init__(
        self, encoding: Encoding, evaluator: Evaluator, values: Mapping[str, Column]
    ) -> None:
        self.encoding, self.layout, self.evaluator = encoding, encoding.layout, evaluator
        self.values = dict(values)
        self.codes: dict[str, Ints] = {}

    def matrix(self) -> Floats:
        formula, owner, rows = self.layout.formula, self.layout.owner, len(self.evaluator.data)
        check_room(self.layout, rows)
        x = np.empty((rows, len(owner)), order="F")
        start = int(formula.intercept)
        x[:, :start] = 1.0
        with np.errstate(all="ignore"):
            for place, term in enumerate(formula.terms):
                block = self._term(place, term)
                x[:, start : start + block.shape[1]] = block
                start += block.shape[1]
            squares = np.einsum("ij,ij->j", x, x)
        for column in np.flatnonzero(~(squares < LARGEST**2)):
            self._refuse_huge(formula.terms[owner[column]], x[:, column])
        x.flags.writeable = False
        return x

    def _refuse_huge(self, term: Term, column: Floats) -> None:
        faulty = ~(np.abs(column) < np.abs(column).max())
        raise ShortlistError(
            f"{term.label} is {column[faulty][0]:g} in {self.evaluator.data.first(faulty)}, which "
            "is too large to compute with. Correct that row, or change the units."
        )

    def _term(self, place: int, term: Term) -> Floats:
        partners = self.layout.partners.get(place, ()) if self.encoding.centred else ()
        block = self._variable(place, term.variables[0], partners)
        for node in term.variables[1:]:
            block = _crossed(block, self._variable(place, node, partners))
        if len(partners) == len(term.variables):
            # Keep the column 0 where its variables are, so that the intercept keeps its meaning.
            at_zero = np.ones((1, 1))
            for node in term.variables:
                at_zero = _crossed(at_zero, -self.encoding.means[node.label][None])
            block -= at_zero
        return block

    def _variable(self, place: int, node: Node, partners: tuple[()] | frozenset[str]) -> Floats:
        label = node.label
        if label in self.layout.levels:
            return self._indicators(node, self.layout.first_level(place, label))
        value = self._value(node)
        assert not isinstance(value, Labels)  # new rows are read with the training rows' types
        block = value if value.ndim > 1 else value[:, None]
        if label in partners:
            if label not in self.encoding.means:
                self.encoding.means[label] = np.average(block, 0, self.evaluator.data.counts)
            return block - self.encoding.means[label]
        return block

    def _value(self, node: Node) -> Column:
        if node.kind == "name":  # not kept: on tall data, copies of them all would add up
            return self.evaluator.data[node.value]
        if node.label not in self.values:
            self.values[node.label] = self.evaluator.value(node)
        return self.values[node.label]

    def _indicators(self, node: Node, first: int) -> Floats:
        codes, count = self._codes(node), len(self.layout.levels[node.label])
        if node.label not in self.encoding.shares:
            sizes = np.bincount(codes, self.evaluator.data.counts, count)
            self.encoding.shares[node.label] = sizes / sizes.sum()
        shares = self.encoding.shares[node.label]
        block = (codes == np.arange(first, count)[:, None]).T.astype(float)
        if not shares.all() or self.evaluator.data.unseen:
            # A level that the training rows lack is predicted as the average of those they have.
            block[np.append(shares, 0)[codes] == 0] = shares[first:]
        return block

    def _codes(self, node: Node) -> Ints:
        if node.label not in self.codes:
            labels, levels = as_labels(self._value(node)), self.layout.levels[node.label]
            codes = self.codes[node.label] = recoded(labels, levels)
            unseen, tolerated = codes == MISSING, self.evaluator.data.unseen
            if tolerated is not None:
                names = labels[unseen].without_unused().levels
                tolerated.update(dict.fromkeys(f"{node.label}[{name}]" for name in names))
            elif unseen.any():
                strange = labels[unseen].without_unused().levels
                quoted = listing((f'"{name}"' for name in strange), most=50)
                raise ShortlistError(
                    f"{node.label} has the unseen level{'s' * (len(strange) > 1)} {quoted}, from "
                    f"{self.evaluator.data.first(unseen)} on. The model knows {listing(levels)}: "
                    "use one of those, or leave out such rows."
                )
        return self.codes[node.label]


def _crossed(fast: Floats, slow: Floats) -> Floats:
    return (slow[:, :, None] * fast[:, None, :]).reshape(len(fast), fast.shape[1] * slow.shape[1])
