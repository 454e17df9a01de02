import numpy as np
import pytest

import shortlist as sl
from shortlist.kinds.cox.concordance import concordance
from tests.kinds.cox.definitions import R, harrell, loss
from tests.kinds.cox.test_predicting import large_cohort


@pytest.mark.parametrize("case", R["models"][:4], ids=lambda case: case["formula"])
def test_the_error_of_concordance_is_rs(patients, case):
    fit = sl.fit(case["formula"], patients).fit
    influence = concordance(fit.sets, fit.eta)[1]
    assert np.linalg.norm(influence) == pytest.approx(case["concordance_error"])


def test_a_test_table_is_scored_within_its_own_strata(patients):
    formula, test = "Surv(entry, time, dead) ~ x + f + strata(ward)", patients.iloc[1::2]
    model = sl.fit(formula, patients.iloc[::2])
    found = sl.cross_validate(model, test=test).tidy().set_index("metric").estimate
    sets, eta = sl.fit(formula, test).fit.sets, np.log(model.predict(test).estimate.to_numpy())
    assert found["concordance"] == pytest.approx(harrell(sets, eta))
    assert found["deviance"] == pytest.approx(2 * loss(sets, eta) / len(test))


def test_censoring_does_not_bias_the_measures_at_a_horizon():
    table, horizon = large_cohort(12_000), 0.6
    model, test = sl.fit("Surv(time, dead) ~ x + ward", table.head(2000)), table.tail(10_000)
    rng = np.random.default_rng(1)
    truth = test.assign(time=rng.exponential(np.exp(-test.x - test.ward)), dead=True)
    cut = rng.exponential(0.7, len(test))
    censored = truth.assign(time=np.minimum(truth.time, cut), dead=truth.time < cut)
    known, found = (
        sl.cross_validate(model, test=rows, horizon=horizon).tidy().set_index("metric")
        for rows in (truth, censored)
    )
    risks = model.predict(test, horizon=horizon).estimate
    assert known.estimate["brier"] == pytest.approx((((truth.time <= horizon) - risks) ** 2).mean())
    for metric in ("brier", "auc", "calibration_slope", "calibration_intercept"):
        assert abs(found.estimate[metric] - known.estimate[metric]) < 2 * found.std_error[metric]


def test_follow_up_that_ends_at_the_horizon_counts_as_reaching_it(patients):
    model = sl.fit("Surv(time, dead) ~ x", patients)
    ended = patients.assign(
        time=patients.time.clip(upper=12), dead=patients.dead * (patients.time <= 12)
    )
    whole, cut = (
        sl.cross_validate(model, test=rows, horizon=12).tidy().set_index("metric").estimate["brier"]
        for rows in (patients, ended)
    )
    assert cut == pytest.approx(whole)


def test_a_site_that_is_not_followed_to_the_horizon_has_no_measures(patients):
    model, ends = sl.fit("Surv(time, dead) ~ x", patients), patients.groupby("site").time.max()
    sites = sl.cross_validate(model, horizon=30, by="site", folds=3).by_site()
    assert sites.query("metric == 'brier'").estimate.isna().tolist() == (ends < 30).tolist()
    assert (ends < 30).any()


@pytest.mark.parametrize(
    ("formula", "horizon", "words"),
    [
        ("Surv(entry, time, dead) ~ x", 12, "later starts"),
        ("Surv(time, dead) ~ x", 0.5, "the first is at 1"),
        ("Surv(time, dead) ~ x + strata(pair)", 12, "no baseline"),
    ],
)
def test_a_horizon_that_cannot_be_validated_is_refused(patients, formula, horizon, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.cross_validate(sl.fit(formula, patients), horizon=horizon)


def test_a_matched_set_drawn_twice_is_two_sets(patients):
    design = sl.fit("first ~ x + strata(pair)", patients).design
    once, twice = (design.reader.fit(design.take(np.tile(np.arange(120), k))) for k in (1, 2))
    assert twice.loglik == pytest.approx(2 * once.loglik)


@pytest.mark.parametrize("censored", [0, 3])
def test_folds_need_no_censored_rows(patients, censored):
    table = patients.assign(dead=1 * (patients.index >= censored))
    model = sl.shrink("Surv(time, dead) ~ x + z", table, n_penalties=10)
    found = sl.cross_validate(model, 5, horizon=12).tidy().set_index("metric").estimate
    assert 0.5 < found["concordance"] < 1
