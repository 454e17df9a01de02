"""Good models to begin a search with. The better they are, the more its bounds can prune."""

from collections.abc import Iterator

from shortlist.kernels.admissible import flippable
from shortlist.subsets.best import BestList
from shortlist.subsets.sets import TermSets

LEAST_TERMS = 14  # with fewer, a search is over before a local search would have paid
LEAST_MOVES, MODELS_PER_MOVE, MOVES_PER_SIZE = 3, 5, 2


def strongest_terms(terms: TermSets, order: list[int]) -> list[int]:
    """The models that take the terms in this order, the largest first."""
    models, allowed = [terms.keep], terms.possible
    for term in order:
        wider = models[-1] | terms.needs[term]
        if allowed >> term & 1 and wider.bit_count() <= terms.max_terms:
            models.append(wider)
            allowed &= ~terms.excludes[term]
    return models[::-1]


def local_search(terms: TermSets, best: BestList) -> Iterator[list[int]]:
    """The neighbours of one leading model after another. The caller offers them to the list."""
    free, seen, done = (terms.possible & ~terms.keep).bit_count(), set(best.sets()), set()
    if free < LEAST_TERMS:
        return
    moves = MOVES_PER_SIZE * free if best.top is None else best.top // MODELS_PER_MOVE
    for _ in range(LEAST_MOVES + moves):
        model = next((model for model in best.sets() if model not in done), None)
        if model is None:
            return
        done.add(model)
        flips = flippable(terms.space, terms.inside([model])[0]).tolist()
        near = [model ^ 1 << term for term in flips]
        yield [other for other in near if other not in seen]
        seen.update(near)
