import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from shortlist.kernels.gaussian import search
from shortlist.kernels.subsets import Control
from shortlist.runtime.workers import Workers
from tests.kernels.gaussian.brute_force import KINDS, Case, criterion, simulate, solved, space_of

EXPIRED = Control(deadline=0.0)


def check_searches(seed, kind):
    case, truth = solved(seed, kind)
    engine = case.engine()
    for name, top in [("aicc", 1), ("aic", 7), ("cp", 3), ("bic", 10**9)]:
        ranking = criterion(case, name)
        truth.check_best(engine.best(ranking, top, Control()), ranking, top)
    for largest in (2, len(case.y) - 3):
        truth.check_by_size(engine.best_by_size(largest, Control()), largest)


def terms_of(found):
    return [np.flatnonzero(model).tolist() for model in found.models.inside]


@pytest.mark.parametrize("kind", KINDS)
def test_small_spaces_match_brute_force_without_the_branch_and_bound(kind, monkeypatch):
    monkeypatch.delattr(search, "descend")
    for seed in range(4):
        check_searches(seed, kind)


@pytest.mark.parametrize("kind", KINDS)
def test_the_branch_and_bound_matches_brute_force(kind, always_branch):
    for seed in range(10):
        check_searches(seed, kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_that_is_cut_up_matches_brute_force(kind, always_branch, thin_slices):
    for seed in range(2):
        check_searches(seed, kind)


@pytest.mark.parametrize(
    "rules",
    [{}, {"max_terms": 5}, {"keep": [7], "needs": [(9, 2), (12, 9)], "clashes": [(1, 2), (3, 4)]}],
)
@pytest.mark.parametrize("collinear", [False, True])
def test_the_branch_and_bound_matches_enumeration_on_more_terms(rules, collinear):
    case = simulate(np.random.default_rng(1), 40, 17, rho=0.9, **rules)
    if collinear:
        case.x[:, 6], case.x[:, 15] = case.x[:, 1] - case.x[:, 11], case.x[:, 14]
    engine, ranking = case.engine(), criterion(case)
    listed = engine.enumerate(ranking, 300, Control())[0]
    assert terms_of(engine.best(ranking, 300, Control())) == terms_of(listed)


@pytest.mark.parametrize("terms", [4, 30])
def test_ties_go_to_fewer_and_then_earlier_terms(terms):
    case = simulate(np.random.default_rng(0), 200, terms)
    case.x[:, 1], case.x[:, 4] = 0, 3 * case.x[:, 2]
    case.y[:] += 1000 * case.x[:, 2]
    ranking = criterion(case)
    ranking.scale[2:] = np.inf
    tied = [[1], [3], [0, 1], [0, 3], [1, 3], [0, 1, 3]]
    assert terms_of(case.engine().best(ranking, 6, Control())) == tied
    assert terms_of(case.engine().best(ranking, 1, Control())) == [[1]]
    assert terms_of(case.engine().best_by_size(1, Control())) == [[], [1]]


@pytest.mark.parametrize("terms", [6, 40])
def test_the_smallest_perfect_model_wins(terms):
    case = simulate(np.random.default_rng(0), 100, terms)
    case.y[:] = 5 + case.x[:, 2] - case.x[:, 5]
    found = case.engine().best(criterion(case), 4, Control())
    assert terms_of(found)[0] == [1, 4]
    assert found.models.size.tolist() == [2, 3, 3, 3]
    by_size = case.engine().best_by_size(terms, Control()).models
    assert set(by_size.loss[2:]) == {found.models.loss[0]}
    assert 0 < found.models.loss[0] < 1e-18 * by_size.loss[0]


@pytest.mark.parametrize("intercept", [False, True])
def test_a_space_with_no_terms_has_one_model(intercept):
    y = np.arange(9.0)
    case = Case(np.ones((9, int(intercept))), y, None, space_of([], intercept))
    engine, ranking = case.engine(), criterion(case)
    enumerated, moments = engine.enumerate(ranking, 5, Control())
    sampled = engine.sample(ranking, case.space.keep, 0, Control())
    for found in (
        engine.best(ranking, 5, Control()),
        engine.best_by_size(0, Control()),
        enumerated,
    ):
        np.testing.assert_allclose(found.models.loss, [60 if intercept else 204])
    for averages in (moments, sampled):
        np.testing.assert_allclose(averages.mean, [4.0] * intercept)
        np.testing.assert_allclose(averages.variance, [60 / 8 / 9] * intercept)


def test_sizes_that_clashes_rule_out_are_not_searched_for_ever():
    chain = [(term, term + 1) for term in range(49)]
    case = simulate(np.random.default_rng(0), 500, 50, clashes=chain)
    assert case.engine().best_by_size(50, Control()).models.size.tolist() == list(range(26))


def test_a_stopped_search_gives_good_models_and_a_valid_bound(thin_slices, monkeypatch):
    case = simulate(np.random.default_rng(3), 45, 26, rho=0.9)
    engine, ranking = case.engine(), criterion(case, "aic")
    stopped, by_size = engine.best(ranking, 3, EXPIRED), engine.best_by_size(20, EXPIRED)
    monkeypatch.undo()
    best = engine.best(ranking, 4, Control()).models
    scores = ranking.scale[best.size] * best.loss
    unlisted = [model.tolist() not in stopped.models.inside.tolist() for model in best.inside]
    everything = engine.evaluate(np.ones((1, 26), bool)).loss[0]
    assert not stopped.proven
    assert everything < stopped.bound[0] <= scores[unlisted].min()
    assert ranking.scale[stopped.models.size[0]] * stopped.models.loss[0] < 1.2 * scores[0]
    assert not by_size.proven
    assert by_size.models.size.tolist() == list(range(21))
    assert (by_size.bound <= engine.best_by_size(20, Control()).models.loss).all()


def test_threads_and_processes_give_the_same_answer(monkeypatch):
    monkeypatch.setattr(search, "FIRST_WORK", 1)
    monkeypatch.setattr(search, "LEAST_SLICE_WORK", 1_000_000)
    case = simulate(np.random.default_rng(0), 50, 30, rho=0.9)
    engine, ranking = case.engine(), criterion(case, "aic")

    def answers(workers):
        control = Control(workers=workers)
        return terms_of(engine.best(ranking, 50, control)), terms_of(
            engine.best_by_size(30, control)
        )

    alone = answers(Workers())
    assert answers(Workers(3)) == alone
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert answers(Workers(2, processes)) == alone
