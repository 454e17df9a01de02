"""The rest of an elastic net's path, once its fits hold more columns than there are rows.

With a ridge part, the coefficients follow from the rows' scores: each group's are its slopes,
shortened by the lasso part and divided by the ridge part. So Newton's method can look for the
linear predictor whose scores give it back, at a cost set by the rows. That minimises the dual.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.penalised.quadratic import DAMPING
from shortlist.kernels.penalised.state import PenalisedLoss
from shortlist.kernels.rows import OFFSET, WEIGHT
from shortlist.runtime.progress import checkpoint

STEPS, HALVINGS = 50, 30


class _Point(NamedTuple):
    eta: Floats
    scores: Floats
    slopes: Floats  # by column
    shares: Floats  # by group: what the lasso part leaves of its slopes
    dual: float


def dual_path(
    problem: PenalisedLoss, penalties: Iterator[tuple[float, float, float]], start: Floats
) -> Iterator[Floats]:
    """The fit at each lasso part, ridge part and tolerance. It ends early if one is not found."""
    solver = _Solver(problem)
    etas = [start @ problem.columns + solver.offset]
    for lasso, ridge, tolerance in penalties:
        guess = etas[-1] if len(etas) < 3 else 3 * (etas[-1] - etas[-2]) + etas[-3]
        found = solver.solve([guess, etas[-1]], lasso, ridge, tolerance)
        if found is None:
            return
        etas = [*etas[-2:], found[0]]
        yield found[1]


class _Solver:
    def __init__(self, problem: PenalisedLoss) -> None:
        self.z, self.edges, self.strengths, loss = problem
        self.loss = loss._replace(table=loss.table.copy(), theta=loss.theta.copy())
        self.widths, self.offset = np.diff(self.edges), self.loss.table[OFFSET]
        self.free = np.repeat(self.strengths == 0, self.widths)
        self.counted = np.zeros(len(self.widths), bool)  # the single columns that are in `gram`
        self.gram = np.zeros((len(self.offset), len(self.offset)))

    def solve(
        self, starts: list[Floats], lasso: float, ridge: float, tolerance: float
    ) -> tuple[Floats, Floats] | None:
        """The linear predictor and the coefficients."""
        points = (self._at(eta, lasso, ridge) for eta in starts)
        point, free = next(p for p in points if np.isfinite(p.dual)), self.z[self.free]
        rows, scales = len(self.offset), 1 / np.sqrt(self.loss.table[WEIGHT])
        for _ in range(STEPS):
            checkpoint()
            beta = point.slopes * np.repeat(point.shares / ridge, self.widths)
            left, bent_free = point.eta - self.offset - beta @ self.z, self.loss.bent(free)
            # The free coefficients that best explain what is left, and what they fail to.
            products = bent_free @ free.T
            beta[self.free] = np.linalg.lstsq(products, bent_free @ left)[0]
            unexplained = self.loss.bent((left - beta[self.free] @ free)[None])[0] * scales
            if np.linalg.norm(unexplained) + np.linalg.norm(point.slopes[self.free]) <= tolerance:
                return point.eta, beta

            system = np.zeros((rows + len(free), rows + len(free)))
            system[:rows, :rows] = self.loss.bent(self._products(point)) / ridge
            system[:rows, rows:], system[rows:, :rows] = -free.T, bent_free
            diagonal = np.r_[np.ones(rows), DAMPING * products.diagonal()]
            system[np.diag_indices(len(system))] += diagonal
            step, prices = np.split(
                np.linalg.solve(system, np.r_[-left, point.slopes[self.free]]), [rows]
            )
            merit = point.dual + prices @ point.slopes[self.free]
            for halving in range(HALVINGS):
                ahead = self._at(point.eta + step / 2**halving, lasso, ridge)
                if ahead.dual + prices @ ahead.slopes[self.free] <= merit + 1e-12 * abs(merit):
                    break
            else:
                return None
            point = ahead
        return None

    @np.errstate(all="ignore")  # a step that overflows is refused
    def _at(self, eta: Floats, lasso: float, ridge: float) -> _Point:
        loss, scores = self.loss.evaluate(eta) / 2, self.loss.scores.copy()
        slopes = self.z @ scores
        lengths = np.sqrt(np.add.reduceat(slopes * slopes, self.edges[:-1]))
        excess = np.maximum(lengths - lasso * self.strengths, 0.0) * (self.strengths > 0)
        dual = excess @ excess / (2 * ridge) - scores @ (eta - self.offset) - loss
        shares = excess / np.where(excess > 0, lengths, 1.0)
        return _Point(eta, scores, slopes, shares, dual if np.isfinite(dual) else np.inf)

    def _products(self, point: _Point) -> Floats:
        """How the scores move the linear predictor, times the ridge part."""
        inside, starts = point.shares > 0, self.edges[:-1]
        singles = inside & (self.widths == 1)
        came, went = (
            self.z[starts[a & ~b]] for a, b in ((singles, self.counted), (self.counted, singles))
        )
        self.gram += came.T @ came - went.T @ went
        self.counted, groups = singles, inside & ~singles
        if not groups.any():
            return self.gram
        # A group follows its slopes in full along its own direction, and across it by its share.
        columns = np.repeat(groups, self.widths)
        widths, shares = self.widths[groups], point.shares[groups]
        z, slopes, firsts = self.z[columns], point.slopes[columns], np.cumsum(widths) - widths
        along = np.add.reduceat(z * slopes[:, None], firsts)
        along *= np.sqrt((1 - shares) / np.add.reduceat(slopes * slopes, firsts))[:, None]
        z *= np.sqrt(np.repeat(shares, widths))[:, None]
        return self.gram + z.T @ z + along.T @ along
