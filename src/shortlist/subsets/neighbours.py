"""Fits the models that are one term away from a given one: the moves of a stepwise search."""

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.kernels.admissible import flipped
from shortlist.kernels.fitter import Fits
from shortlist.kernels.listing import joined, rows_of
from shortlist.kernels.subsets import Models, Ranking
from shortlist.subsets.fitting import Fitting, as_models

SCREENED_WORK = 3e8  # moves that cost less than this in all are all fitted
BATCH = 4
# A move is passed over only if it would lose even with its change in the loss this much better
# than the score or Wald test says.
DOUBT_SHARE, DOUBT = 0.25, 0.25


def fit_neighbours(fitting: Fitting, inside: Flags, terms: Ints, ranking: Ranking | None) -> Models:
    """With a `ranking`, moves that are costly to fit and clearly not the best are left out."""
    fitter, widths = fitting.fitter, fitting.terms.widths
    here = fitting.fit(inside[None])
    costly = len(terms) * fitter.work(fitting.terms.base + int(here.size[0])) > SCREENED_WORK
    changes = fitter.changes(inside, here) if ranking and costly and here.regular[0] else None
    if ranking is None or changes is None:
        return _fit_moves(fitting, inside, here, terms)
    sizes = np.clip(here.size + np.where(inside, -widths, widths), 0, len(ranking.scale) - 1)
    hopes = ranking.scores(sizes, here.loss + changes - DOUBT_SHARE * abs(changes) - DOUBT)
    hopes[np.isnan(changes)] = -np.inf
    waiting, parts, least = terms[np.argsort(hopes[terms], kind="stable")], [], np.inf
    while len(waiting) and hopes[waiting[0]] <= least:
        parts.append(_fit_moves(fitting, inside, here, waiting[:BATCH]))
        least = min(least, ranking.scores(parts[-1].size, parts[-1].loss).min())
        waiting = waiting[BATCH:]
    return joined(parts)


def _fit_moves(fitting: Fitting, inside: Flags, here: Fits, terms: Ints) -> Models:
    """A larger model starts from the present fit, and a smaller one from its quadratic."""
    adding, models = ~inside[terms], flipped(inside, terms)
    queue, rows = models, np.arange(len(terms))
    starts = None
    if here.regular[0]:
        queue = np.concatenate([models[adding], inside[None], models[~adding]])
        starts = np.repeat(here.coefficients, adding.sum() + 1, axis=0)
        rows = np.where(adding, adding.cumsum() - 1, adding.sum() + (~adding).cumsum())
    return as_models(models, rows_of(fitting.fit(queue, starts), rows))
