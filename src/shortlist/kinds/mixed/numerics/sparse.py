"""Cholesky's factor of the random effects' precision, and the entries of its inverse that matter.

The first columns are sparse. Crossed groups fill in the rest, the *tail*, which is LAPACK's.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import kernel
from shortlist.kernels.vectors import add_multiple, copy, dot, intrinsic
from shortlist.kinds.mixed.numerics.linking import apart

Places = NDArray[np.uint32]  # without a sign, so that kernels need not allow for counting back

DENSE_SHARE, DENSE_COUNT = 0.1, 4  # the tail starts at a column as full as this
HUGE = 1e150


class Factor(NamedTuple):
    """A lower triangle by columns. In the tail, entry (r, c) is at `starts[c] + r - c`."""

    starts: Ints  # of each column, whose diagonal entry comes first
    ends: Ints  # of each sparse column
    rows: Places  # of the sparse columns' entries, rising within each
    values: Floats


class Pattern(NamedTuple):
    """Where the factor has entries, from the pairs of columns that some row of data joins."""

    edges: Ints  # row r of the matrix has the columns `joined[edges[r] : edges[r + 1]]`
    joined: Ints
    parent: Ints  # by column: the first row under the diagonal in which the factor has an entry
    counts: Ints  # by column: its entries under the diagonal
    head: int  # the number of sparse columns

    @classmethod
    def of(cls, pairs: Ints, size: int, leading: int) -> "Pattern":
        """`pairs` are row × size + column, in order. The `leading` columns are never dense."""
        edges, joined = np.searchsorted(pairs, np.arange(size + 1) * size), pairs % size
        parent, counts = np.full(size, size), np.zeros(size, np.int64)
        _trace(edges, joined, parent, counts, np.empty(size, np.int64), np.empty(0, np.uint32), 0)
        dense = counts >= np.maximum(DENSE_SHARE * np.arange(size, 0, -1), DENSE_COUNT)
        dense[:leading] = False
        return cls(edges, joined, parent, counts, int(dense.argmax()) if dense.any() else size)

    @property
    def tail(self) -> int:
        return len(self.counts) - self.head

    @property
    def cells(self) -> int:
        return int(self.counts[: self.head].sum()) + self.head + self.tail**2

    def factor(self) -> Factor:
        size, head, tail = len(self.counts), self.head, self.tail
        ends = np.cumsum(self.counts[:head] + 1)
        sparse = int(ends[-1])
        starts = np.r_[0, ends[:-1], sparse + np.arange(tail) * (tail + 1)]
        rows = np.empty(sparse, np.uint32)
        rows[starts[:head]] = np.arange(head)
        _trace(self.edges, self.joined, self.parent, starts + 1, np.empty_like(starts), rows, head)
        return Factor(starts[:size], ends, rows, np.zeros(self.cells))


def places_of(factor: Factor, rows: Ints, columns: Ints) -> Ints:
    """Where these entries lie in `values`."""
    size, head = len(factor.starts), len(factor.ends)
    keys = np.repeat(np.arange(head) * size, factor.ends - factor.starts[:head]) + factor.rows
    sparse = np.searchsorted(keys, columns * size + rows)
    return np.where(columns < head, sparse, factor.starts[columns] + rows - columns)


@kernel
def _trace(
    edges: Ints, joined: Ints, parent: Ints, cursor: Ints, seen: Ints, rows: Places, head: int
) -> None:
    """Advance each column's cursor once for each of its entries, and list the first `head`."""
    for row in range(len(parent)):
        seen[row] = row
        for at in range(edges[row], edges[row + 1]):
            column = joined[at]
            while seen[column] != row:
                seen[column], parent[column] = row, min(parent[column], row)
                if column < head:
                    rows[cursor[column]] = row
                cursor[column] += 1
                column = parent[column]


def _lapack(name: str) -> Any:
    """A routine that works in place on the lower triangle of a square, and returns its `info`."""
    symbol = f"shortlist_{name}"
    binding.add_symbol(symbol, get_cython_function_address("scipy.linalg.cython_lapack", name))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        square = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        whole = ir.IntType(32)
        lower, size, info = (
            cgutils.alloca_once_value(builder, value)
            for value in (ir.IntType(8)(ord("L")), builder.trunc(arguments[1], whole), whole(0))
        )
        passed = [lower, size, square, size, info]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), passed)
        return builder.load(info)

    return intrinsic(lambda _typing, square, size: (types.int32(square, types.int64), generate))


_factor_dense, _invert_dense = _lapack("dpotrf"), _lapack("dpotri")


@kernel
def _factorise(factor: Factor) -> float:
    """In place. Returns the matrix's log-determinant, or NaN unless it is positive definite."""
    starts, ends, rows, values = factor
    size, head, total, product = len(starts), len(ends), 0.0, 1.0
    for j in range(head):
        start, end = starts[j], ends[j]
        root = values[start] = math.sqrt(values[start])
        for a in range(start + 1, end):
            values[a] /= root
        for a in range(start + 1, end):
            column, entry = rows[a], values[a]
            at = starts[column]
            if column >= head:
                for b in range(np.uint64(a), np.uint64(end)):
                    values[np.uint64(at - column + rows[b])] -= entry * values[b]
            else:
                for b in range(a, end):
                    while rows[at] != rows[b]:
                        at += 1
                    values[at] -= entry * values[b]
    if head < size and _factor_dense(values[starts[head] :], size - head):
        return np.nan
    for j in range(size):
        product *= values[starts[j]]
        if not 1 / HUGE < product < HUGE:
            total, product = total + math.log(product), 1.0
    return 2 * (total + math.log(product))


@kernel
def _invert(factor: Factor, inverse: Floats) -> None:
    """The matrix's inverse wherever the factor has an entry, by Takahashi's recurrence."""
    starts, ends, rows, values = factor
    size, head = len(starts), len(ends)
    if head < size:
        copy(inverse[starts[head] :], values[starts[head] :], (size - head) ** 2)
        _invert_dense(inverse[starts[head] :], size - head)
    for j in range(head - 1, -1, -1):
        start, end = starts[j], ends[j]
        scale = diagonal = 1 / values[start]
        for a in range(end - 1, start, -1):
            column, entry = rows[a], values[a]
            at = starts[column]
            total = -inverse[at] * entry
            for b in range(a + 1, end):
                if column >= head:
                    at = starts[column] - column + rows[b]
                else:
                    while rows[at] != rows[b]:
                        at += 1
                total -= inverse[at] * values[b]
                inverse[b] -= inverse[at] * entry * scale
            inverse[a] = total * scale
        for a in range(start + 1, end):
            diagonal -= values[a] * inverse[a]
        inverse[start] = diagonal * scale


@kernel
def _forward(factor: Factor, vector: Floats) -> None:
    """Replace v by L⁻¹v."""
    starts, ends, rows, values = factor
    size = len(starts)
    for j in range(len(ends)):
        entry = vector[j] = vector[j] / values[starts[j]]
        for a in range(np.uint64(starts[j] + 1), np.uint64(ends[j])):
            vector[rows[a]] -= entry * values[a]
    for j in range(len(ends), size):
        vector[j] /= values[starts[j]]
        add_multiple(vector[j + 1 :], -vector[j], values[starts[j] + 1 :], size - j - 1)


@kernel
def solve_back(factor: Factor, vector: Floats) -> None:
    """Replace v by L⁻ᵀv."""
    starts, ends, rows, values = factor
    size = len(starts)
    for j in range(size - 1, len(ends) - 1, -1):
        known = dot(vector[j + 1 :], values[starts[j] + 1 :], size - j - 1)
        vector[j] = (vector[j] - known) / values[starts[j]]
    for j in range(len(ends) - 1, -1, -1):
        entry = vector[j]
        for a in range(np.uint64(starts[j] + 1), np.uint64(ends[j])):
            entry -= vector[rows[a]] * values[a]
        vector[j] = entry / values[starts[j]]


_EXAMPLE = Factor(np.arange(1), np.arange(1), np.zeros(1, np.uint32), np.zeros(1)), np.zeros(1)
factorise, invert = apart(_factorise, _EXAMPLE[0]), apart(_invert, *_EXAMPLE)
forward, backward = apart(_forward, *_EXAMPLE), apart(solve_back, *_EXAMPLE)


@kernel
def inverse_forms(factor: Factor, at: Ints, entries: Floats, spare: Floats, out: Floats) -> None:
    """z'(LL')⁻¹z for each row z of `entries`, whose columns are `at`. It overwrites `at`.

    `spare` is a vector of zeros. L⁻¹z is sparse too: it lies on the paths from parent to parent.
    """
    starts, ends, rows, values = factor
    size, head = len(starts), len(ends)
    for i in range(len(out)):
        out[i], j = 0.0, -1
        for e in range(at.shape[1]):
            spare[at[i, e]] += entries[i, e]
        while True:
            done, j = j, size
            for e in range(at.shape[1]):
                if at[i, e] == done and done >= head:
                    at[i, e] += 1
                elif at[i, e] == done:
                    at[i, e] = rows[starts[done] + 1] if ends[done] > starts[done] + 1 else size
                j = min(j, at[i, e])
            if j == size:
                break
            entry, spare[j] = spare[j] / values[starts[j]], 0.0
            out[i] += entry * entry
            if j >= head:
                add_multiple(spare[j + 1 :], -entry, values[starts[j] + 1 :], size - j - 1)
            else:
                for a in range(starts[j] + 1, ends[j]):
                    spare[rows[a]] -= entry * values[a]
