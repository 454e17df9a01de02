import numpy as np
import pytest

import shortlist as sl

FORMULA = "Surv(time, dead) ~ x"


@pytest.mark.parametrize(
    ("labels", "response", "options"),
    [
        ((1, 2), "dead", {}),
        ((False, True), "dead", {}),
        (("living", "Dead"), "dead", {}),
        (("no", "yes"), "dead", {}),
        (("censored", "relapse"), "dead", {}),
        (("well", "ill"), "dead", {"event": "ill"}),
        ((1, 0), "dead", {"event": 0}),
        ((7, 3), "dead == 3", {}),
    ],
)
def test_every_coding_of_the_status_gives_one_fit(patients, labels, response, options):
    recoded = patients.assign(dead=np.array(labels)[patients.dead])
    model = sl.fit(f"Surv(time, {response}) ~ x", recoded, **options)
    assert model.tidy().equals(sl.fit(FORMULA, patients).tidy())


def changed(column, row, value):
    return lambda d: d.assign(**{column: (1.0 * d[column]).where(d.index != row, value)})


@pytest.mark.parametrize(
    ("formula", "change", "options", "words"),
    [
        (FORMULA, changed("time", 4, -1), {}, "time is -1 in row 5"),
        (FORMULA, changed("time", 4, np.inf), {}, "row 5"),
        (FORMULA, changed("dead", 4, 2), {}, "3 values.*dead == 2"),
        (FORMULA, lambda d: d.assign(dead=0), {}, "no events"),
        (FORMULA, lambda d: d.assign(dead=d.dead + 1), {"subset": "dead == 1"}, "no events"),
        (FORMULA, lambda d: d.assign(dead=d.ward), {}, "does not say what the event is"),
        (
            "Surv(time, censored) ~ x",
            lambda d: d.assign(censored=np.where(d.dead, "no", "yes")),
            {},
            "does not say what the event is",
        ),
        ("Surv(time, dead) ~ x * strata(site)", None, {}, r"factor\(site\) here"),
        (FORMULA, None, {"family": "poisson"}, "no other family"),
        ("time ~ x", None, {"family": "cox"}, r"Surv\(time, status\)"),
        ("Surv(entry, time, dead) ~ x", changed("entry", 6, 999), {}, "not after.*row 7"),
        ("Surv(time, dead) ~ x + (1 | site)", None, {}, "cluster"),
        ("z ~ x + strata(pair)", None, {}, "cases and controls"),
        ("case ~ x + strata(case)", None, {}, "case"),
        ("case ~ x + strata(pair)", None, {"sampling_weights": "share"}, "only whole sets"),
    ],
)
def test_refusals_name_their_cause(patients, formula, change, options, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(formula, change(patients) if change else patients, **options)


def test_times_tie_despite_rounding(patients):
    worked_out = patients.assign(time=(patients.time / 10 + patients.z) - patients.z)
    assert worked_out.time.nunique() > patients.time.nunique()
    fits = (sl.fit(FORMULA, table).tidy().estimate[0] for table in (patients, worked_out))
    assert next(fits) == pytest.approx(next(fits), rel=1e-10)


def test_a_logistic_fit_with_a_factor_for_matched_sets_is_pointed_to_strata(patients):
    def pointed(formula):
        return any("strata(pair)" in note for note in sl.fit(formula, patients).notes)

    assert pointed("first ~ x + factor(pair)")
    assert not pointed("first ~ x + pair")
    assert "strata" not in str(sl.fit("case ~ x + f", patients))


def test_models_in_other_strata_are_not_compared(patients):
    plain, stratified = "Surv(time, dead) ~ x", "Surv(time, dead) ~ x + z + strata(ward)"
    with pytest.raises(sl.ShortlistError, match="strata"):
        sl.compare([plain, stratified], patients)
    with pytest.raises(sl.ShortlistError, match="strata"):
        sl.anova(sl.fit(plain, patients), sl.fit(stratified, patients))
