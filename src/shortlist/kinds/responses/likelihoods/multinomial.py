"""The likelihood of a label by row, with a linear predictor for each but the first."""

from shortlist.arrays import Floats
from shortlist.kinds.responses.numerics.rows import (
    LOSS,
    PREDICTOR,
    SPARE,
    WEIGHT,
    Y,
    curvature_line,
    score_line,
)
from shortlist.rowwise import each, exp, log_near, rowwise, where


@rowwise
def multinomial(table: Floats, rows: int, width: int) -> None:
    for i in each(rows):  # LOSS holds the largest predictor at first
        table[LOSS, i] = 0.0
    for k in range(width):
        for i in each(rows):
            eta = table[PREDICTOR + k, i]
            table[LOSS, i] = where(eta > table[LOSS, i], eta, table[LOSS, i])
    for i in each(rows):
        table[SPARE, i] = exp(-table[LOSS, i])
    for k in range(width):  # and the scores hold the chances
        line = score_line(width, k)
        for i in each(rows):
            table[line, i] = exp(table[PREDICTOR + k, i] - table[LOSS, i])
            table[SPARE, i] += table[line, i]
    for i in each(rows):
        table[LOSS, i] += log_near(table[SPARE, i], table[SPARE, i] - 1)
        table[LOSS, i] *= table[WEIGHT, i]
        table[SPARE, i] = 1 / table[SPARE, i]
    for k in range(width):
        line = score_line(width, k)
        for i in each(rows):
            table[line, i] *= table[SPARE, i]
        for other in range(k + 1):
            cell, theirs, same = (
                curvature_line(width, k, other),
                score_line(width, other),
                k == other,
            )
            for i in each(rows):
                table[cell, i] = table[WEIGHT, i] * table[line, i] * (same - table[theirs, i])
    for k in range(width):
        line = score_line(width, k)
        for i in each(rows):
            seen = where(table[Y, i] == k + 1, table[WEIGHT, i], 0.0)
            table[LOSS, i] -= seen * table[PREDICTOR + k, i]
            table[line, i] = seen - table[WEIGHT, i] * table[line, i]
