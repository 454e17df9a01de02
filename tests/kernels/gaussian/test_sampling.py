import itertools

import numpy as np
import pytest

from shortlist.kernels.gaussian import sampling
from shortlist.kernels.subsets import Control
from shortlist.runtime.workers import Workers
from tests.kernels.gaussian.brute_force import KINDS, criterion, random_case, simulate, space_of


@pytest.fixture(autouse=True)
def short_chains(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_SWEEPS", 300)


def exact_and_sampled(case, seed=0):
    engine, ranking = case.engine(), criterion(case)
    found, exact = engine.enumerate(ranking, 1, Control())
    return exact, engine.sample(ranking, found.models.inside[0], seed, Control())


def check_agreement(case):
    exact, sampled = exact_and_sampled(case)
    assert sampled.importance_error.max() < 0.03
    assert (abs(sampled.importance - exact.importance) <= 5 * sampled.importance_error + 2e-3).all()
    allowed = 5 * sampled.mean_error + 0.01 * np.sqrt(exact.variance)
    assert (abs(sampled.mean - exact.mean) <= allowed).all()
    common = np.append(exact.importance > 0.1, True)[case.space.owner]
    np.testing.assert_allclose(sampled.variance[common], exact.variance[common], rtol=0.25)


@pytest.mark.parametrize("kind", KINDS)
def test_sampling_agrees_with_enumeration(kind, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_SWEEPS", 2000)  # some variances rest on rare models
    cases = (random_case(seed, kind) for seed in itertools.count())
    with_models = (
        case for case in cases if len(case.y) > case.space.keep[case.space.owner].sum() + 3
    )
    for case in itertools.islice(with_models, 3):
        check_agreement(case)


@pytest.mark.parametrize(
    "rules",
    [
        {"max_terms": 3},
        {"clashes": [(2, 8), (2, 9), (5, 8), (5, 9)]},
        {"needs": [(2, 0), (2, 1), (8, 6), (8, 7)], "max_terms": 3},
    ],
)
def test_chains_cross_between_strong_rivals(rules):
    rng = np.random.default_rng(0)
    case = simulate(rng, 300, 12)._replace(space=space_of([1] * 12, **rules))
    case.x[:, 9] = case.x[:, 3] + 0.01 * rng.normal(size=300)
    case.y[:] = 3 * case.x[:, 3] + rng.normal(size=300)
    assert exact_and_sampled(case)[0].importance[[2, 8]].min() > 0.1
    check_agreement(case)


def test_monte_carlo_errors_have_the_right_size():
    case = simulate(np.random.default_rng(0), 60, 12, rho=0.95)
    misses = []
    for seed in range(8):
        exact, sampled = exact_and_sampled(case, seed)
        misses += [(sampled.importance - exact.importance) / sampled.importance_error]
        misses += [((sampled.mean - exact.mean) / sampled.mean_error)[1:]]
    assert 0.7 < np.sqrt(np.mean(np.square(misses))) < 1.5


def test_errors_allow_for_a_term_that_the_chains_seldom_meet(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_SWEEPS", 30)
    rng = np.random.default_rng(0)
    case = simulate(rng, 2000, 12, rho=0)
    case = case._replace(space=space_of([1] * 12, needs=[(11, 8), (11, 9), (11, 10)]))
    case.y[:] = case.x[:, 1] + 0.06 * case.x[:, 12] + rng.normal(size=2000)
    engine, ranking = case.engine(), criterion(case, "bic")
    found, exact = engine.enumerate(ranking, 1, Control())
    assert exact.importance[11] < 0.01
    samples = [
        engine.sample(ranking, found.models.inside[0], seed, Control()) for seed in range(20)
    ]
    misses = [abs(each.mean[12] - exact.mean[12]) / each.mean_error[12] for each in samples]
    assert max(misses) < 3


def test_the_seed_alone_decides_the_sample():
    case = simulate(np.random.default_rng(0), 60, 8)
    first, again, other = (
        case.engine().sample(
            criterion(case), case.space.keep, seed, Control(workers=Workers(count))
        )
        for seed, count in [(1, 1), (1, 3), (2, 1)]
    )
    np.testing.assert_array_equal(first.mean, again.mean)
    assert (first.mean != other.mean).all()
