"""The two loops of predictive mean matching. Each serves several chains, one after another."""

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.algebra import (
    TILE,
    back_solve,
    cholesky,
    cross_products,
    forward_solve,
    predict,
)
from shortlist.kernels.compiling import kernel
from shortlist.kernels.hints import ZERO

TIED = 1e-9  # of means, which are in standard deviations
ROWS_PER_COLUMN = 2


def regress(
    table: Floats, columns: Ints, target: Floats, weights: Floats, ridge: float
) -> tuple[Floats, Floats]:
    """By chain: the coefficients of some columns, and the mean of every row, weighted or not.

    `table` is chains by columns by rows. The first of `columns` is not penalised, and the last
    get 0 where the rows with weight are too few for them.
    """
    (chains, rows), count = weights.shape, len(columns)
    beta, means = np.zeros((chains, count)), np.empty((chains, rows))
    room = np.empty((count + 1, rows)), np.empty((count + TILE, count + TILE)), np.zeros((2, rows))
    places = np.empty(rows, np.int64), np.arange(count + 1)
    _regress(table, columns, target, weights, ridge, *room, *places, beta, means)
    return beta, means


def match(means: Floats, weights: Floats, recipients: Ints, window: int, chances: Floats) -> Ints:
    """Donors, drawn by weight from the `window` rows around each recipient in order of their means.

    `chances` is uniform, and like the answer is chains by recipients by draws.
    """
    rows, donors = means.shape[1], np.empty(chances.shape, np.int64)
    room = np.empty(rows + 1), np.empty((4, rows + 1), np.int64)
    # NumPy's default sort orders ties by the processor, and a seed must draw alike on any.
    order = np.argsort(means, axis=1, kind="stable")
    _match(means, order, weights, recipients, window, chances, *room, donors)
    return donors


@kernel
def _regress(
    table: Floats,
    columns: Ints,
    target: Floats,
    weights: Floats,
    ridge: float,
    packed: Floats,
    gram: Floats,
    vectors: Floats,
    rows: Ints,
    in_order: Ints,
    beta: Floats,
    means: Floats,
) -> None:
    for chain in range(len(table)):
        count = 0
        for i in range(len(rows)):
            rows[count], vectors[0, count] = i, weights[chain, i]
            count += weights[chain, i] > 0
        used = min(len(columns), max(count // ROWS_PER_COLUMN, 1))
        for j in range(used + 1):
            values, out = table[chain, columns[j]] if j < used else target[chain], packed[j]
            for i in range(count):
                out[i] = values[np.uint64(rows[i])]
        cross_products(packed, in_order[: used + 1], vectors[0, :count], gram, ZERO)
        for j in range(used):
            gram[j, j] += ridge if j else 1e-300
            beta[chain, j] = gram[used, j]
        cholesky(gram, gram, used)
        forward_solve(gram, beta[chain], used)
        back_solve(gram, beta[chain], used)
        predict(table[chain], columns[:used], beta[chain], vectors[1], means[chain])


@kernel
def _match(
    means: Floats,
    order: Ints,
    weights: Floats,
    recipients: Ints,
    window: int,
    chances: Floats,
    reach: Floats,
    places: Ints,
    donors: Ints,
) -> None:
    pool, rank, first, beyond = places[0], places[1], places[2], places[3]
    for chain in range(len(means)):
        mean, count, reach[0] = means[chain], 0, 0.0
        for i in order[chain]:
            pool[count], rank[i], reach[count + 1] = i, count, reach[count] + weights[chain, i]
            count += weights[chain, i] > 0
        if count == 0:
            return
        # Tied rows are taken or left together, so that their order does not matter.
        first[0], beyond[count - 1] = 0, count
        for k in range(1, count):
            first[k] = first[k - 1] if mean[pool[k]] - mean[pool[k - 1]] < TIED else k
        for k in range(count - 2, -1, -1):
            beyond[k] = beyond[k + 1] if first[k] == first[k + 1] else k + 1
        width = min(window, count)
        for place in range(len(recipients)):
            row = recipients[place]
            start = min(max(rank[row] - width // 2, 0), count - width)
            low, high = first[start], beyond[start + width - 1]
            for k in range(max(rank[row] - 1, 0), min(rank[row] + 1, count)):
                if abs(mean[pool[k]] - mean[row]) < TIED and 2 * (beyond[k] - first[k]) >= width:
                    low, high = first[k], beyond[k]
            for draw in range(chances.shape[2]):
                aim = reach[low] + chances[chain, place, draw] * (reach[high] - reach[low])
                left, span = low, high - low
                while span > 1:
                    left += span // 2 if reach[left + span // 2] <= aim else 0
                    span -= span // 2
                donors[chain, place, draw] = pool[left]
