"""A criterion applied to one design: the engines' ranking, and the scores that users see."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.criteria import ADJ_R2, CP, Criterion
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.families.family import Family
from shortlist.families.gaussian import gaussian_loglik
from shortlist.inference.goodness import adjusted_r2, total_squares
from shortlist.kernels.subsets import Models, Ranking


@dataclass(frozen=True, eq=False)
class Yardstick:
    criterion: Criterion
    design: Design
    dispersion: float = 1.0  # from the global model: ĉ for QAIC, and σ² for Cp

    def ranks(self, size: Ints) -> Ints:
        return size + self.design.formula.intercept

    def parameters(self, size: Ints) -> Ints:
        return self.ranks(size) + self.design.family.extra_parameters

    def loglik(self, models: Models) -> Floats:
        if self.design.family.least_squares:
            return gaussian_loglik(models.loss, self.design.weights)
        return -models.loss / 2

    def scores(self, models: Models) -> Floats:
        """As the criterion is reported; NaN where it is undefined."""
        design, ranks = self.design, self.ranks(models.size)
        if self.criterion is CP:
            scores = models.loss / self.dispersion - design.n + 2 * ranks
        elif self.criterion is ADJ_R2:
            scores = adjusted_r2(1 - models.loss / total_squares(design), ranks, design)
        else:
            k = self.parameters(models.size)
            scores = self.criterion.score(self.loglik(models), k, design.n, self.dispersion)
        return np.where(self._saturated(models.size), np.nan, scores)

    def ranking(self, largest: int | None = None) -> Ranking:
        """Orders models as `scores` does, and bars the sizes where it is undefined."""
        design, sizes = self.design, np.arange(len(self.design.owner) + 1)
        scale: Floats = np.ones(len(sizes))
        shift: Floats = np.zeros(len(sizes))
        ranks = self.ranks(sizes)
        if self.criterion is CP:
            scale, shift = scale / self.dispersion, shift + 2 * ranks
        elif self.criterion is ADJ_R2:
            scale = (design.n - ranks[0]) / np.maximum(design.n - ranks, 1) / total_squares(design)
        elif design.family.least_squares:
            with np.errstate(over="ignore"):
                scale = np.exp(self.criterion.price(self.parameters(sizes), design.n) / design.n)
        else:
            scale = scale / self.dispersion
            shift = self.criterion.price(self.parameters(sizes), design.n)
        barred = self._saturated(sizes) | np.isinf(shift)
        if largest is not None:
            barred |= sizes > largest
        return Ranking(np.where(barred, np.inf, scale), np.where(barred, 0.0, shift))

    def gap(self, best: Models, bound: float) -> float:
        """In the criterion's units, how much better than the first model `bound` allows."""
        score = ranked(self.ranking(), best)[0]
        if self.design.family.least_squares and self.criterion.penalty:
            return max(self.design.n * np.log(score / bound), 0.0) if bound > 0 else np.inf
        return max(score - bound, 0.0)

    def _saturated(self, size: Ints) -> Flags:
        """No row is left from which to estimate a variance."""
        return (self.ranks(size) >= self.design.n) & bool(self.design.family.extra_parameters)


def ranked(ranking: Ranking, models: Models) -> Floats:
    """The engines' scores: the least is best, and a barred size is infinite."""
    scale = ranking.scale[models.size]
    allowed = np.isfinite(scale) & ~np.isnan(models.loss)
    return np.where(
        allowed, np.where(allowed, scale, 1) * models.loss + ranking.shift[models.size], np.inf
    )


def check_suits(criterion: Criterion, family: Family) -> None:
    counts = family.discrete and not family.extra_parameters
    if criterion in (CP, ADJ_R2) and not family.least_squares:
        raise ShortlistError(
            f"{criterion.title} is for Gaussian models, not {family.name} ones. "
            'Leave out the option criterion, or use "cv".'
        )
    if criterion.quasi and not counts:
        raise ShortlistError(
            f"{criterion.title} is for binomial and Poisson models. The {family.name} family "
            'estimates its own variance, so use "aicc".'
        )
    if family.quasi and criterion.penalty and not criterion.quasi:
        raise ShortlistError(
            f"The {family.name} family has no likelihood, and so no {criterion.title}. "
            'Use the criterion "qaicc", "qaic" or "cv".'
        )
