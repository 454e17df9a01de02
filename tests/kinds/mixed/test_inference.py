import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import expit

import shortlist as sl
from tests.kinds.mixed import definitions as full
from tests.kinds.mixed.definitions import STUDY


def balanced(seed, groups=12, size=10, slopes=0.0):
    rng, g = np.random.default_rng(seed), np.arange(groups * size) // size
    x, level = np.tile(np.arange(size) - (size - 1) / 2, groups) / 3, rng.normal(size=groups)
    eta = level[g] + (0.3 + slopes * rng.normal(size=groups)[g]) * x
    return pd.DataFrame({"g": g, "x": x, "eta": eta, "y": eta + rng.normal(size=len(g))}), rng


def findings(model):
    return {finding.check: finding for finding in model.diagnose().findings}


def test_predictions_have_hendersons_errors():
    table, bar = full.study(2, rows=90, groups=8)[0], "(t | g) + (1 | h)"
    model = sl.fit(f"y ~ x1 + {bar}", table, robust=False)
    new = table.head(6).assign(h=lambda rows: (rows.h + 1) % 5)  # cells that no row need have had
    fit, both = model.fit, full.arrays(pd.concat([new, table]))
    root = np.linalg.cholesky(fit.random.covariance(fit.triangle) + 1e-12 * np.eye(3)) / fit.sd
    columns = np.c_[
        both["one"], both["x1"], full.loaded(both, bar, root[tuple(fit.structure.free.T)])
    ]
    precision = columns[6:].T @ columns[6:] + np.diag(np.arange(columns.shape[1]) >= 2)
    expected = fit.sd**2 * (columns[:6] * np.linalg.solve(precision, columns[:6].T).T).sum(axis=1)
    data = sl.fit(f"y ~ x1 + {bar}", pd.concat([new, table])).design.data.take(np.arange(6))
    assert_allclose(model.bands.errors.at(fit.predictor, data)[0].value, expected, 1e-4)
    assert_allclose(
        model.predict(new).estimate,
        columns[:6] @ np.linalg.solve(precision, columns[6:].T @ table.y),
        1e-5,
    )


def test_a_new_group_is_predicted_with_the_variance_between_groups():
    table = balanced(0)[0]
    model, new = sl.fit("y ~ 1 + (1 | g)", table), pd.DataFrame({"g": [99, None, 3]})
    mean, wide = model.predict(new, "confidence"), model.predict(new, "prediction")
    assert_allclose(mean.iloc[0], model.tidy()[["estimate", "conf_low", "conf_high"]].iloc[0], 1e-5)
    assert_allclose(mean.iloc[1], mean.iloc[0])
    total = np.sqrt((model.variances().sd ** 2).sum() + model.tidy().std_error[0] ** 2)
    reach = (wide.conf_high - wide.estimate) / total
    assert 1.96 < reach[0] < stats.t.ppf(0.975, 11) and reach[2] < 0.9 * reach[0]


@pytest.mark.parametrize(
    ("formula", "family", "mean"),
    [("event ~ x + (1 | site)", "binomial", expit), ("count ~ x + (1 | site)", "poisson", np.exp)],
)
def test_an_unnamed_group_is_the_mean_over_groups(formula, family, mean):
    model = sl.fit(formula, STUDY, family)
    eta, sd = model.tidy().estimate @ [1, 2], model.variances().sd[0]
    expected = integrate.quad(lambda u: mean(eta + sd * u) * stats.norm.pdf(u), -10, 10)[0]
    found = model.predict(pd.DataFrame({"x": [2]}), "confidence").iloc[0]
    assert found.estimate == pytest.approx(expected, rel=1e-6)
    assert found.conf_low < expected < found.conf_high


def test_a_missing_slope_widens_the_errors_to_what_the_slope_would_give():
    table = balanced(1, slopes=0.8)[0]
    model, right = (sl.fit(f"y ~ x + ({bar} | g)", table) for bar in ("1", "x"))
    assert model.tidy().std_error[1] == pytest.approx(right.tidy().std_error[1], rel=1e-3)
    assert model.tidy().df[1] == pytest.approx(11, rel=0.1)
    assert findings(model)["random slope"].formula == right.formula
    assert "random slope" not in findings(right) | findings(sl.fit(model.formula, balanced(1)[0]))


def test_robust_errors_are_those_of_the_groups_own_slopes():
    table = balanced(2, slopes=0.5)[0]
    slopes = [np.polyfit(own.x, own.y, 1)[0] for _, own in table.groupby("g")]
    for options in ({"robust": True}, {"cluster": "g"}):
        row = sl.fit("y ~ x + (1 | g)", table, **options).tidy().iloc[1]
        assert (row.std_error, row.df) == pytest.approx((stats.sem(slopes), 11))


def test_few_groups_widen_a_generalised_interval_and_leave_rs_errors():
    table, rng = balanced(3, groups=6, size=30)
    table = table.assign(y=rng.poisson(np.exp(4 + table.eta)), soil=table.g % 2)
    usual, classical = (
        sl.fit("y ~ soil + x + (1 | g)", table, "poisson", robust=r).tidy() for r in (None, False)
    )
    assert_allclose(usual.std_error, classical.std_error)
    # With counts this large each group's level is known, and the t test of six levels is exact.
    levels = np.log(table.groupby("g").y.mean())
    exact = stats.ttest_ind(levels[1::2], levels[::2]).confidence_interval()
    assert_allclose(usual.loc[1, ["conf_low", "conf_high"]].astype(float), exact, 0, 0.03)


def test_overdispersion_changes_the_ranking_and_the_errors():
    table, rng = balanced(4, size=25)
    table["y"] = rng.poisson(np.exp(2 + table.eta) * rng.gamma(2, 0.5, len(table)))
    models, right = (
        sl.search("y ~ x + (1 | g)", table, "poisson"),
        sl.fit("y ~ x + (1 | g)", table, "negbin"),
    )
    assert models.criterion == "qaicc"
    assert 1 < models.tidy().std_error[1] / right.tidy().std_error[1] < 2
    assert findings(models.global_model)["overdispersion"].family == "negbin"


def test_a_variance_of_zero_is_stated_and_is_the_plain_fit():
    table = balanced(5)[0]
    table["y"] -= table.groupby("g").y.transform("mean")
    model = sl.fit("y ~ x + (1 | g)", table)
    assert model.variances().loc[0, ["sd", "conf_low"]].tolist() == [0, 0]
    assert any("estimated as zero" in note for note in model.notes)
    assert model.glance().loglik[0] == pytest.approx(sl.fit("y ~ x", table).glance().loglik[0])
    assert model.random_tests().p_value[0] == 1


def test_random_effects_are_tested_on_their_boundary():
    plain, level, slope = (
        sl.fit(f"y ~ z{bar}", STUDY) for bar in ("", " + (1 | site)", " + (z | site)")
    )
    table = sl.anova(slope, plain, level)
    first, second = table.statistic[1:]
    expected = [stats.chi2.sf(first, 1) / 2, stats.chi2.sf(second, [1, 2]).mean()]
    assert_allclose(table.p_value[1:], expected)
    assert_allclose([each.random_tests().p_value[0] for each in (level, slope)], expected, 1e-5)
    with pytest.raises(sl.ShortlistError, match="not nested"):
        sl.anova(slope, sl.fit("y ~ z + (1 | year)", STUDY))


def test_hypotheses_may_differ_in_their_random_effects():
    formulas = [f"y ~ x{bar}" for bar in ("", " + (x | site)", " + (z || site)")]
    models = sl.compare(formulas, STUDY, criterion="aic")
    assert sorted(models.table().aic) == pytest.approx(
        sorted(sl.fit(f, STUDY).glance().aic[0] for f in formulas)
    )
    whole = sl.fit("y ~ x + (x | site) + (0 + z | site)", STUDY)
    assert_allclose(models.tidy().std_error, whole.tidy().std_error, 1e-3)


def test_each_correlation_has_a_column():
    whole = sl.fit("y ~ x + (x + z | site)", STUDY)
    assert whole.variances().correlation_2.notna().tolist() == [False, False, True, False]


def test_separation_leaves_the_other_effects_as_without_those_rows():
    table = STUDY.assign(event=STUDY.event.where(STUDY.f != "c", 1))
    whole, rest = (
        sl.fit("event ~ x + f + (1 | site)", rows).tidy()
        for rows in (table, table.query("f != 'c'"))
    )
    assert whole.estimate.iloc[-1] == np.inf
    assert_allclose(whole.iloc[:-1, 1:], rest.iloc[:, 1:], 1e-3)


def test_counted_rows_are_repeated_rows():
    repeated = STUDY.loc[STUDY.index.repeat(STUDY.trials)]
    for formula in ("y ~ x + (1 | site)", "event ~ x + (1 | site)"):
        counted, plain = (
            sl.fit(formula, STUDY, counts="trials", robust=False),
            sl.fit(formula, repeated, robust=False),
        )
        assert_allclose(counted.tidy().iloc[:, 1:4], plain.tidy().iloc[:, 1:4], 1e-5)
        assert counted.glance().aicc[0] == pytest.approx(plain.glance().aicc[0])


def test_a_group_far_from_the_others_is_named():
    table = balanced(6, groups=20)[0]
    table.loc[table.g == 7, "y"] += 9
    assert '"7" of g' in findings(sl.fit("y ~ x + (1 | g)", table))["outlying groups"].message


@pytest.mark.parametrize("response", ["y", "I(y > 0)"])
def test_a_treatment_with_one_group_each_gets_no_interval(response):
    table = balanced(1, groups=4, size=20)[0].assign(feed=lambda rows: "f" + rows.g.astype(str))
    model = sl.fit(f"{response} ~ x + feed + (1 | g)", table)
    tidy = model.tidy()
    assert list(tidy.term[tidy.p_value.notna()]) == list(tidy.term[tidy.conf_low.notna()]) == ["x"]
    assert model.contrasts("feed").conf_low.isna().all() and np.isnan(model.variances().sd[0])
    assert list(model.anova().p_value.isna()) == [False, True]
    assert "cannot be told apart" in model.notes[-1] and "chance" not in " ".join(model.notes)
    assert not (model.predict(table, "confidence").abs() > 100).any(axis=None)


def test_the_plot_of_residuals_names_the_rows_that_the_check_names():
    table = balanced(2, slopes=1.0)[0]
    table.loc[[9, 44], "y"] += 8
    model = sl.fit("y ~ x + (x | g)", table)
    rows, panel = model.fit.design.reader.diagnose(model.fit).influence, model.plot("residuals")
    named = {int(text.get_text()): text.xy[1] for text in panel.axes[3].texts}
    assert named and named == dict(rows[rows.flagged][["row", "cooks_distance"]].to_numpy())
