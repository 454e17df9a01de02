import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shortlist.kernels.subsets import Control
from shortlist.subsets import sampling
from tests.kernels.glm.cases import NAMES, aic, awkward_case, engine_of, numeric_case


def both_ways(problem, space, seed=0):
    engine, ranking = (
        engine_of(problem, space),
        aic(len(space.owner)),
    )
    found, exact = engine.enumerate(ranking, 1, Control())
    return exact, engine.sample(ranking, found.models.inside[0], seed, Control())


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(sampling, "FULL", sampling.FULL._replace(most_rounds=2))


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
        undecided = exact.importance < 0.95  # the others' errors mostly allow for unseen models
        gaps += [*((sampled.importance - exact.importance) / sampled.importance_error)[undecided]]
        gaps += [*((sampled.mean - exact.mean) / sampled.mean_error)]
        assert_allclose(sampled.variance, exact.variance, 0.1)
    assert 0.7 < np.std(gaps) < 1.4


def test_errors_allow_for_a_term_that_the_chains_never_meet():
    problem, space = numeric_case("poisson/log", 300, 7)
    space.needs[5, [1, 2, 4]] = True
    engine, ranking = engine_of(problem, space), aic(8, price=9.0)
    found, exact = engine.enumerate(ranking, 1, Control())
    sampled = engine.sample(ranking, found.models.inside[0], 0, Control())
    assert sampled.importance[5] == 0 < exact.importance[5] < sampled.importance_error[5]
    assert abs(exact.mean[6]) < sampled.mean_error[6] < 0.01


def test_with_no_time_the_errors_are_unknown():
    engine, start = (
        engine_of(*numeric_case("poisson/log", 50, 3)),
        np.array([True, False, True]),
    )
    moments = engine.sample(aic(4), start, 0, Control(time.monotonic() - 1))
    assert_array_equal(moments.importance, start)
    assert np.isnan(moments.importance_error).all()
