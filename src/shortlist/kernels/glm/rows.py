"""The pass over the rows, which is all that the solver knows of a likelihood.

Each likelihood's pass is compiled on its own, when first needed, and the solver calls it by
address. So the solver is compiled once, and a user waits only for the likelihood in use.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, cfunc, types
from numba.extending import intrinsic

from shortlist.arrays import Floats
from shortlist.kernels.glm.elementary import SUMS, inlined

# The lines of the table that a pass works on, each with an entry for every row of the data.
Y, PRIOR_WEIGHT, OFFSET, SATURATED = 0, 1, 2, 3  # given; SATURATED is the least loss of a row
WEIGHT, ETA = 4, 5  # set by the solver; a row of weight 0 is left out
EXCESS, SCORE, CURVATURE, INFORMATION = 6, 7, 8, 9  # set by the pass, and weighted
FIRST_EQUAL, TALLY = 10, 11  # to sum over distinct values of y: the first row with the same y
LINES = 12

# (y, eta, theta) -> minus the log-likelihood; the log-likelihood's derivative in eta; and minus
# its second derivative, observed and expected.
Row = Callable[[float, float, float], tuple[float, float, float, float]]

_POINTER = types.CPointer(types.float64)


@inlined
def without_shape(table: Floats, theta: Floats) -> float:
    return 0.0


def compile_pass(row: Row, fit_shape: Callable[[Floats, Floats], float]) -> Any:
    """A C function that fills in the table and returns the *misfit*.

    The misfit is twice the sum of the rows' losses above SATURATED, plus what `fit_shape` returns
    after it has set θ. Without a θ that is the deviance.
    """

    def over_rows(table_start: Any, count: int, theta_start: Any) -> float:
        table, shape = carray(table_start, (LINES, count)), carray(theta_start, 1)
        shape_misfit, theta, total = fit_shape(table, shape), shape[0], 0.0
        for i in range(count):
            weight = table[WEIGHT, i]
            loss, score, curvature, information = row(table[Y, i], table[ETA, i], theta)
            excess = table[EXCESS, i] = weight * (loss - table[SATURATED, i])
            total += excess if weight > 0 else 0.0
            table[SCORE, i] = weight * score
            table[CURVATURE, i] = weight * curvature
            table[INFORMATION, i] = weight * information
        return 2 * total + shape_misfit

    over_rows.__qualname__ = f"{row.__name__}_pass"  # gives each likelihood its own cache files
    signature = types.float64(_POINTER, types.int64, _POINTER)
    return cfunc(signature, cache=True, **SUMS)(over_rows)


def _run_pass(_context: Any, address: Any, table: Any, count: Any, theta: Any) -> Any:
    """Call the compiled pass at `address`, from a kernel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def start(k: int) -> Any:
            return context.make_array(signature.args[k])(context, builder, arguments[k]).data

        passed = [start(1), arguments[2], start(3)]
        function_type = ir.FunctionType(ir.DoubleType(), [value.type for value in passed])
        return builder.call(builder.inttoptr(arguments[0], function_type.as_pointer()), passed)

    return types.float64(types.int64, table, types.int64, theta), generate


run_pass: Any = intrinsic(_run_pass)


def new_table(y: Floats, weights: Floats, offset: Floats, saturated: Floats) -> Floats:
    table = np.zeros((LINES, len(y)))
    table[Y], table[OFFSET], table[SATURATED] = y, offset, saturated
    table[PRIOR_WEIGHT] = table[WEIGHT] = weights
    return table
