import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import shortlist as sl
from shortlist.kinds.glm.diagnostics import shape
from tests.inference.diagnostics.clean import KINDS, clean_model
from tests.inference.diagnostics.false_alarms import alarms
from tests.inference.effects.reference import BIRDS, R

ROWS = 300


def planted():
    """One table, with a response or a predictor for each fault."""
    rng = np.random.default_rng(11)
    x, z, noise = rng.normal(size=(3, ROWS))
    g = rng.choice(list("abc"), ROWS)
    counts = rng.poisson(np.exp(1.7 + 0.3 * x))
    columns = {
        "x (m)": x + 10,
        "z": z,
        "g": g,
        "one": 1.0,
        "twin": x + 0.05 * rng.normal(size=ROWS),
        "odd": np.where(np.arange(ROWS) < 2, "typo", g),
        "clean": x + z + noise,
        "bent": x + 0.6 * x**2 + noise,
        "wavy": 0.4 * x**3 + noise,
        "bent event": rng.binomial(1, expit(x**2 - 1)),
        "grown": np.exp(0.6 * x + 0.5 * noise),
        "with zeros": np.maximum(np.exp(0.6 * x + 0.7 * noise) - 0.4, 0),
        "uneven": x + noise * np.where(g == "b", 3, 1),
        "heavy": x + rng.standard_t(2.5, ROWS),
        "slip": np.where(np.arange(ROWS) == 16, 40, np.where(np.arange(ROWS) == 3, np.nan, noise)),
        "count slip": np.where(np.arange(ROWS) == 16, 90, counts),
        "clumped": rng.poisson(rng.gamma(1, np.exp(1.5 + 0.3 * x))),
        "inflated": counts * (rng.random(ROWS) > 0.3),
        "few": rng.poisson(np.exp(x - 0.5)),
        "share": rng.binomial(10, expit(2 * x)) / 10,
        "split": (g == "a") | (noise > 0),
        "scarce": np.arange(ROWS) < 8,
    }
    return pd.DataFrame(columns)


DATA = planted()
FAULTS = [
    ("bent ~ `x (m)` + z", None, "curvature", "I(`x (m)`^2)"),
    ("bent ~ 0 + g + `x (m)` + offset(z / 9)", None, "curvature", "I(`x (m)`^2)"),
    ("bent ~ log(`x (m)`) * g", None, "curvature", "I(log(`x (m)`)^2)"),
    ("clean ~ 0 + `x (m)` + z", None, "curvature", "Add an intercept"),
    ("wavy ~ `x (m)` + I(`x (m)`^2)", None, "curvature", "I(`x (m)`^3)"),
    ("`bent event` ~ `x (m)`", None, "curvature", "I(`x (m)`^2)"),
    ("grown ~ `x (m)`", None, "unequal variance", "log(grown)"),
    ("grown ~ 0 + g + `x (m)`", None, "residual shape", "log(grown)"),
    ("uneven ~ `x (m)` + g", None, "unequal variance", 'g is "b"'),
    ("heavy ~ `x (m)`", None, "residual shape", "bootstrap"),
    ("slip ~ z", None, "influence", "Look at row 17 "),
    ("`count slip` ~ `x (m)`", "poisson", "influence", "Look at row 17 "),
    ("`count slip` ~ `x (m)`", "quasipoisson", "influence", "Look at row 17 "),
    ("`count slip` ~ `x (m)`", "negbin", "influence", "Look at row 17 "),
    ("clean ~ `x (m)` + twin * g + z", None, "collinearity", "same information"),
    ("clean ~ `x (m)` + z + I(2 * z + `x (m)`)", None, "redundant terms", "Remove I(2"),
    ("clean ~ `x (m)` + z + one + offset(z)", None, "redundant terms", "Remove one"),
    ("clean ~ `x (m)` + z + odd", None, "rare levels", '"typo" (2 rows)'),
    ("split ~ g + z", None, "separation", "firth=True"),
    ("clumped ~ `x (m)` + offset(log(one))", "poisson", "overdispersion", "negbin"),
    ("inflated ~ `x (m)` + offset(log(one))", "poisson", "excess zeros", '"zi_poisson"'),
    ("inflated ~ `x (m)`", "negbin", "excess zeros", '"zi_poisson"'),
    ("few ~ `x (m)`", None, "family", '"poisson"'),
    ("share ~ `x (m)`", None, "family", '"beta"'),
    ("scarce ~ `x (m)` + z + twin", None, "sample size", "8 events for 3 coefficients"),
]


def checks_failed(formula, data=DATA, **options):
    return set(sl.fit(formula, data, **options).diagnose().tidy().check)


@pytest.mark.parametrize(("formula", "family", "check", "words"), FAULTS)
def test_a_planted_fault_is_found_and_the_formula_mends_it(formula, family, check, words):
    findings = sl.fit(formula, DATA, family).diagnose().findings
    (found,) = (finding for finding in findings if finding.check == check)
    assert words in f"{found.message} {found.advice} {found.formula}"
    for finding in findings:
        if finding.formula:
            left = checks_failed(finding.formula, family=finding.family or family)
            assert finding is not found or check not in left


@pytest.mark.parametrize(
    "formula",
    [
        "clean ~ `x (m)` * z * g",
        "clean ~ `x (m)` + I(`x (m)`^2) + I(`x (m)`^3) + z",
        "clean ~ `x (m)` + log(`x (m)`) + z",
        "clean ~ 0 + g + ns(`x (m)`, 3) + poly(z, 2)",
        "clean ~ 1",
    ],
)
def test_margins_and_powers_raise_no_alarm(formula):
    assert not checks_failed(formula)


def test_one_fault_is_not_blamed_on_other_things():
    assert checks_failed("slip ~ z") == {"influence"}
    assert checks_failed("clumped ~ `x (m)`", family="poisson") == {"overdispersion"}
    bends = sl.fit("bent ~ `x (m)` + twin", DATA).diagnose().tidy().check == "curvature"
    assert bends.sum() == 1


def test_a_lone_outlier_without_leverage_is_named():
    data = DATA[:100].assign(y=lambda rows: rows.clean + 7 * (rows.z.abs() == rows.z.abs().min()))
    assert checks_failed("y ~ z + `x (m)`", data) == {"influence"}


def test_removing_the_factor_that_stands_in_for_an_intercept_restores_it():
    data = DATA.assign(lone=np.where(np.arange(ROWS) == 0, "a", "b"))
    findings = sl.fit("clean ~ 0 + lone + z", data).diagnose().findings
    assert [finding.formula for finding in findings] == ["clean ~ z"]


def test_no_logarithm_is_suggested_for_zeros():
    findings = sl.fit("`with zeros` ~ `x (m)`", DATA).diagnose().findings
    assert "residual shape" in {finding.check for finding in findings}
    assert not any("log(" in f"{finding.formula}{finding.advice}" for finding in findings)


def test_clean_data_rarely_raise_an_alarm():
    raised = [bool(checks) for kind in KINDS for checks in alarms(kind, 200, 3, 25)]
    assert np.mean(raised) < 0.02


@pytest.mark.parametrize("kind", ["gaussian", "binary", "grouped", "sparse", "negbin", "gamma"])
def test_residuals_are_normal_and_repeat(kind):
    model = clean_model(kind, 2000, 3, np.random.default_rng(0))
    residuals = model.diagnose().influence.residual
    assert stats.kstest(residuals, "norm").pvalue > 0.01
    assert residuals.equals(model.diagnose().influence.residual)


def test_inflation_and_influence_match_r():
    formula = "body_mass_g ~ species + flipper_length_mm + bill_length_mm + island"
    linear = sl.fit(formula, BIRDS).diagnose()
    assert_allclose(linear.collinearity.gvif, R["gvif"], rtol=1e-8)
    assert_allclose(linear.influence.residual[:8], R["standardised_residuals"], rtol=1e-8)
    rows = sl.fit("sex ~ bill_depth_mm + species", BIRDS).diagnose().influence[:8]
    assert_allclose([rows.cooks_distance, rows.leverage], [R["cooks"], R["leverage"]], rtol=1e-3)


def test_the_scores_of_shape_match_scipy():
    values = np.random.default_rng(2).exponential(size=60)
    skewness, kurtosis = stats.skew(values), stats.kurtosis(values, fisher=False)
    assert shape._skewness_score(skewness, 60) == pytest.approx(stats.skewtest(values)[0])
    assert shape._kurtosis_score(kurtosis, 60) == pytest.approx(stats.kurtosistest(values)[0])


def test_a_perfect_fit_has_no_residuals_to_check():
    diagnosis = sl.fit("I(2 * z) ~ z", DATA).diagnose()
    assert not diagnosis.findings
    assert "not checked" in diagnosis.notes[-1]


def test_printing_shows_the_advice_and_its_formula():
    shown = " ".join(repr(sl.fit("bent ~ twin", DATA).diagnose()).split())
    assert "Add curvature in twin, with I(twin^2). Try: bent ~ twin + I(twin^2)" in shown
    assert "Nothing to act on" in repr(sl.fit("clean ~ z", DATA).diagnose())


@pytest.mark.parametrize(
    ("response", "family", "check"),
    [("bent", "binomial", "curvature"), ("inflated", "negbin", "excess zeros")],
)
def test_a_frequency_table_has_the_faults_of_its_individuals(response, family, check):
    rng = np.random.default_rng(0)
    x = rng.integers(8, size=600)
    rows = pd.DataFrame({"x": x}).assign(
        bent=rng.binomial(1, expit(0.2 * (x - 3) ** 2 - 1)),
        inflated=rng.poisson(2.5 * np.exp(0.1 * x)) * (rng.random(len(x)) > 0.35),
    )
    cells = rows.groupby(["x", response]).size().rename("n").reset_index()
    counted, plain = (
        sl.fit(f"{response} ~ x", table, family, **options).diagnose()
        for table, options in ((cells, {"counts": "n"}), (rows, {}))
    )
    assert list(counted.tidy().check) == list(plain.tidy().check) == [check]
    assert counted.findings[0].message == plain.findings[0].message


def test_zeros_are_found_though_theta_has_followed_them():
    rng = np.random.default_rng(0)
    x = rng.normal(size=240)
    y = rng.poisson(2.5 * np.exp(0.4 * x)) * (rng.random(240) > 0.35)
    assert checks_failed("y ~ x", pd.DataFrame({"x": x, "y": y}), family="negbin") == {
        "excess zeros"
    }
