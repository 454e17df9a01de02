import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import shortlist as sl
from shortlist.api.designs import build_design
from shortlist.data.source import as_source
from shortlist.design.evaluation import Evaluator
from shortlist.design.inputs import read_columns
from shortlist.design.naming import Naming
from shortlist.design.reading import read_formulas
from shortlist.design.rows import Columns
from shortlist.reports.subjects import variables_table

R = json.loads((Path(__file__).parents[1] / "reference" / "functions.json").read_text())
TREES = pd.DataFrame(R["data"])
each_case = pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["formula"])


def unbracketed(names):
    return [name.replace("[", "").replace("]", "") for name in names]


@each_case
def test_rows_and_columns_equal_rs_model_matrix(case):
    design = build_design(case["formula"], TREES)
    assert design.rows.tolist() == case["rows"]
    assert unbracketed(design.columns) == unbracketed(case["columns"])
    np.testing.assert_allclose(design.x, case["x"], atol=1e-10)


@each_case
def test_a_few_new_rows_are_coded_as_in_training(case):
    model, few = sl.fit(case["formula"], TREES), [1, 4, 8]
    fitted = pd.Series(model.predict().estimate.to_numpy(), case["rows"]).reindex(few)
    np.testing.assert_allclose(model.predict(TREES.iloc[few]).estimate, fitted)


def test_breaks_and_lumps_hold_in_resamples_and_beyond_the_training_rows():
    model = sl.fit("y ~ cut(age, 3) + fct_lump_min(kind, 6)", TREES)
    places = np.flatnonzero(TREES.age > 25)
    np.testing.assert_array_equal(model.design.take(places).x, model.design.x[places])
    beyond = pd.DataFrame({"age": [5, 200], "kind": ["yew", "fir"]})
    within = pd.DataFrame({"age": [19, 75], "kind": "birch"})
    np.testing.assert_allclose(model.predict(beyond).estimate, model.predict(within).estimate)


def test_what_is_learned_is_plain_data():
    right = "cut(age, 3) + fct_lump_n(kind, 2) + as.numeric(rating) + ns(x, 2) + poly(share, 2)"
    design = build_design(f"y ~ {right} + scale(month)", TREES)
    codings = [node.coding for node in design.formula.variables.values() if node.coding]
    learned = [*codings, *design.encoding.transforms.values()]
    assert len(json.loads(json.dumps([asdict(each) for each in learned]))) == 6


def test_as_numeric_says_how_it_numbers_labels_and_keeps_to_that():
    model = sl.fit("y ~ as.numeric(rating)", TREES)
    assert "counts high as 1, low as 2 and mid as 3" in " ".join(model.notes)
    alone = model.predict(pd.DataFrame({"rating": ["mid"]})).estimate[0]
    assert alone == pytest.approx(model.tidy().estimate @ [1, 3])
    with pytest.raises(sl.ShortlistError, match='no number for "top"'):
        model.predict(pd.DataFrame({"rating": ["top"]}))


@pytest.mark.parametrize(
    ("response", "levels", "is_ordered"),
    [
        ("factor(rating, levels = c('low', 'mid', 'high'))", ("low", "mid", "high"), True),
        ("ordered(rating, c('low', 'mid', 'high'))", ("low", "mid", "high"), True),
        ("factor(flag, ordered = TRUE)", ("FALSE", "TRUE"), True),
        ("cut(age, c(0, 40, 99), ordered_result = TRUE)", ("(0,40]", "(40,99]"), True),
        ("factor(rating)", ("high", "low", "mid"), False),
    ],
)
def test_listed_levels_are_ordered(response, levels, is_ordered):
    source = as_source(TREES)
    node = read_formulas([f"{response} ~ x"], source)[0].response
    data = Columns(read_columns([node], source), np.arange(source.rows))
    labels = Evaluator(data, {}, whole=True).labels(node, node)
    assert (labels.levels, labels.ordered) == (levels, is_ordered)


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("cut(age, c(18, 40, 80))", "age is 18 in row 2 of the data.*include.lowest"),
        ("cut(age, c(0, 40))", "outside the breaks"),
        ("cut(age, 3, labels = c('a', 'b'))", "2 labels for 3 intervals"),
        ("asin(age)", "not percentages"),
        ("logit(pmin(age, 1))", "strictly between"),
        ("kind %in% c('ash', 'oak')", r"write I\(kind"),
        ("I(kind %in% c('ash', 'oka'))", 'level "oka"'),
        ("I(month %in% 1:1e9)", "limit"),
        ("fct_lump(kind)", "either n or prop"),
        ("ifelse(kind, 1, 0)", "holds labels"),
    ],
)
def test_a_call_that_cannot_be_meant_is_refused(right, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(f"y ~ {right}", TREES)


def test_dot_leaves_out_identifiers_and_says_so():
    table = TREES[["y", "x"]].assign(plot_id=range(30), tag=[f"t{k}" for k in range(30)])
    model = sl.fit("y ~ .", table)
    assert model.design.terms == ("x",)
    assert "leaves out plot_id and tag" in " ".join(model.notes)
    named = sl.fit("y ~ . + plot_id - tag", table)
    assert named.design.terms == ("x", "plot_id")
    assert "leaves out" not in " ".join(named.notes)


CODED = TREES.assign(pain=[1, 2, 3, 4, 5, 3, 2, 4, 99, 98] * 3)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ pain",
        "pain ~ x",
        "y ~ x:log(pain)",
        "y ~ I(pain > 3)",
        "y ~ ifelse(pain > 3, 1, 0)",
        "y ~ ifelse(is.na(pain), 0, pain)",
    ],
)
def test_codes_for_unknown_are_not_taken_as_numbers(formula):
    with pytest.raises(sl.ShortlistError, match="98 and 99"):
        sl.fit(formula, CODED)


@pytest.mark.parametrize(
    ("right", "rows"),
    [("I(pain) + I(pain^2)", 30), ("factor(pain)", 30), ("ifelse(pain > 90, NA, pain)", 24)],
)
def test_a_formula_can_keep_or_recode_them(right, rows):
    assert build_design(f"y ~ {right}", CODED).n == rows


def test_codes_outside_the_chosen_rows_do_no_harm():
    assert sl.fit("y ~ pain", CODED, subset="pain < 90").glance().n[0] == 24


def test_a_labelled_spss_rating_gives_its_codes(tmp_path):
    codes = np.array([1.0, 2, 5] * 10)
    labels = {"rested": {1: "never", 2: "at times", 5: "always"}}
    path = tmp_path / "sleep.sav"
    pyreadstat.write_sav(TREES[["y"]].assign(rested=codes), path, variable_value_labels=labels)
    model = sl.fit("y ~ as.numeric(rested)", path)
    line = np.polyfit(codes, TREES.y, 1)
    np.testing.assert_allclose(model.tidy().estimate, line[::-1])
    for new in (["always"], [5]):
        predicted = model.predict(pd.DataFrame({"rested": new})).estimate[0]
        assert predicted == pytest.approx(np.polyval(line, 5))


def test_plots_and_the_report_skip_the_missing_cells_that_a_design_keeps():
    right = "is.na(dose) + ifelse(is.na(dose), 0, dose) * is.na(rating) + age + is.na(blank)"
    models = sl.search(
        f"y ~ {right}", TREES.assign(blank=np.nan), keep="ifelse(is.na(dose), 0, dose)"
    )
    for kind in ("data", "predictions"):
        lines = [line for axes in models.plot(kind).axes for line in axes.lines]
        assert lines and all(np.isfinite(line.get_xydata()).all() for line in lines)
    dose = variables_table(models.design, {}, Naming()).frame.set_index("variable").loc["dose"]
    expected = TREES.dose.agg(["mean", "min", "max"])
    assert list(dose[expected.index]) == pytest.approx(list(expected))


def test_a_plot_of_predictions_leaves_a_gap_where_a_term_has_no_value():
    table = TREES.assign(x=np.where(TREES.flag, np.exp(TREES.x), TREES.x))
    figure = sl.fit("y ~ ifelse(flag, log(x), 0)", table).plot("predictions")
    curves = [line.get_xydata() for axes in figure.axes for line in axes.lines]
    (broken,) = (points for points in curves if len(points) > 9 and np.isnan(points).any())
    np.testing.assert_array_equal(np.isnan(broken[:, 1]), broken[:, 0] <= 0)
