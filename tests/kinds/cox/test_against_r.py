import numpy as np
import pytest

import shortlist as sl
from shortlist.kinds.cox import pooling
from tests.kinds.cox.definitions import R

HORIZON = R["horizon"]
EACH_MODEL = pytest.mark.parametrize(
    "case", R["models"], ids=lambda case: f"{case['formula']} {case['options'] or ''}"
)


def close(expected, rel=1e-6):
    return pytest.approx(np.array(expected), rel=rel, abs=1e-8)


def assert_coefficients(model, case):
    table = model.tidy()
    assert table.estimate.to_numpy() == close(case["estimate"])
    assert table.std_error.to_numpy() == close(case["std_error"])


@EACH_MODEL
def test_a_fit_is_coxphs(patients, case):
    model = sl.fit(case["formula"], patients, **case["options"] or {})
    glance = model.glance().iloc[0]
    assert_coefficients(model, case)
    assert glance.loglik == close(case["loglik"])
    assert glance.null_deviance == close(-2 * case["null_loglik"])
    assert glance.concordance == close(case["concordance"])
    assert model.residuals("martingale").to_numpy() == close(case["martingale"])
    assert model.residuals().to_numpy() == close(case["deviance"])
    assert model.proportional_hazards().statistic.to_numpy() == close(case["zph"])
    moves = model.uncertainty.scores() @ model.uncertainty.covariance
    assert moves == close(case["dfbeta"])


@EACH_MODEL
def test_risks_are_survfits(patients, case, monkeypatch):
    def risks():
        model = sl.fit(case["formula"], patients, **case["options"] or {})
        return model.predict(patients.head(5), "confidence", horizon=HORIZON).to_numpy().T

    right, pooled = [case["risk"], case["risk_low"], case["risk_high"]], risks()
    assert close(case["risk"]) == pooled[0]
    assert close(right, 5e-3) == pooled
    monkeypatch.setattr(pooling, "LEAST_POOL", 1)  # which is all that sets the intervals apart
    assert close(right) == risks()


def test_counts_are_repeated_rows(patients):
    model = sl.fit("Surv(time, dead) ~ x + f", patients, counts="w")
    assert_coefficients(model, R["counted"])
    assert model.glance().events[0] == patients.w @ patients.dead


def test_a_survey_is_svycoxphs(patients):
    plan = {"sampling_weights": "share", "sampling_strata": "region", "cluster": "site"}
    assert_coefficients(sl.fit("Surv(time, dead) ~ x + f", patients, **plan), R["surveyed"])


def test_clusters_get_coxphs_errors_when_asked(patients):
    model = sl.fit("Surv(entry, time, dead) ~ x + f", patients, cluster="site", robust=False)
    assert_coefficients(model, R["clustered"])
    table = model.tidy()
    assert table.conf_high.to_numpy() == close(table.estimate + 1.959964 * table.std_error)
    two = sl.fit("Surv(time, dead) ~ x + f", patients, cluster="ward", robust=False)
    assert two.anova().p_value.isna().tolist() == [False, True]


@pytest.mark.parametrize("case", R["matched"], ids=lambda case: case["formula"])
def test_matched_sets_are_clogits(patients, case):
    model = sl.fit(case["formula"], patients)
    assert_coefficients(model, case)
    assert model.glance().loglik[0] == close(case["loglik"])


def test_a_search_is_dredges(patients):
    models, right = sl.search("Surv(time, dead) ~ x + z + f", patients), R["search"]
    assert models.table().aicc.to_numpy() == close(right["aicc"])
    averaged = [right["averaged"][name] for name in ("x", "z", "fb", "fc")]
    assert models.average().tidy().estimate.to_numpy() == close(averaged, 1e-5)
    risks = models.average().predict(patients.head(5), horizon=HORIZON)
    assert risks.estimate.to_numpy() == close(right["risk"], 1e-4)


def test_the_life_table_is_survfits(patients):
    table, right = sl.fit("Surv(entry, time, dead) ~ 1", patients).kaplan_meier(), R["kaplan_meier"]
    assert table.time.tolist() == right["time"]
    assert table.survival.to_numpy() == close(right["surv"])
    for ours, theirs in ("conf_low", "lower"), ("conf_high", "upper"):
        assert table[ours].to_numpy()[:-1] == close(right[theirs][:-1])
