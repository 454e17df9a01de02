"""The columns that the imputation regresses on: the model's own variables, standardised."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.data.columns import Column, Labels
from shortlist.design.design import Design
from shortlist.design.evaluation import Evaluator, Transform
from shortlist.design.levels import recoded
from shortlist.design.nodes import Node, columns_in
from shortlist.design.rows import Columns
from shortlist.design.terms import Term
from shortlist.impute.gaps import lone_column, named
from shortlist.impute.groups import Grouping


def standardised(lines: Floats) -> Floats:
    centred = lines - lines.mean(axis=-1, keepdims=True)
    return centred / _spread(lines)


def _spread(lines: Floats) -> Floats:
    spread = lines.std(axis=-1, keepdims=True)
    return np.where(spread > 1e-14 * np.abs(lines).max(axis=-1, keepdims=True), spread, np.inf)


@dataclass(frozen=True, eq=False)
class Variable:
    """Such as `log(x)`, `ns(x, 3)` or a factor, as one line of numbers for each of its columns."""

    node: Node
    levels: tuple[str, ...] | None
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, node: Node, value: Column) -> "Variable":
        levels = value.without_unused().levels if isinstance(value, Labels) else None
        lines = cls(node, levels, np.zeros((1, 1)), np.ones((1, 1))).lines(value)
        lines = lines[:, np.isfinite(lines).all(axis=0)]
        return cls(node, levels, lines.mean(axis=1, keepdims=True), _spread(lines))

    def lines(self, value: Column) -> Floats:
        """Not finite where it has no value."""
        if isinstance(value, Labels):
            assert self.levels is not None
            codes = recoded(value, self.levels)
            plain = np.where(codes < 0, np.nan, codes == np.arange(1, len(self.levels))[:, None])
        else:
            plain = value.reshape(len(value), -1).T
        with np.errstate(invalid="ignore"):
            return (plain - self.centre) / self.spread


@dataclass(frozen=True, eq=False)
class Block:
    """Some lines of the table: a variable, or the product of other blocks."""

    lines: slice
    reads: frozenset[str]
    variable: Variable | None = None
    factors: tuple["Block", ...] = ()
    in_model: bool = True  # in the working one, which auxiliary columns join

    @property
    def places(self) -> Ints:
        return np.arange(self.lines.start, self.lines.stop)


class Features:
    """The table's lines are the constant, the response, the blocks, and then their groups' means.

    `data` has been filled, in any way.
    """

    def __init__(
        self,
        design: Design,
        data: Columns,
        auxiliary: Sequence[str],
        stand_ins: Floats,
        groupings: Sequence[Grouping],
    ) -> None:
        self.data, self.groupings = data, groupings
        self.transforms: dict[str, Transform] = {}
        self.blocks: dict[frozenset[str], Block] = {}
        self._parts = [np.ones((1, len(data))), standardised(stand_ins)]
        self.response, self.width = np.arange(1, 1 + len(stand_ins)), 1 + len(stand_ins)
        formula, slopes = design.formula, [term for each in groupings for term in each.slopes]
        terms = [*formula.terms, *slopes, *(Term.of([node]) for node in formula.offsets)]
        nodes = [node for term in terms for node in term.variables]
        for node in nodes:
            self._add_variable(node, in_model=True)
        for term in terms:
            self._add_product(term)
        alone = set(map(lone_column, nodes))
        for name in (*columns_in(nodes), *auxiliary):
            if name not in alone:
                self._add_variable(named(name), in_model=name in auxiliary)
        if design.sampling.is_survey:
            weights = standardised(np.log(design.weights)[None])
            self._add(frozenset(), weights, Block(slice(0), frozenset()))
        own = np.nan_to_num(np.concatenate(self._parts), nan=0, posinf=0, neginf=0)
        self.table = np.concatenate([own, *(each.means(own) for each in groupings)])
        spreads = self.table.std(axis=1)
        self.spreads = np.where(spreads > 1e-9, spreads, np.inf)  # infinite for a constant line
        self._readers: dict[str, list[Block]] = {}
        for block in self.blocks.values():
            for name in block.reads:
                self._readers.setdefault(name, []).append(block)
        del self._parts

    def reading(self, name: str) -> list[Block]:
        """Variables before their products."""
        return self._readers[name]

    def value(self, node: Node, data: Columns) -> Column:
        return Evaluator(data, self.transforms, whole=False).only(False).value(node)

    def lines_of(self, blocks: Iterable[Block]) -> Ints:
        return np.concatenate([np.zeros(0, np.int64), *(block.places for block in blocks)])

    def means_of(self, lines: Ints, grouping: int) -> Ints:
        return lines + self.width * (grouping + 1)

    def tried(
        self, name: str, rows: Ints, donors: Ints, table: Floats, sources: Mapping[str, Ints]
    ) -> dict[Block, Floats]:
        """The blocks that read a column, had these rows taken it from these donors.

        `donors` is chains by rows by candidates, and the values are lines by those.
        """
        found: dict[Block, Floats] = {}
        for block in self.reading(name):
            if block.variable is None:
                held = (
                    found[each] if each in found else _held(table, each, rows)
                    for each in block.factors
                )
                found[block] = reduce(_crossed, held)
            elif len(block.reads) == 1:
                found[block] = self.table[block.lines][:, donors]
            else:
                places = {
                    other: sources[other][:, rows, None] if other in sources else rows[:, None]
                    for other in block.reads
                } | {name: donors}
                cells = {
                    other: self.data[other][np.broadcast_to(own, donors.shape).ravel()]
                    for other, own in places.items()
                }
                value = self.value(block.variable.node, Columns(cells, np.arange(donors.size)))
                found[block] = block.variable.lines(value).reshape(-1, *donors.shape)
        return found

    def _add_variable(self, node: Node, in_model: bool) -> None:
        if (key := frozenset([node.label])) not in self.blocks:
            value = self.value(node, self.data)
            variable = Variable.of(node, value)
            block = Block(slice(0), frozenset(node.names()), variable, in_model=in_model)
            self._add(key, variable.lines(value), block)

    def _add_product(self, term: Term) -> None:
        if term.made_of not in self.blocks:
            factors = tuple(self.blocks[frozenset([node.label])] for node in term.variables)
            parts = dict(zip(self.blocks.values(), self._parts[2:], strict=True))
            lines = reduce(_crossed, (parts[factor] for factor in factors))
            reads = frozenset(columns_in(term.variables))
            self._add(term.made_of, lines, Block(slice(0), reads, factors=factors))

    def _add(self, key: frozenset[str], lines: Floats, block: Block) -> None:
        place = slice(self.width, self.width + len(lines))
        self.blocks[key] = Block(place, block.reads, block.variable, block.factors, block.in_model)
        self.width += len(lines)
        self._parts.append(lines)


def _held(table: Floats, block: Block, rows: Ints) -> Floats:
    return table[:, block.lines, rows].swapaxes(0, 1)[..., None]


def _crossed(first: Floats, second: Floats) -> Floats:
    product = first[:, None] * second[None]
    return product.reshape(len(first) * len(second), *product.shape[2:])
