"""Parts of the search, and whether the inverse Gram matrix can be trusted in one.

Fixed columns are projected out by QR, so only free ones can spoil the inverse. Where they do, one
of the terms at fault is decided first. A few such splits usually leave well-conditioned branches.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import DROPPED, FIXED, FREE, States
from shortlist.kernels.gaussian.fitting import fit
from shortlist.kernels.gaussian.problem import Reduced

MAX_CONDITION = 3e4  # of the free columns' factor: about 1e9 for their Gram matrix


class Branch(NamedTuple):
    """The models of some sizes in which terms are as `state` says."""

    state: States
    bound: float  # a score that none of them gets under
    smallest: int
    largest: int
    price: float = 0.0  # where the relaxation had got to, or 0
    toll: float = 0.0


class Root(NamedTuple):
    """A well-conditioned branch, as the first node of its search."""

    size: int  # of the fixed terms
    rss: float  # with every free term too
    owner: Ints
    b: Floats
    h: Floats


class Tangle(NamedTuple):
    """A branch whose free columns are dependent, or nearly so."""

    size: int
    rss: float
    culprit: int  # the free term to decide next
    dependencies: int


def examine(problem: Reduced, state: States) -> Root | Tangle:
    owner = problem.space.owner
    free, fixed = problem.columns_of(state == FREE), problem.columns_of(state == FIXED)
    whole = fit(problem, (state != DROPPED)[None])
    redundant = (free | fixed) & ~whole.kept[0]
    if redundant.any():
        harmless = _always_redundant(problem, state, redundant)
        free, fixed, redundant = free & ~harmless, fixed & ~harmless, redundant & ~harmless
    if redundant.any():
        size = int(fit(problem, (state == FIXED)[None]).size[0])
        kept = (free | fixed) & ~redundant
        culprit = _behind_redundancy(problem, state, kept, int(redundant.argmax()))
        return Tangle(size, float(whole.rss[0]), culprit, int(redundant.sum()))
    size, owner = int(np.count_nonzero(fixed)), owner[free]
    order = np.concatenate([np.flatnonzero(fixed), np.flatnonzero(free), [len(free)]])
    r, rss = _factor(problem, order)[size:, size:], float(whole.rss[0])
    if not len(owner):
        return Root(size, rss, owner, np.empty(0), np.empty((0, 0)))
    x = r[:-1, :-1] / np.sqrt((r[:-1, :-1] ** 2).sum(axis=0))
    inverse = lapack.dtrtri(x)[0]
    if lapack.dtrcon(x)[0] * MAX_CONDITION < 1:
        inflation = (inverse**2).sum(axis=1)
        weak = np.count_nonzero(np.abs(x.diagonal()) * np.sqrt(MAX_CONDITION) < 1)
        return Tangle(size, rss, int(owner[inflation.argmax()]), int(weak))
    for term in np.flatnonzero(np.bincount(owner) > 1):  # a basis in which its block of H is I
        inverse[owner == term] = np.linalg.qr(inverse[owner == term].T)[0].T
    return Root(size, r[-1, -1] ** 2, owner, inverse @ r[:-1, -1], inverse @ inverse.T)


def trusted_gram(problem: Reduced, max_condition: float = MAX_CONDITION) -> Floats | None:
    """The Gram matrix of x and y with the base swept in, or None if it is not accurate enough.

    Columns that are redundant in every model that holds them are set to 0.
    """
    base, space = problem.base, problem.space
    usable = np.append(fit(problem, np.ones((1, problem.terms), np.bool_)).kept[0], True)
    unusable = ~usable[:-1]
    if (_always_redundant(problem, space.keep.astype(np.int8), unusable) != unusable).any():
        return None
    r = _factor(problem, base + np.flatnonzero(usable[base:]))
    if min(lapack.dtrcon(r)[0], np.abs(r.diagonal()).min()) * max_condition < 1:
        return None
    columns = problem.columns * usable[:, None]
    gram = columns[:, base:] @ columns[:, base:].T
    if base:
        inverse = lapack.dtrtri(columns[:base, :base].T)[0]
        gram[:base] = inverse @ columns[:, :base].T
        gram[:, :base] = gram[:base].T
        gram[:base, :base] = -inverse @ inverse.T
    return gram


def split(problem: Reduced, branch: Branch, term: int) -> list[Branch]:
    """The branch with the term, and without it."""
    halves = problem.consequences[:, term]
    states = np.where(branch.state == FREE, halves, branch.state)
    fitting = (states == FIXED).sum(axis=1) <= problem.space.max_terms
    return [branch._replace(state=state) for state in states[fitting]]


def _factor(problem: Reduced, columns: Ints) -> Floats:
    """The square triangular factor of these columns, once the base is projected out."""
    part = problem.columns[columns, problem.base :].T
    r = np.zeros((len(columns), len(columns)))
    if len(part):
        r[: len(part)] = np.triu(lapack.dgeqrf(part)[0][: len(columns)])
    return r


def _always_redundant(problem: Reduced, state: States, suspects: Flags) -> Flags:
    """Those suspect columns that are redundant even in the least model that holds them."""
    columns = np.flatnonzero(suspects)
    terms, place = np.unique(problem.space.owner[columns], return_inverse=True)
    kept = fit(problem, problem.space.needs[terms] | (state == FIXED)).kept
    always = np.zeros_like(suspects)
    always[columns] = ~kept[place, columns]
    return always


def _behind_redundancy(problem: Reduced, state: States, kept: Flags, column: int) -> int:
    """The free term with the largest part in making `column` redundant.

    Without it the dependency is gone, and once all such terms are fixed the column is harmless.
    """
    owner = problem.space.owner
    earlier = np.flatnonzero(kept[:column])
    r = _factor(problem, np.append(earlier, column))
    parts = np.zeros(problem.terms)
    if len(earlier):
        np.maximum.at(parts, owner[earlier], np.abs(lapack.dtrtrs(r[:-1, :-1], r[:-1, -1])[0]))
    parts[problem.space.needs[owner[column]]] = 0.0
    return int(np.where(state == FREE, parts, -1).argmax())
