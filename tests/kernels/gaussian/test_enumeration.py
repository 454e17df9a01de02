import numpy as np
import pytest

from shortlist.kernels.gaussian import cubes, enumeration
from shortlist.kernels.subsets import Control
from shortlist.runtime.workers import Workers
from tests.kernels.gaussian.brute_force import KINDS, criterion, simulate, solved


def check_enumeration(seed, kind):
    case, truth = solved(seed, kind)
    ranking = criterion(case)
    found, moments = case.engine().enumerate(ranking, 5, Control())
    truth.check_best(found, ranking, 5)
    truth.check_moments(moments, ranking)


@pytest.mark.parametrize("kind", KINDS)
def test_a_walk_matches_brute_force(kind, thin_slices):
    for seed in range(10):
        check_enumeration(seed, kind)


@pytest.mark.parametrize("kind", ["plain", "factors", "empty", "units"])
def test_cubes_match_brute_force(kind, small_cubes, thin_slices, monkeypatch):
    monkeypatch.delattr(enumeration, "walk_through")
    for seed in range(10):
        check_enumeration(seed, kind)


@pytest.mark.parametrize("noise", [1.0, 0.01])
def test_full_sized_cubes_match_a_walk(noise, monkeypatch):
    rng = np.random.default_rng(0)
    case = simulate(rng, 1001, 18)
    case.y[:] = case.x[:, [1, 9, 18]].sum(axis=1) + noise * rng.normal(size=1001)
    engine, ranking = case.engine(), criterion(case)
    with monkeypatch.context() as patch:
        patch.delattr(enumeration, "walk_through")
        found, moments = engine.enumerate(ranking, 100, Control())
    monkeypatch.setattr(cubes, "LEAST_MODELS", 2**30)
    walked, expected = engine.enumerate(ranking, 100, Control())
    np.testing.assert_array_equal(found.models.inside, walked.models.inside)
    for actual, desired in zip(moments[:4], expected[:4], strict=True):
        np.testing.assert_allclose(actual, desired, rtol=1e-6)


@pytest.mark.parametrize("vectorised", [False, True])
def test_sums_are_identical_for_any_workers(vectorised, thin_slices, request):
    if vectorised:
        request.getfixturevalue("small_cubes")
    case = simulate(np.random.default_rng(0), 60, 10)
    alone, shared = (
        case.engine().enumerate(criterion(case), 5, Control(workers=Workers(count)))[1]
        for count in (1, 3)
    )
    for one, other in zip(alone[:4], shared[:4], strict=True):
        np.testing.assert_array_equal(one, other)


def test_a_thousand_terms_are_enumerable_under_a_small_limit():
    needs = [(term, term % 20) for term in range(20, 1000)]
    case = simulate(np.random.default_rng(0), 50, 1000, needs=needs, max_terms=3)
    case.y[:] += 20 * (case.x[:, 8] + case.x[:, 508])
    found, moments = case.engine().enumerate(criterion(case), 1, Control())
    assert found.models.inside[0, [7, 507]].all()
    np.testing.assert_allclose(moments.importance[[7, 507]], 1)


def test_a_stopped_enumeration_gives_models_and_a_bound_but_no_moments(thin_slices):
    case = simulate(np.random.default_rng(0), 100, 14)
    engine, ranking = case.engine(), criterion(case)
    found, moments = engine.enumerate(ranking, 3, Control(deadline=0.0))
    best = engine.best(ranking, 1, Control()).models
    assert (found.proven, moments) == (False, None)
    np.testing.assert_array_equal(found.models.inside[0], best.inside[0])
    assert 0 < found.bound[0] <= ranking.scale[best.size[0]] * best.loss[0]
