import tracemalloc

import numpy as np
import pytest

from shortlist.kernels.reduce import triangular_factor


@pytest.mark.parametrize(("rows", "columns"), [(1, 0), (3, 7), (8, 7), (50, 4), (9000, 20)])
@pytest.mark.parametrize("intercept", [False, True])
def test_the_factor_has_the_weighted_cross_products(rows, columns, intercept):
    rng = np.random.default_rng(rows)
    data, weights = rng.normal(3, size=(rows, columns + 1)), rng.lognormal(size=rows)
    data[:, : int(intercept)] = 1
    r = triangular_factor(np.asfortranarray(data[:, :-1]), data[:, -1], weights)
    assert r.shape == (min(rows, columns + 1), columns + 1)
    assert not np.tril(r, -1).any()
    np.testing.assert_allclose(r.T @ r, data.T * weights @ data, rtol=1e-11)


def test_a_huge_mean_costs_no_digits():
    rng = np.random.default_rng(0)
    x, y = np.column_stack([np.ones(500), rng.integers(100, size=500)]), rng.normal(size=500)
    shifted = triangular_factor(x + np.array([0, 1e12]), y)
    np.testing.assert_allclose(abs(shifted[1:]), abs(triangular_factor(x, y)[1:]), rtol=1e-11)


def test_tall_data_is_not_copied():
    x = np.random.default_rng(0).normal(size=(10, 200_000)).T
    tracemalloc.start()
    triangular_factor(x, x[:, 0], np.broadcast_to(2.0, len(x)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 5
