"""Validation, prediction, saving and the report, where gaps are imputed."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.reports.content import Gap
from tests.impute.test_chains import gapped
from tests.kinds.cases import CASES, table

DATA, FORMULA = gapped("a", "f"), "size ~ a + b + f"
FIRSTS = list({case.package: name for name, case in reversed(CASES.items())}.values())


@pytest.mark.parametrize("name", FIRSTS)
def test_every_kind_is_pooled_and_saved(name, tmp_path):
    case, path = CASES[name], tmp_path / "model.json"
    formula, asked = case.written(["a", "f"]), case.predicting
    model = sl.fit(formula, DATA, case.family, imputations=3, robust=False, **case.options)
    each = [
        sl.fit(formula, own, case.family, robust=False, **case.options)
        for own in model.imputations()
    ]
    estimates, errors = (np.array([m.tidy()[c] for m in each]) for c in ("estimate", "std_error"))
    assert_allclose(model.tidy().estimate, estimates.mean(axis=0), atol=1e-5)
    total = (errors**2).mean(axis=0) + 4 / 3 * estimates.var(axis=0, ddof=1)
    assert_allclose(model.tidy().std_error, np.sqrt(total), rtol=1e-4)
    model.save(path)
    ours, saved = (m.predict(DATA, "confidence", **asked) for m in (model, sl.load(path)))
    pd.testing.assert_frame_equal(ours, saved)
    assert ours.notna().all(axis=None)


def test_a_saved_model_does_not_grow_with_the_rows(tmp_path):
    sizes = []
    for rows in (200, 2000):
        sl.fit(FORMULA, gapped("a", "f", rows=rows), imputations=2).save(
            path := tmp_path / "m.json"
        )
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_without_gaps_nothing_changes_but_new_rows_may_have_them():
    plain, ready = (sl.search(FORMULA, table(), incomplete=how) for how in ("drop", "impute"))
    pd.testing.assert_frame_equal(plain.table(), ready.table())
    pd.testing.assert_frame_equal(plain.tidy(), ready.tidy()[plain.tidy().columns])
    assert ready.predict(DATA).estimate.notna().all()


def test_a_row_is_completed_by_its_own_predictors_alone():
    data = DATA.assign(b=table().a + table().b / 5)
    model = sl.fit(FORMULA, data, incomplete="impute")
    whole, lacking = model.predict(data, "confidence"), data.a.isna()
    assert_allclose(model.predict(data.assign(size=0)[::-7], "confidence"), whole[::-7])
    assert_allclose(model.predict().estimate, whole.estimate)
    known = model.predict(data.assign(a=table().a), "confidence")
    assert abs(whole.estimate - known.estimate)[lacking].mean() < 0.15
    widths = [(each.conf_high - each.conf_low)[lacking].mean() for each in (whole, known)]
    assert widths[0] > widths[1]
    with pytest.raises(sl.ShortlistError, match='no column "a"'):
        model.predict(data.drop(columns="a"))


def test_no_held_out_response_reaches_its_own_prediction():
    folds, held = np.arange(120) % 3, np.arange(120) % 3 == 0

    def predictions(data):
        procedures = {
            "search": sl.search(FORMULA, data, imputations=3),
            "lasso": sl.shrink(FORMULA, data, imputations=3, folds=2, n_penalties=10),
        }
        found = sl.cross_validate(procedures, folds).predictions()
        return found.loc[np.flatnonzero(held)].drop(columns="observed")

    changed = DATA.assign(size=DATA["size"].mask(held, -DATA["size"]))
    pd.testing.assert_frame_equal(predictions(DATA), predictions(changed))


def test_resampling_repeats_with_any_number_of_jobs():
    model = sl.fit(FORMULA, DATA, imputations=3)
    copy = pickle.loads(pickle.dumps(model))
    one, two = sl.bootstrap(model, 4, jobs=1), sl.bootstrap(copy, 4, jobs=2)
    pd.testing.assert_frame_equal(one.draws(), two.draws())


def test_a_criterion_that_would_trust_imputed_values_is_refused():
    with pytest.raises(sl.ShortlistError, match="cannot allow for imputed values"):
        sl.search(FORMULA, DATA, criterion="cp", incomplete="impute")


def test_hypotheses_are_told_apart_by_their_random_effects():
    slopes = np.random.default_rng(0).normal(size=12)[np.arange(120) % 12]
    data = DATA.assign(size=DATA["size"] + 2 * slopes * DATA.b)
    formulas = {"level": "size ~ a + (1 | site)", "slope": "size ~ a + (b | site)"}
    ranked = sl.compare(formulas, data, imputations=3).table()
    assert (ranked.model[0], ranked.delta[1] > 20) == ("slope", True)


def test_the_report_shows_the_gaps_and_the_complete_cases():
    report = sl.report(FORMULA, DATA, imputations=5, replicates=3, folds=2)
    blocks = [block for section in report.content.sections for block in section.blocks]
    assert not [block for block in blocks if isinstance(block, Gap)]
    assert dict(report.tables["missing"][["variable", "missing"]].values) == dict(
        DATA[["a", "f"]].isna().sum()
    )
    dropped = sl.fit(FORMULA, DATA, incomplete="drop").tidy().estimate[1:]
    assert_allclose(report.tables["complete_cases"].complete, dropped)
    assert any("5 imputations by chained equations" in str(block) for block in blocks)
    for kind in ("missing", "imputed", "convergence"):
        assert report.plot(kind).axes
