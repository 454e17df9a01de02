"""Terms that reach a near-best model only because a parameter costs so little."""

import numpy as np

from shortlist.selection.candidates import Candidates

NEAR_BEST = 2.0  # the least Δ that counts as near; a higher price of a parameter can double it
SMALL_GAIN = 2.0  # of twice the log-likelihood, for each parameter: what AIC asks of it


def uninformative_terms(candidates: Candidates) -> list[int]:
    """Terms whose every near-best model is a better one plus that term, fitting barely better."""
    if candidates.criterion.penalty is None:
        return []
    scoring, k = candidates.scoring, candidates.likelihoods()[1]
    loglik = (scoring.price(k) - candidates.scores) / 2  # as the ranking has it
    price = float(scoring.price(k[0] + 1) - scoring.price(k[0]))
    near = candidates.deltas <= max(NEAR_BEST, min(price, 2 * NEAR_BEST)) + 1e-9
    inside = candidates.found.models.inside[near]
    row_of = {terms.tobytes(): row for row, terms in reversed(list(enumerate(inside)))}

    def rides_along(row: int, term: int) -> bool:
        without = inside[row] & (np.arange(inside.shape[1]) != term)
        simpler = row_of.get(without.tobytes(), row)
        gain = 2 * (loglik[row] - loglik[simpler])
        return bool(
            simpler < row
            and k[row] > k[simpler]
            and gain <= SMALL_GAIN * (k[row] - k[simpler]) + 1e-9
        )

    return [
        term
        for term in np.flatnonzero(inside.any(axis=0) & ~inside[0]).tolist()
        if all(rides_along(row, term) for row in np.flatnonzero(inside[:, term]).tolist())
    ]
