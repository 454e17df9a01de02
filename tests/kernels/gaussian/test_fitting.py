import numpy as np
import pytest

from tests.kernels.gaussian.brute_force import KINDS, Case, fit_one, random_case, simulate, space_of


@pytest.mark.parametrize("kind", KINDS)
def test_neighbours_and_single_fits_match_lstsq_on_any_model(kind):
    for seed in range(10):
        case = random_case(seed, kind)
        terms = np.arange(len(case.space.keep))
        inside = np.random.default_rng(seed).random(len(terms)) < 0.5
        neighbours = case.engine().neighbours(inside, terms)
        np.testing.assert_array_equal(neighbours.inside, inside ^ np.eye(len(terms), dtype=bool))
        size, loss, *_ = zip(*(fit_one(case, model) for model in neighbours.inside), strict=True)
        for models in (neighbours, case.engine().evaluate(neighbours.inside)):
            np.testing.assert_array_equal(models.size, size)
            np.testing.assert_allclose(models.loss, loss, rtol=1e-6, atol=1e-16 * case.y @ case.y)


def global_size(engine, terms):
    return engine.evaluate(np.ones((1, terms), bool)).size[0]


def test_a_raw_polynomial_of_degree_ten_keeps_its_rank_and_fit():
    rng = np.random.default_rng(0)
    t = rng.uniform(-9, -3, 82)
    y = np.sin(t) + rng.normal(size=82) / 100
    engine = Case(t[:, None] ** np.arange(11), y, None, space_of([1] * 10)).engine()
    stable = np.polynomial.Chebyshev.fit(t, y, 10)
    assert global_size(engine, 10) == 10
    loss = engine.evaluate(np.ones((1, 10), bool)).loss
    np.testing.assert_allclose(loss, ((y - stable(t)) ** 2).sum(), rtol=1e-6)


@pytest.mark.parametrize("constant", [0.0, 0.1, 1e15 / 3])
def test_a_constant_column_adds_no_rank(constant):
    case = simulate(np.random.default_rng(0), 30, 4)
    case.x[:, 2] = constant
    assert (
        global_size(case._replace(weights=np.linspace(1, 9, 30)).engine(), len(case.space.keep))
        == 3
    )
