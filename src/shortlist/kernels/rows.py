"""The pass over the rows, which is all that a solver knows of a loss.

Each pass is compiled on its own, when first needed, and solvers call it by address. So a solver is
compiled once, and a user waits only for the likelihood in use.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_double, c_int64, c_void_p, cast
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic, register_jitable

from shortlist.arrays import Floats
from shortlist.kernels.compiling import c_function
from shortlist.kernels.elementary import SUMS
from shortlist.rowwise import FitShape, Row
from shortlist.runtime.progress import checkpoint

# The lines of the table that a pass works on, each with an entry for every row of the data.
Y, PRIOR_WEIGHT, OFFSET, SATURATED = 0, 1, 2, 3  # given; SATURATED is the least loss of a row
WEIGHT, ETA = 4, 5  # set by the solver; a row of weight 0 is left out
EXCESS, SCORE, CURVATURE, INFORMATION = 6, 7, 8, 9  # set by the pass, and weighted
CURVATURE_SLOPE, INFORMATION_SLOPE = 10, 11  # likewise, if it was compiled with `slopes`
LINES = 12
LEVEL, VALUES, TALLY = LINES, LINES + 1, LINES + 2  # only to estimate θ: see `shape_table`

_POINTER = types.CPointer(types.float64)
# The table at the first row to work on, its whole length, the number of rows, and θ.
PASS = types.float64(_POINTER, types.int64, types.int64, _POINTER)
_FROM_PYTHON = CFUNCTYPE(c_double, c_void_p, c_int64, c_int64, c_void_p)


class Loss(NamedTuple):
    """A pass, with what it works on. It is half of what the pass returns."""

    address: int
    table: Floats
    theta: Floats  # one number; for `compile_pass`, any array that starts with its own length
    by_rows: bool = False  # it is a sum over rows, so a pass may take some rows at a time
    quadratic: bool = False
    bend: int = 0  # unless by rows: a pass that multiplies EXCESS by the Hessian in η

    def evaluate(self, eta: Floats) -> float:
        """The misfit. It also sets the scores and curvatures."""
        self.table[ETA] = eta
        return call_pass(self.address, self.table, self.theta)

    @property
    def scores(self) -> Floats:
        return self.table[SCORE]

    @property
    def curvatures(self) -> Floats:
        return self.table[CURVATURE]

    def bent(self, changes: Floats) -> Floats:
        """Some changes of η, one a row, times the Hessian where the loss was last evaluated."""
        if not self.bend:
            return changes * self.curvatures
        products = np.empty(changes.shape)
        for product, change in zip(products, changes, strict=True):
            self.table[EXCESS] = change
            call_pass(self.bend, self.table, self.theta)
            product[:] = self.table[EXCESS]
        return products


@contextmanager
def with_checkpoints(address: int) -> Iterator[int]:
    """The address of a pass that first stops at a checkpoint, for a kernel whose steps are slow.

    Once that raises, the misfit is NaN, so the kernel gives up; the exception follows it.
    """
    raised: list[BaseException] = []

    def checked(*arguments: int) -> float:
        try:
            checkpoint()
            return np.nan if raised else _FROM_PYTHON(address)(*arguments)
        except BaseException as error:
            raised.append(error)
            return np.nan

    callback = _FROM_PYTHON(checked)
    yield cast(callback, c_void_p).value or 0
    if raised:
        raise raised[0]


def call_pass(address: int, table: Floats, theta: Floats) -> float:
    """On all the rows, from Python."""
    rows = table.shape[1]
    return _FROM_PYTHON(address)(table.ctypes.data, rows, rows, theta.ctypes.data)


@cache
def row_pass(row: Row, fit_shape: FitShape | None = None, slopes: bool = False) -> Any:
    """A C function that fills in the table and returns the *misfit*.

    The misfit is twice the sum of the rows' losses above SATURATED: the deviance. With `fit_shape`
    the pass first estimates θ, and adds the part of the loss that depends on θ alone.
    """

    def over_rows(table_start: Any, length: int, count: int, theta_start: Any) -> float:
        table, shape = carray(table_start, (TALLY + 1, length)), carray(theta_start, 1)
        shape_misfit = total = 0.0
        if fit_shape is not None:
            levels = _tally(table)
            values, tally = table[VALUES, :levels], table[TALLY, :levels]
            shape[0], shape_misfit = fit_shape(
                table[Y], table[ETA], table[WEIGHT], values, tally, shape[0]
            )
        theta = shape[0]
        for i in range(count):
            weight = table[WEIGHT, i]
            loss, score, curvature, information, third, tilt = row(
                table[Y, i], table[ETA, i], theta
            )
            excess = table[EXCESS, i] = weight * (loss - table[SATURATED, i])
            total += excess if weight > 0 else 0.0
            table[SCORE, i] = weight * score
            table[CURVATURE, i] = weight * curvature
            table[INFORMATION, i] = weight * information
            if slopes:
                table[CURVATURE_SLOPE, i] = weight * third
                table[INFORMATION_SLOPE, i] = weight * tilt
        return 2 * total + shape_misfit

    over_rows.__qualname__ = f"{row.__name__}_pass"  # gives each likelihood its own cache files
    return c_function(over_rows, PASS, **SUMS)


@register_jitable(**SUMS)
def _tally(table: Floats) -> int:
    """Sums the weights of each distinct y, and returns how many there are."""
    levels = 0
    for i in range(table.shape[1]):
        table[TALLY, i] = 0.0
    for i in range(table.shape[1]):
        level = int(table[LEVEL, i])
        table[TALLY, level] += table[WEIGHT, i]
        levels = level + 1 if level >= levels else levels
    return levels


@cache
def compile_pass(function: Callable[[Floats, int, Floats], float], extra_lines: int = 0) -> Any:
    """The pass of a loss that is no sum over rows: `function` of the table, its length and θ."""
    lines = LINES + extra_lines

    def over_rows(table_start: Any, length: int, count: int, theta_start: Any) -> float:
        theta = carray(theta_start, int(theta_start[0]))
        return function(carray(table_start, (lines, length)), count, theta)

    register_jitable(**SUMS)(function)
    over_rows.__qualname__ = f"{function.__name__}_pass"
    return c_function(over_rows, PASS, **SUMS)


def _run_pass(_context: Any, address: Any, table: Any, first: Any, count: Any, theta: Any) -> Any:
    """Call the compiled pass at `address`, from a kernel, on `count` rows from the `first`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, shape = (
            context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (1, 4)
        )
        start, length = builder.gep(rows.data, [arguments[2]]), builder.extract_value(rows.shape, 1)
        passed = [start, length, arguments[3], shape.data]
        function_type = ir.FunctionType(ir.DoubleType(), [value.type for value in passed])
        return builder.call(builder.inttoptr(arguments[0], function_type.as_pointer()), passed)

    return types.float64(types.int64, table, types.int64, types.int64, theta), generate


run_pass: Any = intrinsic(_run_pass)


def new_table(
    y: Floats, weights: Floats, offset: Floats, saturated: Floats | float, extra_lines: int = 0
) -> Floats:
    table = np.zeros((LINES + extra_lines, len(y)))
    table[Y], table[OFFSET], table[SATURATED] = y, offset, saturated
    table[PRIOR_WEIGHT] = table[WEIGHT] = weights
    return table


def shape_table(y: Floats, weights: Floats, offset: Floats, saturated: Floats) -> Floats:
    """For a pass that estimates θ. It adds the distinct VALUES of y, and each row's LEVEL."""
    table = new_table(y, weights, offset, saturated, TALLY + 1 - LINES)
    values, table[LEVEL] = np.unique(y, return_inverse=True)
    table[VALUES, : len(values)] = values
    return table
