"""What a prediction paper reports, against rms and pmsampsize."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn import metrics

import shortlist as sl
from shortlist.core.metrics import Measure
from shortlist.inference import calibration
from shortlist.inference.performance import ANY, SHARE, Estimate

R = json.loads((Path(__file__).parents[1] / "reference" / "validation.json").read_text())
PATIENTS = pd.DataFrame(R["data"])


@pytest.mark.parametrize("cells", [calibration.CELLS, 200])
def test_calibration_of_given_risks_equals_rms(cells, monkeypatch):
    monkeypatch.setattr(calibration, "CELLS", cells)
    tolerance = 1e-5 if cells > len(PATIENTS) else 1e-3
    curve = sl.roc(PATIENTS.y, PATIENTS.risk)
    expected = R["intercept"], R["outside"]["Slope"], PATIENTS.y.sum() / PATIENTS.risk.sum()
    assert_allclose(curve.calibration().estimate, expected, rtol=tolerance)
    smooth = curve.calibration_curve(smooth=True).iloc[R["smooth"]["places"]]
    assert_allclose(logit(smooth.observed), R["smooth"]["logit"], atol=2 * tolerance)
    errors = (logit(smooth.conf_high) - logit(smooth.observed)) / 1.959964
    assert_allclose(errors, R["smooth"]["error"], rtol=tolerance + 1e-3)


def test_the_correction_for_optimism_equals_rms():
    drawn = sl.bootstrap(sl.fit("y ~ . - risk", PATIENTS), 400)
    found, expected = drawn.performance().set_index("metric"), R["corrected"]
    for name, value in {
        "auc": (1 + expected["Dxy"]) / 2,
        "calibration_slope": expected["Slope"],
        "brier": expected["B"],
    }.items():
        assert found.estimate[name] == pytest.approx(value, abs=3.3 * found.std_error[name] / 20)
    assert_allclose(
        found.apparent[["calibration_intercept", "calibration_slope"]], [0, 1], atol=1e-6
    )


@pytest.mark.parametrize("case", R["sizes"])
def test_least_sample_sizes_equal_pmsampsize(case):
    given = dict(case["arguments"])
    kind = given.pop("type")
    if kind == "s":
        given["events_per_row"] = given.pop("rate") * given.pop("meanfup")
        del given["timepoint"]
    names = {"csrsquared": "r2", "rsquared": "r2", "cstatistic": "auc", "intercept": "mean"}
    rows = sl.sample_size(**{names.get(name, name): value for name, value in given.items()}).rows
    shared = 2 if kind == "s" else 3
    # pmsampsize simulates the R² of an AUC, and rounds a count of events for the greatest R².
    tolerance = 0.01 if "cstatistic" in given else 0.002
    expected = [*case["rows"][:shared], case["rows"][-1]]
    assert_allclose([*rows[:shared], rows.iloc[-1]], expected, rtol=tolerance)


def test_a_sample_size_is_refused_for_what_cannot_be():
    for options, words in (
        ({"r2": 0.7, "prevalence": 0.1}, "under 0.478"),
        ({"auc": 0.8}, "prevalence too"),
        ({"r2": 0.2, "auc": 0.8}, "exactly one"),
        ({"r2": 0.2, "mean": 3}, "sd must be"),
        ({"r2": 0.2, "prevalence": 0.3, "sd": 1}, "one kind"),
    ):
        with pytest.raises(sl.ShortlistError, match=words):
            sl.sample_size(10, **options)


def test_a_validation_asks_for_the_rows_that_its_own_skill_needs():
    table = PATIENTS.assign(hint=PATIENTS.y + PATIENTS.X3)
    validated = sl.cross_validate(sl.fit("y ~ X1 + X2 + hint", table))
    loss = validated.tidy().iloc[0]
    r2 = 1 - np.exp(2 * (loss.estimate - loss.null))
    expected = sl.sample_size(3, r2=r2, prevalence=PATIENTS.y.mean())
    pd.testing.assert_frame_equal(validated.sample_size(), expected)
    assert f"at least {expected.rows.max()} rows, so the 300 here are too few" in " ".join(
        str(validated).split()
    )


def test_predictive_values_and_net_benefit_follow_their_definitions():
    validated = sl.cross_validate(sl.fit("y ~ X1 + X2", PATIENTS), threshold=0.3)
    y, chances = PATIENTS.y, validated.predictions().estimate
    found, called = validated.tidy().set_index("metric").estimate, chances >= 0.3
    assert (found.ppv, found.npv) == pytest.approx((y[called].mean(), 1 - y[~called].mean()))
    assert_allclose(validated.confusion().iloc[:, 1:], metrics.confusion_matrix(y, called))
    for row in sl.roc(validated).net_benefit([0.1, 0.3, chances.max()]).itertuples():
        gains = y - (1 - y) * row.threshold / (1 - row.threshold)
        expected = (gains * (chances >= row.threshold)).mean(), gains.mean()
        assert (row.net_benefit, row.treat_all) == pytest.approx(expected)


def test_each_site_is_scored_on_its_own_held_out_rows():
    table = PATIENTS.assign(site=np.resize(["a", "b", "c"], 300))
    for validated in (
        sl.cross_validate(sl.fit("y ~ X1", table), by="site"),
        sl.cross_validate(sl.fit("y ~ X1", table, cluster="site")),
        sl.cross_validate(sl.fit("y ~ X1", PATIENTS), test=table, by="site"),
    ):
        rows = validated.predictions().groupby(table.site)
        expected = [metrics.roc_auc_score(own.observed, own.estimate) for _, own in rows]
        assert_allclose(validated.by_site().query("metric == 'auc'").estimate, expected)
        assert "Performance by site" in str(validated)
    assert validated.plot("sites").axes[0].has_data()


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        (lambda x: x / 2, "too extreme"),
        (lambda x: x - 1, "too high"),
        (lambda x: x + 0.6 * (x**2 - 1), "strays from the diagonal"),
        (lambda x: x, None),
    ],
)
def test_poor_calibration_is_said(truth, words):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 3000))
    own, other = (
        pd.DataFrame({"x": values, "y": rng.random(3000) < expit(link(values))})
        for values, link in zip(x, (lambda x: x, truth), strict=True)
    )
    model = sl.fit("y ~ x", other if words and "strays" in words else own)
    verdict = sl.cross_validate(model, test=other).verdict()
    assert words in verdict if words else "calibrat" not in verdict


def test_a_test_table_without_events_still_gets_honest_intervals():
    validated = sl.cross_validate(sl.fit("y ~ X1", PATIENTS), test=PATIENTS.query("y == 0")[:20])
    ratio = validated.tidy().set_index("metric").loc["observed_expected"]
    exact = -np.log(0.025) / validated.predictions().estimate.sum()
    assert ratio.estimate == 0 < exact < ratio.conf_high < 1.5 * exact
    assert "the log loss of the fixed model" in validated.verdict()


def test_validated_curves_are_paired_whatever_their_repeats():
    own, rival = (sl.fit(formula, PATIENTS) for formula in ("y ~ X1 + X2", "y ~ X3"))
    together = sl.cross_validate([own, rival]).differences("fixed model 2").set_index("metric")
    alone = sl.roc(own).test(sl.roc(rival)).iloc[0]
    assert alone.conf_low == pytest.approx(together.conf_low["auc"])
    repeated = sl.roc(sl.cross_validate(own, repeats=2)).test(sl.roc(rival)).iloc[0]
    assert repeated.std_error == pytest.approx(alone.std_error, rel=0.15)


def test_a_perfect_auc_on_ten_rows_is_uncertain():
    lows = [sl.roc(np.arange(n) >= n // 2, np.arange(n)).glance().conf_low[0] for n in (10, 200)]
    assert lows[0] < 0.7 < 0.9 < lows[1] < 1


@given(
    st.lists(st.floats(0, 1), min_size=2, max_size=12),
    st.sampled_from([ANY, SHARE, (0, np.inf), (-np.inf, 1)]),
    st.floats(-0.2, 0.2),
    st.booleans(),
)
def test_an_interval_holds_its_estimate_and_agrees_with_its_p_value(values, limits, bias, share):
    measure = (Measure.share if share else Measure.mean)(np.round(values, 3), np.ones(len(values)))
    estimate = Estimate(min(measure.estimate, 1), measure.influence, bias=bias, count=measure.count)
    low, high = estimate.interval(0.9, limits)
    assert limits[0] <= low <= estimate.value <= high <= limits[1]
    assert (estimate.p_value < 0.1) == (estimate.interval(0.9)[0] > 0)
