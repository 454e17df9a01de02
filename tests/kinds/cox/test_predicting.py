import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.core.kind import kind_of
from shortlist.kinds.cox import baseline, pooling, predicting
from shortlist.options import PredictOptions

FORMULA = "Surv(time, dead) ~ x + f + strata(ward)"


def large_cohort(rows):
    rng = np.random.default_rng(0)
    x, ward = rng.normal(size=rows), rng.integers(2, size=rows)
    event, censored = rng.exponential(np.exp(-x - ward)), rng.exponential(2, rows)
    times = {"time": np.minimum(event, censored), "dead": event < censored}
    return pd.DataFrame({"x": x, "ward": ward, **times})


def test_without_a_horizon_the_average_row_has_a_hazard_of_one(patients):
    model = sl.fit(FORMULA, patients)
    ratios = model.predict(patients[["x", "f"]]).estimate
    assert np.log(ratios).mean() == pytest.approx(0, abs=1e-12)
    raised = model.predict(patients.assign(x=patients.x + 1)).estimate
    assert (raised / ratios).to_numpy() == pytest.approx(model.tidy(exponentiate=True).estimate[0])


@pytest.mark.parametrize(
    ("formula", "change", "options", "words"),
    [
        (FORMULA, {}, {"horizon": 1826}, "beyond the longest follow-up"),
        (FORMULA, {}, {"horizon": -1}, "horizon"),
        (FORMULA, {"ward": "north"}, {"horizon": 9}, '"north", in row 1'),
        (FORMULA, {}, {"interval": "prediction"}, "no prediction interval"),
        ("Surv(time, dead) ~ x + strata(pair)", {}, {"horizon": 9}, "no baseline"),
    ],
)
def test_what_cannot_be_predicted_is_refused(patients, formula, change, options, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(formula, patients).predict(patients.assign(**change), **options)


def test_a_large_baseline_is_thinned_with_next_to_no_error(monkeypatch):
    formula, table = "Surv(time, dead) ~ x + strata(ward)", large_cohort(20_000)
    horizons = np.quantile(table.time, [0.001, 0.05, 0.5, 0.95, 0.999])

    def risks():
        model = sl.fit(formula, table)
        found = [model.predict(table.head(20), "confidence", horizon=time) for time in horizons]
        return len(model.fit.predictor.log_hazard.times), pd.concat(found)

    knots, thinned = risks()
    monkeypatch.setattr(predicting, "HAZARD_KNOTS", 20_000)
    every, exact = risks()
    assert knots <= baseline.HAZARD_KNOTS + 2 < every == table.dead.sum()
    assert (
        (thinned.estimate - exact.estimate).abs() <= 0.05 * (exact.conf_high - exact.conf_low)
    ).all()


def test_other_coefficients_move_the_baseline_too(patients, monkeypatch):
    monkeypatch.setattr(pooling, "LEAST_POOL", 1)
    fit, options = sl.fit(FORMULA, patients).fit, PredictOptions(12)
    moved, data = fit.solution + 0.001, fit.design.data
    refitted = kind_of(fit.design).predictor(fit.design, moved).with_options(options).predict(data)
    assert fit.predictor.with_options(options).at(moved).predict(data) == pytest.approx(
        refitted, rel=1e-5
    )


def test_a_clustered_risk_has_the_error_that_the_jackknife_gives():
    table, formula = large_cohort(1200), "Surv(time, dead) ~ x"
    site = np.arange(1200) % 40
    table = table.assign(
        site=site, time=table.time * np.exp(np.random.default_rng(1).normal(size=40))[site]
    )
    new = pd.DataFrame({"x": [1.0]})

    def log_hazards(rows, **options):
        risks = sl.fit(formula, rows, **options).predict(new, "confidence", horizon=0.3)
        return np.log(-np.log1p(-risks.iloc[0]))

    jackknifed = np.std([log_hazards(table[site != left]).estimate for left in range(40)]) * 39**0.5
    robust, plain = (np.ptp(log_hazards(table, **own)) / 4 for own in ({"cluster": "site"}, {}))
    assert robust == pytest.approx(jackknifed, rel=0.12)
    assert plain < 0.6 * jackknifed


def test_the_equation_gives_the_risk(patients):
    model = sl.fit("Surv(time, dead) ~ x + z", patients)
    eta, ratio, _, hazards = model.equation().replace("−", "-").replace("×", "*").split("\n\n")
    names = {"x": patients.x, "z": patients.z, "exp": np.exp}
    names["η"] = eval(f"({eta.partition('=')[2]})", names)
    time, hazard = hazards.splitlines()[0].removeprefix("H(").split(") = ")
    risks = -np.expm1(-float(hazard) * eval(ratio.partition("=")[2], names))
    assert model.predict(horizon=float(time)).estimate.to_numpy() == pytest.approx(risks, rel=1e-3)


def test_imputation_is_offered_the_event_and_the_cumulative_hazard():
    table = pd.DataFrame({"time": [1, 2, 2, 3], "dead": [1, 0, 1, 1]})
    design = sl.fit("Surv(time, dead) ~ 1", table).design
    hazards = [1 / 4, 7 / 12, 7 / 12, 19 / 12]
    assert kind_of(design).stand_ins(design.response) == pytest.approx(np.c_[table.dead, hazards])


def test_recurring_events_are_counted_and_not_called_survival():
    spells = {"start": [0, 2, 4, 0, 3, 0], "stop": [2, 4, 6, 3, 6, 6], "ill": [1, 1, 0, 1, 0, 0]}
    table = pd.DataFrame(spells).assign(subject=[1, 1, 1, 2, 2, 3], site=[1, 2, 3, 1, 2, 3])

    def shown(cluster):
        blocks = sl.fit("Surv(start, stop, ill) ~ 1", table, cluster=cluster).summary().blocks
        return next(block for block in blocks if getattr(block, "name", "") == "survival").frame

    assert shown("subject")["mean"].to_numpy() == pytest.approx(np.array([0, 1, 2, 3, 3, 3]) / 3)
    assert "survival" in shown("site")


def test_a_cluster_in_the_formula_points_to_the_option(patients):
    with pytest.raises(sl.ShortlistError, match='option cluster="site"'):
        sl.fit("Surv(time, dead) ~ x + cluster(site)", patients)


def test_a_horizon_that_the_rows_do_not_reach_gives_no_risk(patients):
    short = patients[(patients.ward == patients.ward[0]) | (patients.time < 10)]
    others = short.ward != patients.ward[0]
    for model in (sl.fit(FORMULA, short), sl.search(FORMULA, short).average()):
        assert "first event was at time 1," in model.predict(horizon=0.5).attrs["notes"][0]
        assert model.predict(short, horizon=5).notna().all(axis=None)
        for rows in (None, short):
            late = model.predict(rows, "confidence", horizon=12)
            assert late.isna().eq(others, axis=0).all(axis=None)
            assert f"unknown for {others.sum()} rows" in late.attrs["notes"][0]
    assert "last known" in sl.fit(FORMULA, short).contrasts("f", horizon=12).attrs["notes"][-1]


@pytest.mark.parametrize("response", ["Surv(time, dead)", "first"])
def test_a_variable_that_was_matched_on_is_explained(patients, response):
    model = sl.fit(f"{response} ~ x + I(pair^2) + strata(pair)", patients)
    assert any("matched on" in note for note in model.notes)
