"""One or two scalar variances: every subset's likelihood from one set of matrices.

A variance ratio γ is taken as s = log(1 + γ × the largest group's size), so that 0 is an ordinary
point. At a fixed s a subset is least squares on W'V⁻¹W, and its loss is smooth in s. So it is
worked out at Chebyshev's nodes, and the series through them is minimised.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from shortlist.arrays import Floats, Ints
from shortlist.kernels.algebra import dot_over_rows
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.vectors import add_multiple, copy, dot, fill, less_product, multiply
from shortlist.kinds.mixed.numerics.linear import Reduced, weighted_gram
from shortlist.runtime.progress import checkpoint

FAR = 22.0  # past this s, the residual variance is all but 0
LONGEST, STRETCH = 18.0, 3.0  # of a grid, and how far it reaches past the optima
PILOT = np.arange(0.0, LONGEST - STRETCH, 2.0)
DECAY = (21.0, 17.0)  # by the number of variances: the log of how far the series falls
STEPS, SETTLED = 60, 1e-9  # of Newton's method on a series


@cache
def lobatto(count: int) -> tuple[Floats, Floats]:
    """Nodes on [-1, 1], and the matrix that takes values there to a series."""
    nodes = np.cos(np.linspace(np.pi, 0, count))
    return nodes, np.ascontiguousarray(np.linalg.inv(chebyshev.chebvander(nodes, count - 1)))


def slack(levels: Ints, steps: Floats) -> float:
    """How far any model's loss can dip between nodes, below the least of its values at them.

    In t = exp(-s) the loss is concave, less levels × log t. So the dip is at most the gap between
    log t and its chord, which is under step² / 8.
    """
    return float(levels @ steps**2 / 8)


def scaled_grams(reduced: Reduced, points: Floats, fence: Floats | None = None) -> Floats:
    """W'V⁻¹W |V|^(1/n) at each point. Its residual sums of squares rank as the losses do.

    A `fence` adds a floor for everything past it: RSS falls as s grows, and |V| rises.
    """
    structure, count = reduced.structure, len(reduced.columns)
    by_entry = zip(structure.grouping, structure.z, strict=True)
    largest = [np.bincount(structure.codes[g], z * z).max() or 1.0 for g, z in by_entry]
    if fence is not None:
        points = np.vstack([points, fence, np.full(len(fence), FAR)])
    effects, factor, data = reduced.workspace()
    held, grams, logs = (
        np.arange(count),
        np.empty((len(points), count, count)),
        np.empty(len(points)),
    )
    for node, theta in enumerate(np.sqrt(np.expm1(points) / largest)):
        checkpoint()
        logs[node], grams[node] = weighted_gram(effects, factor, data, held, theta), data.low
    grams += np.tril(grams, -1).transpose(0, 2, 1)
    if fence is not None:
        grams[-2], grams, logs = grams[-1], grams[:-1], logs[:-1]
    return grams * np.exp(logs / reduced.rows)[:, None, None]


@dataclass(frozen=True, eq=False)
class Grid:
    reduced: Reduced  # on orthonormal columns, so that no digits are lost
    ends: Floats  # of s, for each variance
    counts: tuple[int, ...]
    grams: Floats  # by node, with the last variance running fastest; and then the fence

    @classmethod
    def to(cls, reduced: Reduced, ends: Floats) -> "Grid":
        rates = np.arcsinh(2 * np.pi / ends)  # as the loss is analytic within π of the real line
        counts = tuple(np.ceil(DECAY[len(ends) - 1] / rates).astype(int).tolist())
        axes = [(lobatto(k)[0] + 1) * end / 2 for k, end in zip(counts, ends, strict=True)]
        return cls(reduced, ends, counts, scaled_grams(reduced, np.array([*product(*axes)]), ends))

    @classmethod
    def around(cls, reduced: Reduced, response: Floats, base: int) -> "Grid":
        """Reaching past the optima of the models with no terms and with all of them."""
        points = np.array([*product(PILOT, repeat=len(reduced.structure.z))])
        grams, last = scaled_grams(reduced, points), np.eye(len(response))[-1]
        null = np.vstack([np.eye(len(response))[:base], response])
        losses = (
            np.linalg.inv(null @ grams @ null.T)[:, -1, -1],
            np.linalg.solve(grams, last)[:, -1],
        )
        reach = STRETCH if points.shape[1] == 1 else PILOT[1]  # a fence needs more room
        return cls.to(reduced, points[np.argmax(losses, axis=1)].max(axis=0) + reach)

    def between(self, s: Floats) -> Floats:
        """For one variance: the weights on the nodes that interpolate at each s."""
        (count,) = self.counts
        return chebyshev.chebvander(2 * s / self.ends[0] - 1, count - 1) @ lobatto(count)[1]

    def sweep(self, columns: Floats) -> "Sweep":
        """For subsets of these `columns`, which are given in the orthonormal ones."""
        (across, to_across), (down, to_down) = (lobatto(k) for k in (1, *self.counts)[-2:])
        grams = np.ascontiguousarray((columns @ self.grams @ columns.T).transpose(1, 2, 0))
        steps = np.array([np.diff(lobatto(k)[0]).max() for k in self.counts]) * self.ends / 2
        structure, shape = self.reduced.structure, (len(across), len(down))
        margin = slack(structure.levels[structure.grouping], steps) / self.reduced.rows
        scratch = np.zeros_like(grams), np.zeros((2, grams.shape[2])), np.zeros((3, *shape))
        series = np.zeros((2, 3, max(shape)))
        return Sweep(grams, across, down, to_across, to_down, margin, *scratch, series, np.zeros(2))


class Sweep(NamedTuple):
    grams: Floats  # columns × columns × nodes
    across: Floats  # the nodes of the first variance; a single one if there is only the second
    down: Floats
    to_across: Floats
    to_down: Floats
    margin: float  # the slack, in log RSS
    left: Floats  # what elimination leaves of `grams`
    by_node: Floats
    tables: Floats  # across × down: log RSS, that half transformed, and its series
    series: Floats  # for each variance: Chebyshev's polynomials at a point, and two derivatives
    place: Floats  # of the last minimum


@subroutine
def least_on_grid(w: Sweep, held: Ints, low: Floats) -> float:
    """A subset's least log RSS, with its matrix there in `low`. NaN if the grid is too short."""
    nodes, last, ratio = w.grams.shape[2], len(held) - 1, w.by_node[0]
    for a in range(last + 1):
        for b in range(a + 1):
            copy(w.left[a, b], w.grams[held[a], held[b]], nodes)
    for j in range(last):
        for a in range(j + 1, last + 1):
            for node in range(nodes):
                ratio[node] = w.left[a, j, node] / w.left[j, j, node]
            for b in range(j + 1, a + 1):
                less_product(w.left[a, b], w.left[a, b], ratio, w.left[b, j], nodes)
    rss, logs, half, series = w.left[last, last], w.tables[0], w.tables[1], w.tables[2]
    rows, columns, lowest = len(w.across), len(w.down), np.inf
    for i in range(rows):
        for j in range(columns):
            logs[i, j] = math.log(rss[i * columns + j])
            lowest = min(lowest, logs[i, j])
        for j in range(columns):
            half[i, j] = dot(w.to_down[j], logs[i], columns)
    for i in range(rows):
        fill(series[i], 0.0, columns)
        for j in range(rows):
            add_multiple(series[i], w.to_across[i, j], half[j], columns)
    best, x, y = np.inf, 0.0, 0.0
    for i in range(rows):
        for j in range(columns):
            here = logs[i, j]
            if (
                here <= lowest + w.margin
                and here <= min(logs[max(i - 1, 0), j], logs[min(i + 1, rows - 1), j])
                and here <= min(logs[i, max(j - 1, 0)], logs[i, min(j + 1, columns - 1)])
            ):
                value = _descend(w, w.across[i], w.down[j])
                if value < best:
                    best, x, y = value, w.place[0], w.place[1]
    _polynomials(x, w.series[0])
    _polynomials(y, w.series[1])
    weight, along = w.by_node[1], w.series[1, 1]
    fill(along, 0.0, columns)
    for k in range(columns):
        add_multiple(along, w.series[1, 0, k], w.to_down[k], columns)
    for i in range(rows):
        share = 0.0
        for k in range(rows):
            share += w.series[0, 0, k] * w.to_across[k, i]
        fill(ratio, share, columns)
        multiply(weight[i * columns :], ratio, along, columns)
    for a in range(last + 1):
        for b in range(a + 1):
            low[a, b] = dot_over_rows(weight, w.grams[held[a], held[b]])
    short = max(x, y) == 1 if rows > 1 else not math.log(rss[nodes - 1]) >= best
    return np.nan if short and best < np.inf else best


@subroutine
def _polynomials(x: float, out: Floats) -> None:
    out[0, 0], out[1, 0], out[2, 0], out[0, 1], out[1, 1], out[2, 1] = 1.0, 0.0, 0.0, x, 1.0, 0.0
    for k in range(2, out.shape[1]):
        out[0, k] = 2 * x * out[0, k - 1] - out[0, k - 2]
        out[1, k] = 2 * x * out[1, k - 1] - out[1, k - 2] + 2 * out[0, k - 1]
        out[2, k] = 2 * x * out[2, k - 1] - out[2, k - 2] + 4 * out[1, k - 1]


@subroutine
def _descend(w: Sweep, x: float, y: float) -> float:
    """Newton's method on the series, within its square. It leaves the minimum in `place`."""
    series, first, second = w.tables[2], w.series[0], w.series[1]
    (rows, columns), best, dx, dy = series.shape, np.inf, 0.0, 0.0
    for _ in range(STEPS):
        _polynomials(x, first)
        _polynomials(y, second)
        value = fx = fy = fxx = fxy = fyy = 0.0
        for i in range(rows):
            level = slope = bend = 0.0
            for j in range(columns):
                level += series[i, j] * second[0, j]
                slope += series[i, j] * second[1, j]
                bend += series[i, j] * second[2, j]
            value, fy = value + first[0, i] * level, fy + first[0, i] * slope
            fx, fxy = fx + first[1, i] * level, fxy + first[1, i] * slope
            fxx, fyy = fxx + first[2, i] * level, fyy + first[0, i] * bend
        if value <= best + 1e-14:
            best, w.place[0], w.place[1] = value, x, y
            if rows == 1 or (abs(x) == 1 and x * fx <= 0):
                fx, fxy, fxx = 0.0, 0.0, 1.0
            if abs(y) == 1 and y * fy <= 0:
                fy, fxy, fyy = 0.0, 0.0, 1.0
            volume = fxx * fyy - fxy * fxy
            if fxx > 0 and volume > 0:
                dx, dy = (fxy * fy - fyy * fx) / volume, (fxy * fx - fxx * fy) / volume
            else:
                dx, dy = -fx / (abs(fxx) + abs(fx)), -fy / (abs(fyy) + abs(fy))
        else:
            dx, dy = dx / 2, dy / 2
        if not abs(dx) + abs(dy) > SETTLED:
            break
        x, y = min(max(w.place[0] + dx, -1.0), 1.0), min(max(w.place[1] + dy, -1.0), 1.0)
    return best
