"""Branch and bound on the loss, which never falls when a term is dropped."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from shortlist.kernels.glm.deadline import Deadline, OutOfTime
from shortlist.kernels.glm.fitter import Fits, Fitter
from shortlist.kernels.glm.nodes import Estimate, Node
from shortlist.kernels.glm.pool import Pool, precedence
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.screening import screen_for
from shortlist.kernels.glm.seeding import local_search, strongest_terms
from shortlist.kernels.glm.terms import Terms, members
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED
from shortlist.runtime.progress import checkpoint

# Up to this many models are simply fitted, as splitting their node would take as long. With few
# rows, when Python's share of the time is greater, some more are.
FEW_FITS, MORE_FITS, FEW_ROWS = 12, 50, 8_000
OVERHEAD_COLUMNS = 4  # a fit costs about as much as the square of its columns plus these


@dataclass
class Clock:
    """Counts a search's fits, and stops it at the deadline once it has a model to report."""

    pool: Pool
    deadline: Deadline
    advance: Callable[[float], None] = checkpoint
    fitted: float = 0

    def pause(self, models: float) -> None:
        self.fitted += models
        self.advance(models)
        if self.expired():
            raise OutOfTime

    def expired(self) -> bool:
        return self.deadline.passed() and any(self.pool.shelves)


class Explorer:
    """Works through a stack of nodes, depth first."""

    def __init__(self, data: Prepared, terms: Terms, pool: Pool, clock: Clock) -> None:
        self.data, self.terms, self.pool, self.clock = data, terms, pool, clock
        self.fitter = Fitter(data, terms.base, clock.pause)
        self.widest = max(terms.width, default=0) or 1
        self.few = FEW_FITS + min(FEW_ROWS // data.rows, MORE_FITS)
        self.failed: set[int] = set()
        self.ranks = {0: 0}

    def begin(self, root: Node) -> list[Node]:
        """Fit the root, and fill the pool with first guesses. Returns the nodes left open."""
        nodes = [root]
        with suppress(OutOfTime):
            if self.clock.deadline.at < math.inf:
                self._fit([root.fixed])  # the quickest model, so that there is one to report
            nodes = self._bounded(nodes, None)
            if nodes and nodes[0].estimate:
                self._fit_all(strongest_terms(self.terms, self._order(nodes[0])), nodes[0])
                for models in local_search(self.terms, self.pool):
                    self._fit_all(models, nodes[0])
        return nodes

    def explore(self, stack: list[Node], budget: float) -> None:
        """Stops after `budget` fits or at the deadline, and leaves the open nodes on the stack."""
        while stack and self.clock.fitted < budget:
            node = stack[-1]
            try:
                children = self._expand(node) if self.promising(node) else []
            except OutOfTime:
                return
            stack[-1:] = children

    def promising(self, node: Node) -> bool:
        limit = max(self.pool.limits[node.smallest : node.largest + 1], default=-math.inf)
        if abs(node.bound - limit) > self.pool.slack(node.bound):
            return node.bound < limit
        return bool(self._earliest_ties(node))

    def size(self, model: int) -> int:
        if model not in self.ranks:
            self.ranks[model] = self.data.rank(self.terms.held([model])[0]) - self.terms.base
        return self.ranks[model]

    def _earliest_ties(self, node: Node) -> list[int]:
        """For each size where the node's bound ties, its earliest terms, if they would win the tie.

        Separation can tie millions of models, so ties must be pruned too.
        """
        pool, free, models = self.pool, members(node.allowed & ~node.fixed), []
        for size in range(node.smallest, node.largest + 1):
            if abs(node.bound - pool.limits[size]) <= pool.slack(node.bound):
                fewest = math.ceil((size - node.smallest) / self.widest)
                earliest = node.fixed + sum(1 << term for term in free[:fewest])
                if precedence(earliest) < pool.shelf(size)[-1].precedence:
                    models.append(earliest)
        return models

    def _order(self, node: Node) -> list[int]:
        free = node.allowed & ~node.fixed
        if node.estimate is None:
            return members(free)
        return self.terms.strongest_first(free, self.fitter.strengths(*node.estimate[:2]))

    def _expand(self, node: Node) -> list[Node]:
        """Settle as much of the node as is cheap to. Returns the nodes that are left open."""
        order = self._order(node)
        if self.terms.max_terms - node.fixed.bit_count() <= 1 or 2 ** len(order) <= self.few:
            self._fit_all(self.terms.between(node.fixed, node.allowed, order), node)
            return []
        if ties := self._earliest_ties(node):
            self._fit_all(
                (m for m in ties if self.terms.can_switch(node.fixed, m ^ node.fixed)), node
            )
        screen = screen_for(node, order, self.terms, self.fitter, self.pool.limits)
        if screen and (models := screen.survivors(node, self.few)) is not None:
            self._fit_all(models, node)
            return []
        children, singles = [], []
        for child in filter(self.promising, self._split(node, order)):
            self.clock.pause(0)
            if screen and (models := screen.survivors(child, self.few // 2)) is not None:
                singles += models
            else:
                children.append(child)
        self._fit_all(singles, node)
        return self._bounded(children, node)

    def _split(self, node: Node, order: list[int]) -> list[Node]:
        """Each child drops a term and fixes the stronger ones, so large children are poor ones."""
        terms, children = self.terms, []
        fixed, allowed, smallest = node.fixed, node.allowed, node.smallest
        full_rank = node.estimate is not None and node.estimate.full_rank
        for term in order:
            if not (allowed & ~fixed) >> term & 1:
                continue
            children.append(self._child(node, fixed, allowed & ~terms.needed_by[term], smallest))
            fixed, allowed = fixed | terms.needs[term], allowed & ~terms.excludes[term]
            if fixed.bit_count() > terms.max_terms:
                return children
            smallest = terms.columns(fixed) if full_rank else self.size(fixed)
            if fixed.bit_count() == terms.max_terms:
                allowed = fixed
        if node.estimate is None or fixed != node.allowed:
            children.append(self._child(node, fixed, fixed, smallest))
        return children

    def _child(self, parent: Node, fixed: int, allowed: int, smallest: int) -> Node:
        room = self.terms.max_terms - fixed.bit_count()
        gain = min(self.terms.columns(allowed & ~fixed), room * self.widest)
        return Node(fixed, allowed, smallest, min(parent.largest, smallest + gain), parent.bound)

    def _worth_fitting(self, node: Node) -> bool:
        """Whether to fit all the allowed terms, which may serve only as a bound."""
        if node.allowed.bit_count() <= self.terms.max_terms:
            return node.fixed == node.allowed or self.terms.columns(node.allowed) < self.data.rows
        free, columns = (node.allowed & ~node.fixed).bit_count(), self.terms.columns(node.allowed)
        models = math.comb(free, min(self.terms.max_terms - node.fixed.bit_count(), free // 2))
        saving = models * (node.largest + OVERHEAD_COLUMNS) ** 2
        return columns < self.data.rows and saving > (columns + OVERHEAD_COLUMNS) ** 2

    def _bounded(self, nodes: list[Node], parent: Node | None) -> list[Node]:
        """The nodes that are still open after their own fits."""
        places = [k for k, node in enumerate(nodes) if self._worth_fitting(node)]
        if not places:
            return nodes
        fits = self._fit([nodes[k].allowed for k in places], parent)
        losses, sizes, status = fits.loss.tolist(), fits.size.tolist(), fits.status.tolist()
        for row, k in enumerate(places, len(losses) - len(places)):
            fixed, allowed, smallest, largest, bound, _ = nodes[k]
            if status[row] != NOT_CONVERGED:
                bound = max(bound, losses[row])
            full_rank = sizes[row] == self.terms.columns(allowed)
            numbers = fits.coefficients[row], fits.variances[row], fits.misfit[row]
            estimate = Estimate(*numbers, fits.quick[row], full_rank, status[row] == CONVERGED)
            largest = min(largest, sizes[row]) if fixed != allowed else -1  # a leaf is done
            nodes[k] = Node(fixed, allowed, smallest, largest, bound, estimate)
        return [node for node in nodes if self.promising(node)]

    def _fit_all(self, models: Iterable[int], node: Node) -> None:
        unseen = (model for model in models if model not in self.pool.offered)
        while some := list(islice(unseen, self.data.models_per_call(node.largest + 1))):
            self._fit(some, node)

    def _fit(self, models: list[int], parent: Node | None = None) -> Fits:
        """Fit and offer the models. The parent may be refitted before them, to give them starts."""
        starts, first = None, 0
        if parent is not None and parent.estimate is not None and parent.estimate.quick:
            models, starts, first = [parent.allowed, *models], parent.estimate.coefficients[None], 1
        fits = self.fitter.fit(self.terms.held(models), starts)
        admissible = [k for k in range(first, len(models)) if self.terms.fits_limits(models[k])]
        self.pool.absorb(self.pool.contenders(models, fits, admissible))
        if not fits.quick.all():
            self.failed.update(models[k] for k in np.flatnonzero(fits.status == NOT_CONVERGED))
        return fits
