"""Defaults where rows are few for the coefficients, or vary otherwise than the model has it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import shortlist as sl
from tests.honesty.test_coverage import over_runs
from tests.kinds.cases import CASES, table


def clumped(rng, eta):
    return rng.poisson(np.exp(1.5 + eta) * rng.gamma(2, 0.5, len(eta)))


RESPONSES = {
    "poisson": clumped,
    "gamma": lambda rng, eta: rng.gamma(1, np.exp(eta)),
    "ordinal": lambda rng, eta: np.digitize(eta + rng.logistic(size=len(eta)), [-1, 0, 1]),
    "zi_poisson": lambda rng, eta: clumped(rng, eta) * (rng.random(len(eta)) < 0.7),
}


@pytest.mark.parametrize("family", RESPONSES)
def test_a_search_with_three_or_four_rows_a_coefficient_keeps_its_coverage(family):
    truth = np.r_[0.8, -0.5, 0.5, np.zeros(15)]
    formula = "I(y) ~ ." + " | 1" * (family == "zi_poisson")
    link = "log" if family == "gamma" else None

    def draw(rng):
        x = rng.normal(size=(60, len(truth)))
        data = pd.DataFrame(x).add_prefix("x").assign(y=RESPONSES[family](rng, x @ truth))
        models = sl.search(formula, data, family, link=link, max_terms=0)
        classical = sl.fit(formula, data, family, link=link, robust=False)
        tables = (t[t.term.str.startswith("x")] for t in (models.judged, classical.tidy()))
        return [((t.conf_low <= truth) & (truth <= t.conf_high)).mean() for t in tables]

    ours, classical = over_runs(draw, 20)
    assert max(classical + 0.01, 0.89) < ours < 0.985  # the simulation errs by about 0.015


def test_robust_errors_of_ratings_do_not_mistake_a_large_residual_for_leverage():
    data = table(160, 5).assign(w=np.random.default_rng(1).lognormal(5, 0.6, 160))
    plain, surveyed = (
        sl.fit("rating ~ a + b + f", data, "ordinal", **options).tidy().std_error
        for options in ({}, {"sampling_weights": "w"})
    )
    kish = np.sqrt((data.w**2).mean()) / data.w.mean()
    assert np.median(surveyed / plain) == pytest.approx(kish, rel=0.25)


@pytest.mark.parametrize("name", CASES)
def test_counts_equal_repeated_rows_in_every_kind(name):
    case, data = CASES[name], table().assign(k=np.resize([1, 3, 2, 1, 1], 120))
    counted, repeated = (
        sl.fit(case.written(("a", "f")), rows, case.family, **case.options, **options)
        for rows, options in ((data, {"counts": "k"}), (data.loc[data.index.repeat(data.k)], {}))
    )
    for shown in (lambda m: m.tidy(), lambda m: m.glance().drop(columns="n")):
        ours, theirs = (shown(model).select_dtypes("number") for model in (counted, repeated))
        assert_allclose(ours, theirs, rtol=2e-3, atol=1e-4)


def test_a_factor_that_all_but_names_the_rows_is_refused_by_fit_and_compare_too():
    data = table(150).assign(name=[f"p{row % 140}" for row in range(150)])
    for call, formula in ((sl.fit, "event ~ name"), (sl.compare, ["event ~ a", "event ~ name"])):
        with pytest.raises(sl.ShortlistError, match="name has 140 levels in 150 rows"):
            call(formula, data)


def test_a_bayes_factor_is_refused_where_unequal_variance_would_inflate_it():
    rng, rare = np.random.default_rng(0), np.arange(300) < 30
    data = pd.DataFrame({"rare": rare, "x": rng.normal(size=300)})
    data["y"] = rng.normal(size=300) * np.where(rare, 4, 1)

    def factor(small, **options):
        fits = (sl.fit(formula, data, **options) for formula in (small, "y ~ rare + x"))
        return sl.bayes_factor(*fits)

    with pytest.raises(sl.ShortlistError, match=r"clearly unequal.*the evidence for rare"):
        factor("y ~ x")
    assert len(factor("y ~ rare")) == len(factor("y ~ x", robust=False)) == 3


def test_a_bootstrap_of_few_clusters_reaches_as_far_as_t_on_their_means():
    rng, site = np.random.default_rng(0), np.arange(100) // 10
    data = pd.DataFrame({"site": site, "y": rng.normal(size=10)[site] + rng.normal(size=100)})
    row = sl.bootstrap(sl.fit("y ~ 1", data, cluster="site"), replicates=3000).tidy().iloc[0]
    low, high = stats.ttest_1samp(data.groupby("site").y.mean(), 0).confidence_interval()
    assert row.conf_high - row.conf_low == pytest.approx(high - low, rel=0.08)


def test_draws_that_separate_leave_a_bootstrap_interval_open_on_that_side():
    data = pd.DataFrame({"dose": np.repeat([0, 1], 30), "y": [0, 1] * 15 + [0] + [1] * 29})
    row = sl.bootstrap(sl.fit("y ~ dose", data), replicates=100).tidy().iloc[1]
    assert 0 < row.conf_low < row.estimate < row.conf_high == np.inf
    assert np.isfinite(row.std_error)


def test_a_shrunken_fits_prediction_intervals_follow_a_spread_that_grows_with_the_mean(tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(3300, 5))).add_prefix("x")
    data["y"] = 2 * data.x0 + np.exp(0.6 * data.x0) * rng.normal(size=3300)
    model, new = sl.shrink("y ~ .", data[:300]), data[300:]
    band = model.predict(new, "prediction")
    inside = new.y.between(band.conf_low, band.conf_high)
    assert 0.92 < inside.mean() < 0.98
    assert inside[new.x0 > 1.28].mean() > 0.88
    model.save(tmp_path / "model.json")
    assert_allclose(sl.load(tmp_path / "model.json").predict(new, "prediction"), band)


def test_ratings_that_terms_and_groups_predict_perfectly_are_refused_with_that_cause():
    rng, group = np.random.default_rng(0), np.arange(60) % 10
    for _ in range(5):  # the fifth table is such a one
        x = 0.3**0.5 * rng.normal(size=(60, 1)) + 0.7**0.5 * rng.normal(size=(60, 20))
        eta = x[:, :3] @ [0.8, -0.5, 0.5] + 0.7 * rng.normal(size=10)[group]
        y = np.digitize(eta + rng.logistic(size=60), [-1, 0, 1])
    data = pd.DataFrame(x).add_prefix("x").assign(y=y, g=group)
    with pytest.raises(sl.ShortlistError, match="terms and its groups together predict"):
        sl.fit("y ~ . + (1 | g)", data, "ordinal")
