"""Rubin's rules against mice (tests/reference/imputed.R), and lists of imputed tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

import shortlist as sl
from shortlist.cli import main

MICE = json.loads((Path(__file__).parents[1] / "reference" / "imputed.json").read_text())
TABLES = [pd.DataFrame(table) for table in MICE["tables"]]
LINEAR = "size ~ a + b + f"


@pytest.mark.parametrize("formula", MICE["models"])
def test_pooled_estimates_are_those_of_mice(formula):
    table = sl.fit(formula, TABLES, robust=False).tidy()
    for column, expected in MICE["models"][formula].items():
        assert_allclose(table[column], expected, rtol=2e-4, err_msg=column)


def test_a_whole_term_is_tested_as_by_mice():
    large, small = (sl.fit(f, TABLES, robust=False) for f in (LINEAR, "size ~ a + b"))
    for table in (large.drop1(), large.anova(), sl.anova(small, large)):
        for column, expected in MICE["test_of_f"].items():
            assert table[column].iloc[-1] == pytest.approx(expected, rel=1e-6)


def test_our_own_imputations_lead_where_those_of_mice_do():
    air, theirs = pd.DataFrame(MICE["airquality"]["data"]), MICE["airquality"]["pooled"]
    ours = sl.fit("Temp ~ Ozone + Solar.R + Wind", air, imputations=100, robust=False).tidy()
    assert (abs(ours.estimate - theirs["estimate"]) < 0.5 * ours.std_error).all()
    assert_allclose(ours.std_error, theirs["std_error"], rtol=0.12)


def test_a_model_is_ranked_by_the_pooled_test_of_what_it_leaves_out():
    models = sl.search(LINEAR, TABLES, criterion="aic", robust=False)
    scores, tidy = models.table().set_index("terms").aic, models.tidy().set_index("term")
    for term, rest in (("a", "b + f"), ("b", "a + f")):
        gain = scores[rest] - scores["a + b + f"] + 2
        assert chi2.sf(gain, 1) == pytest.approx(tidy.p_value[term], rel=0.03)
    named = sl.compare([LINEAR, "size ~ b + f"], TABLES, criterion="aic", robust=False).table()
    assert_allclose(named.aic, scores[named.terms])


def test_means_are_those_of_the_imputations_averaged():
    each = [sl.fit(LINEAR, table).means("f").estimate for table in TABLES]
    assert_allclose(sl.fit(LINEAR, TABLES).means("f").estimate, np.mean(each, axis=0), atol=0.01)


def test_the_lasso_minimises_the_mean_loss():
    stacked = pd.concat(TABLES, ignore_index=True)
    ours, plain = (sl.shrink(LINEAR, data, penalty=0.05).tidy() for data in (TABLES, stacked))
    assert_allclose(ours.estimate, plain.estimate, atol=1e-7)


def test_imputed_responses_are_pooled_but_not_validated():
    tables = [t.assign(size=t["size"].mask(t.index < 5, k)) for k, t in enumerate(TABLES)]
    model, each = sl.fit(LINEAR, tables), [sl.fit(LINEAR, t).tidy().estimate for t in tables]
    assert_allclose(model.tidy().estimate, np.mean(each, axis=0))
    with pytest.raises(sl.ShortlistError, match="differ in size"):
        sl.cross_validate(model, 3).tidy()


@pytest.mark.parametrize(
    ("tables", "options", "words"),
    [
        (TABLES[:1], {}, "two or more"),
        ([TABLES[0], TABLES[1][:50]], {}, "Table 2 .* 50 rows"),
        ([TABLES[0], TABLES[1].drop(columns="b")], {}, 'Table 2 .* "b"'),
        ([TABLES[0], TABLES[1].assign(f="s")], {}, 'Only it has f = "s"'),
        ([TABLES[0], TABLES[1][::-1]], {}, "same order"),
        (TABLES, {"imputations": 5}, "imputed already"),
    ],
)
def test_tables_that_do_not_match_are_refused(tables, options, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(LINEAR, tables, **options)


def test_the_command_takes_tables_stacked_in_one_file(tmp_path, capsys):
    file = tmp_path / "long.csv"
    pd.concat(TABLES, keys=range(6), names=["copy"]).reset_index(level=0).to_csv(file, index=False)
    assert main(["fit", str(file), LINEAR, "--copies", "copy", "--format", "json"]) == 0
    shown = pd.DataFrame(json.loads(capsys.readouterr().out)["coefficients"])
    assert_allclose(shown.fmi, MICE["models"][LINEAR]["fmi"], rtol=2e-4)
