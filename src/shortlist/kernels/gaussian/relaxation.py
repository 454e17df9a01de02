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
from shortlist.kernels.gaussian.nodes import B, D, U, W
from shortlist.kernels.gaussian.vectors import add_multiple, dot

# These change the speed and never the answer.
POWER_ITERATIONS = 10
ALPHA_GROWTH = 1.05
REFRESH_SHARE = 0.8  # D is rebuilt when this share of its columns is still free
SWEEPS = 2
GAIN, MAX_STEP = 0.5, 0.3  # of the steering of prices and tolls

LEAST_SPREAD = 1e-8  # keeps M definite where columns are orthogonal
TINY = 1e-300  # keeps a divisor from being 0
CANCELLATION = 1e-9  # of u'Mu, allowed for where it nearly cancels the costs


@subroutine
def _dominates(d: Floats, h: Floats, m: int, factor: Floats) -> bool:
    """Whether D - H has a Cholesky factor."""
    for j in range(m):
        row = factor[j]
        for k in range(j):
            row[k] = (-h[j, k] - dot(row, factor[k], k)) * factor[k, k]
        pivot = d[j] - h[j, j] - dot(row, row, j)
        if not pivot > 0:
            return False
        row[j] = 1 / np.sqrt(pivot)
    return True


@subroutine
def refresh_diagonal(node: np.void, h: Floats, d: Floats, scratch: Floats) -> None:
    """Set D_j = H_jj + alpha * spread_j, with nearly the least alpha that keeps M definite."""
    m, spread, v, hv = node.free, scratch[0], scratch[1], scratch[2]
    for j in range(m):
        v[j] = 1 / h[j, j]
    for j in range(m):
        row, squares = h[j], 0.0
        for k in range(m):
            squares += row[k] * row[k] * v[k]
        spread[j] = row[j] * np.sqrt(max(squares * v[j] - 1, LEAST_SPREAD))
    for j in range(m):
        v[j] = np.sin(1.0 + j * j) / np.sqrt(spread[j])  # any start without a pattern
    alpha = 1.0
    for _ in range(POWER_ITERATIONS):
        above = below = 0.0
        for j in range(m):
            hv[j] = dot(h[j], v, m) - h[j, j] * v[j]
            above += v[j] * hv[j]
            below += v[j] * v[j] * spread[j]
        alpha = max(1.0, above / below)
        for j in range(m):
            v[j] = hv[j] / spread[j] + 0.5 * v[j]  # shifted, since some eigenvalues are negative
    while alpha < 2 * m:  # Gershgorin's theorem shows that sqrt(m) is enough
        alpha *= ALPHA_GROWTH
        for j in range(m):
            d[j] = h[j, j] + alpha * spread[j]
        if _dominates(d, h, m, scratch[3:]):
            node.refresh_at = int(REFRESH_SHARE * m)
            return
    raise FloatingPointError("rounding has ruined the inverse Gram matrix")


@subroutine
def sweep(
    node: np.void, owner: Ints, h: Floats, vectors: Floats, widths: Ints
) -> tuple[float, float]:
    """Improve u one coordinate at a time. Returns the columns and terms the relaxation drops."""
    m, d, u, w = node.free, vectors[D], vectors[U], vectors[W]
    columns_out = terms_out = 0.0
    for j in range(m):
        width = widths[owner[j]]
        a = w[j] + h[j, j] * u[j]
        worth = node.price * width + node.toll
        if width == 1:
            ratio = np.sqrt(worth * d[j]) / (abs(a) + TINY)
        else:
            strength = TINY
            for k in range(m):
                if owner[k] == owner[j]:
                    a_k = w[k] + h[k, k] * u[k]
                    strength += a_k * a_k / d[k]
            ratio = np.sqrt(worth / strength)
        gap = d[j] - h[j, j]
        gain = max(0.0, min(1 / h[j, j], (ratio - 1) / gap))
        if gain * a != u[j]:
            add_multiple(w, u[j] - gain * a, h[j], m)
            u[j] = gain * a
        share = gain * d[j] / (1 + gain * gap)
        columns_out += share
        terms_out += share / width
    return columns_out, terms_out


@subroutine
def _steer(miss: float, free: int) -> float:
    return max(-MAX_STEP, min(MAX_STEP, GAIN * miss / np.sqrt(free)))


@subroutine
def reprice(node: np.void, columns_out: float, terms_out: float, limit: Floats) -> None:
    """Move the price and the toll towards the values that give the best bound."""
    relaxed_size = node.size + node.free - columns_out
    if node.smallest == node.largest:
        node.price *= np.exp(_steer(relaxed_size - node.smallest, node.free))
    else:
        k = max(0, min(int(relaxed_size), node.largest - 1))
        node.price = limit[k] - max(limit[k + 1], 0.0)
    node.price = min(1.0, node.price) if node.price > 1e-12 * node.rss else 1e-12 * node.rss
    if node.excess > 0:
        step = _steer(node.excess - terms_out, node.free)
        node.toll = max(0.0, min(1.0, node.toll + step * (node.price + node.toll)))
    else:
        node.toll = 0.0


@subroutine
def price_terms(node: np.void, owner: Ints, vectors: Floats, cost: Floats) -> float:
    """Fill in each term's sum of c_j, less the toll. Returns the bound's constant part."""
    for term in range(len(cost)):
        cost[term] = -node.toll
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
    """Set least[t] to the lowest cost of dropping exactly t of the m free columns, by whole terms."""
    old, new = (spare, least) if len(terms) % 2 else (least, spare)  # they swap once a term
    for t in range(m + 1):
        old[t] = new[t] = np.inf
    old[0], reach = 0.0, 0
    for k in range(len(terms)):
        width, its_cost = widths[terms[k]], cost[terms[k]]
        for t in range(width):
            new[t] = old[t]
        kept, out = old[width:], new[width:]
        for t in range(reach + 1):
            dropped = old[t] + its_cost
            out[t] = dropped if dropped < kept[t] else kept[t]
        old, new, reach = new, old, reach + width
