import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Ridge

import shortlist as sl
from shortlist.kernels.penalised import path as kernel
from tests.shrinkage.problems import missed_optimality, random_problem, table

GLMNET = json.loads((Path(__file__).parents[1] / "reference" / "shrink.json").read_text())


@pytest.mark.parametrize("seed", range(64))
def test_random_problems_meet_the_kkt_conditions(seed):
    formula, data, options = random_problem(seed)
    result = sl.shrink(formula, data, folds=2, n_penalties=12, jobs=1, **options)
    path, estimates = result.path(), result.coefficients().estimate.to_numpy().reshape(12, -1)
    assert path.converged.all()
    for place in (0, 4, 11):
        assert missed_optimality(result, path.penalty[place], estimates[place]) < 1e-8


def test_the_kkt_check_notices_a_wrong_fit():
    result = sl.shrink("y ~ x0 * f + x1", table(0), penalty=0.05)
    assert missed_optimality(result, 0.05, result.tidy().estimate) < 1e-9
    assert missed_optimality(result, 0.051, result.tidy().estimate) > 1e-4


@pytest.mark.parametrize("case", GLMNET, ids=lambda case: case["family"])
@pytest.mark.parametrize("rule", ["min", "1se"])
def test_path_and_cross_validation_match_glmnet(case, rule):
    birds = sl.penguins().dropna()
    birds = birds.assign(w=birds.year - 2006, count=(birds.body_mass_g / 250).round() - 10)
    result = sl.shrink(
        case["formula"],
        birds,
        case["family"],
        case["alpha"],
        folds=np.arange(len(birds)) % 5,
        weights="w" if case["weighted"] else None,
        rule=rule,
        n_penalties=12,
    )
    for name in ("penalty", "cv_error", "cv_std_error"):
        assert_allclose(result.path()[name], case[name], rtol=2e-4)
    assert_allclose(result.coefficients().estimate, case["estimate"], rtol=1e-4, atol=1e-7)
    assert result.penalty == pytest.approx(case[rule])


@pytest.mark.parametrize(("rows", "columns"), [(200, 6), (25, 60)])
@pytest.mark.parametrize("alpha", [0, 0.4, 1])
def test_the_penalty_maps_to_scikit_learns(rows, columns, alpha):
    data = table(1, rows, columns).filter(regex="x|y")
    x = data.drop(columns="y").to_numpy()
    peer = (
        ElasticNet(0.1, l1_ratio=alpha, tol=1e-13, max_iter=10**5) if alpha else Ridge(0.1 * rows)
    )
    expected = peer.fit(x / x.std(axis=0), data.y).coef_ / x.std(axis=0)
    ours = sl.shrink("y ~ .", data, alpha=alpha, penalty=0.1).tidy().estimate[1:]
    assert_allclose(ours, expected, atol=1e-8)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "negbin"])
def test_no_penalty_is_the_plain_fit(family):
    formula, data = "y ~ x0 * f + x1 + offset(log(t))", table(2, family=family)
    expected = sl.fit(formula, data, family).tidy().estimate
    for penalty in (0, 1e-11):
        ours = sl.shrink(formula, data, family, penalty=penalty).tidy().estimate
        assert_allclose(ours, expected, atol=1e-7)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_pausing_and_growing_change_nothing(family, monkeypatch):
    data = table(3, 300, 40, family).drop(columns=["w", "t"])
    expected = sl.shrink("y ~ .", data, alpha=0.7, penalty=0.003).tidy().estimate
    monkeypatch.setattr(kernel, "FIRST_ROOM", 1)
    monkeypatch.setattr(kernel, "BUDGET", 5000)
    result = sl.shrink("y ~ .", data, alpha=0.7, penalty=0.003)
    assert_allclose(result.tidy().estimate, expected, atol=1e-8)


def test_a_negative_binomial_lasso_is_validated_on_the_same_scale_as_a_fit():
    formula, data = "y ~ x0 + x1 + f", table(7, family="negbin")
    plain, shrunk = (
        sl.fit(formula, data, "negbin"),
        sl.shrink(formula, data, "negbin", penalty=1e-9),
    )
    assert shrunk.glance().aicc[0] == pytest.approx(plain.glance().aicc[0], abs=1e-4)
    errors = [sl.cross_validate(each, folds=3, seed=1).tidy().estimate for each in (plain, shrunk)]
    assert_allclose(*errors, rtol=1e-5)
    assert any("θ was held" in note for note in shrunk.notes)


def test_a_fit_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(kernel, "TRIES", 1)
    result = sl.shrink("y ~ x0 + x1 + f", table(4, family="binomial"), penalty=0.001)
    assert not result.glance().converged[0]
    assert any("did not converge" in note for note in result.notes)
    with pytest.raises(sl.ShortlistError, match="did not converge"):
        result.procedure.run(result.design, np.random.default_rng(0))


def test_separation_leaves_every_penalised_fit_finite():
    data = table(5).assign(y=lambda d: d.x0 > 0)
    result = sl.shrink("y ~ x0 + x1 + f", data)
    assert result.path().converged.all()
    assert missed_optimality(result, result.penalty, result.tidy().estimate) < 1e-9


def test_of_two_identical_columns_one_enters():
    data = table(6).assign(twin=lambda d: d.x0)
    assert sl.shrink("y ~ x0 + twin", data, penalty=0.05).terms == ["x0"]


@pytest.mark.parametrize(
    ("family", "link"), [("gaussian", None), ("binomial", "cloglog"), ("gamma", "inverse")]
)
def test_an_elastic_net_with_far_more_terms_than_rows_is_optimal(monkeypatch, family, link):
    found, follow = [], kernel.dual_path
    monkeypatch.setattr(kernel, "BUDGET", 10**5)
    monkeypatch.setattr(kernel, "dual_path", lambda *a: found.extend(follow(*a)) or found)
    data = table(1, 30, 300, family).eval("twin = 2 * x3")
    options = {"link": link, "weights": "w", "keep": ["x3", "twin"], "n_penalties": 30}
    result = sl.shrink("y ~ . - w", data, family, alpha=0.01, criterion="aicc", **options)
    assert len(found) > 15 and result.path().converged.all()
    assert (found[-1] == result.tuning.path.standardised[-1]).all()  # the dual reached the end
    for penalty, fit in list(result.coefficients().groupby("penalty"))[::5]:
        assert missed_optimality(result, penalty, fit.estimate) < 1e-8
