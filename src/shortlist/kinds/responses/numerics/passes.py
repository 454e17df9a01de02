"""The compiled likelihood of any submodel. Each family's rows are a pass, called by address."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import carray

from shortlist.arrays import Floats, Ints
from shortlist.kernels.algebra import dot_over_rows
from shortlist.kernels.compiling import c_function
from shortlist.kernels.elementary import SUMS
from shortlist.kernels.rows import PASS, run_pass
from shortlist.kernels.vectors import add_multiple, copy, fill, multiply
from shortlist.kinds.responses.numerics.rows import (
    LOSS,
    PREDICTOR,
    SHAPE,
    WEIGHT,
    JointRows,
    SidedRows,
    Y,
    add_shape_terms,
    curvature_line,
    score_line,
    store,
)

# Rows at a time. With a constant length, the compiler knows that a table's lines do not overlap.
BLOCK, ANY_LINES = 256, 2**20
PART, LINE, START, STOP = range(4)


class Lines(NamedTuple):
    """The rows are in order of y, so that a threshold's line is 0 in most blocks."""

    address: int
    x: Floats
    given: Floats  # y, weights and the offset
    entries: Ints  # each a PART, the LINE of x that it takes, and where that is not 0
    firsts: Ints  # by parameter: its first entry
    width: Floats  # one number
    table: Floats
    products: Floats  # by part
    active: Ints  # the entries in one block, and their places in the submodel


@cache
def compiled(rows: SidedRows | JointRows) -> Any:
    function = _sided(*rows[:2]) if isinstance(rows, SidedRows) else _joint(rows.function)
    function.__qualname__ = f"{rows[0].__module__}.{rows[0].__name__}"  # names its cache files
    return c_function(function, PASS, **SUMS)


def _sided(row: Callable[..., Any], shape_terms: Callable[..., Any] | None) -> Any:
    def over_rows(start: Any, length: int, count: int, width: Any) -> float:
        table, total = carray(start, (ANY_LINES, BLOCK)), 0.0
        for i in range(BLOCK if count > BLOCK else count):
            sides = table[PREDICTOR + 1, i], table[PREDICTOR + 2, i], table[PREDICTOR + 3, i]
            store(table, i, row(table[Y, i], table[PREDICTOR, i], sides))
        if shape_terms is not None:
            last, terms = np.nan, (0.0, 0.0, 0.0)
            for i in range(count):
                if table[Y, i] != last:
                    last, terms = table[Y, i], shape_terms(table[Y, i], table[PREDICTOR + SHAPE, i])
                add_shape_terms(table, i, terms)
        for i in range(count):
            total += table[LOSS, i]
        return total

    return over_rows


def _joint(function: Callable[..., Any]) -> Any:
    def over_rows(start: Any, length: int, count: int, width: Any) -> float:
        table, total = carray(start, (ANY_LINES, BLOCK)), 0.0
        function(table, count, int(width[0]))
        for i in range(count):
            total += table[LOSS, i]
        return total

    return over_rows


def submodel_loss(
    d: Lines, held: Ints, beta: Floats, gradient: Floats, hessian: Floats, curvature: bool
) -> float:
    table, rows, width, total = d.table, d.x.shape[1], int(d.width[0]), 0.0
    for j in range(len(held)):
        idle = d.firsts[held[j]] == d.firsts[held[j] + 1]  # a level has no rows: hold it at 0
        gradient[j] = idle * beta[j]
        if curvature:
            fill(hessian[j], 0.0, j)
            hessian[j, j] = idle
    for first in range(0, rows, BLOCK):
        size, count = min(BLOCK, rows - first), 0
        copy(table[Y], d.given[0, first:], size)
        copy(table[WEIGHT], d.given[1, first:], size)
        copy(table[PREDICTOR], d.given[2, first:], size)
        for part in range(1, len(d.products)):
            fill(table[PREDICTOR + part], 0.0, size)
        for j in range(len(held)):
            for e in range(d.firsts[held[j]], d.firsts[held[j] + 1]):
                if d.entries[e, START] < first + size and d.entries[e, STOP] > first:
                    line = d.x[d.entries[e, LINE], first:]
                    add_multiple(table[PREDICTOR + d.entries[e, PART]], beta[j], line, size)
                    d.active[0, count], d.active[1, count] = e, j
                    count += 1
        total += run_pass(d.address, table, 0, size, d.width)
        for a in range(count):
            own, j = d.entries[d.active[0, a], PART], d.active[1, a]
            line = d.x[d.entries[d.active[0, a], LINE], first : first + size]
            gradient[j] -= dot_over_rows(line, table[score_line(width, own)])
            for part in range(len(d.products) if curvature else 0):
                multiply(d.products[part], line, table[curvature_line(width, own, part)], size)
            for b in range(a + 1 if curvature else 0):
                e, k = d.active[0, b], d.active[1, b]
                line = d.x[d.entries[e, LINE], first : first + size]
                twice = 1 + (j == k and a != b)  # one threshold, in two parts
                hessian[j, k] += twice * dot_over_rows(line, d.products[d.entries[e, PART]])
    return total
