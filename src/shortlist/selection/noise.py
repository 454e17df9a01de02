"""The importance that a term would earn if it were pure noise.

Noise raises twice the log-likelihood by a χ² draw, and by much the same draw in every model. So
draws give its importance without a new search. The tests compare this with real noise columns.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import chdtri, logsumexp

from shortlist.arrays import Floats, Ints
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design
from shortlist.design.design import Design
from shortlist.kernels.subsets import Models, Space
from shortlist.selection.scoring import Scoring

DRAWS = 400  # quantiles of a twin's χ²
CHANCES = (np.arange(DRAWS) + 0.5) / DRAWS
MOST_MODELS = 1000
MINOR = 0.01  # of the weight


def noise_among_subsets(
    models: Models, scoring: Scoring, space: Space, inflation: Floats, complete: bool
) -> Floats:
    """By term, draws for a noise twin: as wide, with the same margins and interactions.

    `complete` says that the models lead an enumeration, and so hold the best without each term too.
    """
    scores = scoring.scores(models)
    best = np.argsort(scores, kind="stable")[: min(MOST_MODELS, int(np.isfinite(scores).sum()))]
    inside, sizes = models.inside[best], models.size[best]
    log_weights = -scores[best] / 2 - logsumexp(-scores[best] / 2)
    limited, held = space.max_terms < len(space.keep), np.exp(log_weights) @ inside
    room = (space.max_terms if limited else np.inf) - inside.sum(axis=1)
    widths = np.bincount(space.owner + 1, minlength=len(space.keep) + 1)[1:]
    draws, known = np.full((len(widths), DRAWS), np.nan), {}
    related = (space.needs.sum(axis=0) + space.needs.sum(axis=1) > 2) | space.clashes.any(axis=0)

    def log_odds(term: int, twin: int, places: int, chances: Floats) -> Floats:
        """Draws by models: of the model with `term` against the model without."""
        margins = space.needs[term] & ~space.needs[:, twin]
        able = inside[:, margins].all(axis=1) & ~inside[:, space.clashes[term]].any(axis=1)
        odds = _log_odds(scoring, sizes, int(widths[term]), chances, inflation[term])
        return np.where(able & (room >= places), odds, -np.inf)

    for term in np.flatnonzero(~space.keep).tolist():
        # Where places are few, the twin must not compete with the term whose place it takes.
        rival = limited and complete and MINOR < held[term] < 1 - MINOR
        kind = term if related[term] or rival else (widths[term], inflation[term])
        if kind not in known:
            odds, rng = log_odds(term, term, 1, CHANCES), np.random.default_rng(0)
            dependants = np.flatnonzero(space.needs[:, term])
            for other in dependants[space.needs[dependants][:, dependants].sum(axis=1) == 2]:
                odds += np.logaddexp(0, log_odds(other, term, 2, rng.permutation(CHANCES)))
            counted = np.where(inside[:, term] & rival, -np.inf, log_weights)
            total = np.logaddexp.reduce(odds + counted, axis=1) - logsumexp(counted)
            known[kind] = np.exp(total - np.logaddexp(0, total))
        draws[term] = known[kind]
    return draws


def noise_among_hypotheses(
    fits: Sequence[Fit],
    whole: Design,
    score: Callable[[Fit], float],
    scoring: Scoring,
    inflation: Floats,
) -> Floats:
    """By term, draws with its real gain in each model replaced by that of noise."""
    draws = np.empty((len(whole.terms), DRAWS))
    for place, term in enumerate(whole.formula.terms):
        support, holds = np.empty((len(fits), DRAWS)), np.zeros(len(fits), bool)
        for row, fit in enumerate(fits):
            others = np.array([not term.key <= own.key for own in fit.design.formula.terms], bool)
            holds[row] = any(term.key == own.key for own in fit.design.formula.terms)
            without = fit if others.all() else fit_design(fit.design.select(others))
            gain = _gain(scoring, np.array([without.rank]), fit.rank - without.rank, CHANCES)
            price = scoring.price(fit.k) - scoring.price(without.k)
            support[row] = (inflation[place] * gain[:, 0] - score(without) - price) / 2
        shares = np.exp(support - logsumexp(support, axis=0))
        draws[place] = shares[holds].sum(axis=0) if holds.any() else np.nan
    return draws


def _log_odds(
    scoring: Scoring, sizes: Ints, width: int, chances: Floats, inflation: float
) -> Floats:
    distinct, place = np.unique(sizes, return_inverse=True)
    k = scoring.parameters(distinct)
    price = scoring.price(k + width) - scoring.price(k)
    gain = _gain(scoring, scoring.ranks(distinct), width, chances)
    return (inflation * gain - price)[:, place] / 2


def _gain(scoring: Scoring, ranks: Ints, width: int, chances: Floats) -> Floats:
    """Draws by models: twice the log-likelihood that `width` columns of noise add."""
    gain = chdtri(width, chances) if width > 0 else np.zeros(len(chances))
    if not scoring.losses.squares:
        return np.outer(gain, np.ones(len(ranks)))
    return np.outer(
        gain, scoring.n / np.maximum(scoring.n - ranks - width / 2 - 1, 0.5)
    )  # Bartlett
