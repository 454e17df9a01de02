"""The likelihood of a linear mixed model, with its coefficients profiled out.

With V = I + ZΛΛ'Z', all that it needs of the columns W = [X y] is W'V⁻¹W and log|V|.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.algebra import back_solve, cholesky, dot_over_rows, forward_solve
from shortlist.kernels.compiling import kernel
from shortlist.kernels.reduce import triangular_factor
from shortlist.kernels.vectors import add_multiple, dot, fill
from shortlist.kinds.mixed.numerics.effects import (
    Effects,
    Structure,
    add_pull,
    cells_of,
    gather,
    load,
    precision,
    pull_on_theta,
    spread,
    start_pull,
)
from shortlist.kinds.mixed.numerics.sparse import Factor, backward, forward, invert
from shortlist.runtime.progress import checkpoint

VANISHED = 1e-9  # of an entry's length in a cell: what the entries before it leave is rounding
MAXIMUM, RESTRICTED, INFORMATION = 0, 1, 2  # the likelihood, REML's, and half of log|X'V⁻¹X| alone
RSS, PIVOT, SCALE = 0, 1, 2  # in `Linear.found`


class Linear(NamedTuple):
    """What the kernels work on. The fields from `solved` on are by place among the held columns."""

    columns: Floats
    gram: Floats
    ones: Floats
    rows: int
    found: Floats  # the RSS; the least pivot; and σ² as it is given, or 0 to profile it out
    residual: Floats
    mode: Floats
    solved: Floats  # L⁻¹Λ'Z'W, where LL' = H
    low: Floats  # W'V⁻¹W, and then the factor of X'V⁻¹X, as `cholesky` leaves it
    beta: Floats
    mix: Floats


@dataclass(frozen=True, eq=False)
class Reduced:
    """The same likelihoods from few rows: no more than Z has entries, for each cell of groups.

    The columns go on past the structure's rows, with what the random effects cannot explain.
    """

    structure: Structure
    columns: Floats  # a line for each column of W
    rows: int  # of the data

    @classmethod
    def of(cls, structure: Structure, x: Floats, y: Floats, weights: Floats | None) -> "Reduced":
        cell, example = cells_of(structure.codes)
        entries, count = len(structure.z), len(example)
        lines = np.vstack([structure.z, x.T, y])
        if weights is not None:
            lines *= np.sqrt(weights)
        whole = [np.sqrt(np.bincount(cell, line * line, count)) for line in lines[:entries]]
        parts, cells = [], []
        for entry in range(entries):  # Gram and Schmidt's method, in every cell at once
            checkpoint()
            length = np.sqrt(np.bincount(cell, lines[entry] ** 2, count))
            kept = length > VANISHED * whole[entry]
            if entry and not kept.any():
                continue
            unit = lines[entry] / np.where(kept, length, np.inf)[cell]
            part, kept = np.zeros((len(lines), count)), kept | (entry == 0)  # no cell is lost
            for place in range(entry, len(lines)):
                part[place] = np.bincount(cell, unit * lines[place], count)
                lines[place] -= unit * part[place, cell]
            parts.append(part[:, kept])
            cells.append(example[kept])
        between = np.hstack(parts)
        within = triangular_factor(lines[entries:-1].T, lines[-1])
        small = structure.on_rows(between[:entries], structure.codes[:, np.concatenate(cells)])
        return cls(small, np.ascontiguousarray(np.hstack([between[entries:], within.T])), len(y))

    def with_columns(self, columns: Floats) -> "Reduced":
        return replace(self, columns=np.ascontiguousarray(columns))

    def workspace(self) -> tuple[Effects, Factor, Linear]:
        (count, length), size = self.columns.shape, self.structure.size
        given = self.columns, self.columns @ self.columns.T, np.ones(length), self.rows
        vectors = np.zeros(3), np.zeros(length), np.zeros(size)
        by_column = np.zeros((count, size)), np.zeros((count, count)), *np.zeros((2, count))
        return *self.structure.workspace(), Linear(*given, *vectors, *by_column)


@kernel
def weighted_gram(e: Effects, factor: Factor, d: Linear, held: Ints, theta: Floats) -> float:
    """Put the lower triangle of W'V⁻¹W in `low`, and return log|V|."""
    load(e, theta)
    log_determinant = precision(e, factor, d.ones)
    for a in range(len(held)):
        gather(e, d.columns[held[a]], d.solved[a])
        forward(factor, d.solved[a])
        for b in range(a + 1):
            d.low[a, b] = d.gram[held[a], held[b]] - dot_over_rows(d.solved[a], d.solved[b])
    return log_determinant


@kernel
def criterion(
    e: Effects, factor: Factor, d: Linear, held: Ints, theta: Floats, gradient: Floats, kind: int
) -> float:
    """Minus a log-likelihood, and its gradient in θ unless that is empty. `held` ends with y."""
    log_determinant, last = weighted_gram(e, factor, d, held, theta), len(held) - 1
    d.found[PIVOT] = cholesky(d.low, d.low, last)
    for a in range(last):
        d.beta[a] = d.low[last, a]
    forward_solve(d.low, d.beta, last)
    back_solve(d.low, d.beta, last)
    if len(gradient):
        if kind == INFORMATION:
            fill(e.inverse, 0.0, len(e.inverse))
        else:
            invert(factor, e.inverse)
        start_pull(e)
    value, count = 0.0, d.rows if kind == MAXIMUM else d.rows - last
    # Each column of X, made orthonormal, adds to the gradient as the residual does.
    for c in range(last if kind == MAXIMUM else 0, last + 1):
        for a in range(last + 1):
            d.mix[a] = 1.0 if a == c else -d.beta[a] if c == last else 0.0
        weight = 1.0
        if c < last:
            value -= math.log(d.low[c, c])
            if not len(gradient):
                continue
            back_solve(d.low, d.mix, last)
        fill(d.residual, 0.0, len(d.residual))
        fill(d.mode, 0.0, len(d.mode))
        for a in range(c + 1):
            add_multiple(d.residual, d.mix[a], d.columns[held[a]], len(d.residual))
            add_multiple(d.mode, d.mix[a], d.solved[a], len(d.mode))
        backward(factor, d.mode)
        spread(e, d.mode, -1.0, d.residual)
        if c == last and kind != INFORMATION:
            # As a sum of squares it keeps its digits, however much the groups explain.
            rss = dot(d.residual, d.residual, len(d.residual)) + dot(d.mode, d.mode, len(d.mode))
            variance = d.found[SCALE] or rss / count
            value += (
                log_determinant + count * math.log(2 * math.pi * variance) + rss / variance
            ) / 2
            d.found[RSS], weight = rss, 1 / variance
        if len(gradient) and (c < last or kind != INFORMATION):
            add_pull(e, -weight, d.residual, d.mode)
    if len(gradient):
        pull_on_theta(e, gradient)
    return value
