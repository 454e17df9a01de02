"""Robust errors: HC2, CR2 for clusters, or a stratified survey's, with degrees of freedom.

Contrasts are rows in the coordinates of `Influence.basis`.
"""

from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.design.design import Design
from shortlist.runtime.progress import checkpoint

FULL_LEVERAGE = 1e-7  # this close to 1, a residual says nothing of its variance
PLENTY = 10_000  # degrees of freedom past which a close lower bound serves as well
LARGE_WORK = 1e8  # multiplications for one contrast
SLIGHT = 0.01  # of the mean squared load of a row
BLOCK_ROWS, BLOCK_CELLS = 2**15, 2**18


class Influence(NamedTuple):
    """To first order, the estimates miss the truth by `loads @ basis.T @ residuals`."""

    loads: Floats  # parameters × rank
    basis: Floats  # rows × rank, with orthonormal columns
    residuals: Floats  # about equally variable if the model is right
    # Where a row's slopes are no multiple of its row of the basis, they stand for the residuals.
    scores: Floats | None = None  # in the coordinates of the basis
    groups: Ints | None = None  # rows that the model ties together, and so clusters by default

    @property
    def row_scores(self) -> Floats:
        return self.basis * self.residuals[:, None] if self.scores is None else self.scores

    @classmethod
    def of_information(
        cls, loads: Floats, rows: Floats, scores: Floats, groups: Ints | None = None
    ) -> "Influence":
        """`rows` give the leverages: their cross-products are about the information."""
        left, _, right = np.linalg.svd(rows, full_matrices=False)
        return cls(loads, left @ right, np.ones(len(rows)), scores, groups)


class Sandwich:
    def __init__(
        self, influence: Influence, clusters: Ints | None, counts: Floats | None = None
    ) -> None:
        from scipy import sparse

        self.basis, residuals, scores = influence.basis, influence.residuals, influence.scores
        self.groups = totals = None  # the first sums rows by cluster
        self.shares = np.ones(1)  # of a row or cluster, for each of the individuals that it counts
        if clusters is None:
            if counts is not None:
                self.shares = 1 / counts
            spare = 1 - np.einsum("ij,ij->i", self.basis, self.basis) * self.shares
            self.blind = self.basis[spare < FULL_LEVERAGE]
            self.rows, self.stretch = self.basis, _inverse_root(spare)
        else:
            count = len(residuals)
            places = clusters, np.arange(count)
            self.groups = sparse.csr_array((np.ones(count), places))
            totals = None if scores is None else self.groups @ scores
            self.rows, self.blind = _adjusted_by_cluster(self.basis, self.groups, totals)
            self.stretch = np.ones(count)
        stretch = self.stretch * np.sqrt(self.shares)
        if scores is None:
            self.meat = self._meat(residuals * stretch)
        else:
            totals = scores * stretch[:, None] if totals is None else totals
            self.meat = totals.T @ totals

    def covariance(self, contrasts: Floats) -> Floats:
        return contrasts @ self.meat @ contrasts.T

    def variances(self, contrasts: Floats) -> Floats:
        return np.maximum(np.einsum("ij,ij->i", contrasts @ self.meat, contrasts), 0.0)

    def is_blind_to(self, contrasts: Floats) -> Flags:
        """Whether each rests on a row, or a cluster, that the model fits exactly."""
        exposure = np.linalg.norm(contrasts @ self.blind.T, axis=1)
        return exposure > 1e-3 * np.linalg.norm(contrasts, axis=1)

    def degrees_of_freedom(self, contrasts: Floats) -> float:
        """Of the Wishart that matches the estimated covariance of these contrasts, in variance.

        For one contrast this is Bell and McCaffrey's Satterthwaite approximation, and for several
        it is that of the approximate Hotelling test.
        """
        checkpoint()
        loads = (self.rows @ np.linalg.qr(contrasts.T)[0] * self.stretch[:, None]).T
        count, own = len(loads), self._by_group((loads * loads).sum(axis=0))
        if count == 1 and (bound := 1 / (own * self.shares @ own)) > PLENTY:
            return float(bound)
        spread = self._spread_of_rows if self.groups is None else self._spread_of_clusters
        return count * (count + 1) / spread(loads, own)

    def _spread_of_rows(self, loads: Floats, own: Floats) -> float:
        """The summed variances of the estimated covariance's entries."""
        basis, shares = self.basis, np.broadcast_to(self.shares, own.shape)
        if basis.size * basis.shape[1] > LARGE_WORK:
            # Among hundreds of levels, each effect rests on a few rows, and the others add nothing.
            bearing = own > SLIGHT / len(basis)
            basis, loads, own, shares = (
                basis[bearing],
                loads[:, bearing],
                own[bearing],
                shares[bearing],
            )
        total = own**2 * shares @ (1 - 2 * shares * np.einsum("ij,ij->i", basis, basis))
        loads, count = loads * np.sqrt(shares), len(loads)
        if len(basis) < count**2 * basis.shape[1] / 2:  # then pairs of rows are the fewer
            step = max(BLOCK_CELLS // len(basis), 1)
            for block in (slice(start, start + step) for start in range(0, len(basis), step)):
                total += np.square((basis[block] @ basis.T) * (loads[:, block].T @ loads)).sum()
        else:
            for s, t in combinations_with_replacement(range(count), 2):
                total += (1 + (s != t)) * np.square(basis.T * (loads[s] * loads[t]) @ basis).sum()
        return 2 * total

    def _spread_of_clusters(self, loads: Floats, own: Floats) -> float:
        leaks = [self._by_group(load[:, None] * self.basis) for load in loads]
        total = own @ (own - 2 * sum(np.einsum("ij,ij->i", leak, leak) for leak in leaks))
        for s, t in combinations_with_replacement(range(len(loads)), 2):
            shared, cross = self._by_group(loads[s] * loads[t]), leaks[t].T @ leaks[s]
            pair = shared @ (shared - 2 * np.einsum("ij,ij->i", leaks[s], leaks[t]))
            total += (1 + (s != t)) * (pair + (cross * (cross + cross.T)).sum())
        return float(total)

    def _by_group(self, values: Floats) -> Floats:
        return values if self.groups is None else self.groups @ values

    def _meat(self, residuals: Floats) -> Floats:
        if self.groups is not None:
            scores = self.groups.multiply(residuals) @ self.rows
            return scores.T @ scores
        meat = np.zeros((self.rows.shape[1],) * 2)
        for start in range(0, len(residuals), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            scores = self.rows[block] * residuals[block, None]
            meat += scores.T @ scores
        return meat


class StratifiedSandwich(Sandwich):
    """The variation between sampling units within strata, as survey's svyglm measures it."""

    def __init__(self, influence: Influence, design: Design) -> None:
        strata, self.basis = design.sampling.strata, influence.basis
        assert strata is not None
        units = np.arange(design.n) if design.clusters is None else design.clusters.codes
        totals = np.zeros((units.max() + 1, self.basis.shape[1]))
        np.add.at(totals, units, influence.row_scores)
        stratum = strata.labels.codes[np.unique(units, return_index=True)[1]]
        present = np.bincount(stratum, minlength=len(strata.units))
        sums = np.zeros((len(present), totals.shape[1]))
        np.add.at(sums, stratum, totals)
        # A lone unit is set against the mean of all, which is zero. That errs on the wide side.
        size = np.maximum(strata.units, present)
        self.lonely = int(((size == 1) & (present == 1)).sum())
        spare = np.where(size > 1, size - 1, np.inf)
        self.meat = (totals.T * (1 + 1 / spare)[stratum]) @ totals - (sums.T / spare) @ sums
        self.blind = self.basis[:0]
        # svyglm takes off one for each slope, which leaves none in a large model.
        df = len(totals) - np.count_nonzero(present)
        self.df = max(df + 1 - totals.shape[1], df / 2, 1)

    def degrees_of_freedom(self, contrasts: Floats) -> float:
        return self.df + len(contrasts) - 1  # so that a joint F test keeps `df`


def sandwich_of(influence: Influence, design: Design) -> Sandwich:
    if design.sampling.strata:
        return StratifiedSandwich(influence, design)
    clusters = influence.groups if design.clusters is None else design.clusters.codes
    return Sandwich(influence, clusters, design.sampling.counts)


def _inverse_root(spare: Floats) -> Floats:
    usable = spare >= FULL_LEVERAGE
    return usable / np.sqrt(np.where(usable, spare, 1.0))


def _adjusted_by_cluster(
    basis: Floats, groups: Any, totals: Floats | None
) -> tuple[Floats, Floats]:
    """Each cluster's rows times (I - its block of the hat matrix)^(-1/2); the blind directions.

    Any `totals` of the clusters' scores are stretched likewise, in place.
    """
    adjusted, blind = np.empty_like(basis), [basis[:0]]
    sizes = np.diff(groups.indptr)
    for size in np.unique(sizes[sizes > 0]):  # clusters of one size are decomposed together
        members = groups.indices[groups.indptr[:-1][sizes == size, None] + np.arange(size)]
        left, values, right = np.linalg.svd(basis[members], full_matrices=False)
        spare = 1 - values**2
        adjusted[members] = left * (values * _inverse_root(spare))[:, None, :] @ right
        if totals is not None:
            along = (right @ totals[sizes == size, :, None]).mT * (_inverse_root(spare) - 1)[
                :, None
            ]
            totals[sizes == size] += (along @ right)[:, 0]
        blind.append(right[spare < FULL_LEVERAGE])
    return adjusted, np.concatenate(blind)
