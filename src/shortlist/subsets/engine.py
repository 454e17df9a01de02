"""The subsets of any model's terms, given a way to fit them. See docs/methods.md."""

from itertools import islice

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.kernels.fitter import WORK_PER_SECOND, Fitter
from shortlist.kernels.listing import rows_of
from shortlist.kernels.subsets import Control, Found, Models, Moments, Ranking, Space
from shortlist.runtime.progress import progress
from shortlist.subsets.best import BestList
from shortlist.subsets.enumeration import visit_all
from shortlist.subsets.fitting import Fitting, as_models
from shortlist.subsets.neighbours import fit_neighbours
from shortlist.subsets.sampling import sample_models
from shortlist.subsets.search import branch_and_bound
from shortlist.subsets.sets import TermSets, members
from shortlist.subsets.weighing import Weighing

# Where bounds prove nothing, every model is fitted if there are this few and they cost this little.
FEW_MODELS, LITTLE_WORK = 2**16, 1e11


class SubsetEngine:
    """Implements `kernels.subsets.Engine`. Averaged variances are multiplied by `widening`."""

    def __init__(self, fitter: Fitter, space: Space, widening: float = 1.0) -> None:
        self.fitter, self.widening = fitter, widening
        self.terms = TermSets(space, fitter.usable)

    def seconds(self, size: int) -> float:
        return self.fitter.work(self.terms.base + size) / WORK_PER_SECOND

    def evaluate(self, inside: Flags) -> Models:
        order = np.argsort(-inside.sum(axis=1), kind="stable")  # a fit starts its submodels
        with progress("Fitting models", len(inside)) as advance:
            fits = Fitting(self.fitter, self.terms, advance).fit(inside[order])
        return as_models(inside, rows_of(fits, np.argsort(order)))

    def neighbours(self, inside: Flags, terms: Ints, ranking: Ranking | None = None) -> Models:
        return fit_neighbours(Fitting(self.fitter, self.terms), inside, terms, ranking)

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        return self._search(self._list(ranking, top), control)

    def best_by_size(self, largest: int, control: Control) -> Found:
        wanted = np.arange(len(self.fitter.owner) + 1) <= largest
        if self.fitter.nested:
            rank = self.fitter.size(np.ones(self.terms.count, bool))
            wanted &= self.terms.attainable(sum(self.terms.width) - rank)
        ranking = Ranking(np.where(wanted, 1.0, np.inf), np.zeros(len(wanted)))
        found = self._search(self._list(ranking, None), control)
        return found if found.bound is None else found._replace(bound=found.bound[: largest + 1])

    def enumerate(
        self, ranking: Ranking, top: int, control: Control
    ) -> tuple[Found, Moments | None]:
        return self._visit_all(self._list(ranking, top), control, averaging=True)

    def sample(self, ranking: Ranking, start: Flags, seed: int, control: Control) -> Moments:
        return sample_models(self._weighing(ranking), start, int(seed), control)

    def _list(self, ranking: Ranking, top: int | None) -> BestList:
        rows = 0 if self.fitter.least_squares else self.fitter.rows  # an RSS has units of its own
        return BestList(ranking, top, rows, self.terms.count)

    def _weighing(self, ranking: Ranking) -> Weighing:
        return Weighing(self.fitter, self.terms, ranking, self.widening)

    def _search(self, best: BestList, control: Control) -> Found:
        fitter, terms = self.fitter, self.terms
        if not (fitter.nested and fitter.global_optima):
            usual = fitter.work(terms.base + terms.most_columns() // 2)
            few = min(FEW_MODELS, int(LITTLE_WORK / usual))
            models = terms.between(terms.keep, terms.possible, members(terms.possible))
            if next(islice(models, few, None), None) is None:
                return self._visit_all(best, control, averaging=False)[0]
        return branch_and_bound(fitter, terms, best, control)

    def _visit_all(
        self, best: BestList, control: Control, averaging: bool
    ) -> tuple[Found, Moments | None]:
        weighing = self._weighing(best.ranking)
        moments, failures, finished = visit_all(weighing, best, control, averaging)
        if finished:
            return Found(best.models, True, None, failures, self.fitter.several_peaks), moments
        # This stops at once, but with a model and a bound.
        found = branch_and_bound(self.fitter, self.terms, best, control)
        return found._replace(failures=max(failures, found.failures)), None
