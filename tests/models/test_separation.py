import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import shortlist as sl
from shortlist.models.firth import Determinant


def separable_rows(x, y):
    """By the textbook programme: the most rows that one direction fits perfectly."""
    rows, columns = x.shape
    signed = np.column_stack([-(2 * y[:, None] - 1) * x, np.eye(rows)])
    aim, bounds = (
        np.r_[np.zeros(columns), -np.ones(rows)],
        [(None, None)] * columns + [(0, 1)] * rows,
    )
    return optimize.linprog(aim, signed, np.zeros(rows), bounds=bounds).x[columns:] > 0.5


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_detection_equals_the_full_linear_programme(link):
    seen = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(
            {"a": rng.integers(0, 4, 14), "b": rng.normal(size=14), "f": np.resize(list("pqr"), 14)}
        )
        table["y"] = 1 * (rng.logistic(size=14) < 2 * table.a - 3)
        fit = sl.fit("y ~ a + I(b * 1e6) + f", table, link=link).fit
        expected = separable_rows(fit.design.x / np.abs(fit.design.x).max(axis=0), fit.design.y)
        assert list(fit.separation.rows if fit.separation else 0 * expected) == list(expected)
        assert fit.converged
        assert_allclose(fit.fitted[expected], table.y[expected], atol=1e-12)
        seen.add("all" if expected.all() else "some" if expected.any() else "none")
    assert seen == {"all", "some", "none"}


def test_the_rest_of_a_separated_fit_stands(table):
    table.loc[table.g == "v", "event"] = 1
    model, rest = sl.fit("event ~ x + g", table), sl.fit("event ~ x", table[table.g == "u"])
    tidy = model.tidy()
    assert_allclose(tidy.iloc[:2, 1:], rest.tidy().iloc[:, 1:], rtol=1e-6)
    infinite = tidy.iloc[2]
    assert infinite.estimate == infinite.conf_high == np.inf
    assert infinite.p_value == pytest.approx(model.drop1().p_value[1])
    held = sl.fit("event ~ x + offset(at)", table.assign(at=infinite.conf_low * (table.g == "v")))
    assert held.fit.deviance - model.fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 1))
    assert "perfectly from g" in model.notes[1]
    assert "firth" in model.notes[1]


@pytest.mark.parametrize("link", ["logit", "cloglog"])
def test_a_one_sided_bound_lets_the_other_separated_rows_go(link):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=72), "f": np.resize(list("abcdef"), 72)})
    table["y"] = np.where(table.f < "d", table.f == "b", rng.logistic(size=72) < table.x)
    model = sl.fit("y ~ x + f", table, link=link, robust=False)
    tidy, x = model.tidy(), pd.DataFrame(model.design.x).add_prefix("c")
    assert list(np.nan_to_num(tidy.estimate[2:4], posinf=1)) == [1, 0]  # f[c] is undetermined
    for column in np.flatnonzero(np.isinf(tidy.estimate)):
        bound = (tidy.conf_low if tidy.estimate[column] > 0 else tidy.conf_high)[column]
        rest = " + ".join(x.columns.delete(column))
        rows = x.assign(y=table.y, at=bound * x.iloc[:, column])
        held = sl.fit(f"y ~ 0 + {rest} + offset(at)", rows, link=link)
        assert held.fit.deviance - model.fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 1))


def test_a_reference_level_of_zeros_sends_the_intercept_down_and_the_others_up(table):
    table.loc[table.f == "a", "count"] = 0
    for family in ("poisson", "negbin"):
        estimates = sl.fit("count ~ f + x", table, family).tidy().estimate
        assert list(estimates[:3]) == [-np.inf, np.inf, np.inf]
        assert estimates[3] == pytest.approx(
            sl.fit("count ~ f + x", table[table.f != "a"], family).tidy().estimate[2], rel=1e-5
        )


def test_a_bystander_of_complete_separation_is_undetermined():
    table = pd.DataFrame(
        {"x": [1, 2, 3, 7, 8, 9], "z": [0, 1, 0, 1, 0, 1], "y": [0, 0, 0, 1, 1, 1]}
    )
    tidy = sl.fit("y ~ x + z", table).tidy().set_index("term")
    assert tidy.estimate["x"] == np.inf
    assert np.isnan(tidy.estimate["z"])
    assert list(tidy.loc["z", ["conf_low", "conf_high", "p_value"]]) == [-np.inf, np.inf, 1]


def test_a_steep_but_finite_slope_is_no_separation():
    x = np.r_[np.linspace(-50, 50, 200), -0.01, 0.01]
    model = sl.fit("y ~ x", pd.DataFrame({"x": x, "y": np.r_[x[:200] > 0, True, False]}))
    assert model.fit.separation is None
    assert np.isfinite(model.tidy().iloc[:, 1:]).all(axis=None)


def test_firth_maximises_the_penalised_likelihood_and_profiles_it(table):
    table.loc[table.g == "v", "event"] = 1
    model = sl.fit("event ~ x + g", table, firth=True)
    x, y, tidy = model.design.x, model.design.y, model.tidy()

    def penalised(b):
        p = special.expit(x @ b)
        return -2 * stats.bernoulli.logpmf(y, p).sum() - np.linalg.slogdet(x.T * p * (1 - p) @ x)[1]

    def held_at(value):
        return optimize.minimize(lambda b: penalised(np.r_[b, value]), np.zeros(2)).fun - best.fun

    best = optimize.minimize(penalised, np.zeros(3))
    assert_allclose(tidy.estimate, best.x, atol=1e-4)
    assert_allclose(
        [held_at(tidy.conf_low[2]), held_at(tidy.conf_high[2])], stats.chi2.ppf(0.95, 1), rtol=1e-5
    )
    assert_allclose(
        [tidy.p_value[2], model.drop1().p_value[1]], stats.chi2.sf(held_at(0), 1), rtol=1e-5
    )


def test_a_search_ranks_separated_models_and_flags_their_average(table):
    table.loc[table.g == "v", "event"] = 1
    models = sl.search("event ~ x + g + z", table)
    ranked = models.table()
    for row in ranked.itertuples():
        assert row.aicc == pytest.approx(sl.fit(f"event ~ {row.terms}", table).glance().aicc[0])
        assert (row.status == "separated") == ("g" in row.terms)
    assert list(np.isinf(models.average().tidy().estimate)) == [False, False, True, False]
    assert any("No finite average" in note and "g[v]" in note for note in models.notes)
    assert models.average().predict(table).estimate.between(0, 1).all()


def test_a_search_refuses_a_factor_that_all_but_names_the_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=150), "name": [f"p{k % 140}" for k in range(150)]})
    table["y"] = rng.integers(2, size=150)
    with pytest.raises(sl.ShortlistError, match="name has 140 levels in 150 rows"):
        sl.search("y ~ x + name", table, time_limit=1)
    assert len(sl.search("x ~ y + name", table).table()) == 4


@pytest.mark.parametrize(
    ("levels", "others", "first"), [(1, 3, 1), (20, 3, 1), (20, 0, 0), (15, 30, 1)]
)
def test_firths_determinant_is_the_same_with_a_factor_taken_out_first(levels, others, first):
    rng = np.random.default_rng(0)
    factor = np.eye(levels)[rng.permutation(90) % levels][:, first:]
    x = np.column_stack([np.ones((90, first)), factor, rng.normal(5, size=(90, others))])
    weights = rng.exponential(size=(3, 90))
    values, slopes = Determinant(x)(weights)
    matrices = (x.T * weights[:, None]) @ x
    assert_allclose(np.diff(values), np.diff(np.linalg.slogdet(matrices)[1]))
    assert_allclose(slopes, (x @ np.linalg.inv(matrices) * x).sum(axis=2))
