"""Each kind of study leads with its own question."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import shortlist as sl
from shortlist.reports.content import Gap, Picture
from tests.reports.reading import blocks, code, prose, shown

LABELS = {"low": "Low birth weight", "age": "Age (years)", "smoke": "Smoking"}


def cohort(seed=0, n=300):
    rng = np.random.default_rng(seed)
    age, site = rng.normal(25, 5, n).round(), rng.choice(["north", "south", "west"], n)
    smoke = rng.logistic(size=n) < (age - 25) / 4
    low = rng.logistic(size=n) < smoke + (age - 28) / 6
    mass = 3000 - 300 * smoke * (site == "west") + rng.normal(0, 200, n)
    table = {"low": 1 * low, "smoke": np.where(smoke, "yes", "no"), "age": age, "site": site}
    return pd.DataFrame({**table, "mass": mass, "noise": rng.normal(size=n)})


def titles(report):
    assert not blocks(report, kind=Gap)
    return [section.title for section in report.content.sections]


def test_a_planned_model_leads_with_its_anova_means_and_contrasts():
    model = sl.fit("mass ~ smoke * site", cohort())
    report = sl.report(model, labels=LABELS)
    assert titles(report)[1] == "Tests, means and contrasts" and "models" not in report.tables
    assert_frame_equal(report.tables["anova"], model.anova())
    assert_frame_equal(report.tables["contrasts_smoke"], model.contrasts("smoke", by="site"))
    assert [row["Term"] for row in shown(report, "anova")] == ["Smoking", "site", "Smoking × site"]
    assert "Smoking has a clear effect (p < 0.001). It depends on site" in prose(report, 1)
    again = sl.report("mass ~ smoke * site", cohort(), planned=True, labels=LABELS)
    assert prose(again, 1) == prose(report, 1)


def test_an_exposure_gets_its_subjects_and_its_crude_and_adjusted_effects():
    data = cohort()
    report = sl.report("low ~ smoke + age + noise", data, exposure="smoke", labels=LABELS)
    assert titles(report)[1:3] == ["The subjects, by Smoking", "The effect of Smoking"]
    assert report.models.table().terms.str.contains("smoke").all()
    found = report.tables["exposure"].set_index(["measure", "model"]).estimate
    plain = data.groupby("smoke").low.mean()
    peer = smf.glm("low ~ smoke + age + noise", data, family=sm.families.Binomial()).fit()
    risks = {level: peer.predict(data.assign(smoke=level)).mean() for level in ("no", "yes")}
    for model, own in (("crude", plain), ("adjusted", risks)):
        assert found["risk ratio", model] == pytest.approx(own["yes"] / own["no"])
        assert found["risk difference", model] == pytest.approx(own["yes"] - own["no"])
    assert found["odds ratio", "adjusted"] == pytest.approx(np.exp(peer.params.iloc[1]))
    subjects = report.tables["subjects"].set_index(["variable", "group"])
    assert_allclose(subjects["median"]["age"], data.groupby("smoke").age.median())
    assert_allclose(subjects.percent["low"], 100 * plain)
    assert prose(report, 1).startswith("Adjusted for Age and noise, Smoking has a clear effect")
    assert f"there were {data.low.sum()} events" in prose(report, len(titles(report)))


def test_an_exposure_without_an_effect_is_stated_all_the_same():
    report = sl.report("mass ~ noise + site", cohort(), exposure="noise", planned=True)
    assert titles(report) and len(set(report.tables["subjects"].group)) == 3
    assert "noise shows no clear effect" in prose(report, 1) and "interval" in prose(report, 1)


def test_hypotheses_lead_with_their_ranking_and_each_has_its_own_effects():
    hypotheses = {"habit": "low ~ smoke", "both": "low ~ smoke + age", "place": "low ~ site"}
    report = sl.report(hypotheses, cohort(), folds=3)
    assert titles(report)[1:3] == ["The hypotheses", "Each hypothesis's own effects"]
    assert list(report.tables["models"].model) == ["both", "habit", "place"]
    alone = sl.fit("low ~ smoke", cohort()).tidy(exponentiate=True).estimate[1]
    assert report.tables["variable_effects_2"].estimate[0] == pytest.approx(alone)
    scope = {"data": cohort()}
    exec(code(report, len(titles(report)))[0], scope)
    assert scope["report"].render("json") == report.render("json")


def test_a_test_table_leads_with_discrimination_calibration_and_net_benefit():
    models, test = sl.search("low ~ smoke + age + noise", cohort()), cohort(1)
    report = sl.report(models, test=test.drop(columns="noise"), folds=3, replicates=5)
    assert titles(report)[1] == "Performance on the test table"
    assert_frame_equal(
        report.tables["test_performance"], sl.cross_validate(models, test=test).tidy()
    )
    assert [each.kind for each in blocks(report, 2, Picture)] == ["roc", "calibration", "decision"]
    assert prose(report, 1).startswith("In the test table, the AUC")
    with pytest.raises(sl.ShortlistError, match="age"):
        sl.report(models, test=test.drop(columns="age"))


def test_a_shrunken_model_is_reported_without_intervals():
    report = sl.report(sl.shrink("mass ~ smoke * site + age", cohort()), folds=3)
    assert (
        "The shrunken model" in titles(report) and "conf_low" not in report.tables["coefficients"]
    )
    assert "Tibshirani R (1996)" in prose(report)


def test_one_predictor_needs_no_lasso_and_few_figures():
    report = sl.report("mass ~ smoke", cohort(), replicates=10)
    assert (
        titles(report) and "lasso" not in prose(report) and len(blocks(report, kind=Picture)) == 2
    )


def test_each_citation_has_its_reference_and_a_column_cites_nothing():
    report = sl.report(
        "low ~ ridge + age", cohort().rename(columns={"site": "ridge"}), replicates=5
    )
    paragraph, references = blocks(report, 10)[:2]
    years = re.findall(r" (\d{4})[;)]", paragraph)
    assert sorted(years) == sorted(re.search(r"\((\d{4})\)", each)[1] for each in references.lines)
    assert "Hurvich & Tsai 1989" in paragraph and "Hoerl" not in paragraph


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda d: sl.report(sl.fit("mass ~ age", d), family="gamma"), "Leave out family"),
        (lambda d: sl.report("mass ~ age", d, planned=True, keep="age"), "Leave out keep"),
        (lambda d: sl.report(["mass ~ age", "mass ~ 1"], d, max_terms=1), "not searched"),
        (lambda d: sl.report("mass ~ age", d, exposure="smoke"), "no variable of the model"),
        (lambda d: sl.report("mass ~ age", d, labels=["Age"]), "labels must map"),
        (lambda d: sl.report("mass ~ age"), "needs data"),
        (lambda d: sl.report(sl.fit("mass ~ age", d).diagnose()), "takes the result of fit"),
    ],
)
def test_a_request_that_makes_no_sense_names_its_cause(call, cause):
    with pytest.raises(sl.ShortlistError, match=cause):
        call(cohort())


def test_gains_are_in_the_units_of_the_error_beside_them():
    validated = sl.cross_validate(sl.fit("mass ~ smoke * site", cohort()), jobs=1)
    rmse = validated.tidy().set_index("metric").loc["rmse"]
    said = re.search(r"its gain in RMSE is ([\d.]+)", validated.verdict())[1]
    assert abs(float(said) - (rmse.null - rmse.estimate)) <= 0.5
    assert "Paired differences in RMSE" in str(validated)


def test_no_ratio_is_given_for_a_curve_or_where_it_is_zero():
    formula, table = "low ~ smoke * ns(age, 2) + noise", cohort()
    tables = sl.report(formula, table, planned=True, folds=3, jobs=1).tables
    assert list(tables["ratios"].term) == ["noise"]
    assert list(tables["standardised"].term) == ["smoke[yes]", "noise"]  # at the curve's mean
    both = sl.compare({"bent": formula, "auc": "low ~ smoke"}, table, jobs=1).summary()
    own = next(each for each in both.tables if each.name == "hypotheses")
    assert dict(own.frame[["model", "term"]].to_numpy()) == {"bent": "noise", "auc": "smoke[yes]"}
    assert '"auc"' in own.shown_frame and len(own.frame) == 2


def test_values_and_steps_have_their_units():
    table = cohort().assign(dose=lambda rows: 1 + rows.index % 2, day=lambda rows: rows.index % 5)
    table["mass"] += 100 * table.day * table.dose
    labels = {"dose": "dose (mg)", "day": "time (days)"}
    report = sl.report(sl.fit("mass ~ day * factor(dose)", table), labels=labels, jobs=1)
    for words in ("For each day more", "where dose is 1 mg", "For 2 against 1 mg", "is 1 day;"):
        assert words in prose(report, 1)
    assert "reference: 1 for dose" in prose(report)
    assert not any("does not vary" in picture.caption for picture in blocks(report, kind=Picture))


def test_a_clear_exposure_whose_interval_holds_no_effect_is_explained():
    table = cohort()
    table["y"] = (table.smoke == "yes") * (table.age - table.age.mean()) + table.noise
    report = sl.report("y ~ smoke * age", table, planned=True, exposure="smoke", jobs=1)
    first = blocks(report, 1)[0]
    assert "has a clear effect" in first and "The test covers all of its coefficients" in first


def test_an_exposure_in_one_part_of_two_says_so():
    table = cohort().assign(visits=lambda rows: rows.low * (1 + rows.index % 4))
    options = {"family": "hurdle_poisson", "planned": True, "exposure": "smoke", "jobs": 1}
    assert "count part alone" in prose(sl.report("visits ~ smoke | age", table, **options), 1)


def test_late_entry_costs_a_report_only_its_validation():
    table = cohort().assign(stop=lambda rows: rows.age + 5 * np.exp(rows.noise))
    formula, options = "Surv(age, stop, low) ~ smoke + site", {"horizon": 35, "jobs": 1}
    searched = sl.report(formula, table, replicates=20, folds=3, **options)
    assert [note.split(":")[0] for note in searched.notes if "could not" in note] == [
        "Performance on unseen rows"
    ]
    planned = sl.report(formula, table, planned=True, exposure="smoke", **options)
    assert "risk ratio" in prose(planned, 1) and not blocks(planned, kind=Gap)
