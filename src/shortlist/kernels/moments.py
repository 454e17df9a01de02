"""Weighted means and variances over models, and the errors of those that were sampled."""

from collections.abc import Callable

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.admissible import FREE, whole_space
from shortlist.kernels.subsets import Moments, Space

UNSEEN_SWEEPS = 2.0  # a kind of model that deserves this many visits can well get none


def mixture(weights: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
    """By column: the total weight of the rows, their mean, and the variance within and between."""
    total = weights.sum(axis=0)
    shares = weights / np.where(total > 0, total, 1.0)
    means = np.where(shares > 0, means, 0.0)
    centre = (shares * means).sum(axis=0)
    return total, centre, (shares * (variances + (means - centre) ** 2)).sum(axis=0)


def with_errors(
    moments: Moments,
    space: Space,
    importances: Floats,
    means: Floats,
    sweeps: Floats,
    magnitudes: Callable[[int], Floats],
) -> Moments:
    """Add Monte Carlo errors, from each independent chain's estimates and its number of sweeps.

    A rare term can owe its whole average to models that no chain has met, and the chains then
    agree. So the errors of a term that was seldom in, or seldom out, allow for a few such visits.
    For a term that was never met, `magnitudes` says how large its coefficients could be.
    """
    importance, total = moments.importance, sweeps.sum()
    rarity = 1 / (1 + total * np.minimum(importance, 1 - importance) / UNSEEN_SWEEPS)
    roomy = (space.needs | space.keep).sum(axis=1) <= space.max_terms
    free, owner = (whole_space(space) == FREE) & roomy, space.owner
    unseen = UNSEEN_SWEEPS / total * rarity * free
    held = np.append(importance, 1.0)[owner]
    surprise = np.sqrt(moments.variance / np.where(held > 0, held, np.inf))
    for term in np.flatnonzero(free & (importance == 0)).tolist():
        surprise = np.where(owner == term, magnitudes(term), surprise)
    return moments._replace(
        best_weight=np.nan,
        importance_error=np.hypot(chain_error(importances, sweeps), unseen),
        mean_error=np.hypot(chain_error(means, sweeps), np.append(unseen, 0.0)[owner] * surprise),
    )


def chain_error(estimates: Floats, sweeps: Floats) -> Floats:
    shares = sweeps / sweeps.sum()
    gaps = shares[:, None] * (estimates - shares @ estimates)
    return np.sqrt((gaps**2).sum(axis=0) * len(sweeps) / (len(sweeps) - 1))
