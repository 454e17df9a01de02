import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn import metrics

import shortlist as sl
from tests.conftest import R
from tests.simulate import mixed_table


def test_delong_and_youden_equal_proc(table):
    smooth, tied = sl.roc(table.event, table.x), sl.roc(table.event, table.w)
    assert_allclose(tied.glance()[["conf_low", "auc", "conf_high"]].iloc[0], R["roc"]["interval"])
    assert smooth.test(tied).p_value[0] == pytest.approx(R["roc"]["p_value"])
    assert_allclose(
        smooth.glance()[["threshold", "specificity", "sensitivity"]].iloc[0], R["roc"]["youden"]
    )
    alarms, hits, _ = metrics.roc_curve(table.event, table.w, drop_intermediate=False)
    assert_allclose(tied.tidy()[["specificity", "sensitivity"]].T, [1 - alarms, hits])


def test_a_higher_score_always_means_the_event(table):
    forward, backward = (sl.roc(table.event, sign * table.x).glance().auc[0] for sign in (1, -1))
    assert backward == pytest.approx(1 - forward)
    assert backward < 0.5


def test_grouped_trials_equal_their_rows(table):
    rows = table.loc[table.index.repeat(table.trials)]
    rows["y"] = rows.groupby(level=0).cumcount() < rows.hits
    grouped, single = sl.fit("cbind(hits, trials - hits) ~ x + f", table), sl.fit("y ~ x + f", rows)
    assert_allclose(*(sl.roc(m, apparent=True).glance() for m in (grouped, single)), rtol=1e-6)


def test_a_search_is_judged_out_of_fold():
    table = mixed_table(0, 150, "binomial")
    models = sl.search("y ~ a + b + c + f", table)
    validated = sl.cross_validate(models)
    held, curve = validated.predictions(), sl.roc(models)
    pd.testing.assert_frame_equal(curve.glance(), sl.roc(validated).glance())
    assert curve.glance().auc[0] == pytest.approx(
        metrics.roc_auc_score(held.observed, held.estimate)
    )

    logits, ones, binomial = logit(held.estimate), np.ones(150), sm.families.Binomial()
    level = sm.GLM(held.observed, ones, binomial, offset=logits).fit(cov_type="HC0")
    line = sm.GLM(held.observed, np.column_stack([ones, logits]), binomial).fit(cov_type="HC0")
    expected = [[each.params.iloc[-1], each.bse.iloc[-1]] for each in (level, line)]
    fixed = sl.roc(held.observed, held.estimate).calibration()
    assert_allclose(fixed[["estimate", "std_error"]][:2], expected, rtol=5e-3)  # of n / (n − 1)
    assert_allclose(curve.calibration().estimate, fixed.estimate)
    assert (curve.calibration().std_error > fixed.std_error).all()
    bins = held.groupby(pd.qcut(held.estimate, 5), observed=True)[["estimate", "observed"]].mean()
    assert_allclose(curve.calibration_curve(5)[["predicted", "observed"]], bins)


def test_repeats_add_no_false_precision():
    model = sl.fit("y ~ a", mixed_table(0, 150, "binomial"))
    once, often = (
        sl.roc(sl.cross_validate(model, repeats=r)).glance().std_error[0] for r in (1, 6)
    )
    assert often == pytest.approx(once, rel=0.05)


def test_bad_input_is_refused(table):
    for arguments, words in (
        ((sl.fit("y ~ x", table),), "binary response"),
        ((table.event, table.x[:5]), "one length"),
        ((table.f, table.x), "3 labels"),
        ((table.z > 0, table.x), "one class"),
        ((table.event,), "scores"),
    ):
        with pytest.raises(sl.ShortlistError, match=words):
            sl.roc(*arguments)
    with pytest.raises(sl.ShortlistError, match="same rows"):
        sl.roc(table.event, table.x).test(sl.roc(table.flag, table.x))


def test_categories_keep_their_order(table):
    outcome = pd.Categorical(table.event.map({0: "good", 1: "bad"}), ["good", "bad"])
    grade = pd.cut(table.w, [0, 1, 2, 3, 4], labels=["none", "mild", "grave", "acute"])
    assert sl.roc(pd.Series(outcome), grade).glance().auc[0] == pytest.approx(
        R["roc"]["interval"][1]
    )
