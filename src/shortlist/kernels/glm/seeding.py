"""Good models to begin a search with. The better they are, the more its bounds can prune."""

from collections.abc import Iterator

from shortlist.kernels.glm.pool import Pool
from shortlist.kernels.glm.terms import Terms, members

LEAST_TERMS = 14  # with fewer, a search is over before a local search would have paid
LEAST_MOVES, MODELS_PER_MOVE, MOVES_PER_SIZE = 3, 5, 2


def strongest_terms(terms: Terms, order: list[int]) -> list[int]:
    """The models that take the terms in this order, the largest first."""
    models, allowed = [terms.keep], terms.possible
    for term in order:
        wider = models[-1] | terms.needs[term]
        if allowed >> term & 1 and wider.bit_count() <= terms.max_terms:
            models.append(wider)
            allowed &= ~terms.excludes[term]
    return models[::-1]


def local_search(terms: Terms, pool: Pool) -> Iterator[list[int]]:
    """The neighbours of one leading model after another. The caller offers them to the pool."""
    free, seen, done = members(terms.possible & ~terms.keep), set(pool.offered), set()
    if len(free) < LEAST_TERMS:
        return
    moves = MOVES_PER_SIZE * len(free) if pool.by_size else pool.top // MODELS_PER_MOVE
    for _ in range(LEAST_MOVES + moves):
        model = next((entry.model for entry in pool.entries() if entry.model not in done), None)
        if model is None:
            return
        done.add(model)
        near = [model ^ 1 << term for term in free if terms.can_switch(model, 1 << term)]
        yield [other for other in near if other not in seen]
        seen.update(near)
