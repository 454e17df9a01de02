"""Least squares whose RSS is itself -2 log-likelihood, and lists under a preset limit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shortlist.kernels.gaussian.engine import GaussianEngine
from shortlist.kernels.subsets import Control, Ranking
from tests.kernels.gaussian.brute_force import KINDS, admissible, criterion, solved, space_of


@pytest.mark.parametrize("base", [0, 1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_wald_distances_equal_those_from_the_covariance(base, seed, always_branch):
    rng = np.random.default_rng([seed, base])
    space = space_of([1, 2, 1, 1, 3, 1], base, needs=[(4, 1)], max_terms=6 - seed)
    width, every = len(space.owner), admissible(space)
    root = rng.normal(size=(3 * width, width)) * 10.0 ** rng.integers(-3, 4, width)
    information = root.T @ root
    b = rng.normal(size=width) * 2 / np.sqrt(information.diagonal())
    losses, (means, variances) = [], np.zeros((2, len(every), width))
    for k, model in enumerate(every):
        held = np.append(model, True)[space.owner]
        covariance = np.linalg.inv(information[np.ix_(held, held)])
        means[k, held], variances[k, held] = (
            covariance @ (information @ b)[held],
            np.diag(covariance),
        )
        losses.append((means[k] - b) @ information @ (means[k] - b))
    sizes = every @ np.bincount(space.owner[base:])
    ranking = Ranking(np.full(width + 1, 0.8), 2.0 * np.arange(width + 1))
    scores = ranking.scores(sizes, np.array(losses))
    weights = np.exp(-scores / 2) / np.exp(-scores / 2).sum()
    mean = weights @ means
    variance = weights @ (variances + (means - mean) ** 2)

    x = np.linalg.cholesky(information).T
    engine = GaussianEngine(x, x @ b, None, space, known_variance=True)
    assert_allclose(engine.evaluate(every).loss, losses, atol=1e-9)
    best = engine.best(ranking, 5, Control()).models
    assert_array_equal(best.inside, every[np.argsort(scores)[:5]])
    by_size = engine.best_by_size(width, Control()).models
    assert_allclose(
        by_size.loss, [min(np.array(losses)[sizes == k]) for k in by_size.size], 0, 1e-9
    )
    exact = engine.enumerate(ranking, 5, Control())[1]
    assert_allclose([exact.best_weight, *exact.importance], [weights.max(), *weights @ every])
    assert_allclose([exact.mean, exact.variance], [mean, variance], 1e-7)
    sampled = engine.sample(ranking, best.inside[0], 0, Control())
    assert (abs(sampled.importance - exact.importance) <= 5 * sampled.importance_error).all()
    assert (abs(sampled.mean - mean) <= 5 * sampled.mean_error).all()
    assert_allclose(sampled.variance, variance, 0.15)


@pytest.mark.parametrize("kind", KINDS[:4])
def test_every_model_under_a_limit_is_listed(kind, always_branch):
    for seed in range(6):
        case, truth = solved(seed, kind)
        ranking = criterion(case)
        scores = np.sort(truth.scores(ranking))
        limit = scores[min(6, np.isfinite(scores).sum() - 1)] * (1 + 1e-8)
        for most in 3, 1000:
            found = case.engine().under(ranking, limit, most, Control())
            truth.check_best(found, ranking, min(most, int((scores <= limit).sum())))
        assert not len(case.engine().under(ranking, scores[0] * 0.999, 9, Control()).models.size)
