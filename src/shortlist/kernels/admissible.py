"""Which models a space admits, and parts of a space in which some terms are decided."""

import math

import numpy as np
from numpy.typing import NDArray

from shortlist.arrays import Flags, Ints
from shortlist.kernels.subsets import Space

FREE, FIXED, DROPPED = 0, 1, 2
States = NDArray[np.int8]  # FREE, FIXED or DROPPED, by term


def exclusions(space: Space) -> Flags:
    """Pairs of terms that clash, themselves or through what they need."""
    involved = space.clashes.any(axis=0)
    if not involved.any():
        return space.clashes
    needs = space.needs[:, involved].astype(np.float32)
    return needs @ space.clashes[np.ix_(involved, involved)] @ needs.T > 0


def consequences(space: Space) -> States:
    """At [fate - 1, s, t]: what becomes of term t once term s is FIXED or DROPPED."""
    table = np.empty((2, *space.needs.shape), np.int8)
    table[FIXED - 1] = np.where(exclusions(space), np.int8(DROPPED), space.needs)
    table[DROPPED - 1] = space.needs.T * np.int8(DROPPED)
    return table


def whole_space(space: Space) -> States:
    """Kept terms are fixed, and terms that no model can hold are dropped."""
    excluded = exclusions(space)
    state = space.keep.astype(np.int8)
    state[excluded.diagonal() | excluded[space.keep].any(axis=0)] = DROPPED
    return state


def room(space: Space, state: States) -> int:
    """How many more terms may be fixed."""
    return space.max_terms - int(np.count_nonzero(state == FIXED))


def at_most(space: Space, state: States, count: int) -> bool:
    """Whether `count` bounds the number of models, going by the limit on terms alone."""
    free = int(np.count_nonzero(state == FREE))
    for terms in range(min(free, room(space, state)) + 1):
        count -= math.comb(free, terms)
        if count < 0:
            return False
    return True


def are_admissible(space: Space, inside: Flags) -> Flags:
    """Which of some models, all of which hold the kept terms, obey the other rules."""
    used = inside.any(axis=0)
    needed, clashing = (
        inside[:, used] @ rule[used].astype(np.float32) > 0 for rule in (space.needs, space.clashes)
    )
    return ~np.where(inside, clashing, needed).any(axis=1) & (inside.sum(axis=1) <= space.max_terms)


def can_add(space: Space, inside: Flags, term: int) -> Flags:
    """Which of the models lack the term and would stay admissible with it."""
    able = ~inside[:, term] & (inside.sum(axis=1) < space.max_terms)
    able &= inside[:, :term][:, space.needs[term, :term]].all(axis=1)
    return able & ~inside[:, space.clashes[term]].any(axis=1)


def list_models(space: Space, terms: Ints, most: int) -> Flags | None:
    """Every admissible way to add some of `terms` to the kept ones; None if more than `most`."""
    models = space.keep[None]
    for term in terms:
        larger = models[can_add(space, models, term)]
        larger[:, term] = True
        models = np.concatenate([models, larger])
        if len(models) > most:
            return None
    return models


def addable(space: Space, inside: Flags) -> Flags:
    """The terms that one admissible model can gain."""
    lacking = space.needs.sum(axis=1) - space.needs[:, inside].sum(axis=1)
    return (
        ~inside
        & (lacking == 1)
        & ~space.clashes[inside].any(axis=0)
        & (inside.sum() < space.max_terms)
    )


def droppable(space: Space, inside: Flags) -> Flags:
    """The terms that one model can lose."""
    return inside & ~space.keep & (space.needs[inside].sum(axis=0) == 1)


def flipped(inside: Flags, terms: Ints) -> Flags:
    """The model with each of `terms` in turn added or dropped."""
    models = np.tile(inside, (len(terms), 1))
    models[np.arange(len(terms)), terms] ^= True
    return models


def flippable(space: Space, inside: Flags) -> Ints:
    return np.flatnonzero(addable(space, inside) | droppable(space, inside))
