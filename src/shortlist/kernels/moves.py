"""The moves that Markov chains over models propose. Each lists the terms to flip in or out."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.subsets import BASE, Space

GIBBS, SWAP, CLUSTER = MOVES = range(3)
RELATIVES = 8
LARGEST_CLUSTER = 4


class Links(NamedTuple):
    """How terms bear on each other."""

    constrained: bool  # whether any term needs, or clashes with, another
    max_terms: int
    keep: Flags
    needs: Flags
    needed_by: Flags
    clashes: Flags
    relatives: Ints  # by term: those that it is likely to enter or leave with


def links_of(space: Space, columns: Floats | None) -> Links:
    """A term's relatives are those it is tied to by a rule, and then those most like it.

    `columns` has a centred column in each row, for each parameter that a term owns.
    """
    filled, starts = np.unique(space.owner[space.owner != BASE], return_index=True)
    likeness = np.zeros(space.needs.shape)
    if columns is not None and len(filled):
        columns = columns / (np.hypot.reduce(columns, axis=1) + np.finfo(float).tiny)[:, None]
        overlap = np.maximum.reduceat(np.abs(columns @ columns.T), starts)
        likeness[np.ix_(filled, filled)] = np.maximum.reduceat(overlap, starts, axis=1)
    ruled = space.needs | space.needs.T | space.clashes
    np.fill_diagonal(ruled, False)
    likeness += ruled
    likeness[:, space.keep] = -1
    np.fill_diagonal(likeness, -1)
    relatives = np.argsort(-likeness, axis=1, kind="stable")[:, :RELATIVES].copy()
    rules = space.keep, space.needs, space.needs.T, space.clashes
    keep, needs, needed_by, clashes = (np.array(rule, order="C") for rule in rules)
    most = int(space.max_terms)
    return Links(bool(ruled.any()), most, keep, needs, needed_by, clashes, relatives)


@subroutine
def list_members(inside: Flags, members: Ints) -> int:
    """List the terms inside, and then the others. Returns how many are inside."""
    count = 0
    for term in range(len(inside)):
        members[count if inside[term] else count - term - 1] = term
        count += inside[term]
    return count


@subroutine
def propose(
    links: Links, members: Ints, count: int, term: int, move: int, draw: float, flips: Ints
) -> int:
    """List the terms that a move flips, given a uniform `draw`. Returns how many."""
    if move == SWAP:
        return _swap(links, members, count, draw, flips)
    flips[0] = term
    return _cluster(links.relatives, term, draw, flips) if move == CLUSTER else 1


@subroutine
def way_back(move: int, before: int, after: int, terms: int) -> float:
    """How much likelier the move back is to be proposed. A swap may find other pairs to pick."""
    return before * (terms - before) / (after * (terms - after)) if move == SWAP else 1.0


@subroutine
def _swap(links: Links, members: Ints, count: int, draw: float, flips: Ints) -> int:
    """One term leaves and another enters: alone, or half the time with all that they need."""
    others = len(members) - count
    if count == 0 or others == 0:
        return 0
    pick = int(draw * 2 * count * others)
    leaving, entering = members[pick // 2 % count], members[count + pick // 2 // count]
    flips[0], flips[1] = leaving, entering
    if not links.constrained or pick % 2:
        return 2
    if links.needs[entering, leaving]:
        return 0
    size = 0
    for term in range(len(members)):
        flips[size] = term
        size += links.needs[leaving, term] != links.needs[entering, term]
    return size


@subroutine
def _cluster(relatives: Ints, term: int, draw: float, flips: Ints) -> int:
    """A term flips with a few of its relatives. The choice ignores the model, so is symmetric."""
    flips[0], size, digits = term, 1, int(draw * 2.0**40)
    for _ in range(1, LARGEST_CLUSTER):
        other, known = relatives[term, digits % relatives.shape[1]], False
        for k in range(size):
            known |= flips[k] == other
        flips[size] = other
        size += not known
        digits //= relatives.shape[1]
        if digits % 2:
            break
        digits //= 2
    return size


@subroutine
def flip(inside: Flags, terms: Ints) -> int:
    """Returns the gain in the number of terms."""
    gain = 0
    for k in range(len(terms)):
        inside[terms[k]] = not inside[terms[k]]
        gain += 1 if inside[terms[k]] else -1
    return gain


@subroutine
def admits(links: Links, inside: Flags, flipped: Ints) -> bool:
    """Whether terms that have just been flipped agree with all the others."""
    wrong = False
    for k in range(len(flipped)):
        term = flipped[k]
        wrong |= links.keep[term]
        for other in range(len(inside) if links.constrained else 0):
            if inside[term]:
                wrong |= links.clashes[term, other] if inside[other] else links.needs[term, other]
            else:
                wrong |= inside[other] & links.needed_by[term, other]
    return not wrong
