"""Branch and bound on the loss, which never falls when a term is dropped."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np

from shortlist.kernels.admissible import are_admissible
from shortlist.kernels.fitter import Fits, Fitter
from shortlist.kernels.listing import rows_of
from shortlist.kernels.subsets import NOT_CONVERGED, Models
from shortlist.runtime.deadline import Deadline, OutOfTime, stopping
from shortlist.runtime.progress import Advance, checkpoint
from shortlist.subsets.best import BestList
from shortlist.subsets.fitting import Fitting, as_models, models_per_call, strengths
from shortlist.subsets.nodes import Node
from shortlist.subsets.screening import screen_for
from shortlist.subsets.seeding import local_search, strongest_terms
from shortlist.subsets.sets import TermSets, members

# Up to this many models are simply fitted, as splitting their node would take as long. Where fits
# are quick, and Python's share of the time is greater, some more are.
FEW_FITS, MORE_FITS, SPLIT_WORK = 12, 50, 5e6
USUAL_PARAMETERS = 10
SPLIT_FITS = 3  # what a floor costs


class Explorer:
    """Works through a stack of nodes, depth first. It stops at the deadline once it has a model."""

    def __init__(
        self,
        fitter: Fitter,
        terms: TermSets,
        best: BestList,
        deadline: Deadline,
        advance: Advance = checkpoint,
    ) -> None:
        self.terms, self.best, self.deadline = terms, best, deadline
        self.fitting = Fitting(fitter, terms, advance)
        self.fitter = self.fitting.fitter
        self.widest = max(terms.width, default=0) or 1
        self.few = FEW_FITS + min(int(SPLIT_WORK / fitter.work(USUAL_PARAMETERS)), MORE_FITS)
        self.offered = set(best.sets())
        self.failed: set[int] = set()
        self.ranks = {0: 0}
        self.work = 0.0
        self.refitted: Node | None = None  # the fitter still remembers its fit

    def expired(self) -> bool:
        return self.deadline.passed() and len(self.best.models.size) > 0

    def begin(self) -> list[Node]:
        """Fit the root, and fill the list with first guesses. Returns the nodes left open."""
        terms, least = self.terms, self.fitter.least_loss if self.fitter.nested else -math.inf
        nodes = [Node(terms.keep, terms.possible, 0, len(self.best.limits) - 1, least)]
        if self.deadline.at < math.inf or self.deadline.passed():
            with stopping(None):
                self._fit([terms.keep])  # the quickest model, so that there is one to report
        with suppress(OutOfTime), stopping(self.expired):
            nodes = [self._child(nodes[0], terms.keep, terms.possible, self._size(terms.keep))]
            nodes = self._bounded(nodes, None)
            if nodes and nodes[0].fit:
                self._fit_all(strongest_terms(terms, self._order(nodes[0])), nodes[0])
                local_search(terms, self.best, partial(self._fit_some, nodes[0]))
        return nodes

    def explore(self, stack: list[Node], budget: float) -> None:
        """Stops at the `budget` of work or the deadline, with the open nodes on the stack."""
        with suppress(OutOfTime), stopping(self.expired):
            while stack and self.work < budget:
                node = stack[-1]
                stack[-1:] = self._expand(node) if self.promising(node) else []

    def promising(self, node: Node) -> bool:
        limit = max(self.best.limits[node.smallest : node.largest + 1].tolist(), default=-math.inf)
        if math.isinf(node.bound) or abs(node.bound - limit) > self.best.slack(node.bound):
            return node.bound < limit
        return bool(self._earliest_ties(node))

    def _size(self, model: int) -> int:
        if model not in self.ranks:
            self.ranks[model] = self.fitter.size(self.terms.inside([model])[0])
        return self.ranks[model]

    def _earliest_ties(self, node: Node) -> list[int]:
        """For each size where the node's bound ties, its earliest terms, if they would win the tie.

        Separation can tie millions of models, so ties must be pruned too.
        """
        if math.isinf(node.bound):
            return []
        gaps, models = abs(node.bound - self.best.limits[node.smallest : node.largest + 1]), []
        for gain in np.flatnonzero(gaps <= self.best.slack(node.bound)).tolist():
            first = members(node.allowed & ~node.fixed)[: math.ceil(gain / self.widest)]
            earliest = node.fixed + sum(1 << term for term in first)
            if self.best.would_win_tie(self.terms.inside([earliest])[0], node.smallest + gain):
                models.append(earliest)
        return models

    def _order(self, node: Node) -> list[int]:
        free = node.allowed & ~node.fixed
        return self.terms.strongest_first(free, strengths(node.fit)) if node.fit else members(free)

    def _expand(self, node: Node) -> list[Node]:
        """Settle as much of the node as is cheap to. Returns the nodes that are left open."""
        order = self._order(node)
        self.work += SPLIT_WORK + SPLIT_FITS * self.fitter.work(self.terms.base + node.largest)
        if self.terms.max_terms - node.fixed.bit_count() <= 1 or 2 ** len(order) <= self.few:
            self._fit_all(self.terms.between(node.fixed, node.allowed, order), node)
            return []
        self._fit_all(self._earliest_ties(node), node)
        screen = screen_for(node, order, self.terms, self.fitter, self.best.limits)
        if screen and (models := screen.survivors(node, self.few)) is not None:
            self._fit_all(models, node)
            return []
        children, singles = [], []
        for child in filter(self.promising, self._split(node, order)):
            checkpoint()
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
        hopeful = self.best.limits >= node.bound - self.best.slack(node.bound)
        largest = hopeful.nonzero()[0].max(initial=-1)
        for term in order:
            if not (allowed & ~fixed) >> term & 1:
                continue
            children.append(self._child(node, fixed, allowed & ~terms.needed_by[term], smallest))
            fixed, allowed = fixed | terms.needs[term], allowed & ~terms.excludes[term]
            if fixed.bit_count() > terms.max_terms:
                return children
            if self.fitter.nested:
                smallest = terms.columns(fixed) if node.full_rank else self._size(fixed)
            if smallest > largest:
                return children
            if fixed.bit_count() == terms.max_terms:
                allowed = fixed
        if node.fit is None or fixed != node.allowed:
            children.append(self._child(node, fixed, fixed, smallest))
        return children

    def _child(self, parent: Node, fixed: int, allowed: int, smallest: int) -> Node:
        if not self.fitter.nested:  # then a submodel can have any loss and any size
            return Node(fixed, allowed, parent.smallest, parent.largest, parent.bound)
        room = self.terms.max_terms - fixed.bit_count()
        gain = min(self.terms.columns(allowed & ~fixed), room * self.widest)
        return Node(fixed, allowed, smallest, min(parent.largest, smallest + gain), parent.bound)

    def _worth_fitting(self, node: Node) -> bool:
        """Whether to fit all the allowed terms, which may serve only as a bound."""
        terms, fitter = self.terms, self.fitter
        columns = terms.columns(node.allowed)
        if node.allowed.bit_count() <= terms.max_terms:
            return node.fixed == node.allowed or columns < fitter.rows
        free = (node.allowed & ~node.fixed).bit_count()
        models = math.comb(free, min(terms.max_terms - node.fixed.bit_count(), free // 2))
        dearer = fitter.work(terms.base + columns) / fitter.work(terms.base + node.largest)
        return fitter.nested and columns < fitter.rows and models > dearer

    def _bounded(self, nodes: list[Node], parent: Node | None) -> list[Node]:
        """The nodes that are still open after their own fits."""
        places = [k for k, node in enumerate(nodes) if self._worth_fitting(node)]
        if not places:
            return nodes
        fits = self._fit([nodes[k].allowed for k in places], parent)
        losses, sizes, status = fits.loss.tolist(), fits.size.tolist(), fits.status.tolist()
        rows = dict(zip(places, range(len(losses) - len(places), len(losses)), strict=True))
        still_open = []
        for k, node in enumerate(nodes):
            fixed, allowed, smallest, largest, bound = node[:5]
            if (row := rows.get(k)) is not None:
                if fixed == allowed:
                    continue
                if self.fitter.nested and status[row] != NOT_CONVERGED and losses[row] < math.inf:
                    bound, largest = max(bound, losses[row]), min(largest, sizes[row])
                node = Node(fixed, allowed, smallest, largest, bound)
            if self.promising(node):
                if row is not None:
                    full_rank = sizes[row] == self.terms.columns(allowed)
                    node = Node(*node[:5], rows_of(fits, slice(row, row + 1)), full_rank)
                still_open.append(node)
        return still_open

    def _fit_all(self, models: Iterable[int], node: Node) -> None:
        unseen = (model for model in models if model not in self.offered)
        step = models_per_call(self.fitter, self.terms.base + node.largest)
        while some := list(islice(unseen, step)):
            self._fit(some, node)

    def _fit_some(self, node: Node, models: list[int]) -> Models:
        fits = rows_of(self._fit(models, node), slice(-len(models), None))
        return as_models(self.terms.inside(models), fits)

    def _fit(self, models: list[int], parent: Node | None = None) -> Fits:
        """Fit and offer the models. The parent may be refitted before them, to give them starts."""
        starts, first = None, 0
        if parent and parent is not self.refitted and parent.fit and parent.fit.regular[0]:
            self.refitted = parent
            models, starts, first = [parent.allowed, *models], parent.fit.coefficients, 1
        inside = self.terms.inside(models)
        fits = self.fitting.fit(inside, starts)
        self.work += len(models) * self.fitter.work(self.terms.base + int(fits.size[-1]))
        wanted = first + self.best.could_take(fits.size, fits.loss)[first:].nonzero()[0]
        if len(wanted):
            wanted = wanted[are_admissible(self.terms.space, inside[wanted])]
            self.best.offer(rows_of(as_models(inside, fits), wanted))
            self.offered.update(models[k] for k in wanted)
        self.failed.update(models[k] for k in (fits.status == NOT_CONVERGED).nonzero()[0])
        return fits
