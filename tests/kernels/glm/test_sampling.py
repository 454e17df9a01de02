import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shortlist.kernels.glm import sampling
from shortlist.kernels.glm.engine import GlmEngine
from shortlist.kernels.subsets import Control
from tests.kernels.glm.cases import NAMES, aic, awkward_case, numeric_case


def both_ways(problem, space, seed=0):
    engine, ranking = (
        GlmEngine(problem, space, "gamma" in problem.likelihood),
        aic(len(space.owner)),
    )
    found, exact = engine.enumerate(ranking, 1, Control())
    return exact, engine.sample(ranking, found.models.inside[0], seed, Control())


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROUNDS", 2)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(NAMES)))
def test_sampling_agrees_with_enumeration_within_its_error(seed, name):
    exact, sampled = both_ways(*awkward_case(name, np.random.default_rng(seed), 7))
    spread = np.sqrt(exact.variance)
    assert (abs(sampled.importance - exact.importance) <= 4 * sampled.importance_error + 1e-3).all()
    assert (abs(sampled.mean - exact.mean) <= 4 * sampled.mean_error + 3e-3 * spread).all()
    assert_allclose(sampled.infinite.sum(axis=0), exact.infinite.sum(axis=0), atol=0.06)
    assert_allclose(sampled.weights.sum(), 1)


def test_errors_are_neither_too_small_nor_too_large():
    gaps = []
    for seed in range(6):
        exact, sampled = both_ways(*numeric_case("binomial/logit", 100, 7, seed), seed)
        gaps += [*((sampled.importance - exact.importance) / sampled.importance_error)]
        gaps += [*((sampled.mean - exact.mean) / sampled.mean_error)]
        assert_allclose(sampled.variance, exact.variance, 0.1)
    assert 0.7 < np.std(gaps) < 1.4


def test_with_no_time_the_errors_are_unknown():
    engine, start = (
        GlmEngine(*numeric_case("poisson/log", 50, 3), False),
        np.array([True, False, True]),
    )
    moments = engine.sample(aic(4), start, 0, Control(time.monotonic() - 1))
    assert_array_equal(moments.importance, start)
    assert np.isnan(moments.importance_error).all()
