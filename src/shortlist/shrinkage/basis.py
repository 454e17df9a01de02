"""The standardised columns in which the penalty is measured.

Each term is made orthonormal, after the intercept and its margins are taken out of it. What is
left of `x:f` beside `x` and `f` is the same whatever the reference level of f or the origin of x.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.reduce import UNCENTRED_TOLERANCE, triangular_factor
from shortlist.models.least_squares import solve
from shortlist.shrinkage.gaps import Gap
from shortlist.shrinkage.terms import Terms


class Block(NamedTuple):
    """A term that has several columns, or margins."""

    sources: Ints  # the design's columns: the intercept's, the margins' and its own
    targets: slice  # its standardised columns
    matrix: Floats  # sources by targets


@dataclass(frozen=True, eq=False)
class Basis:
    intercept: bool
    owner: Ints  # the term of each standardised column, and -1 for the intercept
    sources: Ints  # the design's column behind each one
    centres: Floats  # by standardised column
    scales: Floats  # by standardised column; 0 within a block
    blocks: list[Block]
    gaps: list[Gap]
    spreads: Floats  # by column of the design: its standard deviation
    redundant: Flags  # by column of the design: constant, or a repeat within its term

    def original(self, coefficients: Floats) -> Floats:
        """Coefficients of the standardised columns (one fit a row), for the design's columns."""
        original = np.zeros((len(coefficients), len(self.redundant)))
        used = np.flatnonzero(coefficients.any(axis=0))
        scaled = coefficients[:, used] * self.scales[used]
        original[:, self.sources[used]] = scaled
        if self.intercept:
            original[:, 0] -= scaled @ self.centres[used]
        for block in self.blocks:
            original[:, block.sources] += coefficients[:, block.targets] @ block.matrix.T
        return original

    def intercept_recipe(self) -> Floats:
        """What each standardised coefficient adds to the design's intercept."""
        recipe = np.where(self.owner < 0, 1.0, -self.centres) * self.scales
        for block in self.blocks:
            recipe[block.targets] = block.matrix[0]
        return recipe

    @property
    def stretch(self) -> float:
        """The most by which a column was magnified; infinite if one was lost."""
        if self.redundant.any():
            return np.inf
        return max([self.scales.max(initial=0), *(np.abs(b.matrix).max() for b in self.blocks)])


def standardise(
    x: Floats, owner: Ints, weights: Floats, terms: Terms, overwrite: bool = False
) -> tuple[Basis, Floats]:
    """The basis, and its columns in these rows. The weights sum to 1.

    The intercept's column need not hold ones: rotated rows serve as well as real ones.
    """
    compound = list(_compound_terms(owner, terms))
    z = np.asfortranarray(x) if overwrite and not compound else np.array(x, order="F")
    z, centres, spreads = _centred(z, weights, terms.intercept)
    redundant = spreads <= UNCENTRED_TOLERANCE * np.abs(centres)
    scales = 1 / np.where(redundant, np.inf, spreads)

    matrices, gaps = {}, []
    for term, sources in compound:
        own, factor = owner[sources] == term, triangular_factor(x[:, sources], weights, weights)
        solution = solve(factor, terms.intercept)
        scales[sources[own]], redundant[sources[own]] = 0.0, ~solution.active[own]
        if solution.active[own].any():
            matrices[term] = sources, solution.root[:, solution.active[~own].sum() :]
        if not solution.active.all():
            gaps.append(Gap.of(sources, own, factor, solution))

    z *= scales
    left = np.flatnonzero(~redundant)
    z, owner, blocks = z[:, left] if redundant.any() else z, owner[left], []
    for term, (sources, matrix) in matrices.items():
        targets = slice(*np.searchsorted(owner, [term, term + 1]))
        z[:, targets] = x[:, sources] @ matrix
        blocks.append(Block(sources, targets, matrix))
    return Basis(
        terms.intercept, owner, left, centres[left], scales[left], blocks, gaps, spreads, redundant
    ), z


def _centred(z: Floats, weights: Floats, intercept: bool) -> tuple[Floats, Floats, Floats]:
    """The columns, centred in place; the means that they lost; and their spreads."""
    centres = np.zeros(z.shape[1])
    if not intercept:
        return z, centres, _spreads(z, weights)
    first = z[:, 0].copy()
    for _ in range(2):  # the second round removes what rounding left of a large mean
        means = (weights * first) @ z
        means[0] = 0.0
        z = blas.dger(-1.0, first, means, a=z, overwrite_a=True)
        centres, spreads = centres + means, _spreads(z, weights)
        if (np.abs(centres) <= 1e3 * spreads).all():
            break
    return z, centres, spreads


def _compound_terms(owner: Ints, terms: Terms) -> Iterator[tuple[int, Ints]]:
    """Those with margins or several columns, each with all the columns that it draws on."""
    widths = np.bincount(owner + 1, minlength=len(terms.kept) + 1)[1:]
    for term in sorted({*np.flatnonzero(widths > 1).tolist(), *terms.margins}):
        if widths[term]:
            needed = np.zeros(len(widths) + 1, bool)
            needed[[-1, term, *terms.margins.get(term, ())]] = True
            yield term, np.flatnonzero(needed[owner])


def _spreads(z: Floats, weights: Floats) -> Floats:
    if weights.min() == weights.max():
        return np.sqrt(weights[0] * np.vecdot(z.T, z.T))
    return np.sqrt(np.einsum("ij,ij,i->j", z, z, weights))
