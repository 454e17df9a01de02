import numpy as np
import pytest
from numpy.testing import assert_allclose

from shortlist.kernels.subsets import BASE, CONVERGED, SEPARATED, Control
from tests.kernels.glm import oracle
from tests.kernels.glm.cases import aic, engine_of, make_problem, numeric_case, plain_space

BINOMIAL = ["binomial/logit", "binomial/probit", "binomial/cloglog"]


def only_model(name, columns, y):
    x = np.column_stack([np.ones(len(y)), *columns])
    space = plain_space(range(BASE, len(columns)))._replace(keep=np.ones(len(columns), bool))
    problem = make_problem(name, x, y)
    found, moments = engine_of(problem, space).enumerate(aic(x.shape[1]), 1, Control())
    return found.models, moments


@pytest.mark.parametrize("name", [*BINOMIAL, "poisson/log", "negbin/log"])
def test_a_cell_of_zeros_leaves_the_fit_of_the_other_rows(name):
    problem, space = numeric_case(name, 80, 1)
    cell = np.arange(80) < 6
    models, moments = only_model(name, [problem.x[:, 1], cell], problem.y * ~cell)
    rest = oracle.fit(make_problem(name, problem.x[~cell], problem.y[~cell]), space, [True])
    assert models.status == SEPARATED and models.size == 2
    assert_allclose(models.loss, rest.loss, 1e-9)
    assert_allclose(moments.mean, [*rest.coefficients, 0], 1e-7)
    assert_allclose(moments.variance, [*rest.variances, 0], 1e-7)
    assert moments.infinite.tolist() == [[0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize("name", BINOMIAL)
@pytest.mark.parametrize("gap", [1e-1, 1e-4, 1e-7])
def test_a_tiny_overlap_is_finite_and_a_tiny_gap_is_not(name, gap):
    side = np.linspace(1, 3, 20)
    x, y = np.r_[-side, -gap, gap, side] + 5, np.arange(42) > 20
    models, moments = only_model(name, [x], y)
    assert models.status == SEPARATED and abs(models.loss) < 1e-12
    assert moments.infinite.tolist() == [[1, 0], [0, 1]]
    y[[20, 21]] = y[[21, 20]]
    models, moments = only_model(name, [x], y)
    assert models.status == CONVERGED and not moments.infinite.any()
    assert 4 * np.log(2) < models.loss < 4 * np.log(2) + 100 * gap


def test_millions_of_tied_models_go_to_the_earliest_terms():
    problem, space = numeric_case("binomial/logit", 200, 26)
    problem = make_problem(problem.likelihood, problem.x, problem.x[:, 26] > 0)
    models = engine_of(problem, space).best_by_size(26, Control()).models
    terms = [np.flatnonzero(inside).tolist() for inside in models.inside[1:]]
    assert terms == [[*range(size), 25] for size in range(26)]
