"""Means, contrasts, slopes, the ANOVA table, and responses in their own units."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import shortlist as sl
from shortlist.cli import main
from shortlist.inference.marginal.tukey import tukey_critical, tukey_p
from shortlist.kinds.cox import pooling
from tests.simulate import mixed_table

R = json.loads((Path(__file__).parents[1] / "reference" / "means.json").read_text())
LINEAR, LOGISTIC = "y ~ f * g + x * f + log(z)", "event ~ f * x + g"


def assert_equals_r(found, name, rtol=1e-5):
    for column, expected in R[name].items():
        assert_allclose(found[column], expected, rtol=rtol)


def test_means_and_contrasts_over_the_grid_equal_emmeans(table):
    model = sl.fit(LINEAR, table, robust=False)
    assert_equals_r(model.means("f", by="g", over="grid"), "grid")
    for adjust in ("tukey", "bonferroni"):
        found = model.contrasts("F", "g", over="grid", adjust=adjust)
        assert_equals_r(found, adjust, 2e-4)
    assert found.contrast.tolist() == ["B - a", "c - a", "c - B"] * 2


def test_averages_over_the_rows_equal_marginaleffects(table):
    model = sl.fit(LOGISTIC, table)
    assert_equals_r(model.means("f"), "chances", 1e-4)
    assert_equals_r(model.contrasts("g"), "differences", 1e-4)
    counts = sl.fit("count ~ ns(x, 2) + f + g + offset(log(z))", table, "poisson", robust=False)
    assert_equals_r(counts.slopes("x"), "slope", 1e-3)


def test_a_mean_risk_allows_for_the_baseline_as_survfit_does(table, monkeypatch):
    def means():
        return sl.fit("Surv(mass, event) ~ x + g", table).means("g", at={"x": 0.5}, horizon=3)

    assert_equals_r(means(), "risks", 5e-3)
    monkeypatch.setattr(pooling, "LEAST_POOL", 1)  # which is all that sets the errors apart
    assert_equals_r(means(), "risks")


def test_the_anova_table_equals_cars(table):
    model = sl.fit(LINEAR, table, robust=False)
    assert_allclose(model.anova().statistic, R["type2"])
    assert_allclose(model.anova(type=3).statistic, R["type3"])
    assert_allclose(sl.fit(LOGISTIC, table).anova().statistic, R["type2_logistic"], rtol=1e-6)


@pytest.mark.parametrize(("groups", "df"), [(3, 2), (5, 11.5), (20, 300)])
def test_the_studentised_range_equals_scipys(groups, df):
    t = np.array([0.5, 2.5, 6.0])
    assert_allclose(
        tukey_p(t, groups, np.full(3, df)),
        stats.studentized_range.sf(t * 2**0.5, groups, df),
        rtol=5e-4,
    )
    critical = tukey_critical(0.95, groups, np.array([df]))[0] * 2**0.5
    assert stats.studentized_range.sf(critical, groups, df) == pytest.approx(0.05, rel=1e-3)


def test_a_set_gives_its_global_models_with_the_same_errors():
    table = mixed_table(0, 120).assign(site=np.arange(120) // 6)
    models, model = (call("y ~ a * f + b", table, cluster="site") for call in (sl.search, sl.fit))
    pd.testing.assert_frame_equal(models.contrasts("f"), model.contrasts("f"))
    slope, coefficient = models.slopes("b").iloc[0], model.tidy().set_index("term").loc["b"]
    assert slope.conf_low == pytest.approx(coefficient.conf_low)


def test_rows_count_by_their_counts_and_not_by_their_precision():
    table = mixed_table(0)
    counted, precise = (sl.fit("y ~ a + f", table, **{name: "w"}) for name in ("counts", "weights"))
    for model, weights in ((counted, table.w), (precise, None)):
        expected = np.average(model.predict(table.assign(f="p")).estimate, weights=weights)
        assert model.means("f").estimate[0] == pytest.approx(expected)


def test_a_mean_that_needs_an_empty_cell_is_withheld():
    table = mixed_table(0).query("not (f == 'r' and g == 'v')")
    means = sl.fit("y ~ f * g", table).means("f")
    assert means.estimate.isna().tolist() == [False, False, True]


def test_levels_that_a_function_makes_are_named_by_it():
    model = sl.fit("y ~ cut(t, c(1, 1.5, 2)) + factor(w)", mixed_table(0))
    assert model.contrasts("t").contrast.tolist() == ["(1.5,2] - (1,1.5]"]
    assert model.means("factor(w)").w.tolist() == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: m.means("b"), "no variable"),
        (lambda m: m.means("f", at="z"), "no level"),
        (lambda m: m.means("a", at="high"), "numbers"),
        (lambda m: m.slopes("f"), "contrasts"),
        (lambda m: m.contrasts("a", at=1), "two values"),
        (lambda m: m.contrasts("a", at=[-9, 0], scale="ratio"), "positive"),
        (lambda m: m.anova(type=1), "2 or 3"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(call, words):
    with pytest.raises(sl.ShortlistError, match=words):
        call(sl.fit("y ~ a + f", mixed_table(0)))


def test_intervals_for_a_risk_difference_and_ratio_hold():
    hits = []
    for seed in range(120):
        rng = np.random.default_rng(seed)
        x, exposed = rng.normal(size=200), rng.integers(2, size=200)
        risks = stats.logistic.cdf(x + np.array([[-1.5], [-0.7]]))
        table = pd.DataFrame(
            {"x": x, "e": exposed, "y": rng.random(200) < risks[exposed, range(200)]}
        )
        model, (low, high) = sl.fit("y ~ e + x", table), risks.mean(axis=1)
        truths = {"difference": high - low, "ratio": high / low}
        found = {scale: model.contrasts("e", scale=scale).iloc[0] for scale in truths}
        hits.append([found[s].conf_low < truth < found[s].conf_high for s, truth in truths.items()])
    assert (np.mean(hits, axis=0) > 0.9).all()


@pytest.fixture
def skewed():
    return mixed_table(1, 80).eval("y = exp(y / 2)")


@pytest.mark.parametrize(
    ("response", "back"),
    [("log(y)", np.exp), ("log10(y + 1)", lambda v: 10**v - 1), ("sqrt(y)", np.square)],
)
def test_original_units_are_by_duans_smearing(skewed, response, back, tmp_path):
    model = sl.fit(f"{response} ~ a", skewed)
    own = model.predict(skewed)
    smeared = back(own.estimate.to_numpy()[:, None] + model.residuals().to_numpy()).mean(axis=1)
    model.save(tmp_path / "model.json")
    for each in (model, sl.load(tmp_path / "model.json")):
        assert_allclose(each.predict(skewed, "confidence", scale="original").estimate, smeared)
    assert response in own.attrs["notes"][0]


def test_a_logged_response_has_ratios_and_percentages(skewed):
    model = sl.fit("log(y) ~ a + g", skewed)
    ratio = np.exp(model.tidy().iloc[2][["estimate", "conf_low"]].astype(float))
    assert_allclose(model.contrasts("g", scale="ratio").iloc[0][ratio.index].astype(float), ratio)
    shown = model.summary().only("percentages").tables[0].frame
    assert shown.estimate.iloc[1] == pytest.approx(100 * (ratio.estimate - 1))


def test_scales_of_one_response_are_compared_by_the_jacobian(skewed):
    formulas = {"raw": "y ~ a", "log": "log(y) ~ a", "root": "sqrt(y) ~ a"}
    models, logged = sl.compare(formulas, skewed), sl.fit(formulas["log"], skewed)
    spread = np.sqrt(logged.glance().deviance[0] / 80)
    expected = stats.lognorm.logpdf(skewed.y, spread, scale=np.exp(logged.predict().estimate)).sum()
    assert models.table().loc[0, ["model", "loglik"]].tolist() == ["log", pytest.approx(expected)]
    assert_allclose(models.tidy().estimate, logged.tidy().estimate)
    assert_allclose(models.predict(skewed), logged.predict(skewed, scale="original"))
    rivals = {name: sl.fit(formula, skewed) for name, formula in formulas.items()}
    together = sl.cross_validate(rivals, "loo").predictions().query("procedure == 'log'")
    without = sl.fit(formulas["log"], skewed[1:]).predict(skewed[:1], scale="original")
    assert together.iloc[0][["observed", "estimate"]].tolist() == pytest.approx(
        [skewed.y[0], without.estimate[0]]
    )
    assert 0 < sl.cross_validate(models, 4).tidy().estimate[0] < skewed.y.var()


def test_the_paired_d_is_that_of_the_paired_t_test():
    rng = np.random.default_rng(0)
    before = rng.normal(size=12)
    after = before + rng.normal(0.5, 0.5, 12)
    table = pd.DataFrame(
        {"y": np.r_[before, after], "when": np.repeat([1, 2], 12), "who": [*range(12)] * 2}
    )
    found = sl.cohens_d("y ~ when", table.sample(frac=1, random_state=0), paired="who").iloc[0]
    t = stats.ttest_rel(after, before).statistic
    assert found.estimate == pytest.approx(t / 12**0.5)
    assert stats.nct.sf(t, 11, found.conf_low * 12**0.5) == pytest.approx(0.025)
    with pytest.raises(sl.ShortlistError, match="several rows"):
        sl.cohens_d("y ~ when", table.eval("who = who // 2"), paired="who")


def test_the_command_has_flags_for_them(tmp_path, capsys):
    (table := mixed_table(0)).to_csv(file := tmp_path / "data.csv", index=False)
    flags = ["--contrasts", "f", "--at", "a=1", "--anova", "--slopes", "a", "--format", "json"]
    assert main(["search", str(file), "y ~ a * f", *flags]) == 0
    found, model = json.loads(capsys.readouterr().out), sl.fit("y ~ a * f", table, robust=True)
    assert_allclose(
        pd.DataFrame(found["contrasts"]).conf_low, model.contrasts("f", at={"a": 1}).conf_low
    )
    assert_allclose(pd.DataFrame(found["anova"]).p_value, model.anova().p_value)


def test_an_offset_can_be_set_to_give_rates(table):
    model = sl.fit("count ~ f + offset(log(z))", table, "poisson")
    totals = table.groupby("f", observed=True)[["count", "z"]].sum()
    found = model.means("f", at={"z": 1}).set_index("f").estimate
    assert_allclose(found[totals.index], totals["count"] / totals.z)


def test_the_chance_of_a_zero_has_its_interval_on_the_logit_scale():
    counts = pd.DataFrame({"y": [0, 0, 0, 0, 3, 4, 0, 0, 2, 5, 3, 1], "g": list("aaaaaabbbbbb")})
    model = sl.fit("y ~ g", counts, "hurdle_poisson", robust=False)
    found = model.means("g", part="zero").iloc[0]
    ends = stats.norm.interval(0.95, np.log(4 / 2), np.sqrt(1 / 4 + 1 / 2))
    assert_allclose([found.conf_low, found.conf_high], stats.logistic.cdf(ends), rtol=1e-3)


def test_a_mean_that_rests_on_saturated_guesses_has_no_interval():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 1, 200)
    rows = pd.DataFrame({"x": x, "g": np.where(x > 0.8, "b", "a"), "y": rng.integers(0, 2, 200)})
    assert sl.fit("y ~ poly(x, 2) * g", rows).means("g").std_error.isna().tolist() == [False, True]
    assert sl.fit("y ~ poly(x, 2) + g", rows).means("g").std_error.notna().all()


@pytest.mark.parametrize("response", ["log(y, 3)", "log(y, base = 3)", "log10(y)"])
def test_a_logarithm_to_any_base_is_undone(response):
    table = pd.DataFrame({"y": np.exp(np.sin(np.arange(30))), "x": np.arange(30) % 7})
    own, natural = (sl.fit(f"{each} ~ x", table) for each in (response, "log(y)"))
    assert_allclose(own.predict(scale="original"), natural.predict(scale="original"))


def test_a_variable_may_be_named_like_a_column_of_the_table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"y": rng.integers(1, 4, 90), "x": rng.normal(size=90)})
    rows = rows.assign(f=rng.choice(list("ab"), 90), g=rng.choice(list("uv"), 90))
    for name, call in (
        ("outcome", lambda model, by: model.means("g", by=by)),
        ("estimate", lambda model, by: model.means("g", by=by)),
        ("contrast", lambda model, by: model.contrasts("g", by=by)),
        ("term", lambda model, by: model.slopes("x", by=by)),
    ):
        found, expected = (
            call(sl.fit(f"y ~ x + g + {own}", rows.rename(columns={"f": own}), "ordinal"), own)
            for own in (name, "f")
        )
        pd.testing.assert_frame_equal(found, expected.rename(columns={"f": f"{name}_"}))
