"""Lists the submodels of a fit that its quadratic floor cannot rule out.

That is a branch and bound of its own, but a step costs a rank-one update where a fit would cost
several passes over the rows.
"""

from typing import TYPE_CHECKING

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.admissible import DROPPED, FIXED, FREE
from shortlist.kernels.fitter import Fitter
from shortlist.kernels.subsets import CONVERGED
from shortlist.subsets.nodes import Node
from shortlist.subsets.plain_screen import MOST_COLUMNS, MOST_TERMS, PlainScreen
from shortlist.subsets.sets import TermSets, as_sets

if TYPE_CHECKING:
    from shortlist.kernels.gaussian.quadratic import QuadraticSearch

SLACK = 1e-8  # for rounding, relative to the loss plus the number of rows
# The linear engine's bound is far sharper than the plain screen's, but slow to compile and start.
SHARP_SEARCH_TERMS, SHARP_NODE_TERMS = 28, 12
SHARP_WORK = 30_000_000  # past this, a new fit and its closer floor are the better buy
SHARP_SURVIVORS = 3  # times as many as a plain screen may leave, since its floor costs more


class SharpScreen:
    def __init__(self, terms: TermSets, search: "QuadraticSearch") -> None:
        self.terms, self.search = terms, search

    def survivors(self, node: Node, most: int) -> list[int] | None:
        """The node's models that are not ruled out; None if too many, or slow to tell."""
        fixed, allowed = self.terms.inside([node.fixed, node.allowed])
        state = np.where(fixed, FIXED, np.where(allowed, FREE, DROPPED)).astype(np.int8)
        places = self.terms.max_terms - node.fixed.bit_count()
        found = self.search.within(state, places, SHARP_SURVIVORS * most, SHARP_WORK)
        return None if found is None else sorted(as_sets(found), reverse=True)


def screen_for(
    node: Node, order: list[int], terms: TermSets, fitter: Fitter, limits: Floats
) -> PlainScreen | SharpScreen | None:
    """For the node and its children, if it has a floor. `limits` are the best list's."""
    fit, columns = node.fit, terms.columns(node.allowed & ~node.fixed)
    if not (fitter.nested and fit and node.full_rank and fit.regular[0]):
        return None
    long = (terms.possible & ~terms.keep).bit_count() >= SHARP_SEARCH_TERMS
    sharp = long and len(order) >= SHARP_NODE_TERMS and bool(terms.widths[order].all())
    if (
        fit.status[0] != CONVERGED
        or columns > MOST_COLUMNS
        or (len(order) > MOST_TERMS and not sharp)
    ):
        return None
    margin = SLACK * (abs(node.bound) + fitter.rows)
    limits = limits[node.smallest : node.smallest + columns + 1][::-1] + margin
    allowed, free = terms.inside([node.allowed, node.allowed & ~node.fixed])
    if (floor := fitter.floor(allowed, fit, limits, free if sharp else None)) is None:
        return None
    place, owner = np.full(terms.count + 1, len(order)), fitter.owner[floor.held]
    place[order] = np.arange(len(order))
    chosen = np.argsort(place[owner], kind="stable")[:columns]
    b, v = floor.b[chosen], floor.v[chosen][:, chosen]
    if not sharp:
        room = terms.max_terms - node.fixed.bit_count()
        return PlainScreen(terms, order, room, np.column_stack([v, b]), floor.allowance)
    from shortlist.kernels.gaussian.quadratic import QuadraticSearch

    search = QuadraticSearch.of(b, v, owner[chosen], floor.allowance, terms.consequences)
    return SharpScreen(terms, search) if search else None
