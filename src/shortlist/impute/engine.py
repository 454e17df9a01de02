"""A search by the mean loss over a few imputations."""

from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.kernels.listing import best_of_each_size, best_rows, distinct, joined
from shortlist.kernels.subsets import Control, Engine, Found, Models, Moments, Ranking


class PooledEngine:
    """It gives listed models their deviances, and finds the candidates for cross-validation.

    Those are the models that lead in any one imputation, so nothing is proven of the others.
    """

    def __init__(self, engines: Sequence[Engine]) -> None:
        self.engines = engines

    def evaluate(self, inside: Flags) -> Models:
        each = [engine.evaluate(inside) for engine in self.engines]
        _, size, loss, deviance, status = map(np.array, zip(*each, strict=True))
        return Models(inside, size.max(0), loss.mean(0), deviance.mean(0), status.max(0))

    def neighbours(self, inside: Flags, terms: Ints, ranking: Ranking | None = None) -> Models:
        return self._among([each.neighbours(inside, terms, ranking) for each in self.engines])

    def seconds(self, size: int) -> float:
        return sum(engine.seconds(size) for engine in self.engines)

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        found = [engine.best(ranking, top, control) for engine in self.engines]
        models = self._among([each.models for each in found])
        return _like(found, best_rows(models, ranking.scores(models.size, models.loss), top))

    def best_by_size(self, largest: int, control: Control) -> Found:
        found = [engine.best_by_size(largest, control) for engine in self.engines]
        return _like(found, best_of_each_size(self._among([f.models for f in found]), largest))

    def enumerate(
        self, ranking: Ranking, top: int, control: Control
    ) -> tuple[Found, Moments | None]:
        """Weights need Wald's statistics. This serves only a resample that has none."""
        return self.engines[0].enumerate(ranking, top, control)

    def sample(self, ranking: Ranking, start: Flags, seed: int, control: Control) -> Moments:
        return self.engines[0].sample(ranking, start, seed, control)

    def _among(self, lists: Sequence[Models]) -> Models:
        models = distinct(joined(lists))
        return self.evaluate(models.inside) if len(models.size) else models


def _like(found: Sequence[Found], models: Models) -> Found:
    return Found(models, all(each.proven for each in found), failures=found[0].failures)
