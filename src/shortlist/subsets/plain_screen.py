"""A light search of a quadratic floor, whose only bound is that dropping a term costs something."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.compiling import kernel
from shortlist.kernels.vectors import add_multiple, copy
from shortlist.subsets.nodes import Node
from shortlist.subsets.sets import TermSets

MOST_TERMS = 62  # a kernel's sets of terms are 64-bit integers
MOST_COLUMNS = 128  # the scratch space is their cube
MOST_STEPS = 100_000  # past this, a new fit and its closer floor are the better buy


class Tree(NamedTuple):
    """The free terms in the order of branching, with their columns in the same order."""

    starts: Ints  # of each term's columns, and then their end
    needs: Ints  # as sets of places in that order
    clashes: Ints
    blocks: Floats  # by depth: V's upper triangle, with b as a last column
    costs: Floats  # by depth: the rise so far
    path: Ints  # by depth: the next place, the set dropped, the columns dropped, the terms kept


class PlainScreen:
    """`allowance[k]` is how far the floor may rise in a model that drops k of the free columns."""

    def __init__(
        self, terms: TermSets, order: list[int], room: int, root: Floats, allowance: Floats
    ) -> None:
        self.order, self.room, self.root, self.allowance = order, room, root, allowance
        self.bits = [(1 << term, 1 << place) for place, term in enumerate(order)]
        starts = np.array([0, *accumulate(terms.width[term] for term in order)])
        needs, clashes = (
            np.array([self._places(rule[term] & ~(1 << term)) for term in order])
            for rule in (terms.needs, terms.excludes)
        )
        depth = len(order) + 1
        scratch = np.empty((depth, *root.shape)), np.empty(depth), np.empty((depth, 4), np.int64)
        self.tree = Tree(starts, needs, clashes, *scratch)

    def survivors(self, node: Node, most: int) -> list[int] | None:
        """The node's models that are not ruled out; None if more than `most`, or slow to tell."""
        found, self.tree.blocks[0] = np.empty(most, np.int64), self.root
        fixed, barred = self._places(node.fixed), self._places(~node.allowed)
        count = _search(self.tree, fixed, barred, self.allowance, self.room, found)
        if count < 0:
            return None
        return [
            node.allowed & ~sum([term for term, place in self.bits if dropped & place])
            for dropped in sorted(found[:count].tolist())  # so that a model precedes its submodels
        ]

    def _places(self, terms: int) -> int:
        return sum([place for term, place in self.bits if terms & term]) if terms else 0


@kernel
def _search(tree: Tree, fixed: int, barred: int, allowance: Floats, room: int, found: Ints) -> int:
    """Fill `found` with sets of dropped terms. Returns how many, or -1 on giving up."""
    starts, needs, clashes, blocks, costs, path = tree
    terms, width = len(needs), blocks.shape[1]
    costs[0] = 0.0
    depth = count = path[0, 0] = path[0, 1] = path[0, 2] = path[0, 3] = 0
    for _ in range(MOST_STEPS):
        if depth < 0:
            return count
        place, dropped, lost, kept = path[depth, 0], path[depth, 1], path[depth, 2], path[depth, 3]
        if place == terms:
            if costs[depth] <= allowance[lost]:
                if count == len(found):
                    return -1
                found[count] = dropped
                count += 1
            depth -= 1
            continue
        bit, first, end = 1 << place, starts[place], starts[place + 1]
        most_if_kept = most_if_dropped = -np.inf
        for later in range(width - end + 1):
            most_if_kept = max(most_if_kept, allowance[lost + later])
            most_if_dropped = max(most_if_dropped, allowance[lost + later + end - first])

        # Keeping the term changes nothing but the path. It is taken up after the drop below.
        source, cost = depth, costs[depth]
        forbidden = barred & bit or needs[place] & dropped or clashes[place] & (bit - 1) & ~dropped
        if forbidden or kept == room or cost > most_if_kept:
            depth -= 1
        else:
            path[depth, 0], path[depth, 3] = place + 1, kept + 1

        if fixed & bit:
            continue
        target = depth + 1
        for j in range(first, end):
            pivot = blocks[source, j, j]
            cost += blocks[source, j, width] ** 2 / pivot
            if cost > most_if_dropped:
                break
            for k in range(j + 1, width):
                row, new = blocks[source, j, k:], blocks[target, k, k:]
                copy(new, blocks[source, k, k:], len(new))
                add_multiple(new, -row[0] / pivot, row, len(new))
            source = target
        if cost <= most_if_dropped:
            if first == end and source != target:  # a term without columns leaves V as it is
                for k in range(end, width):
                    copy(blocks[target, k], blocks[source, k], width + 1)
            depth, costs[target] = target, cost
            path[depth, 0], path[depth, 1] = place + 1, dropped | bit
            path[depth, 2], path[depth, 3] = lost + end - first, kept
    return -1
