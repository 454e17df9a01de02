"""The rows' losses and derivatives in several linear predictors, as the lines of a table.

After the lines named here come one for each predictor, one for each score, and the lower triangle
of the curvatures. All that a likelihood fills in is weighted.
"""

from collections.abc import Callable
from typing import NamedTuple

from shortlist.arrays import Floats
from shortlist.rowwise import Values, rowwise

Y, WEIGHT, LOSS, SPARE, PREDICTOR = range(5)
SIDED_WIDTH = 4  # the main predictor and three *sides*: thresholds, a second part or a shape
SHAPE = 2  # the predictor that `SidedRows.shape_terms` reads

Sides = tuple[Values, Values, Values]
# The loss, score and curvature in the main predictor; the sides' scores; the curvature's slope;
# and the rest of the curvatures' triangle, line by line. Random effects read it as `Derivatives`.
Sided = tuple[Values, Values, Values, Sides, Values, tuple[Values, ...]]


class SidedRows(NamedTuple):
    """Both functions are `rowwise`."""

    row: Callable[[Values, Values, Sides], Sided]
    # A costly part of the loss, of y and one shape for all rows: with its score and curvature.
    shape_terms: Callable[[Values, float], Sides] | None = None
    shape_loss: Callable[[Values, Sides], Values] | None = None  # the first of those alone

    @property
    def width(self) -> int:
        return SIDED_WIDTH

    def fill(self, table: Floats) -> None:
        main, first, second, third = table[PREDICTOR : PREDICTOR + SIDED_WIDTH]
        store(table, slice(None), self.row(table[Y], main, (first, second, third)))
        if self.shape_terms:
            shape = float(table[PREDICTOR + SHAPE, 0])
            add_shape_terms(table, slice(None), self.shape_terms(table[Y], shape))


class JointRows(NamedTuple):
    """For any number of predictors. `function(table, rows, width)` is `rowwise`, and fills it."""

    function: Callable[[Floats, int, int], None]
    width: int

    def fill(self, table: Floats) -> None:
        self.function(table, table.shape[1], self.width)


@rowwise
def score_line(width: int, predictor: int) -> int:
    return PREDICTOR + width + predictor


@rowwise
def curvature_line(width: int, one: int, other: int) -> int:
    later = one if one > other else other
    return PREDICTOR + 2 * width + later * (later + 1) // 2 + one + other - later


def line_count(width: int) -> int:
    return curvature_line(width, width, 0)


@rowwise
def store(table: Floats, i: Values, found: Sided) -> None:
    loss, score, curvature, scores, _, curvatures = found
    weight, first, corner = table[WEIGHT, i], PREDICTOR + SIDED_WIDTH, PREDICTOR + 2 * SIDED_WIDTH
    table[LOSS, i] = weight * loss
    table[first, i], table[corner, i] = weight * score, weight * curvature
    for k in range(SIDED_WIDTH - 1):
        table[first + 1 + k, i] = weight * scores[k]
    for k in range(len(curvatures)):
        table[corner + 1 + k, i] = weight * curvatures[k]


@rowwise
def add_shape_terms(table: Floats, i: Values, terms: Sides) -> None:
    table[LOSS, i] += table[WEIGHT, i] * terms[0]
    table[score_line(SIDED_WIDTH, SHAPE), i] += table[WEIGHT, i] * terms[1]
    table[curvature_line(SIDED_WIDTH, SHAPE, SHAPE), i] += table[WEIGHT, i] * terms[2]
