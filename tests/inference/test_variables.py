"""Each variable's joint test and readable size, against statsmodels and plain arithmetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.stats import chi2
from statsmodels.stats.multicomp import pairwise_tukeyhsd

import shortlist as sl
from shortlist.results.findings import Findings


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    x, z, g = rng.uniform(20, 60, 300), rng.lognormal(size=300), rng.choice(list("abc"), 300)
    table = pd.DataFrame({"x": x, "z": z, "g": g, "t": rng.integers(0, 2, 300)})
    noise = rng.normal(size=300)
    return table.assign(
        line=0.1 * x + (g == "c") + noise,
        hump=-((x - 40) ** 2) / 100 + noise,
        cross=table.t * (g == "b") * 2 + noise,
        event=1 * (rng.logistic(size=300) < (x - 40) / 10),
        count=rng.poisson(np.exp(1 + 0.5 * table.t)) * (rng.random(300) < 0.7),
    )


def findings(formula, data, **options):
    model = sl.fit(formula, data, robust=False, **options)
    return Findings.of_model(model.uncertainty, 0.95, model.design.naming)


def effect(formula, data, name, **options):
    return next(each for each in findings(formula, data, **options).effects if each.name == name)


def test_a_quadratic_without_curvature_is_spoken_of_by_its_slope(data):
    found = effect("line ~ x + I(x^2) + g", data, "x")
    peer = smf.ols("line ~ x + I(x**2) + g", data).fit()
    assert found.test.p_value == pytest.approx(peer.f_test(np.eye(5)[3:]).pvalue, rel=1e-6)
    assert found.shape.bending.p_value == pytest.approx(peer.pvalues.iloc[4])
    (size,) = found.sizes
    assert (size.change.ends, size.change.step) == ((30, 50), 10)
    contrast = peer.t_test([0, 0, 0, 10, 800])
    assert_allclose(size[3:], [contrast.effect[0], *contrast.conf_int()[0]])


@pytest.mark.parametrize("curve", ["ns(x, 3)", "poly(x, 2)", "x + I(x^2)", "x + log(x)"])
def test_a_curve_is_tested_against_a_line_and_given_stretch_by_stretch(data, curve):
    found, model = (
        effect(f"hump ~ {curve}", data, "x"),
        sl.fit(f"hump ~ {curve}", data, robust=False),
    )
    against_line = sl.anova(sl.fit("hump ~ x", data, robust=False), model)
    assert found.shape.bending.statistic == pytest.approx(against_line.statistic[1])
    rising, falling = found.sizes
    assert rising.conf_low > 0 > falling.conf_high
    ends = model.predict(pd.DataFrame({"x": rising.change.ends})).estimate
    assert rising.estimate == pytest.approx(ends[1] - ends[0])


def test_the_clearest_pair_of_levels_has_tukeys_interval(data):
    (size,) = effect("line ~ g", data, "g").sizes
    peer = pairwise_tukeyhsd(data.line, data.g)
    pair = peer.pvalues.argmin()
    assert size.change.ends == (("a", "b"), ("a", "c"), ("b", "c"))[pair]
    assert_allclose(size[3:], [peer.meandiffs[pair], *peer.confint[pair]], atol=1e-4)


def test_an_interaction_that_matters_gives_the_effect_at_each_level(data):
    found, means = effect("cross ~ t * g", data, "t"), data.groupby(["g", "t"]).cross.mean()
    assert found.partner.name == "g" and [size.where for size in found.sizes] == ["a", "b", "c"]
    assert_allclose([s.estimate for s in found.sizes], [means[g, 1] - means[g, 0] for g in "abc"])
    assert effect("line ~ t * g", data, "t").partner is None


def test_a_logistic_spline_has_one_test_and_no_ratios_of_columns(data):
    model, found = sl.fit("event ~ ns(x, 3) + t", data), effect("event ~ ns(x, 3) + t", data, "x")
    without = smf.glm("event ~ t", data, family=sm.families.Binomial()).fit()
    rise = 2 * (model.fit.loglik - without.llf)
    assert found.test.p_value == pytest.approx(chi2.sf(rise, 3), rel=1e-5)
    assert found.sizes[0].conf_low < np.e < found.sizes[0].conf_high
    assert list(model.summary().only("ratios").tables[0].frame.term) == ["t"]


def test_logarithms_become_doublings_and_percentages(data):
    found = findings("log(x) ~ log(z)", data)
    slope = smf.ols("np.log(x) ~ np.log(z)", data).fit().params.iloc[1]
    assert found.effects[0].sizes[0].estimate == pytest.approx(100 * (2**slope - 1))
    assert "For each doubling, x " in found.verdict(found.effects[0])
    shifted = findings("log1p(count) ~ t", data)
    assert "For 1 against 0, count + 1 " in shifted.verdict(shifted.effects[0])


def test_both_parts_of_a_model_make_one_ratio_of_means(data):
    found, means = (
        effect("count ~ t", data, "t", family="zi_poisson"),
        data.groupby("t")["count"].mean(),
    )
    assert found.test.df == 2
    assert found.sizes[0].estimate == pytest.approx(means[1] / means[0], rel=1e-5)


def test_separation_gives_no_infinite_number(data):
    found = findings("event ~ t", data.assign(event=data.event * data.t))
    assert "no finite estimate" in found.verdict(found.effects[0])


def test_an_exclusive_variable_is_sized_without_its_rival(data):
    table = data.assign(twin=data.x + np.random.default_rng(1).normal(size=300))
    models = sl.search("line ~ x + twin + g", table, exclusive=[("x", "twin")], robust=False)
    (size,) = Findings.of_set(models.candidates, models.design.naming).effects[0].sizes
    assert size.estimate == pytest.approx(10 * smf.ols("line ~ x + g", table).fit().params.x)


def test_noise_is_seldom_clear_and_the_clearest_pair_is_covered():
    rng, named, missed = np.random.default_rng(0), [], []
    table = pd.DataFrame(
        {"g": np.arange(60) % 6, "x": rng.normal(size=60), "t": np.arange(60) // 30}
    )
    for _ in range(150):
        found = findings("y ~ factor(g) + poly(x, 2) * t", table.assign(y=rng.normal(size=60)))
        named.append(any(found.clear.values()))
        missed.append(
            not found.effects[0].overall[0].conf_low < 0 < found.effects[0].overall[0].conf_high
        )
    assert np.mean(named) < 0.09 and np.mean(missed) < 0.09


@pytest.mark.parametrize(
    ("written", "usual"), [("0 + g + x", "g + x"), ("g / x", "g * x"), ("g:factor(t)", "g * t")]
)
def test_a_column_for_every_level_is_tested_as_the_usual_coding_is(data, written, usual):
    found, expected = (effect(f"line ~ {terms}", data, "g") for terms in (written, usual))
    assert found.test.df == expected.test.df
    assert found.test.statistic == pytest.approx(expected.test.statistic)
    assert found.partner is None and expected.partner is None
    assert_allclose(found.sizes[0][3:], expected.sizes[0][3:])


def test_a_condition_is_named_and_no_row_stands_for_it(data):
    (size,) = effect("line ~ I(x >= 40) * t", data, "x").overall
    assert size.change.ends == ("< 40", "≥ 40")


@pytest.mark.parametrize("seed", [2, 6])
def test_a_fence_in_the_zero_part_does_not_hide_the_count_parts_effect(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=150), "z": rng.normal(size=150)})
    table["g"] = rng.choice(list("abc"), 150)
    table["y"] = rng.poisson(np.exp(0.5 + 0.25 * table.x + 0.5 * (table.g == "b")))
    model = sl.fit("y ~ x + z + g", table, "zi_poisson")
    x, z, _ = Findings.of_model(model.uncertainty, 0.95, model.design.naming).effects
    assert max(x.test.p_value, model.anova().p_value[0]) < 0.05 < z.test.p_value


def test_a_curve_for_each_level_is_sized_within_that_levels_own_range(data):
    table = data.assign(band=np.digitize(data.x, [33, 47]))
    formula = "line ~ poly(x, 2) * factor(band) + g"
    (size,) = effect(formula, table, "x").sizes
    slope = sl.fit(formula, table, robust=False).slopes("x")[["estimate", "conf_low", "conf_high"]]
    assert_allclose(size[3:], size.change.step * slope.iloc[0], rtol=1e-4)


@pytest.mark.parametrize(("response", "family"), [("count", "poisson"), ("log(z)", "gaussian")])
def test_a_ratio_over_an_interaction_is_that_of_the_contrasts(data, response, family):
    formula = f"{response} ~ t * g + t * x"
    found = effect(formula, data, "t", family=family).overall[0][3:]
    ratio = sl.fit(formula, data, family, robust=False).contrasts("t", scale="ratio")
    ratio = ratio[["estimate", "conf_low", "conf_high"]].iloc[0]
    assert_allclose(found, ratio if family == "poisson" else 100 * (ratio - 1), rtol=1e-4)


def test_blocks_that_confound_an_interaction_leave_the_main_effects():
    a, b = np.tile([0, 1], 8), np.tile([0, 0, 1, 1], 4)
    table = pd.DataFrame({"a": a, "b": b, "block": (a ^ b) + 2 * (np.arange(16) // 8)})
    table["y"] = a + np.random.default_rng(0).normal(size=16)
    means, formula = table.groupby("a").y.mean(), "y ~ factor(block) + a * b"
    assert effect(formula, table, "a").sizes[0].estimate == pytest.approx(means[1] - means[0])
    assert_allclose(sl.fit(formula, table).means("a").estimate, means)


def test_an_empty_cell_is_named_as_the_reason_for_a_missing_size(data):
    table = data[(data.g != "c") | (data.t == 0)]
    found = findings("cross ~ t * g", table)
    assert "cannot be told where g is c, as the data lack" in found.verdict(found.effects[0])
    huge = sl.fit("I(1e12 * line) ~ t * g", table).means("t")
    assert huge.estimate.isna().tolist() == [False, True]


def test_beside_a_level_that_separates_a_contrast_is_only_the_clearest_finite_one(data):
    model = sl.fit("I(event | g == 'c') ~ g", data)
    findings = Findings.of_model(model.uncertainty, 0.95, model.design.naming)
    assert "For b against a, the clearest finite contrast" in findings.verdict(findings.effects[0])
