"""A criterion applied to one design: the engines' ranking, and the scores that users see."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.losses import LossScale
from shortlist.criteria import ADJ_R2, CP, Criterion, adjusted_r2
from shortlist.errors import ShortlistError
from shortlist.kernels.subsets import Models, Ranking


@dataclass(frozen=True, eq=False)
class Scoring:
    criterion: Criterion
    losses: LossScale
    dispersion: float = 1.0  # from the global model: ĉ for QAIC, and σ² for Cp
    baseline: float = 0.0  # where losses are distances from the global model: its own

    @property
    def n(self) -> float:
        """Where groups are overdispersed, they and not their individuals are the evidence."""
        return (self.criterion.quasi and self.losses.groups) or self.losses.n

    def ranks(self, size: Ints) -> Ints:
        return size + self.losses.base

    def parameters(self, size: Ints) -> Ints:
        return self.ranks(size) + self.losses.extra

    def price(self, k: Ints | int) -> Floats:
        return self.criterion.price(k, self.n)

    def loglik(self, models: Models) -> Floats:
        if self.losses.squares:
            return self.losses.squares.loglik(models.loss)
        return -(self.baseline + models.loss) / 2

    def scores(self, models: Models) -> Floats:
        """As the criterion is reported; NaN where it is undefined."""
        ranks = self.ranks(models.size)
        if self.criterion is CP:
            scores = models.loss / self.dispersion - self.n + 2 * ranks
        elif self.criterion is ADJ_R2:
            scores = adjusted_r2(self.r2(models), ranks, self.n, self.losses.base)
        else:
            k = self.parameters(models.size)
            scores = self.criterion.score(self.loglik(models), k, self.n, self.dispersion)
        return np.where(self._saturated(models.size), np.nan, scores)

    def r2(self, models: Models) -> Floats:
        return 1 - models.loss / self._total

    @property
    def _total(self) -> float:
        assert self.losses.squares is not None
        return self.losses.squares.total()

    def ranking(self, parameters: int, largest: int | None = None) -> Ranking:
        """Orders models as `scores` does, and bars the sizes where it is undefined."""
        sizes, n = np.arange(parameters + 1), self.n
        scale: Floats = np.ones(len(sizes))
        shift: Floats = np.zeros(len(sizes))
        ranks = self.ranks(sizes)
        if self.criterion is CP:
            scale, shift = scale / self.dispersion, shift + 2 * ranks
        elif self.criterion is ADJ_R2:
            scale = (n - ranks[0]) / np.maximum(n - ranks, 1) / self._total
        elif self.losses.squares:
            with np.errstate(over="ignore"):
                scale = np.exp(self.price(self.parameters(sizes)) / n)
        else:
            scale, shift = scale / self.dispersion, self.price(self.parameters(sizes))
        barred = self._saturated(sizes) | np.isinf(shift)
        if largest is not None:
            barred |= sizes > largest
        return Ranking(np.where(barred, np.inf, scale), np.where(barred, 0.0, shift))

    def gap(self, score: float, bound: float) -> float:
        """In the criterion's units, how far an engine's `bound` lies under its best `score`."""
        if self.losses.squares and self.criterion.penalty:
            return max(self.n * np.log(score / bound), 0.0) if bound > 0 else np.inf
        return max(score - bound, 0.0)

    def _saturated(self, size: Ints) -> Flags:
        """No row is left from which to estimate a variance."""
        return (self.ranks(size) >= self.losses.n) & bool(self.losses.extra)


def check_suits(criterion: Criterion, losses: LossScale, family: str) -> None:
    if criterion in (CP, ADJ_R2) and not losses.squares:
        raise ShortlistError(
            f"{criterion.title} is for Gaussian models, not {family} ones. "
            'Leave out the option criterion, or use "cv".'
        )
    if criterion.quasi and not losses.fixed_variance:
        raise ShortlistError(
            f"{criterion.title} is for binomial and Poisson models. The {family} family "
            'estimates its own variance, so use "aicc".'
        )
    if losses.quasi and criterion.penalty and not criterion.quasi:
        raise ShortlistError(
            f"The {family} family has no likelihood, and so no {criterion.title}. "
            'Use the criterion "qaicc", "qaic" or "cv".'
        )
