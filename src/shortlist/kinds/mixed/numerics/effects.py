"""The random part Zb of a linear predictor, as b = Λu with standard normal u.

Every row has the same few *entries* in Z: one for each intercept or slope of each grouping. Λ is
one small lower triangle over those entries, and its free cells are the parameters θ.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shortlist import limits
from shortlist.arrays import Flags, Floats, Ints
from shortlist.errors import ShortlistError
from shortlist.kernels.algebra import dot_over_rows
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.vectors import add_multiple, fill
from shortlist.kinds.mixed.numerics.sparse import Factor, Pattern, Places, factorise, places_of
from shortlist.runtime.lazy import lazy

FEW_LEVELS = 12  # for each entry of a grouping: up to here, a likelihood often has two peaks
SMALL, USUAL, LARGE = 0.05, 0.7, 3.0  # standard deviations, of entries whose mean square is 1


class Effects(NamedTuple):
    """What kernels work on. The arrays by row have a line for each entry."""

    z: Floats
    column: Places  # of Z
    slot: Places  # a line for each pair of entries: where their product goes in the factor
    free: Ints  # the row and the column of Λ for each θ
    loaded: Floats  # ZΛ
    pull: Floats  # the gradient in `loaded`
    inverse: Floats  # of H = I + Λ'Z'WZΛ, laid out as its factor is


@dataclass(frozen=True, eq=False)
class Structure:
    z: Floats  # entries × rows
    grouping: Ints  # of each entry
    block: Ints  # of each entry. A block's entries are neighbours, and only they may correlate
    codes: Ints  # groupings × rows
    levels: Ints  # by grouping

    def on_rows(self, z: Floats, codes: Ints) -> "Structure":
        return replace(self, z=np.ascontiguousarray(z), codes=codes)

    @lazy
    def widths(self) -> Ints:
        return np.bincount(self.grouping)

    @lazy
    def free(self) -> Ints:
        return np.ascontiguousarray(np.argwhere(np.tril(self.block[:, None] == self.block)))

    @lazy
    def diagonal(self) -> Flags:
        """Among θ."""
        return self.free[:, 0] == self.free[:, 1]

    @property
    def size(self) -> int:
        return int(self.levels @ self.widths)

    @property
    def has_few_levels(self) -> bool:
        return bool((self.levels <= FEW_LEVELS * self.widths).any())

    def starts(self, thorough: bool) -> list[Floats]:
        """Values of θ to search from: the usual one, and then those near other peaks."""
        identity = self.diagonal.astype(np.float64)
        usual, small = USUAL * identity, SMALL * identity
        if not self.has_few_levels:
            return [usual]
        starts = [usual, small / 10]  # in large groups, a peak at 0 is narrow
        if not self.diagonal.all():
            leading = self.free[:, 1] == np.searchsorted(self.block, self.block)[self.free[:, 1]]
            starts += [small + np.where(self.diagonal, 1, sign) * leading for sign in (1.0, -1.0)]
        if thorough:
            alone = np.diag(identity)[self.diagonal & (len(usual) > 1)]
            starts += [LARGE * identity, *(small + LARGE * one for one in alone)]
        return starts

    def turned(self, turn: Floats) -> "Structure":
        """The same model, if `turn` is a rotation within blocks."""
        other = replace(self, z=turn @ self.z)
        vars(other).update(_layout=self._layout, column=self.column)
        return other

    def turned_theta(self, turn: Floats, theta: Floats) -> Floats:
        whole, turned = turn @ self.triangle(theta), np.zeros((len(self.z),) * 2)
        for block in np.unique(self.block):
            own = np.ix_(self.block == block, self.block == block)
            turned[own] = np.linalg.qr(whole[own].T)[1].T
        return turned[self.free[:, 0], self.free[:, 1]]

    def effects(self, triangle: Floats, u: Floats) -> Floats:
        """ZΛu, by row."""
        return ((triangle.T @ self.z) * u[self.column]).sum(axis=0)

    def only(self, entries: Flags) -> "Structure":
        used, grouping = np.unique(self.grouping[entries], return_inverse=True)
        rest = np.ascontiguousarray(self.z[entries]), grouping, self.block[entries]
        return Structure(*rest, self.codes[used], self.levels[used])

    def triangle(self, theta: Floats) -> Floats:
        """Λ over the entries."""
        triangle = np.zeros((len(self.z),) * 2)
        triangle[self.free[:, 0], self.free[:, 1]] = theta
        return triangle

    @lazy
    def first(self) -> Ints:
        """Each entry's column of Z at level 0. Groupings with more levels lead, to save fill."""
        order = np.argsort(-self.levels, kind="stable")
        sizes, starts = (self.levels * self.widths)[order], np.empty(len(order), np.int64)
        starts[order] = np.cumsum(sizes) - sizes
        earlier = np.tril(self.grouping[:, None] == self.grouping, -1).sum(axis=1)
        return starts[self.grouping] + earlier

    @lazy
    def column(self) -> Ints:
        return self.first[:, None] + (self.codes * self.widths[:, None])[self.grouping]

    @lazy
    def _layout(self) -> tuple[Factor, Places]:
        size, column = self.size, self.column
        pairs = list(zip(*np.tril_indices(len(column)), strict=True))
        keys = [
            np.maximum(column[a], column[b]) * size + np.minimum(column[a], column[b])
            for a, b in pairs
        ]
        joined, places = np.unique(np.concatenate(keys), return_inverse=True)
        widest = self.levels.argmax()
        pattern = Pattern.of(joined, size, int(self.levels[widest] * self.widths[widest]))
        if pattern.cells > limits.CROSSED_EFFECTS**2:
            raise ShortlistError(
                f"The groupings cross in {pattern.tail:,} random effects besides those of the "
                f"largest, and the limit is {limits.CROSSED_EFFECTS:,}. Drop a slope or a grouping."
            )
        factor = pattern.factor()
        slots = places_of(factor, joined // size, joined % size).astype(np.uint32)
        return factor, slots[places].reshape(len(pairs), -1)

    @property
    def work(self) -> float:
        """Of factoring and inverting H, in multiplications."""
        factor, slot = self._layout
        head = len(factor.ends)
        sparse = ((factor.ends - factor.starts[:head] + 4.0) ** 2).sum()
        return float(10 * (sparse + 4 * slot.size) + (self.size - head) ** 3 / 3)

    def workspace(self) -> tuple[Effects, Factor]:
        factor, slot = self._layout
        scratch = np.zeros_like(self.z), np.zeros_like(self.z), np.zeros_like(factor.values)
        effects = Effects(self.z, self.column.astype(np.uint32), slot, self.free, *scratch)
        return effects, factor._replace(values=np.zeros_like(factor.values))


def example_structure() -> Structure:
    """Its workspaces show kernels the types of their arguments."""
    entry, codes = np.zeros(1, np.int64), np.zeros((1, 2), np.int64)
    return Structure(np.ones((1, 2)), entry, entry, codes, entry + 1)


def cells_of(codes: Sequence[Ints] | Ints) -> tuple[Ints, Ints]:
    """Each row's combination of codes, numbered from 0, and one row of each combination."""
    cell = codes[0]
    for inner in codes[1:]:
        cell = np.unique(cell * (inner.max() + 1) + inner, return_inverse=True)[1]
    example = np.zeros(cell.max() + 1, np.int64)
    example[cell] = np.arange(len(cell))
    return cell, example


@subroutine
def load(e: Effects, theta: Floats) -> None:
    rows = e.z.shape[1]
    for entry in range(len(e.z)):
        fill(e.loaded[entry], 0.0, rows)
    for j in range(len(e.free)):
        add_multiple(e.loaded[e.free[j, 1]], theta[j], e.z[e.free[j, 0]], rows)


@subroutine
def precision(e: Effects, factor: Factor, weight: Floats) -> float:
    """Factor H, and return its log-determinant."""
    values, pair = factor.values, 0
    fill(values, 0.0, len(values))
    for j in range(len(factor.starts)):
        values[factor.starts[j]] = 1.0
    for a in range(len(e.z)):
        for b in range(a + 1):
            slot, left, right = e.slot[pair], e.loaded[a], e.loaded[b]
            for i in range(len(slot)):
                values[slot[i]] += weight[i] * left[i] * right[i]
            pair += 1
    return factorise(factor)


@subroutine
def gather(e: Effects, by_row: Floats, out: Floats) -> None:
    """out = Λ'Z' by_row"""
    fill(out, 0.0, len(out))
    for entry in range(len(e.z)):
        column, loaded = e.column[entry], e.loaded[entry]
        for i in range(len(column)):
            out[column[i]] += loaded[i] * by_row[i]


@subroutine
def spread(e: Effects, u: Floats, sign: float, by_row: Floats) -> None:
    """by_row += sign ZΛu"""
    for entry in range(len(e.z)):
        column, loaded = e.column[entry], e.loaded[entry]
        for i in range(len(column)):
            by_row[i] += sign * loaded[i] * u[column[i]]


@subroutine
def start_pull(e: Effects) -> None:
    """Set `pull` to each row's own entries of ZΛH⁻¹, from `inverse`."""
    pair = 0
    for a in range(len(e.z)):
        fill(e.pull[a], 0.0, e.z.shape[1])
        for b in range(a + 1):
            for side in range(1 + (a != b)):
                slot, pull, other = (
                    e.slot[pair],
                    e.pull[b if side else a],
                    e.loaded[a if side else b],
                )
                for i in range(len(slot)):
                    pull[i] += e.inverse[slot[i]] * other[i]
            pair += 1


@subroutine
def add_pull(e: Effects, factor: float, by_row: Floats, u: Floats) -> None:
    """Add the gradient of factor × by_row'ZΛu."""
    for entry in range(len(e.z)):
        column, pull = e.column[entry], e.pull[entry]
        for i in range(len(column)):
            pull[i] += factor * by_row[i] * u[column[i]]


@subroutine
def pull_on_theta(e: Effects, gradient: Floats) -> None:
    for j in range(len(e.free)):
        gradient[j] = dot_over_rows(e.z[e.free[j, 0]], e.pull[e.free[j, 1]])
