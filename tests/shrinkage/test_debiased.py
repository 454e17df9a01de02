import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.shrinkage.problems import table
from tests.simulate import noise_table

NUMBERS = ["estimate", "std_error", "conf_low", "conf_high", "p_value"]


def search(formula, data, family=None, **options):
    return sl.search(formula, data, family, max_terms=1, top=1, jobs=1, **options)


def widths(effects):
    return (effects.conf_high - effects.conf_low)[1:]


@pytest.mark.parametrize(
    ("family", "rows", "columns"),
    [("gaussian", 45, 30), ("gaussian", 40, 60), ("binomial", 45, 50), ("poisson", 50, 55)],
)
def test_real_and_null_effects_are_covered_and_noise_is_rarely_clear(family, rows, columns):
    rng, hits, false = np.random.default_rng(0), [], []
    truth = np.r_[0.6, -0.4, np.zeros(columns - 2), 0.7, 0]
    for _ in range(20):
        x = 0.5 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, columns))
        level = np.arange(rows) % 3
        eta = np.c_[x, level == 1, level == 2] @ truth
        y = {
            "gaussian": eta + rng.normal(size=rows),
            "binomial": rng.logistic(size=rows) < eta,
            "poisson": rng.poisson(np.exp(eta)),
        }[family]
        data = pd.DataFrame(x).add_prefix("x").assign(f=np.array(list("abc"))[level], y=y)
        effects = search("y ~ .", data, family).judged[1:]
        hits.append((effects.conf_low <= truth) & (truth <= effects.conf_high))
        false.append(effects.clear[truth == 0].any())
    assert 0.94 < np.mean(hits) < 0.99
    assert np.mean(hits, axis=0)[truth != 0].mean() > 0.88
    assert np.mean(false) < 0.15


def test_they_replace_the_global_models_only_where_rows_are_few():
    data = noise_table(0, 90, 40).assign(y=lambda t: t.y + t.x0)
    few, enough = search("y ~ .", data[:50]), search("y ~ .", data[:82])
    assert few.approximate and not enough.approximate
    assert widths(few.tidy()).median() < 0.8 * widths(few.global_model.tidy()).median()
    assert_allclose(enough.tidy()[NUMBERS], enough.global_model.tidy()[NUMBERS])
    assert "approximate 95% confidence intervals" in " ".join(str(few).split())
    assert not search("y ~ .", data[:50], robust=False).approximate


def test_the_global_model_stays_where_it_is_narrower():
    data = noise_table(0, 50, 40).assign(y=lambda t: 0.01 * t.y + t.iloc[:, 1:].sum(axis=1))
    models = search("y ~ .", data)
    assert not models.approximate and models.judged.clear[1:].all()


def test_units_origins_row_order_and_reference_levels_change_nothing():
    data = table(0, 40, 45).drop(columns=["w", "t"])
    other = data.assign(x0=1000 * data.x0 + 7, f=data.f.replace("a", "z"))[::-1]
    before, after = (search("y ~ .", each).judged.set_index("term") for each in (data, other))
    assert_allclose(after.loc[["x0"], NUMBERS[:4]] * 1000, before.loc[["x0"], NUMBERS[:4]], 1e-4)
    assert_allclose(after.loc["x1":"x44", NUMBERS], before.loc["x1":"x44", NUMBERS], atol=1e-5)
    assert after.estimate["f[z]"] == pytest.approx(-before.estimate["f[b]"], abs=1e-5)
    assert after.std_error["f[z]"] == pytest.approx(before.std_error["f[b]"], abs=1e-5)


def test_twins_get_no_interval_unless_they_are_exclusive():
    data = noise_table(0, 40, 45).assign(y=lambda t: t.y + 3 * t.x0, twin=lambda t: 2 * t.x0, one=1)
    effects = search("y ~ .", data).judged.set_index("term")[1:]
    assert list(effects.index[effects.p_value.isna()]) == ["x0", "twin", "one"]
    assert not effects.clear.any()
    apart = search("y ~ .", data, exclusive=[("x0", "twin")]).judged.set_index("term")
    assert list(apart.index[apart.clear]) == ["x0", "twin"]
    assert apart.estimate["x0"] == pytest.approx(2 * apart.estimate["twin"])


def test_a_handful_of_rows_give_no_interval_and_nothing_clear():
    models = sl.search("y ~ .", noise_table(0, 12, 14), max_terms=1)
    effects = models.tidy()
    assert effects.conf_low.isna().all() and not effects.clear.any()
    assert "no interval exists" in models.notes[0] and "leads to test" in " ".join(
        str(models).split()
    )


def test_a_crowded_model_without_debiased_intervals_is_not_trusted():
    data = noise_table(0, 14, 8).assign(y=np.arange(14) % 5)
    assert "overstates the size" in search("y ~ .", data, "poisson").summary().blocks[-1]
