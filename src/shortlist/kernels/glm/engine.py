"""The subsets of a generalised linear model's terms. Start reading here."""

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.glm.enumeration import enumerate_models
from shortlist.kernels.glm.fitter import Fitter
from shortlist.kernels.glm.moments import Weighing
from shortlist.kernels.glm.pool import Pool
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.sampling import sample_models
from shortlist.kernels.glm.search import search
from shortlist.kernels.glm.solver import take
from shortlist.kernels.glm.terms import Terms, as_sets
from shortlist.kernels.subsets import BASE, Control, Found, Models, Moments, Ranking, Space
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import progress


class GlmEngine:
    """Implements `subsets.Engine`.

    Variances are multiplied by each model's own Pearson dispersion if `estimate_dispersion`, and
    otherwise by `dispersion`.
    """

    def __init__(
        self, problem: GlmData, space: Space, estimate_dispersion: bool, dispersion: float = 1.0
    ) -> None:
        self.data = Prepared(problem, BASE in space.owner[:1])
        self.terms = Terms(space, self.data.all_zero)
        self.dispersion = None if estimate_dispersion else dispersion

    @lazy
    def rank(self) -> int:
        """The size of the global model."""
        return self.data.rank(~self.data.all_zero) - self.terms.base

    def evaluate(self, inside: Flags) -> Models:
        return self._fit(as_sets(inside), [])

    def neighbours(self, inside: Flags, terms: Ints) -> Models:
        model = as_sets(inside[None])[0]
        return self._fit([model ^ 1 << term for term in terms.tolist()], [model])

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        return self._best(Pool(ranking, top, self.data.rows), control)

    def best_by_size(self, largest: int, control: Control) -> Found:
        wanted = self.terms.attainable(self._redundant()) & (
            np.arange(self.data.width + 1) <= largest
        )
        ranking = Ranking(np.where(wanted, 1.0, np.inf), np.zeros(len(wanted)))
        pool = Pool(ranking, 1, self.data.rows, by_size=True)
        least, failures = search(self.data, self.terms, pool, control)
        if least is not None:
            least = np.minimum(least, np.where(wanted, pool.limits, np.inf))[: largest + 1]
        return Found(self._listed(pool), least is None, least, failures)

    def enumerate(
        self, ranking: Ranking, top: int, control: Control
    ) -> tuple[Found, Moments | None]:
        pool = Pool(ranking, top, self.data.rows)
        moments, failures, finished = enumerate_models(self._weighing(ranking), pool, control)
        if finished:
            return Found(self._listed(pool), True, None, failures), moments
        found = self._best(pool, control)  # it stops at once, but with a model and a bound
        return found._replace(failures=max(failures, found.failures)), None

    def sample(self, ranking: Ranking, start: Flags, seed: int, control: Control) -> Moments:
        return sample_models(self._weighing(ranking), as_sets(start[None])[0], int(seed), control)

    def _redundant(self) -> int:
        return int(np.count_nonzero(~self.data.all_zero)) - self.terms.base - self.rank

    def _weighing(self, ranking: Ranking) -> Weighing:
        return Weighing(self.data, self.terms, ranking, self.dispersion)

    def _best(self, pool: Pool, control: Control) -> Found:
        least, failures = search(self.data, self.terms, pool, control)
        bound = None if least is None else np.array([pool.least_unlisted(least)])
        return Found(self._listed(pool), least is None, bound, failures)

    def _fit(self, models: list[int], before: list[int]) -> Models:
        """The models `before` are fitted only to give starts to their submodels."""
        queue = sorted(before + models, key=lambda model: -model.bit_count())
        with progress("Fitting models", len(queue)) as advance:
            fits = Fitter(self.data, self.terms.base, advance).fit(self.terms.held(queue))
        place = {model: k for k, model in enumerate(queue)}
        fits = take(fits, np.array([place[model] for model in models], np.int64))
        return self._models(models, fits.size, fits.loss, fits.misfit, fits.theta, fits.status)

    def _listed(self, pool: Pool) -> Models:
        entries = pool.entries()
        size, loss, misfit, theta, status = np.array([e[3:] for e in entries]).reshape(-1, 5).T
        models = [entry.model for entry in entries]
        return self._models(
            models, size.astype(int), loss.copy(), misfit, theta, status.astype(int)
        )

    def _models(
        self,
        models: list[int],
        size: Ints,
        loss: Floats,
        misfit: Floats,
        theta: Floats,
        status: Ints,
    ) -> Models:
        deviance = self.data.losses.deviance(misfit, theta)
        return Models(self.terms.inside(models), size, loss, deviance, status)
