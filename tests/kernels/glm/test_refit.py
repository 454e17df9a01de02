import numpy as np
import pytest
from numpy.testing import assert_allclose

from shortlist.kernels.glm.refit import refit_draws
from shortlist.kernels.subsets import CONVERGED
from tests.kernels.glm import oracle
from tests.kernels.glm.cases import NAMES, make_problem, numeric_case

ALL = np.ones(3, bool)


@pytest.mark.parametrize("name", NAMES)
def test_a_draw_equals_a_fit_to_its_copied_rows(name):
    rng, (problem, space) = np.random.default_rng(0), numeric_case(name, 80, 3)
    weights, offset = rng.integers(1, 4, 80), rng.uniform(0, 0.2, 80)
    problem = make_problem(name, problem.x + 50 * np.eye(4)[1], problem.y, weights, offset)
    counts = rng.multinomial(80, np.full(80, 1 / 80), 4)
    draws, status = refit_draws(problem, oracle.fit(problem, space, ALL).coefficients, counts)
    assert (status == CONVERGED).all()
    for draw, rows in zip(draws, (np.repeat(range(80), c) for c in counts), strict=True):
        copied = make_problem(name, *(field[rows] for field in problem[:4]))
        assert_allclose(draw, oracle.fit(copied, space, ALL).coefficients, 1e-6, 1e-7)


def test_separated_and_rank_deficient_draws_are_left_to_the_caller():
    problem, _ = numeric_case("binomial/logit", 60, 1)
    y, counts = np.r_[0, 1, problem.y[2:]], np.ones((4, 60), int)
    problem = make_problem("binomial/logit", np.c_[problem.x, np.arange(60) < 2], y)
    counts[1, 0] = counts[2, :2] = 0
    draws, status = refit_draws(problem, np.zeros(3), counts)
    assert (status == CONVERGED).tolist() == [True, False, False, True]
    assert np.isnan(draws[1:3]).all()
    assert_allclose(draws[3], draws[0])
