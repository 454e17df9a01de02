"""Weighted means and variances over models, and the errors of those that were sampled."""

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.subsets import Moments

UNSEEN_SWEEPS = 2.0  # a kind of model that deserves this many visits can well get none


def mixture(weights: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
    """By column: the total weight of the rows, their mean, and the variance within and between."""
    total = weights.sum(axis=0)
    shares = weights / np.where(total > 0, total, 1.0)
    means = np.where(shares > 0, means, 0.0)
    centre = (shares * means).sum(axis=0)
    return total, centre, (shares * (variances + (means - centre) ** 2)).sum(axis=0)


def with_errors(
    moments: Moments, owner: Ints, importances: Floats, means: Floats, sweeps: Floats
) -> Moments:
    """Add Monte Carlo errors, from each independent chain's estimates and its number of sweeps.

    A rare term can owe its whole average to models that no chain has met, and the chains then
    agree. So the errors of a term that was seldom in, or seldom out, allow for a few such visits.
    """
    importance, total = moments.importance, sweeps.sum()
    rarity = 1 / (1 + total * np.minimum(importance, 1 - importance) / UNSEEN_SWEEPS)
    unseen = UNSEEN_SWEEPS / total * rarity * ((importance > 0) & (importance < 1))
    held = np.append(importance, 1.0)[owner]
    surprise = np.sqrt(moments.variance / np.where(held > 0, held, np.inf))
    return moments._replace(
        best_weight=np.nan,
        importance_error=np.hypot(chain_error(importances, sweeps), unseen),
        mean_error=np.hypot(chain_error(means, sweeps), np.append(unseen, 0.0)[owner] * surprise),
    )


def chain_error(estimates: Floats, sweeps: Floats) -> Floats:
    shares = sweeps / sweeps.sum()
    gaps = shares[:, None] * (estimates - shares @ estimates)
    return np.sqrt((gaps**2).sum(axis=0) * len(sweeps) / (len(sweeps) - 1))
