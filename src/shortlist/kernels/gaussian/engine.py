"""The subsets of one design's terms under least squares. See docs/methods.md."""

from functools import partial

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import FREE, at_most, flipped, list_models, room, whole_space
from shortlist.kernels.gaussian.branches import Branch
from shortlist.kernels.gaussian.enumeration import visit_all
from shortlist.kernels.gaussian.fitting import fit
from shortlist.kernels.gaussian.neighbours import fit_neighbours
from shortlist.kernels.gaussian.pool import SLACK, Candidates, Pool
from shortlist.kernels.gaussian.problem import Reduced
from shortlist.kernels.gaussian.sampling import sample_moments
from shortlist.kernels.gaussian.search import branch_and_bound
from shortlist.kernels.gaussian.stepwise import suggest_good_models
from shortlist.kernels.gaussian.sums import as_moments
from shortlist.kernels.listing import rows_of
from shortlist.kernels.reduce import triangular_factor
from shortlist.kernels.subsets import CONVERGED, Control, Found, Models, Moments, Ranking, Space

FEW_MODELS = 4096  # are visited as fast as a branch and bound can start
FEW_TERMS = 64  # so that listing models, to see whether the rules leave few, is quick
FEW_PLACES = 2  # with room for no more terms, a bound costs more than the models it saves
MODEL_SECONDS, COLUMN_SECONDS = 1e-7, 1e-8  # of a model in a walk

MOST_ENUMERATED = 2**24


class GaussianEngine:
    """Implements `subsets.Engine`. After construction nothing depends on the number of rows.

    With `known_variance`, the RSS is itself -2 log-likelihood: a weight is `exp(-score / 2)`, and
    variances are at dispersion 1. `x` and `y` can then be any square root of a quadratic form.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        weights: Floats | None,
        space: Space,
        known_variance: bool = False,
    ) -> None:
        r = triangular_factor(x, y, weights)
        self._padding = 0.0
        if known_variance:  # a residual that no model explains keeps a saturated fit well behaved
            self._padding = 1.0
            r = np.vstack([r, np.eye(r.shape[1])[-1]])
            if len(r) > r.shape[1]:
                r[-2, -1], r = np.hypot(r[-2, -1], r[-1, -1]), r[:-1]
        self._problem = Reduced.of(r, len(y), space, known_variance)

    def seconds(self, size: int) -> float:
        return MODEL_SECONDS + COLUMN_SECONDS * size

    def evaluate(self, inside: Flags) -> Models:
        return self._models(Candidates(inside, *fit(self._problem, inside)[:2]))

    def neighbours(self, inside: Flags, terms: Ints, ranking: Ranking | None = None) -> Models:
        terms = np.asarray(terms, np.int64)
        size, rss = fit_neighbours(self._problem, inside, terms)
        return self._models(Candidates(flipped(inside, terms), size, rss))

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        return self._search(self._pool(ranking, top), control)

    def under(self, ranking: Ranking, limit: float, most: int, control: Control) -> Found:
        """Every model that scores at most `limit`, best first; of more, the `most` best."""
        pool = self._pool(ranking, most)
        pool.lower_limits(limit / self._problem.total)
        found = self._search(pool, control)
        scores = ranking.scores(found.models.size, found.models.loss)
        return found._replace(models=rows_of(found.models, scores <= limit))

    def best_by_size(self, largest: int, control: Control) -> Found:
        sizes = np.arange(len(self._problem.units))
        ranking = Ranking(np.where(sizes <= largest, 1.0, np.inf), np.zeros(len(sizes)))
        return self._search(self._pool(ranking, None), control)

    def enumerate(
        self, ranking: Ranking, top: int, control: Control
    ) -> tuple[Found, Moments | None]:
        pool = self._pool(ranking, top)
        finished, sums = visit_all(pool, control, averaging=True)
        found = self._found(pool, [] if finished else self._abandon(pool, control))
        return found, as_moments(self._problem, sums) if sums and sums.weight else None

    def sample(self, ranking: Ranking, start: Flags, seed: int, control: Control) -> Moments:
        return sample_moments(self._problem, self._scaled(ranking), start, seed, control)

    def _global(self) -> Candidates:
        inside = np.ones((1, self._problem.terms), np.bool_)
        return Candidates(inside, *fit(self._problem, inside)[:2])

    def _scaled(self, ranking: Ranking) -> Ranking:
        scale = np.array(ranking.scale, np.float64)
        shift = ranking.shift - self._padding * np.where(np.isfinite(scale), scale, 0.0)
        return Ranking(scale, shift / self._problem.total)

    def _pool(self, ranking: Ranking, top: int | None) -> Pool:
        return Pool(self._problem, self._scaled(ranking), top)

    def _search(self, pool: Pool, control: Control) -> Found:
        if not self._is_small():
            answer = partial(self._found, pool)
            return answer(branch_and_bound(pool, control, answer))
        finished, _ = visit_all(pool, control, averaging=False)
        return self._found(pool, [] if finished else self._abandon(pool, control))

    def _is_small(self) -> bool:
        space = self._problem.space
        state = whole_space(space)
        if room(space, state) <= FEW_PLACES or at_most(space, state, FEW_MODELS):
            return True
        terms = np.flatnonzero(state == FREE)
        if len(terms) > FEW_TERMS or not (self._problem.dependencies.size or space.clashes.any()):
            return False
        return list_models(space, terms, FEW_MODELS) is not None

    def _abandon(self, pool: Pool, control: Control) -> list[Branch]:
        """An unfinished enumeration proves only that no model fits better than the global one."""
        suggest_good_models(pool, control.deadline)
        sizes = np.flatnonzero(pool.allowed)
        bound = float(pool.score(sizes, self._global().rss).min(initial=np.inf))
        return [Branch(whole_space(self._problem.space), bound, 0, len(pool.limit) - 1)]

    def _found(self, pool: Pool, left: list[Branch]) -> Found:
        winners = pool.winners()
        if not left:
            return Found(self._models(winners), proven=True)
        if pool.top is None:
            bound = np.full(len(pool.limit), np.inf)
            bound[winners.size] = winners.rss
            for branch in left:
                sizes = bound[branch.smallest : branch.largest + 1]
                np.minimum(sizes, branch.bound, out=sizes)
            bound = np.maximum(bound[pool.allowed], self._global().rss)
        else:
            scores = pool.score(winners.size, winners.rss)
            last = scores[-1] if len(scores) == pool.top else np.inf
            bound = np.array([min(last, *(branch.bound for branch in left))])
        bound = (bound - SLACK * np.abs(np.nan_to_num(bound))) * self._problem.total
        bound -= self._padding * (pool.top is None)
        return Found(self._models(winners), proven=False, bound=bound)

    def _models(self, models: Candidates) -> Models:
        loss = np.maximum(models.rss * self._problem.total - self._padding, 0.0)
        return Models(models.inside, models.size, loss, loss, np.full(len(loss), CONVERGED))
