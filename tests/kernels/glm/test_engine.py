import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shortlist.kernels.fitter import Accuracy
from shortlist.kernels.glm import fitter, newton
from shortlist.kernels.glm.careful import CarefulFitter
from shortlist.kernels.glm.fitter import GlmFitter
from shortlist.kernels.subsets import BASE, CONVERGED, NOT_CONVERGED, Control
from shortlist.runtime.deadline import Deadline, OutOfTime, stopping
from shortlist.runtime.workers import Workers
from shortlist.subsets import branching, enumeration, sampling, search, seeding
from tests.kernels.glm import oracle
from tests.kernels.glm.cases import (
    NAMES,
    aic,
    awkward_case,
    engine_of,
    make_problem,
    numeric_case,
    plain_space,
)
from tests.kernels.glm.checks import check_engine

LOGIT = "binomial/logit"


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a small search branch, screen and split into tasks as a large one does."""
    monkeypatch.setattr(branching, "FEW_FITS", 2)
    monkeypatch.setattr(branching, "MORE_FITS", 0)
    monkeypatch.setattr(fitter, "FIRST_BATCH", 1)
    monkeypatch.setattr(seeding, "LEAST_TERMS", 4)
    monkeypatch.setattr(search, "TASK_WORK", 1e7)
    monkeypatch.setattr(enumeration, "MOST_MODELS_PER_TASK", 10)


@pytest.mark.parametrize("name", NAMES)
def test_every_answer_equals_fitting_each_model(name, small_pieces):
    for seed in range(4 if name == "negbin/log" else 10):
        rng = np.random.default_rng(seed)
        check_engine(*awkward_case(name, rng), rng)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("rows", "signal"), [(300, 0.0), (300, 0.4), (40, 1.0)])
def test_branch_and_bound_equals_enumeration(name, rows, signal):
    engine, ranking = engine_of(*numeric_case(name, rows, 10, signal=signal)), aic(11)
    every = engine.enumerate(ranking, 1024, Control())[0].models
    assert_array_equal(engine.best(ranking, 10, Control()).models.inside, every.inside[:10])
    first_of_size = np.unique(every.size, return_index=True)[1]
    assert_array_equal(
        engine.best_by_size(10, Control()).models.inside, every.inside[first_of_size]
    )


def test_neighbours_add_or_drop_each_term():
    problem, space = numeric_case("poisson/log", 50, 4)
    inside, terms = np.array([True, False, True, False]), np.array([3, 0, 1])
    models = engine_of(problem, space).neighbours(inside, terms)
    assert_array_equal(models.inside, inside ^ np.eye(4, dtype=bool)[terms])
    assert_allclose(models.loss, [oracle.fit(problem, space, m).loss for m in models.inside], 1e-9)


@pytest.mark.parametrize("intercept", [0, 1])
def test_a_space_without_terms_has_one_model(intercept):
    problem = make_problem("poisson/log", np.ones((4, intercept)), [1, 0, 3, 2])
    space = plain_space([BASE] * intercept)
    engine, inside = engine_of(problem, space), np.zeros(0, bool)
    expected = oracle.fit(problem, space, inside)
    found, moments = engine.enumerate(aic(intercept), 5, Control())
    for answer in (
        found,
        engine.best(aic(intercept), 5, Control()),
        engine.best_by_size(0, Control()),
    ):
        assert_allclose(answer.models.loss, [expected.loss])
    for answer in moments, engine.sample(aic(intercept), inside, 0, Control()):
        assert_allclose(answer.mean, expected.coefficients, 1e-6)
    assert engine.fitter.size(inside) == 0


def test_a_term_of_ones_is_no_intercept():
    problem, _ = numeric_case(LOGIT, 60, 3)
    check_engine(problem, plain_space(range(4)), np.random.default_rng(0))


def test_more_columns_than_rows():
    problem, _ = numeric_case("poisson/log", 20, 30)
    engine = engine_of(problem, plain_space(range(BASE, 30), max_terms=3))
    every = engine.enumerate(aic(31), 5, Control())[0]
    assert_array_equal(engine.best(aic(31), 5, Control()).models.inside, every.models.inside)
    assert engine.fitter.size(np.ones(30, bool)) == 19


def test_raw_powers_of_a_year_fit_as_their_orthogonal_form_does():
    rng = np.random.default_rng(0)
    year = rng.integers(1990, 2020, 200) * 1.0
    y, space = rng.poisson(np.exp(np.sin(year / 5))), plain_space(range(BASE, 3))
    space = space._replace(keep=np.ones(3, bool))
    raw = make_problem("poisson/log", np.vander(year, 4, True), y)
    centred = oracle.fit(raw._replace(x=np.vander(year - 2005, 4, True)), space, space.keep)
    found, moments = engine_of(raw, space).enumerate(aic(4), 1, Control())
    assert_allclose(found.models.loss, centred.loss, 1e-9)
    assert_allclose(moments.mean[3], centred.coefficients[3], 1e-7)
    assert_allclose(moments.variance[3], centred.variances[3], 1e-7)


def test_a_short_duration_is_part_of_its_dependence_on_two_long_times():
    rng = np.random.default_rng(0)
    start, duration = rng.integers(0, 10**6, 80) * 1.0, rng.integers(1, 9, 80) * 1.0
    y, space = rng.poisson(duration), plain_space(range(BASE, 3))
    x = np.c_[np.ones(80), start, duration, start + duration]
    inside = np.array([[True, True, True], [True, False, True]])
    engine = engine_of(make_problem("poisson/log", x + np.array([0, 2e9, 0, 2e9]), y), space)
    engine.fitter.work = lambda _: 1e12  # the second fit can then learn from the first
    models = engine.evaluate(inside)
    assert models.size.tolist() == [2, 2]
    expected = oracle.fit(make_problem("poisson/log", x, y), space, inside[0])
    assert_allclose(models.loss, expected.loss, 1e-9)


def test_the_inverse_link_finds_a_start_without_an_intercept():
    x = np.array([[1.0, 0], [0, 1], [1, 1], [9, -8], [30, 1], [2, 1]])
    problem, space = make_problem("gamma/inverse", x, [1, 2, 1, 3, 0.1, 0.5]), plain_space([0, 1])
    models = engine_of(problem, space).evaluate(np.array([[True, True], [False, True]]))
    assert models.status.tolist() == [
        CONVERGED,
        NOT_CONVERGED,
    ]  # no slope makes every mean positive


def test_a_light_row_near_an_infinite_mean_does_not_stall_the_inverse_link():
    rng = np.random.default_rng(4)
    problem, space = numeric_case("gamma/inverse", 200, 4, signal=3)
    problem = problem._replace(weights=10 ** rng.uniform(0, 7, 200))
    engine = engine_of(problem, space)
    warm = engine.enumerate(aic(5), 16, Control())[0].models
    assert_allclose([engine.evaluate(m[None]).loss[0] for m in warm.inside], warm.loss, 1e-9)


def test_the_higher_of_two_negative_binomial_peaks_is_found():
    rng = np.random.default_rng(23)
    check_engine(*awkward_case("negbin/log", rng, 4), rng)


def test_a_failed_fit_is_counted_and_bounds_nothing(monkeypatch, small_pieces):
    problem, space = numeric_case(LOGIT, 200, 6)
    expected = engine_of(problem, space).best(aic(7), 3, Control()).models
    assert expected.size.max() < 5
    careful_fit = CarefulFitter.fit

    def fail_when_large(self, held):
        fit = careful_fit(self, held)
        return fit._replace(status=NOT_CONVERGED, misfit=1e4) if held.sum() > 5 else fit

    def give_up(solver, batch, *settings):
        batch.status[:] = NOT_CONVERGED

    monkeypatch.setattr(CarefulFitter, "fit", fail_when_large)
    monkeypatch.setattr(fitter, "fit_highest", give_up)
    engine = engine_of(problem, space)
    found = engine.best(aic(7), 3, Control())
    assert_array_equal(found.models.inside, expected.inside)
    assert found.failures > 0
    every = engine.enumerate(aic(7), 64, Control())[0]
    assert every.failures == np.count_nonzero(every.models.status == NOT_CONVERGED) == 7


@pytest.mark.parametrize("checks", [0, 3, 6])
def test_a_search_cut_short_gives_a_model_and_a_valid_bound(checks, monkeypatch, small_pieces):
    engine, ranking = engine_of(*numeric_case(LOGIT, 100, 10)), aic(11)
    every = engine.enumerate(ranking, 1024, Control())[0].models

    def cut_short(method, *arguments):
        ticks = iter(range(checks))
        monkeypatch.setattr(Deadline, "passed", lambda _: next(ticks, None) is None)
        return method(*arguments, Control(time.monotonic()))

    enumerated, moments = cut_short(engine.enumerate, ranking, 3)
    assert moments is None
    for found in enumerated, cut_short(engine.best, ranking, 3):
        unlisted = ~(every.inside[:, None] == found.models.inside).all(axis=2).any(axis=1)
        assert not found.proven and len(found.models.size)
        assert found.bound <= (every.loss + 2 * every.size)[unlisted].min() + 1e-7
    found = cut_short(engine.best_by_size, 10)
    assert not found.proven and (found.bound[every.size] <= every.loss + 1e-7).all()


def test_answers_are_identical_for_any_workers(monkeypatch):
    monkeypatch.setattr(search, "TASK_WORK", 1e7)
    monkeypatch.setattr(enumeration, "MOST_MODELS_PER_TASK", 100)
    monkeypatch.setattr(sampling, "FULL", sampling.FULL._replace(most_rounds=1))
    engine, ranking = engine_of(*numeric_case(LOGIT, 40, 9, signal=0.8)), aic(10)

    def answers(workers):
        control = Control(workers=workers)
        found, moments = engine.enumerate(ranking, 5, control)
        sampled = engine.sample(ranking, found.models.inside[0], 1, control)
        return *engine.best(ranking, 20, control).models, *found.models, *moments, *sampled

    serial = answers(Workers())
    np.testing.assert_equal(answers(Workers(3)), serial)
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        np.testing.assert_equal(answers(Workers(2, executor)), serial)


def test_the_solver_has_one_compiled_signature():
    for name in NAMES:
        problem, space = awkward_case(name, np.random.default_rng(1))
        engine_of(problem, space).enumerate(aic(len(space.owner)), 1, Control())
    assert len(newton._fit_each.signatures) == 1


@pytest.mark.parametrize("name", ["binomial/probit", "poisson/log"])
def test_factors_with_many_levels_are_fitted_from_their_entries_alone(name):
    rng = np.random.default_rng(3)
    problem, _ = numeric_case(name, 400, 3, signal=0.2)
    first, second = (np.eye(count)[rng.permutation(400) % count][:, 1:] for count in (32, 23))
    parts = [*problem.x.T[:2], first, problem.x[:, 2], second * problem.x[:, [3]]]
    owner = np.repeat(range(BASE, 4), [1, 1, 31, 1, 22])
    y = problem.y * first.any(axis=1) * (1 - first[:, 4])  # the reference level separates too
    check_engine(make_problem(name, np.column_stack(parts), y), plain_space(owner), rng)


def test_a_separated_fit_starts_its_submodels_without_the_careful_path():
    problem, _ = numeric_case("binomial/logit", 600, 2, signal=2.0)
    level = np.arange(600) % 30
    x = np.column_stack([problem.x, np.eye(30)[level][:, 1:]])
    problem = make_problem("binomial/logit", x, problem.y * (level > 0))
    own = GlmFitter(problem, np.repeat(range(BASE, 3), [1, 1, 1, 29]))
    whole = own.fork().fit(np.ones((1, 3), bool), None, Accuracy.RANKING)
    part = own.fork().fit(np.array([[True, False, True]]), whole.coefficients, Accuracy.RANKING)
    assert part.regular[0] and part.infinite[0, 0] == -1


def test_a_deadline_stops_a_slow_fit_between_its_steps(monkeypatch):
    monkeypatch.setattr(newton, "SLOW_STEP", 0)
    problem, space = numeric_case("binomial/logit", 80, 3)
    own, whole, checks = GlmFitter(problem, space.owner), np.ones((1, 3), bool), []
    with pytest.raises(OutOfTime), stopping(lambda: checks.append(1) or len(checks) > 2):
        own.fork().fit(whole, None, Accuracy.RANKING)
    fits = own.fork().fit(whole, None, Accuracy.RANKING)
    assert_allclose(fits.loss, oracle.fit(problem, space, whole[0]).loss)
