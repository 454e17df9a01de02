import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, gammaln

import shortlist as sl
from shortlist.kinds.mixed.numerics.effects import Structure
from shortlist.kinds.mixed.numerics.integrated import Integrated
from shortlist.kinds.mixed.numerics.laplace import UNFED, RowModel
from shortlist.kinds.mixed.numerics.linear import Reduced
from shortlist.kinds.mixed.numerics.profiled import Profiled
from shortlist.kinds.mixed.numerics.sparse import inverse_forms, places_of
from shortlist.rowwise import exp, log_near, rowwise
from tests.kinds.mixed import definitions as full

SEEDS = range(2)
FAMILIES = {  # a draw, and a row's log-likelihood given any shape
    "binomial": (
        lambda rng, eta: 1.0 * (rng.random(len(eta)) < expit(eta)),
        lambda y, eta, _: y * eta - np.logaddexp(0, eta),
    ),
    "poisson": (
        lambda rng, eta: rng.poisson(np.exp(eta)),
        lambda y, eta, _: y * eta - np.exp(eta) - gammaln(y + 1),
    ),
    "gamma": (
        lambda rng, eta: rng.gamma(20, 1 / (20 * (8 + eta))),
        lambda y, eta, a: a * np.log(a * y * eta) - a * y * eta - np.log(y) - gammaln(a),
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("bar", full.BARS)
def test_a_linear_fit_is_the_highest_peak_of_the_full_likelihood(bar, seed):
    table, rng = full.study(seed + len(bar), rows=50 if bar != "(1 | g/h)" else 70)
    data, x = full.arrays(table), table[["one", "x0", "x1"]].to_numpy()
    starts = rng.normal(size=(3, full.parameters(bar))) * [[0.1], [1], [3]]
    peak = full.highest(lambda theta: full.linear_loglik(data, x, bar, theta), starts)
    glance = sl.fit(f"y ~ x0 + x1 + {bar}", table, weights="w").glance().iloc[0]
    assert (glance.loglik, glance.k) == pytest.approx((peak, 4 + starts.shape[1]), abs=1e-4)


@pytest.mark.parametrize("bar", ["(1 | g)", "(t | g) + (1 | h)"])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_generalised_fit_is_a_peak_of_laplaces_approximation(family, bar):
    (table, rng), (draw, row_loglik) = full.study(len(bar) + len(family), rows=80), FAMILIES[family]
    table["y"] = draw(rng, table.eta.to_numpy())
    model, data = sl.fit(f"y ~ x1 + {bar}", table, family), full.arrays(table)
    fit, glance = model.fit, model.glance().iloc[0]
    upper = np.linalg.qr(fit.triangle.T @ fit.random.transform, "r")
    theta = upper.T[tuple(fit.structure.free.T)]

    def loglik(point):
        shape, fixed = np.exp(point[2]), point[0] + point[1] * data["x1"]
        z = full.loaded(data, bar, point[3:])
        return full.laplace_loglik(lambda eta: row_loglik(data["y"], eta, shape), fixed, z)

    if len(theta) > 1:  # the last block is apart from the first, whatever the factoring made of it
        theta[-1] = np.sqrt(fit.random.covariance(fit.triangle)[-1, -1])
    ours = np.r_[fit.solution, -np.log(glance.get("dispersion", 1.0)), theta]
    assert glance.loglik == pytest.approx(loglik(ours), abs=1e-4)
    nearby = ours + 0.02 * np.r_[np.eye(len(ours)), -np.eye(len(ours))]
    assert max(map(loglik, nearby)) < glance.loglik + 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_the_sparse_factor_inverts_and_solves_as_a_dense_one(seed):
    rng, rows = np.random.default_rng(seed), 150
    inner = rng.permutation(np.arange(rows) % 60)
    # One grouping holds the first, and one crosses both, so sparsely that it may stay sparse.
    codes = np.array([inner, inner // 4, (inner // 2 + rng.integers(2 + 8 * seed, size=rows)) % 31])
    codes = np.array([np.unique(line, return_inverse=True)[1] for line in codes])
    entries = np.array([0, 1, 1, 2])
    structure = Structure(
        rng.normal(size=(4, rows)), entries, entries, codes, codes.max(axis=1) + 1
    )
    theta, z = rng.normal(size=5), np.zeros((rows, structure.size))
    z[np.arange(rows), structure.column] = loaded = structure.triangle(theta).T @ structure.z
    inverse = np.linalg.inv(np.eye(structure.size) + z.T @ z)
    reduced = Reduced.of(structure, np.ones((rows, 1)), rng.normal(size=rows), None)
    model = Profiled(reduced, np.ones(1, bool), True)
    model.value(theta, np.zeros(5))
    pairs = np.nonzero(np.tril(np.abs(z.T) @ np.abs(z)))
    assert_allclose(
        model.effects.inverse[places_of(model.factor, *pairs)], inverse[pairs], 0, 1e-12
    )

    places, forms = rng.permuted(structure.column, axis=1).T.copy(), np.zeros(rows)
    z[:] = 0
    z[np.arange(rows), places.T] = loaded
    inverse_forms(model.factor, places, loaded.T.copy(), np.zeros(structure.size), forms)
    assert_allclose(forms, ((z @ inverse) * z).sum(axis=1))


@rowwise
def heavy_tailed(y, eta, sides):
    """Student's t on 3 df, whose log scale is a side predictor. Its loss is not convex."""
    scale = exp(-sides[0])
    r = (y - eta) * scale
    s = 1 / (3 + r * r)
    loss = 2 * log_near(1 + r * r / 3, r * r / 3) + sides[0]
    bend, skew = 4 * (3 - r * r) * s * s, 8 * r * (9 - r * r) * s**3
    return loss, 4 * r * s * scale, bend * scale**2, 0.0, skew * scale**3, 0.0


def test_any_row_likelihood_gets_its_value_and_gradient():
    data, rows = full.arrays(full.study(3)[0]), 60
    feeds = np.array([[0, UNFED], [1, 2], [UNFED, 0]])  # one parameter moves both predictors
    nothing, x = np.zeros(0), np.array([data["one"], data["x1"], data["x2"] / 5])
    given = {"y": data["y"], "weights": data["w"], "offset": data["x0"] / 2, "x": x, "feeds": feeds}
    model = RowModel(
        row=heavy_tailed, **given, shapes=nothing, folded=nothing > 0, cold=np.zeros(3)
    )
    entry = np.zeros(1, int)
    structure = Structure(np.ones((1, rows)), entry, entry, data["g"][None], entry + 6)

    def loglik(point):
        sd, level, slope, log_scale = point
        side, fixed = log_scale + slope * x[2], level + slope * x[1] + given["offset"]
        z = full.loaded(data, "(1 | g)", [sd])
        return full.laplace_loglik(
            lambda eta: -data["w"] * heavy_tailed(data["y"], eta, [side])[0], fixed, z
        )

    point, gradient = np.array([0.5, 0.1, 0.4, 0.2]), np.zeros(4)
    value = Integrated(structure, model, np.zeros(3), np.eye(3)).value(point, gradient)
    slopes = [(loglik(point - move) - loglik(point + move)) / 2e-3 for move in 1e-3 * np.eye(4)]
    assert_allclose([value, *gradient], [-loglik(point), *slopes], 1e-4, 1e-3)


def test_units_and_origins_change_nothing():
    table = full.study(5, rows=120, groups=10)[0]
    plain = sl.fit("y ~ x1 + t + (t | g)", table)
    moved = table.assign(y=1e9 + 1e3 * table.y, x1=2000 + table.x1 / 100, t=1e6 + 50 * table.t)
    other = sl.fit("y ~ x1 + t + (t | g)", moved)
    assert other.glance().loglik[0] + 120 * np.log(1e3) == pytest.approx(plain.glance().loglik[0])
    columns = ["statistic", "df"]
    assert_allclose(other.tidy()[columns][1:], plain.tidy()[columns][1:], 1e-3)


def test_groups_that_differ_far_more_than_rows_are_fitted():
    table, rng = full.study(1, rows=80, groups=8)
    table["y"] = table.x1 + 1e4 * rng.normal(size=8)[table.g] + rng.normal(size=80)
    model, within = sl.fit("y ~ x1 + (1 | g)", table), sl.fit("y ~ x1 + factor(g)", table)
    assert model.fit.converged
    assert model.tidy().estimate[1] == pytest.approx(within.tidy().estimate[1], rel=1e-4)
    best = sl.search("y ~ x1 + x2 + (1 | g)", table).table().set_index("terms")
    assert best.loglik["x1"] == pytest.approx(model.glance().loglik[0], abs=1e-5)


def test_huge_counts_keep_their_errors():
    # Each group's level is then known, and the levels are a normal sample.
    table, rng = full.study(2, rows=120, groups=9)
    table["y"] = rng.poisson(np.exp(14 + rng.normal(size=9)[table.g] + 0.1 * table.x1))
    levels = sl.fit("y ~ 0 + factor(g) + x1", table, "poisson").fit.solution[:9]
    model = sl.fit("y ~ x1 + (1 | g)", table, "poisson", robust=False)
    assert model.fit.converged
    assert_allclose(model.tidy().iloc[0, 1:3].tolist(), [levels.mean(), levels.std() / 3], 1e-4)
