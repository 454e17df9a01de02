"""Robust errors (HC2, or CR2 for clusters) with small-sample degrees of freedom.

Contrasts are rows in the coordinates of `Fit.basis()`; a coefficient's is its row of `Fit.root`.
"""

import numpy as np
from scipy import sparse

from shortlist.arrays import Flags, Floats, Ints
from shortlist.models.fit import Fit
from shortlist.runtime.progress import checkpoint

FULL_LEVERAGE = 1e-7  # this close to 1, a residual says nothing of its variance
PLENTY = 10_000  # degrees of freedom past which a close lower bound serves as well
LARGE_WORK = 1e8  # multiplications for one contrast
SLIGHT = 0.01  # of the mean squared load of a row
BLOCK_ROWS = 2**15


class Sandwich:
    def __init__(self, fit: Fit, clusters: Ints | None) -> None:
        self.basis = fit.basis()
        self.groups = None  # sums rows by cluster
        if clusters is None:
            spare = 1 - np.einsum("ij,ij->i", self.basis, self.basis)
            self.blind = self.basis[spare < FULL_LEVERAGE]
            self.rows, self.stretch = self.basis, _inverse_root(spare)
        else:
            count = len(clusters)
            self.groups = sparse.csr_array((np.ones(count), (clusters, np.arange(count))))
            self.rows, self.blind = _adjusted_by_cluster(self.basis, self.groups)
            self.stretch = np.ones(count)
        self.meat = self._meat(fit.pearson_residuals * self.stretch)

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
        count = len(loads)
        own = [self._by_group(load * load) for load in loads]
        if count == 1 and (bound := 1 / (own[0] @ own[0])) > PLENTY:
            return float(bound)
        basis = self.basis
        if self.groups is None and basis.size * basis.shape[1] > LARGE_WORK:
            # Among hundreds of levels, each effect rests on a few rows, and the others add nothing.
            bearing = (loads**2).sum(axis=0) > SLIGHT / len(basis)
            basis, loads, own = basis[bearing], loads[:, bearing], [part[bearing] for part in own]
        leaks = [self._by_group(load[:, None] * basis) for load in loads]
        variance = 0.0
        for s in range(count):
            for t in range(count):
                shared, cross = self._by_group(loads[s] * loads[t]), leaks[t].T @ leaks[s]
                variance += shared @ (shared - 2 * np.einsum("ij,ij->i", leaks[s], leaks[t]))
                variance += own[s] @ (own[t] - 2 * np.einsum("ij,ij->i", leaks[t], leaks[t]))
                variance += (cross * (cross + cross.T)).sum()
        return count * (count + 1) / variance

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


def _inverse_root(spare: Floats) -> Floats:
    usable = spare >= FULL_LEVERAGE
    return usable / np.sqrt(np.where(usable, spare, 1.0))


def _adjusted_by_cluster(basis: Floats, groups: sparse.csr_array) -> tuple[Floats, Floats]:
    """Each cluster's rows times (I - its block of the hat matrix)^(-1/2); the blind directions."""
    adjusted, blind = np.empty_like(basis), [basis[:0]]
    sizes = np.diff(groups.indptr)
    for size in np.unique(sizes[sizes > 0]):  # clusters of one size are decomposed together
        members = groups.indices[groups.indptr[:-1][sizes == size, None] + np.arange(size)]
        left, values, right = np.linalg.svd(basis[members], full_matrices=False)
        spare = 1 - values**2
        adjusted[members] = left * (values * _inverse_root(spare))[:, None, :] @ right
        blind.append(right[spare < FULL_LEVERAGE])
    return adjusted, np.concatenate(blind)
