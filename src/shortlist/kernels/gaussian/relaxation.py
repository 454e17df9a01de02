"""The bound that prunes the search, which also prices what must still be dropped.

If D is diagonal and M = D - H is positive definite, then for any vector u, dropping the free
columns S gives

    RSS >= RSS_node - u'Mu + sum over S of c_j,     c_j = (b + Mu)_j^2 / D_j.

The answer is exact whatever u is. The sweeps, prices and tolls only make the bound tight. A node
also keeps w = b - Hu, the coefficients of the relaxed problem.
"""

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.gaussian.nodes import B, D, U, V, W
from shortlist.kernels.gaussian.pool import NO_LIMIT
from shortlist.kernels.vectors import Record, add_multiple, copy, dot, fill, least_of

# These change the speed and never the answer.
FIRST_POWER_ITERATIONS, POWER_ITERATIONS = 12, 3  # later ones start from the last eigenvector
SETTLED_WEIGHT = 0.15  # of a column that is wholly in or out, where one half in has 1 more
ALPHA_GROWTH = 1.07
REFRESH_SHARE = 0.9  # D is rebuilt when this share of its columns is still free
GAIN, MAX_STEP = 0.5, 0.3  # of the steering of prices and tolls

SCALE, SHIFT, FIRST_PRICE = range(3)  # rows of `table`, by size: the ranking, and a first guess
LEAST_SPREAD = 1e-8  # keeps M definite where columns are orthogonal
TINY = 1e-300  # keeps a divisor from being 0
CANCELLATION = 1e-9  # of u'Mu, allowed for where it nearly cancels the costs


@subroutine
def _dominates(d: Floats, h: Floats, m: int, work: Floats) -> bool:
    """Whether D - H is positive definite, in which case every pivot of H - D is negative."""
    for j in range(m):
        copy(work[j], h[j], j + 1)
        work[j, j] -= d[j]
    for j in range(m - 1, -1, -1):
        row = work[j]
        if not row[j] < 0:
            return False
        factor = -1 / row[j]
        for k in range(j):
            add_multiple(work[k], factor * row[k], row, k + 1)
    return True


@subroutine
def refresh_diagonal(node: Record, h: Floats, vectors: Floats, scratch: Floats) -> None:
    """Set D_j = H_jj + alpha * spread_j, with nearly the least alpha that keeps M definite.

    A large D_j costs most where the relaxation has column j half in, so such columns get less.
    """
    m, d, v, spread, other = node.free, vectors[D], vectors[V], scratch[0], scratch[1]
    for j in range(m):
        pull = abs(d[j] * vectors[U, j])
        out = pull / (abs(vectors[W, j]) + pull + TINY)
        other[j] = (SETTLED_WEIGHT + 4 * out * (1 - out)) / h[j, j]
    for j in range(m):
        row, squares = h[j], 0.0
        for k in range(m):
            squares += row[k] * row[k] * other[k]
        spread[j] = row[j] * np.sqrt(max(squares / (other[j] * row[j] * row[j]) - 1, LEAST_SPREAD))
    alpha = 1.0
    for _ in range(POWER_ITERATIONS if d[0] else FIRST_POWER_ITERATIONS):
        above = below = 0.0
        for j in range(m):
            other[j] = dot(h[j], v, m) - h[j, j] * v[j]
            above += v[j] * other[j]
            below += v[j] * v[j] * spread[j]
        alpha, shrink = max(1.0, above / (below + TINY)), 1 / np.sqrt(below + TINY)
        for j in range(m):  # shifted, since some eigenvalues are negative
            v[j] = shrink * (other[j] / spread[j] + 0.5 * v[j])
    while alpha < 2 * m:  # sqrt(m) is enough, by diagonal dominance
        alpha *= ALPHA_GROWTH
        for j in range(m):
            d[j] = h[j, j] + alpha * spread[j]
        if _dominates(d, h, m, scratch[2:]):
            node.refresh_at = int(REFRESH_SHARE * m)
            return
    raise FloatingPointError("rounding has ruined the inverse Gram matrix")


@subroutine
def sweep(
    node: Record, owner: Ints, h: Floats, vectors: Floats, widths: Ints
) -> tuple[float, float]:
    """Improve u one coordinate at a time. Returns the columns and terms the relaxation drops."""
    m, d, u, w = node.free, vectors[D], vectors[U], vectors[W]
    price, toll, columns_out, terms_out = node.price, node.toll, 0.0, 0.0
    for j in range(m):
        width = widths[owner[j]]
        a = w[j] + h[j, j] * u[j]
        enough = np.sqrt((price * width + toll) * d[j])  # an |a| that keeps the column wholly in
        if width > 1:
            strength = TINY
            for k in range(m):
                if owner[k] == owner[j]:
                    a_k = w[k] + h[k, k] * u[k]
                    strength += a_k * a_k / d[k]
            enough *= abs(a) / np.sqrt(strength * d[j])
        gap = d[j] - h[j, j]
        # The reciprocals do not wait for `a`, so the processor works them out ahead.
        length = max(0.0, min(abs(a) * (1 / h[j, j]), (enough - abs(a)) * (1 / gap)))
        new = np.copysign(length, a)
        if new != u[j]:
            add_multiple(w, u[j] - new, h[j], m)
            u[j] = new
        share = length * d[j] / (abs(a) + length * gap + TINY)
        columns_out += share
        terms_out += share / width
    return columns_out, terms_out


@subroutine
def _steer(miss: float, free: int) -> float:
    return max(-MAX_STEP, min(MAX_STEP, GAIN * miss / np.sqrt(free)))


@subroutine
def reprice(
    node: Record, columns_out: float, terms_out: float, limit: Floats, table: Floats
) -> None:
    """Move the price and the toll towards the values that give the best bound."""
    relaxed_size = node.size + node.free - columns_out
    if node.smallest == node.largest:
        node.price *= np.exp(_steer(relaxed_size - node.smallest, node.free))
    else:
        k = max(node.smallest, min(int(relaxed_size), node.largest - 1))
        rss = limit[k] if limit[k] < NO_LIMIT else node.rss
        score = table[SCALE, k] * rss + table[SHIFT, k]
        node.price = rss - max(0.0, (score - table[SHIFT, k + 1]) / table[SCALE, k + 1])
    node.price = min(1.0, node.price) if node.price > 1e-12 * node.rss else 1e-12 * node.rss
    if node.excess > 0:
        step = _steer(node.excess - terms_out, node.free)
        node.toll = max(0.0, min(1.0, node.toll + step * (node.price + node.toll)))
    else:
        node.toll = 0.0


@subroutine
def price_terms(node: Record, owner: Ints, vectors: Floats, cost: Floats) -> float:
    """Fill in each term's sum of c_j, less the toll. Returns the bound's constant part."""
    fill(cost, -node.toll, len(cost))
    quadratic = 0.0
    for j in range(node.free):
        b, d, u, w = vectors[B, j], vectors[D, j], vectors[U, j], vectors[W, j]
        quadratic += u * (d * u - b + w)
        cost[owner[j]] += (w + d * u) * (w + d * u) / d
    return node.rss + (1 - CANCELLATION) * node.toll * node.excess - (1 + CANCELLATION) * quadratic


@subroutine
def fill_knapsack(
    terms: Ints, widths: Ints, cost: Floats, m: int, least: Floats, spare: Floats
) -> None:
    """Set least[t] to the lowest cost of dropping whole terms with exactly t columns in all."""
    old, new = (spare, least) if len(terms) % 2 else (least, spare)  # they swap once a term
    fill(old, np.inf, m + 1)
    fill(new, np.inf, m + 1)
    old[0], reach = 0.0, 0
    for k in range(len(terms)):
        width, its_cost = widths[terms[k]], cost[terms[k]]
        copy(new, old, width)
        least_of(new[width:], old[width:], old, its_cost, reach + 1)
        old, new, reach = new, old, reach + width
