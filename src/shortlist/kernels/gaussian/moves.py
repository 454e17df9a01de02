"""The moves that the Markov chain proposes. Each lists the terms to flip in or out."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.gaussian.problem import Problem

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


def links_of(problem: Problem) -> Links:
    """A term's relatives are those it is tied to by a rule, and then those most like it."""
    space, columns = problem.space, problem.columns[:-1, problem.base :]
    filled = np.flatnonzero(np.diff(problem.starts))
    likeness = np.zeros(space.needs.shape)
    if len(filled):
        overlap, starts = np.abs(columns @ columns.T), problem.starts[filled]
        overlap = np.maximum.reduceat(np.maximum.reduceat(overlap, starts), starts, axis=1)
        likeness[np.ix_(filled, filled)] = overlap
    ruled = space.needs | space.needs.T | space.clashes
    np.fill_diagonal(ruled, False)
    likeness += ruled
    likeness[:, space.keep] = -1
    np.fill_diagonal(likeness, -1)
    relatives = np.argsort(-likeness, axis=1, kind="stable")[:, :RELATIVES].copy()
    keep, needs, needed_by = (
        np.array(part, order="C") for part in (space.keep, space.needs, space.needs.T)
    )
    return Links(
        bool(ruled.any()), int(space.max_terms), keep, needs, needed_by, space.clashes, relatives
    )


@subroutine
def list_members(inside: Flags, members: Ints) -> int:
    """List the terms inside, and then the others. Returns how many are inside."""
    count = 0
    for term in range(len(inside)):
        members[count if inside[term] else count - term - 1] = term
        count += inside[term]
    return count


@subroutine
def propose_swap(links: Links, members: Ints, count: int, draw: float, flips: Ints) -> int:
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
def propose_cluster(relatives: Ints, term: int, draw: float, flips: Ints) -> int:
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
