"""Laplace's approximation for any likelihood of rows, with its exact gradient.

With u at its mode, minus the log-likelihood is the rows' loss + u'u / 2 + log|H| / 2, where H takes
the rows' own curvature. Besides the main linear predictor η, which has the random effects, a row
may depend on up to three *side* predictors: a shape, thresholds, or a second part.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import carray

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import dot_over_rows
from shortlist.kernels.compiling import c_function, kernel, subroutine
from shortlist.kernels.elementary import SUMS
from shortlist.kernels.rows import (
    CURVATURE,
    CURVATURE_SLOPE,
    ETA,
    EXCESS,
    LINES,
    OFFSET,
    PASS,
    SATURATED,
    SCORE,
    WEIGHT,
    Y,
    new_table,
    run_pass,
)
from shortlist.kernels.vectors import add_multiple, copy, fill, multiply
from shortlist.kinds.mixed.numerics.effects import (
    Effects,
    add_pull,
    gather,
    load,
    precision,
    pull_on_theta,
    spread,
    start_pull,
)
from shortlist.kinds.mixed.numerics.sparse import Factor, backward, forward, invert
from shortlist.rowwise import Derivatives, Values

SIDES, MAIN, UNFED = 3, 0, -1
# Of Newton's method on u. A short step is taken on trust, since rounding may hide its gain.
SETTLED, SHORT_STEP, LONGEST_STEP, MODE_STEPS = 1e-9, 1e-5, 4.0, 200
SIDE_WIDTH = 1e-4  # of differences in a side predictor

Sides = tuple[Values, Values, Values]
SidedRow = Callable[[Values, Values, Sides], Derivatives]  # as `rowwise.Row`; information is unused
Remainder = Callable[[Values, Sides], Values]  # the part of a row's loss that is free of η


@dataclass(frozen=True, eq=False, kw_only=True)
class RowModel:
    """A model without its random effects. Its parameters are its shapes, then its coefficients.

    The log-likelihood is `constant`, less the weighted sum of `row` + `remainder` − `saturated`.
    Both functions are `rowwise`, and are defined at the top of a module. Neither need be convex.
    """

    row: SidedRow
    y: Floats
    weights: Floats
    offset: Floats  # of the main predictor
    x: Floats  # a line for each column
    feeds: (
        Ints  # parameters × predictors, the main one first: the line that it multiplies, or UNFED
    )
    shapes: Floats  # where they start. They are not reported as coefficients, and have unit scale
    folded: Flags  # by shape: whether its sign has no effect, as with a standard deviation
    cold: Floats  # coefficients from which any submodel can be fitted
    remainder: Remainder | None = None
    saturated: Floats | float = 0.0
    constant: float = 0.0
    unit: float = 1.0  # a usual size for an effect on the main predictor
    # If no column of the main predictor is an intercept: the coefficients' move that acts as one.
    level: Floats | None = None

    @property
    def sides(self) -> int:
        return int(self.feeds.shape[1]) - 1

    def predictors(self, parameters: Floats) -> Floats:
        """Predictors × rows, without the offset."""
        used = self.feeds != UNFED
        return np.array(
            [
                parameters[on] @ self.x[lines[on]]
                for lines, on in zip(self.feeds.T, used.T, strict=True)
            ]
        )

    def workspace(self, variances: int, size: int) -> "Rows":
        table = new_table(self.y, self.weights, self.offset, self.saturated, SIDES)
        feeds = np.vstack([np.full((variances, self.sides + 1), UNFED), self.feeds])
        x = np.require(self.x, np.float64, ["C", "W"])
        scratch = np.zeros(1), np.zeros((3, size)), np.zeros((4, len(self.y)))
        return Rows(sided_pass(self.row, self.remainder).address, x, feeds, table, *scratch)


class Rows(NamedTuple):
    address: int
    x: Floats
    feeds: Ints  # θ comes first among these parameters
    table: Floats
    whole: Floats  # one number: whether the pass is to add the remainder
    by_effect: Floats  # its first line is u, which each evaluation starts from
    by_row: Floats


@cache
def sided_pass(row: SidedRow, remainder: Remainder | None) -> Any:
    """As `rows.row_pass`, so that the rest is compiled once for all likelihoods."""

    def over_rows(table_start: Any, length: int, count: int, whole: Any) -> float:
        table, total = carray(table_start, (LINES + SIDES, length)), 0.0
        for i in range(count):
            sides, weight = (
                (table[LINES, i], table[LINES + 1, i], table[LINES + 2, i]),
                table[WEIGHT, i],
            )
            loss, score, curvature, _, third, _ = row(table[Y, i], table[ETA, i], sides)
            table[EXCESS, i] = excess = weight * (loss - table[SATURATED, i])
            total += excess
            table[SCORE, i], table[CURVATURE, i] = weight * score, weight * curvature
            table[CURVATURE_SLOPE, i] = weight * third
        if remainder is not None:
            for i in range(count if whole[0] else 0):
                sides = table[LINES, i], table[LINES + 1, i], table[LINES + 2, i]
                excess = table[WEIGHT, i] * remainder(table[Y, i], sides)
                table[EXCESS, i] += excess
                total += excess
        return total

    over_rows.__qualname__ = f"{row.__module__}.{row.__name__}"  # names its cache files
    return c_function(over_rows, PASS, **SUMS)


@subroutine
def _find_modes(e: Effects, factor: Factor, d: Rows) -> float:
    """Returns u'u / 2 + log|H| / 2 at the mode, and the rows' loss there without its remainder."""
    table, count, size = d.table, d.table.shape[1], d.by_effect.shape[1]
    u, step, fixed, safe = d.by_effect[0], d.by_effect[1], d.by_row[0], d.by_row[1]
    last, longest, d.whole[0] = np.inf, np.inf, 0.0
    for _ in range(MODE_STEPS):
        copy(table[ETA], fixed, count)
        spread(e, u, 1.0, table[ETA])
        prior = dot_over_rows(u, u) / 2
        value = run_pass(d.address, table, 0, count, d.whole) + prior
        if not (value < np.inf and (value <= last or longest < SHORT_STEP)):
            if last == np.inf and prior == 0:
                break
            for j in range(size):
                step[j] = step[j] / 2 if last < np.inf else u[j]
                u[j] -= step[j]
            longest /= 2
            continue
        last, log_determinant = value, precision(e, factor, table[CURVATURE])
        if np.isnan(log_determinant):  # the loss is not convex here
            for i in range(count):
                safe[i] = abs(table[CURVATURE, i])
            precision(e, factor, safe)
        gather(e, table[SCORE], step)
        add_multiple(step, -1.0, u, size)
        forward(factor, step)
        backward(factor, step)
        longest = 0.0
        for j in range(size):
            longest = max(longest, abs(step[j]))
        if longest < SETTLED:  # times large counts, even this step would show in the scores
            fill(safe, 0.0, count)
            spread(e, step, 1.0, safe)
            add_multiple(u, 1.0, step, size)
            for i in range(count):
                table[ETA, i] += safe[i]
                table[SCORE, i] -= table[CURVATURE, i] * safe[i]
            return value + log_determinant / 2
        for j in range(size):
            step[j] *= min(1.0, LONGEST_STEP / longest)
            u[j] += step[j]
    fill(u, 0.0, size)
    return np.inf


@kernel
def laplace(
    e: Effects, factor: Factor, d: Rows, held: Ints, point: Floats, gradient: Floats
) -> float:
    """Minus the log-likelihood, but for its constant, where parameter `held[j]` is `point[j]`."""
    table, count, predictors = d.table, d.table.shape[1], d.feeds.shape[1]
    u, v = d.by_effect[0], d.by_effect[2]
    fixed, slope, leverage, drift = d.by_row[0], d.by_row[1], d.by_row[2], d.by_row[3]
    for predictor in range(predictors):
        line = table[LINES + predictor - 1] if predictor else fixed
        fill(line, 0.0, count)
        for j in range(len(held)):
            if d.feeds[held[j], predictor] != UNFED:
                add_multiple(line, point[j], d.x[d.feeds[held[j], predictor]], count)
    add_multiple(fixed, 1.0, table[OFFSET], count)
    load(e, point)
    value = _find_modes(e, factor, d)
    if not value < np.inf:
        return np.inf

    # The mode moves with the parameters, which changes H. `v` and `drift` carry that back.
    invert(factor, e.inverse)
    start_pull(e)
    fill(leverage, 0.0, count)
    for entry in range(len(e.z)):
        multiply(slope, e.pull[entry], e.loaded[entry], count)
        add_multiple(leverage, 0.5, slope, count)
        multiply(e.pull[entry], e.pull[entry], table[CURVATURE], count)
    multiply(slope, leverage, table[CURVATURE_SLOPE], count)
    gather(e, slope, v)
    forward(factor, v)
    backward(factor, v)
    fill(drift, 0.0, count)
    spread(e, v, 1.0, drift)
    for i in range(count):
        slope[i] -= table[SCORE, i] + table[CURVATURE, i] * drift[i]
    add_pull(e, 1.0, slope, u)
    add_pull(e, 1.0, table[SCORE], v)
    fill(gradient, 0.0, len(held))
    pull_on_theta(e, gradient)

    for predictor in range(predictors):
        if predictor:
            _side_slope(d, table[LINES + predictor - 1])
        for j in range(len(held)):
            if d.feeds[held[j], predictor] != UNFED:
                gradient[j] += dot_over_rows(d.x[d.feeds[held[j], predictor]], slope)
    for whole in range(2 if predictors > 1 else 0):
        d.whole[0] = whole
        value += (2 * whole - 1) * run_pass(d.address, table, 0, count, d.whole)
    return value


@subroutine
def _side_slope(d: Rows, side: Floats) -> None:
    """By differences, so that a likelihood need only give its derivatives in η."""
    table, count = d.table, d.table.shape[1]
    here, slope, leverage, drift = d.by_row[0], d.by_row[1], d.by_row[2], d.by_row[3]
    copy(here, side, count)
    fill(slope, 0.0, count)
    d.whole[0] = 1.0
    for sign in range(-1, 2, 2):
        for i in range(count):
            side[i] = here[i] + sign * SIDE_WIDTH
        run_pass(d.address, table, 0, count, d.whole)
        for i in range(count):
            moved = (
                table[EXCESS, i] + leverage[i] * table[CURVATURE, i] + drift[i] * table[SCORE, i]
            )
            slope[i] += sign / (2 * SIDE_WIDTH) * moved
    copy(side, here, count)


@kernel
def pass_over(d: Rows) -> None:
    """The rows' losses, at whatever predictors the table holds."""
    run_pass(d.address, d.table, 0, d.table.shape[1], d.whole)
