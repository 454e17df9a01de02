"""What every kind of model in the registry must do."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.cli import main
from shortlist.kinds import registry
from shortlist.plots.canvas import exported
from shortlist.tables.formats import FORMATS
from tests.kinds.cases import CASES, TERMS, table
from tests.simulate import admissible

DATA, NEW = table(), table(30, seed=1)
# Drawing is slow, so of the families in one package, only the first is drawn and reported.
FIRSTS = list({case.package: name for name, case in reversed(CASES.items())}.values())
every_case = pytest.mark.parametrize("name", CASES)


def run(call, name, formula=None, data=DATA, **options):
    case = CASES[name]
    return call(formula or case.written(), data, case.family, **case.options, **options)


@cache
def fitted(name):
    return run(sl.fit, name)


@cache
def searched(name):
    return run(sl.search, name)


def flags(name):
    case = CASES[name]
    given = case.options | ({"family": case.family} if case.family else {})
    return [word for option, value in given.items() for word in (f"--{option}", str(value))]


def test_every_kind_and_family_has_a_case():
    assert {case.package for case in CASES.values()} == set(registry.KINDS)
    assert {case.family for case in CASES.values()} >= set(registry.family_names())


@every_case
def test_the_search_equals_fitting_every_model(name):
    models, subsets = searched(name), list(admissible(TERMS))
    each = run(
        sl.compare,
        name,
        [CASES[name].written(terms) for terms in subsets],
        criterion=models.criterion,
    )
    assert models.n_models == len(subsets)
    for column in (models.criterion, "k", "weight"):
        assert_allclose(models.table()[column], each.table()[column], rtol=1e-5, atol=1e-5)
    assert_allclose(models.average().tidy().estimate, each.average().tidy().estimate, atol=2e-4)
    for options in ({"top": 1}, {"method": "both"}):
        best = run(sl.search, name, **options).table().iloc[0]
        assert best[models.criterion] == pytest.approx(models.table()[models.criterion][0])


@every_case
def test_resampling_repeats_with_any_number_of_jobs(name):
    models, asked = pickle.loads(pickle.dumps(searched(name))), CASES[name].predicting
    one, two = (sl.cross_validate(models, 3, jobs=jobs, **asked).tidy() for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert np.isfinite(one.estimate).all()
    assert one.estimate.between(one.conf_low, one.conf_high).all()
    one, two = (sl.bootstrap(models, 4, jobs=jobs).draws() for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one.std().max() > 0


@every_case
def test_a_saved_model_predicts_and_validates_as_its_original(name, tmp_path):
    asked, path = CASES[name].predicting, tmp_path / "model.json"
    for result in (fitted(name), searched(name), searched(name).average()):
        result.save(path)
        saved = sl.load(path)
        pd.testing.assert_frame_equal(
            *(each.predict(NEW, "confidence", **asked) for each in (saved, result))
        )
        assert (saved.notes, saved.equation()) == (result.notes, result.equation())
        ours, theirs = (
            sl.cross_validate(each, test=NEW, **asked).tidy() for each in (saved, result)
        )
        assert_allclose(ours[["estimate", "null"]], theirs[["estimate", "null"]])
        assert "P00" not in path.read_text()


@every_case
def test_gaps_are_imputed_in_a_search_and_in_its_predictions(name):
    gapped, formula = DATA.assign(a=DATA.a.mask(DATA.b > 1)), CASES[name].written(["a", "b"])
    models = run(sl.search, name, formula, gapped, imputations=3)
    ours, complete = (each.tidy().tail(2) for each in (models, run(sl.fit, name, formula)))
    assert models.design.n == len(DATA)
    assert ((ours.estimate - complete.estimate).abs() < 2 * ours.std_error).all()
    assert models.predict(gapped, **CASES[name].predicting).notna().all(axis=None)


@every_case
def test_every_result_is_shown_in_every_format(name):
    model, models = fitted(name), searched(name)
    for result in (model, model.diagnose(), models, models.best, models.average()):
        shown = {format: result.render(format) for format in FORMATS}
        assert json.loads(shown["json"])["notes"] == list(result.summary().notes)
        assert "nan" not in shown["text"].split()
    tidy = model.tidy()
    assert tidy.estimate.between(tidy.conf_low, tidy.conf_high).all()
    assert model.drop1().p_value.between(0, 1).all()


@every_case
def test_means_are_those_of_the_predictions_and_every_term_is_tested(name):
    model, asked = fitted(name), CASES[name].predicting
    rows = DATA if CASES[name].package == "cox" else DATA.drop(columns="site")
    means = model.means("f", **asked)
    each = [model.predict(rows.assign(f=level), **asked).mean() for level in "pqr"]
    assert_allclose(means.estimate, np.ravel(each))
    for found in (means, model.contrasts("f", **asked), model.slopes("a", by="f", **asked)):
        assert ((found.conf_low < found.estimate) & (found.estimate < found.conf_high)).all()
    for kind in (2, 3):
        assert model.anova(kind).p_value.between(0, 1).all()
    assert_allclose(np.diag(model.vcov()), model.tidy().std_error ** 2)


@pytest.mark.parametrize("name", FIRSTS)
def test_every_plot_that_is_listed_is_drawn(name):
    kinds = searched(name).plot_kinds
    assert {"models", "importance", "effects", "predictions", "residuals"} <= set(kinds)
    for kind in kinds:
        assert exported(searched(name).plot(kind), "svg")


def test_only_chances_have_their_plots_listed():
    risks = sl.cross_validate(fitted("cox"), 2, horizon=0.5)
    for result in (fitted("binomial"), risks):
        assert {"roc", "observed"} & set(result.plot_kinds) == {"roc"}
    assert {"roc", "observed"} & set(fitted("poisson").plot_kinds) == {"observed"}


@pytest.mark.parametrize("name", FIRSTS)
def test_the_commands_go_from_a_file_to_a_report_and_predictions(name, tmp_path, capsys):
    file, model, page = (str(tmp_path / each) for each in ("data.csv", "model.json", "report.html"))
    DATA.to_csv(file, index=False)
    quick = ["--replicates", "4", "--folds", "3", "--out", page, "--save", model]
    assert main(["report", file, CASES[name].written(), *flags(name), *quick]) == 0
    assert "could not be computed" not in (tmp_path / "report.html").read_text()
    capsys.readouterr()
    assert main(["predict", model, file, "--id", "patient", "--format", "json"]) == 0
    rows = pd.DataFrame(json.loads(capsys.readouterr().out)["predictions"])
    assert rows.pop("patient").tolist() == DATA.patient.tolist()
    assert_allclose(rows, searched(name).predict(DATA))
