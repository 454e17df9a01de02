import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import shortlist as sl
from tests.conftest import R


@pytest.mark.parametrize("case", R["fits"], ids=lambda c: f"{c['formula']} {c['options']}")
def test_one_model(case, table, new_rows):
    model = sl.fit(case["formula"], table, **case["options"], robust=False, level=0.9)
    tidy, glance = model.tidy(), model.glance().iloc[0]
    for column in ("estimate", "std_error", "p_value"):
        assert_allclose(tidy[column], case[column], rtol=2e-5)
    for column in ("conf_low", "conf_high"):  # R interpolates its profile
        assert_allclose(tidy[column], case[column], atol=2e-3 * tidy.std_error.max())
    for column in ("loglik", "aic", "deviance"):
        assert_allclose(glance[column], np.array(case[column], float), rtol=1e-7)
    assert_allclose(model.residuals("pearson")[:5], case["pearson"], rtol=1e-5)
    if "negbin" not in case["options"].values():  # for which MASS scales residuals otherwise
        assert_allclose(model.residuals("standardised")[:5], case["standardised"], rtol=1e-5)

    predicted, link = model.predict(new_rows, "confidence"), model.fit.family.link
    assert_allclose(predicted.estimate, case["predicted"], rtol=1e-5)
    df = model.fit.df_residual if model.fit.family.estimates_dispersion else np.inf
    margin = np.abs(link.of_mean(predicted.conf_low) - link.of_mean(predicted.estimate))
    inside = predicted.estimate < 1 - 1e-9 if model.fit.family.proportions else slice(None)
    expected = stats.t.ppf(0.95, df) * np.array(case["link_error"])
    assert_allclose(margin[inside], expected[inside], rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "options"), [("hc2", {"robust": True}), ("cr2", {"cluster": "site"})]
)
def test_robust_errors_and_tests_equal_clubsandwich(name, options, table):
    model, expected = sl.fit("y ~ x + z + f", table, **options), R[name]
    assert_allclose(model.tidy().std_error, expected["std_error"], rtol=1e-8)
    assert_allclose(model.tidy().p_value, expected["p_value"], rtol=1e-7)
    dropped = model.drop1().set_index("term").loc["f"]
    nested = sl.anova(model, sl.fit("y ~ x + z", table, **options)).iloc[1]
    for test in (dropped, nested):
        assert test.statistic == pytest.approx(expected["statistic"])
        assert test.p_value == pytest.approx(expected["joint_p"])


@pytest.mark.parametrize("family", ["quasipoisson", "negbin"])
def test_anova(family, table):
    large, small = (sl.fit(f"count ~ {right}", table, family) for right in ("x + f", "x"))
    assert_allclose(
        sl.anova(large, small).iloc[1][["statistic", "p_value"]].astype(float),
        R["anova"][family],
        rtol=1e-5,
    )
    assert large.drop1().p_value[1] == pytest.approx(R["drop1"][family][1], rel=1e-5)
