"""Compares every answer of an engine with fitting each model independently."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from shortlist.kernels.subsets import BASE, CONVERGED, SEPARATED, Control, Ranking
from tests.kernels.glm import oracle
from tests.kernels.glm.cases import engine_of


def check_engine(problem, space, rng):
    inside = list(oracle.admissible(space))
    fits = [oracle.fit(problem, space, model) for model in inside]
    inside, exact = np.array(inside), oracle.Reference(*map(np.array, zip(*fits, strict=True)))
    place = {model.tobytes(): k for k, model in enumerate(inside)}
    estimated, top = problem.likelihood.startswith("gamma"), int(rng.choice([1, 3, 100]))
    engine = engine_of(problem, space, 1.0 if estimated else 1.5)
    residual_df = len(problem.y) - np.count_nonzero(space.owner == BASE)
    sizes = np.arange(len(space.owner) + 1)
    barred = (sizes >= residual_df - 1) | (rng.random(len(sizes)) < 0.1)
    barred[exact.size.min()] = False
    ranking = Ranking(
        np.where(barred, np.inf, rng.choice([1, 0.6])), rng.choice([2, 4]) * sizes * 1.0
    )
    score = np.where(
        barred[exact.size], np.inf, ranking.scale.min() * exact.loss + ranking.shift[exact.size]
    )
    usable = (exact.size < residual_df) | (not estimated)  # a saturated gamma model has no loss

    def listed(models):
        rows = np.array([place[model.tobytes()] for model in models.inside], int)
        assert len(set(rows)) == len(rows)
        assert_array_equal(models.size, exact.size[rows])
        assert_array_equal(models.status, np.where(exact.separated[rows], SEPARATED, CONVERGED))
        assert_allclose(models.loss[usable[rows]], exact.loss[rows[usable[rows]]], 1e-9, 1e-8)
        assert_allclose(models.deviance, exact.deviance[rows], 1e-5, 1e-6)
        return rows

    listed(engine.evaluate(inside))
    enumerated, moments = engine.enumerate(ranking, top, Control())
    searched = engine.best(ranking, top, Control())
    for found in enumerated, searched:
        assert found.proven and found.failures == 0
        assert_allclose(
            score[listed(found.models)], np.sort(score[score < np.inf])[:top], 1e-9, 1e-8
        )
    assert_array_equal(enumerated.models.inside, searched.models.inside)

    largest = int(rng.integers(min(len(sizes), residual_df)))
    rows = listed(engine.best_by_size(largest, Control()).models)
    assert_array_equal(exact.size[rows], np.unique(exact.size[exact.size <= largest]))
    least = [exact.loss[exact.size == size].min() for size in exact.size[rows]]
    assert_allclose(exact.loss[rows], least, 1e-9, 1e-8)

    weights = np.exp((score.min() - score) / 2)
    weights /= weights.sum()
    dispersion = exact.pearson / np.maximum(residual_df - exact.size, 1) if estimated else 1.5
    check_moments(problem, moments, weights, inside, exact, exact.variances * np.c_[dispersion])


def check_moments(problem, moments, weights, inside, exact, variances):
    finite = weights[:, None] * ~exact.infinite
    mean = (finite * exact.coefficients).sum(axis=0)
    variance = (finite * (variances + (exact.coefficients - mean) ** 2)).sum(axis=0)
    assert_allclose(moments.best_weight, weights.max(), 1e-7)
    assert_allclose(moments.importance, weights @ inside, 1e-7)
    assert_allclose(moments.infinite.sum(axis=0), weights @ exact.infinite, 1e-7)
    assert (abs(moments.mean - mean) <= 1e-7 * (abs(mean) + np.sqrt(variance))).all()
    assert_allclose(np.sqrt(moments.variance), np.sqrt(variance), 5e-7)
    with np.errstate(over="ignore"):
        inverse_link = oracle.LINKS[problem.likelihood.split("/")[1]][0]
        predicted = inverse_link(moments.coefficients @ problem.x.T + problem.offset)
    assert_allclose(moments.weights @ predicted, weights @ exact.means, 1e-6, 1e-7)
