"""Good models to begin a search with. The better they are, the more its bounds can prune."""

from collections.abc import Callable

from shortlist.kernels.admissible import flippable
from shortlist.kernels.subsets import Models
from shortlist.subsets.best import BestList
from shortlist.subsets.sets import TermSets

LEAST_TERMS = 14  # with fewer, a search is over before a local search would have paid
LEAST_MOVES, MODELS_PER_MOVE, MOVES_PER_SIZE = 3, 5, 2
WIDE_FROM, MOVES_PER_TERM = 30, 3  # with more terms, a search is long enough to repay a wider look


def strongest_terms(terms: TermSets, order: list[int]) -> list[int]:
    """The models that take the terms in this order, the largest first."""
    models, allowed = [terms.keep], terms.possible
    for term in order:
        wider = models[-1] | terms.needs[term]
        if allowed >> term & 1 and wider.bit_count() <= terms.max_terms:
            models.append(wider)
            allowed &= ~terms.excludes[term]
    return models[::-1]


def local_search(terms: TermSets, best: BestList, fit: Callable[[list[int]], Models]) -> None:
    """Fit the neighbours of one leading model after another. `fit` also offers them to `best`."""
    free, seen, done = (terms.possible & ~terms.keep).bit_count(), set(best.sets()), set()
    if free < LEAST_TERMS:
        return
    leading, moves = best.copy(), MOVES_PER_SIZE * free
    if best.top is not None:
        moves = max(best.top // MODELS_PER_MOVE, MOVES_PER_TERM * (free - WIDE_FROM))
        leading = BestList(best.ranking, max(best.top, moves), best.rows, terms.count)
        leading.offer(best.models)
    for _ in range(LEAST_MOVES + moves):
        model = next((model for model in leading.sets() if model not in done), None)
        if model is None:
            return
        done.add(model)
        flips = flippable(terms.space, terms.inside([model])[0]).tolist()
        if near := [other for term in flips if (other := model ^ 1 << term) not in seen]:
            leading.offer(fit(near))
            seen.update(near)
