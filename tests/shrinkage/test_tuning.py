from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.shrinkage.procedure import Shrink
from shortlist.shrinkage.validation import Folds
from shortlist.splits.scheme import Split
from tests.shrinkage.problems import table

FORMULA = "y ~ x0 * f + x1 + x2 + x3 + g"


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize(
    ("rows", "family"), [(400, "gaussian"), (60, "gaussian"), (150, "poisson")]
)
def test_the_fast_folds_match_the_plain_ones(rows, family, alpha):
    data = table(0, rows, family=family)
    options = {"alpha": alpha, "weights": "w", "keep": "x2", "n_penalties": 10}
    result = sl.shrink(f"{FORMULA} + offset(t)", data, family, folds=np.arange(rows) % 5, **options)
    folds, split = (
        Folds(result.tuning.path, result.tuning.design, (1.0,)),
        Split(np.arange(0, rows, 5)),
    )
    assert_allclose(folds.from_standardised(split).errors, folds.from_design(split).errors, 1e-7)


@pytest.mark.parametrize("formula", ["y ~ ns(x0, 3) + x1", "y ~ x0 + f", "y ~ x0 + x2"])
def test_each_fold_is_a_fit_to_its_own_rows(formula):
    data, folds = table(1, 200), np.arange(200) % 3
    data.loc[0, "x2"] = 1e9  # subtracting its fold would leave no digits of the others
    path = sl.shrink(formula, data, folds=folds, n_penalties=4).path()
    for penalty, error in zip(path.penalty, path.cv_error, strict=True):
        squares = 0.0
        for fold in range(3):
            fitted, test = (
                sl.shrink(formula, data[folds != fold], penalty=penalty),
                data[folds == fold],
            )
            squares += ((fitted.predict(test).estimate - test.y) ** 2).sum()
        assert error == pytest.approx(squares / 200)


@pytest.mark.parametrize(("rows", "columns"), [(40, 4), (15, 30)])
def test_ridge_leave_one_out_matches_refits_at_a_fixed_standardisation(rows, columns):
    data = table(2, rows, columns).filter(regex="x|y|w")
    result = sl.shrink("y ~ .", data, alpha=0, folds="loo", weights="w", keep="x0", n_penalties=5)
    x, y, w = result.design.x, data.y.to_numpy(), (data.w / data.w.sum()).to_numpy()
    variances = np.r_[0, 0, (w @ (x - w @ x) ** 2)[2:]]
    for penalty, error in result.path()[["penalty", "cv_error"]].to_numpy():
        misses = []
        for row, others in enumerate(w * (1 - np.eye(rows))):
            beta = np.linalg.solve(
                x.T * others @ x + penalty * np.diag(variances), x.T * others @ y
            )
            misses.append(y[row] - x[row] @ beta)
        assert error == pytest.approx(w @ np.square(misses))
    assert any("leverages" in note for note in result.notes)


@pytest.mark.parametrize(("rows", "columns", "rank"), [(100, 6, 6), (20, 50, 19)])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_a_ridge_path_spans_the_degrees_of_freedom(rows, columns, rank, scale):
    data = table(3, rows, columns, rho=0.99).filter(regex="x|y")
    df = sl.shrink("y ~ .", data.assign(y=data.y * scale), alpha=0).path().df
    assert df.is_monotonic_increasing
    assert_allclose(df.iloc[[0, -1]], [0, rank], atol=0.02)


def test_an_elastic_net_path_reaches_a_close_fit_in_any_units():
    data = table(4).assign(y=lambda d: d.y * 1e7)
    assert sl.shrink("y ~ x0 + x1", data, alpha=0.5).path().df.iloc[-1] > 1.98


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_degrees_of_freedom_are_how_far_the_fit_follows_the_response(family, alpha):
    data = table(5, 24, family=family).assign(y=lambda d: d.y + 0.5)
    options = {"family": family.replace("poi", "quasipoi"), "alpha": alpha, "penalty": 0.1}

    def fitted(y):
        return sl.shrink("y ~ x0 + x1 + f + x2", data.assign(y=y), keep="x2", **options)

    result, nudges = fitted(data.y), 1e-5 * np.eye(24)
    moved = [fitted(data.y + nudge).predict().estimate[row] for row, nudge in enumerate(nudges)]
    divergence = (moved - result.predict().estimate).sum() / 1e-5
    assert "f" in result.terms
    assert result.glance().df[0] == pytest.approx(divergence - 1, abs=2e-3)


@pytest.mark.parametrize("criterion", ["aicc", "bic"])
def test_an_information_criterion_chooses_its_least_value(criterion):
    result = sl.shrink(FORMULA, table(6), criterion=criterion)
    path, n = result.path(), 120
    k = path.df + 2
    price = k * np.log(n) if criterion == "bic" else 2 * k * n / (n - k - 1)
    assert_allclose(path[criterion], n * (np.log(2 * np.pi * path.deviance / n) + 1) + price)
    assert result.penalty == path.penalty[path[criterion].idxmin()]


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_relaxing_blends_in_the_plain_fit_of_the_terms_that_are_left(family):
    data = table(7, family=family)
    lasso, plain, half = (
        sl.shrink(FORMULA, data, penalty=0.06, **options).tidy().set_index("term").estimate
        for options in ({}, {"relax": True}, {"gamma": 0.5})
    )
    terms = sl.shrink(FORMULA, data, penalty=0.06).terms
    expected = sl.fit(f"y ~ {' + '.join(terms)}", data).tidy().set_index("term").estimate
    assert 0 < len(terms) < 7
    assert_allclose(plain, expected.reindex(plain.index, fill_value=0), atol=1e-8)
    assert_allclose(half, (lasso + plain) / 2)


def test_cross_validation_chooses_the_blend_with_the_penalty():
    data = table(8, 40, 60).filter(regex="x|y")
    options = {"folds": 3, "n_penalties": 15}
    errors = {
        g: sl.shrink("y ~ .", data, gamma=g, **options).glance().cv_error[0]
        for g in (0, 0.25, 0.5, 0.75, 1)
    }
    chosen = sl.shrink("y ~ .", data, relax=True, **options).glance()
    assert chosen.cv_error[0] == pytest.approx(min(errors.values()))
    assert chosen.gamma[0] == min(errors, key=errors.get)


def test_results_do_not_depend_on_the_workers():
    data = table(9, 300, family="binomial")
    expected = sl.shrink(FORMULA, data, jobs=1, seed=3).path()
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        for options in ({"jobs": 3}, {"executor": processes}):
            found = sl.shrink(FORMULA, data, seed=3, **options).path()
            pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert not sl.shrink(FORMULA, data, seed=4).path().equals(expected)


def test_clusters_stay_within_a_fold():
    data = table(10)
    by_cluster = sl.shrink("y ~ x0 + x1", data, cluster="f").path()
    assert_allclose(by_cluster.cv_error, sl.shrink("y ~ x0 + x1", data, folds="f").path().cv_error)


def test_a_draws_copies_of_a_row_do_not_vouch_for_each_other():
    data = table(11, 40, 60).filter(regex="x|y").assign(y=np.random.default_rng(1).normal(size=40))
    design = sl.shrink("y ~ .", data, penalty=1).design
    outcome = Shrink().run(design.take(np.repeat(np.arange(40), 3)), np.random.default_rng(0))
    assert outcome.included.sum() < 15


def test_cross_validate_nests_the_tuning():
    data, outer, squares = table(12).assign(inner=np.arange(120) % 4), np.arange(120) % 3, 0.0
    for fold in range(3):
        fitted, test = sl.shrink(FORMULA, data[outer != fold], folds="inner"), data[outer == fold]
        squares += ((fitted.predict(test).estimate - test.y) ** 2).sum()
    table_of = sl.cross_validate(sl.shrink(FORMULA, data, folds="inner"), folds=outer).tidy()
    assert table_of.set_index("metric").estimate["mse"] == pytest.approx(squares / 120)


def test_bootstrap_gives_each_terms_selection_frequency():
    result = sl.shrink("y ~ x0 + x3", table(13, rho=0), rule="1se", folds=3, n_penalties=20)
    frequency = sl.bootstrap(result, replicates=50, seed=0).inclusion().set_index("term").frequency
    assert frequency["x0"] > 0.9
    assert frequency["x3"] < 0.4


def test_a_fold_that_cannot_be_fitted_is_left_out_with_a_note():
    data = table(14).assign(dose=np.r_[2, np.arange(119) % 2])
    result = sl.shrink("y ~ poly(dose, 2) + x0", data)
    assert "x0" in result.terms
    assert any(note.startswith("Left out 1 fold that had no fit: poly") for note in result.notes)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "negbin"])
@pytest.mark.parametrize("criterion", ["cv", "aicc"])
def test_counted_rows_are_shrunk_as_their_individuals_would_be(family, criterion):
    data, options = table(4, 50, 3, family), {"criterion": criterion, "n_penalties": 12}
    formula, individuals = "y ~ x0 + x1 + x2 + f", data.loc[data.index.repeat(data.w)]
    counted = sl.shrink(formula, data, family, counts="w", **options)
    repeated = sl.shrink(formula, individuals, family, **options)
    assert_allclose(*(each.path().select_dtypes(float) for each in (counted, repeated)), 1e-5, 1e-8)
    assert_allclose(*(each.glance().select_dtypes("number") for each in (counted, repeated)), 1e-5)


def test_survey_weights_weigh_the_fit_and_its_errors_whatever_their_scale():
    data = table(5, 90, 3, "binomial").assign(large=lambda d: 1000.5 * d.t, site=np.arange(90) // 9)
    formula, options = "y ~ x0 + x1 + x2", {"cluster": "site", "n_penalties": 8}
    small, large = (sl.shrink(formula, data, sampling_weights=w, **options) for w in ("t", "large"))
    assert_allclose(small.path().cv_error, large.path().cv_error, 1e-6)
    total = 0.0
    for site in range(10):
        out = data[data.site == site]
        fit = sl.shrink(formula, data.drop(out.index), penalty=small.penalty, sampling_weights="t")
        chance = fit.predict(out).estimate
        total -= 2 * out.t @ np.log(np.where(out.y, chance, 1 - chance))
    assert small.glance().cv_error[0] == pytest.approx(total / data.t.sum(), 1e-4)
