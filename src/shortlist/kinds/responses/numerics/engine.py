"""The generic engine, which claims no proof where a fit may have missed its highest peak."""

from shortlist.kernels.subsets import Control, Found, Moments, Ranking
from shortlist.kinds.responses.numerics.fitter import PartsFitter
from shortlist.subsets.engine import SubsetEngine


class PartsEngine(SubsetEngine):
    fitter: PartsFitter

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        return self._doubted(super().best(ranking, top, control))

    def best_by_size(self, largest: int, control: Control) -> Found:
        return self._doubted(super().best_by_size(largest, control))

    def enumerate(
        self, ranking: Ranking, top: int, control: Control
    ) -> tuple[Found, Moments | None]:
        found, moments = super().enumerate(ranking, top, control)
        return self._doubted(found), moments

    def _doubted(self, found: Found) -> Found:
        return found._replace(proven=False, bound=None) if self.fitter.is_ambiguous else found
