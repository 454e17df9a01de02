"""Fits every model one term away from a given one, from a single factorisation."""

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import flipped
from shortlist.kernels.gaussian.fitting import fit
from shortlist.kernels.gaussian.problem import Reduced

SAFETY = 10.0  # how far from being redundant every column must be for an update to be used
MAX_CONDITION = 1e6  # of the model's columns; past it, a dropped term is refitted


def fit_neighbours(problem: Reduced, inside: Flags, terms: Ints) -> tuple[Ints, Floats]:
    """Sizes and RSS of the `flipped` models. Where rank is in doubt, a model is fitted in full."""
    current = _Current(problem, inside)
    widths, adding = np.diff(problem.starts)[terms], ~inside[terms]
    size = current.size + np.where(adding, widths, -widths)
    rss = np.full(len(terms), current.rss)
    for width in np.unique(widths[widths > 0]):
        for chosen, update in ((adding, current.added), (~adding, current.dropped)):
            group = np.flatnonzero(chosen & (widths == width))
            if len(group):
                rss[group] = update(problem.starts[terms[group], None] + np.arange(width))
    doubtful = np.isnan(rss)
    if doubtful.any():
        size[doubtful], rss[doubtful], _ = fit(problem, flipped(inside, terms[doubtful]))
    return size, np.maximum(rss, problem.floor)


class _Current:
    """The given model. Its updates take terms by columns, and give an RSS a term, or NaN."""

    def __init__(self, problem: Reduced, inside: Flags) -> None:
        fits = fit(problem, inside[None])
        kept, base = fits.kept[0], problem.base
        kept[:base] = False
        self.size, self.rss = int(fits.size[0]), float(fits.rss[0])
        self.columns, self.tolerance = problem.columns[:, base:], problem.tolerance
        self.place = np.cumsum(kept) - 1
        self.q, self.r = np.linalg.qr(self.columns[:-1][kept].T)
        self.fitted = self.columns[-1] @ self.q
        self.clearance = np.min(np.abs(np.diag(self.r)) / self.tolerance[:-1][kept], initial=np.inf)
        self.full_rank = problem.columns_of(inside).sum() == self.size

    def added(self, columns: Ints) -> Floats:
        count, width = columns.shape
        if self.size + width >= self.columns.shape[1]:
            return np.full(count, np.nan)
        new = self.columns[columns.ravel()]
        blocks = np.empty((count, width + 1, new.shape[1]))
        blocks[:, :-1] = (new - (new @ self.q) @ self.q.T).reshape(count, width, -1)
        blocks[:, -1] = self.columns[-1] - self.q @ self.fitted
        left = np.abs(np.linalg.diagonal(np.linalg.qr(blocks.mT, mode="r")))
        # No column's residual, whatever its place in the order, shrinks by more than this volume.
        volume = left[:, :-1].prod(axis=1)
        needed = np.maximum(self.tolerance[columns].max(axis=1), 1 / self.clearance)
        return np.where(volume > SAFETY * needed, left[:, -1] ** 2, np.nan)

    def dropped(self, columns: Ints) -> Floats:
        if not self.full_rank or lapack.dtrcon(self.r)[0] * MAX_CONDITION < 1:
            return np.full(len(columns), np.nan)
        # These rows of the inverse span what the term alone adds to the model.
        own = np.linalg.qr(lapack.dtrtri(self.r)[0][self.place[columns]].mT)[0]
        residual = self.columns[-1] - self.q @ self.fitted
        return residual @ residual + ((self.fitted @ own) ** 2).sum(axis=1)
