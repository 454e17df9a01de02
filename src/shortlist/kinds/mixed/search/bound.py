"""The best subsets under one variance, proven over all subsets and all values of the variance.

The two minima can swap places. A model that belongs on the list comes within the slack of its
limit at some point of a fine grid, and there the problem is ordinary least squares.
"""

from dataclasses import replace

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.admissible import at_most, whole_space
from shortlist.kernels.gaussian.engine import GaussianEngine
from shortlist.kernels.listing import best_rows, distinct, joined
from shortlist.kernels.subsets import NOT_CONVERGED, Control, Found, Ranking, Space
from shortlist.kinds.mixed.search.on_grid import GridFitter
from shortlist.subsets.engine import WORK_PER_SECOND, SubsetEngine

DIP, INTERPOLATION = 0.25, 1e-7  # the slack; and for each row, room for the series' error
FEW_MODELS, ROOM = 2**11, 128  # that are as quickly all fitted; that a node lists at first


class GridEngine(SubsetEngine):
    fitter: GridFitter

    def __init__(self, fitter: GridFitter, space: Space) -> None:
        super().__init__(fitter, space)
        self.space = space

    def seconds(self, size: int) -> float:
        """With a share of the grid, which large crossed groupings make the greater cost."""
        tail = self.fitter.data.raw.structure.work * (not self.fitter.global_optima)
        return super().seconds(size) + tail / WORK_PER_SECOND

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        allowed = np.isfinite(ranking.scale)
        few = at_most(self.space, whole_space(self.space), FEW_MODELS)
        if few or not (self.fitter.global_optima and allowed.any()):
            return super().best(ranking, top, control)
        data, rows = self.fitter.data, self.fitter.rows
        scale, least_price = ranking.scale[allowed][0], ranking.shift[allowed].min()
        with np.errstate(over="ignore"):
            factors = np.exp((ranking.shift - least_price) / (scale * rows))
        squares = Ranking(np.where(allowed, factors, np.inf), np.zeros(len(factors)))
        quiet, failures = replace(control, watch=Control().watch), 0
        listed = self.evaluate(self.space.keep[None])

        def offer(found: Found) -> float:
            """Fit these exactly. Returns the log RSS, with its price, that a node's models need."""
            nonlocal listed, failures
            fitted = self.evaluate(found.models.inside)
            failures += int((fitted.status == NOT_CONVERGED).sum())
            both = distinct(joined([listed, fitted]))
            listed = best_rows(both, ranking.scores(both.size, both.loss), top)
            scores = ranking.scores(listed.size, listed.loss)
            limit = scores[-1] if len(scores) == top else np.inf
            return ((limit - least_price) / scale + DIP - data.loss(0.0)) / rows + INTERPOLATION

        weights, floors = self._nodes()
        bound = np.array([scale * (data.loss(floors.min()) - DIP) + least_price])
        reach = np.nan
        for node in np.argsort(floors):
            if floors[node] > reach:
                break
            engine, most = self._least_squares(weights[node]), ROOM + 2 * top
            if np.isnan(reach):
                reach = offer(engine.best(squares, top, quiet))
            control.watch(lambda: Found(listed, False, bound, failures))
            while True:
                found = engine.under(squares, np.exp(reach), most, quiet)
                reach = offer(found)
                if not found.proven or control.expired():
                    return Found(listed, False, bound, failures)
                if len(found.models.size) < most:
                    break
                most *= 8
        return Found(listed, True, None, failures)

    def _nodes(self) -> tuple[Floats, Floats]:
        """Each node as weights on the grid's matrices, and a floor under its every log RSS."""
        grid = self.fitter.grid
        step = np.sqrt(8 * DIP / grid.reduced.structure.levels[0])
        nodes = np.linspace(0, grid.ends[0], int(grid.ends[0] / step) + 2)
        weights = np.pad(grid.between(nodes), (0, 1))
        weights[-1, -1] = 1.0  # the fence stands for all that lies past the grid
        whole = self.fitter.columns[-1, -1] ** 2 / np.linalg.inv(grid.grams)[:, -1, -1]
        return weights, weights @ np.log(whole)

    def _least_squares(self, weights: Floats) -> GaussianEngine:
        gram = np.tensordot(weights, self.fitter.grid.grams, 1)
        root = (self.fitter.columns @ np.linalg.cholesky(gram)).T
        return GaussianEngine(root[:, :-1], root[:, -1], None, self.space)
