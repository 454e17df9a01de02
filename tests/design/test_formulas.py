import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shortlist as sl
from shortlist.api.designs import build_design
from shortlist.data.source import as_source
from shortlist.design.functions import FUNCTIONS
from shortlist.design.new_rows import new_columns
from shortlist.design.rows import Columns
from tests.conftest import R


@pytest.mark.parametrize("case", R["matrices"], ids=lambda case: case["formula"])
def test_columns_and_new_rows_equal_rs_model_matrix(case, table, new_rows):
    design = build_design(case["formula"], table)
    assert [re.sub(r"[\[\]]", "", name) for name in design.columns] == case["columns"]
    columns = new_columns(design.ranges, as_source(new_rows), design.formula.predictors)
    encoded = design.encoding.encode(Columns(columns, np.arange(len(new_rows))))
    np.testing.assert_allclose(encoded, case["rows"], rtol=1e-9, atol=1e-10)


def test_dot_leaves_out_the_response_weights_offset_and_cluster(table):
    part = table[["y", "mass", "x", "z", "w", "site", "g"]]
    model = sl.fit("I(y / mass) ~ . + offset(log(z))", part, weights="w", cluster="site")
    assert model.design.terms == ("x", "g")


def test_a_removed_column_costs_no_rows(table):
    part = table[["y", "x"]].assign(remark=[None] * 59 + ["12?"])
    assert sl.fit("y ~ . - remark", part).glance().n[0] == 60


def test_a_column_is_taken_under_the_formulas_first_spelling(table):
    renamed = table[["y", "x", "z", "g"]].rename(columns={"x": " X ", "g": "G"})
    assert sl.fit("Y ~ . + I(x^2) + I(X^3) - g", renamed).design.terms == (
        "x",
        "z",
        "I(x^2)",
        "I(x^3)",
    )


def test_awkward_names_round_trip_through_the_printed_formula(table):
    awkward = table[["y", "x", "z", "g"]].set_axis(["y", "wing (mm)", "a`b\\", "2nd + x"], axis=1)
    model = sl.fit("y ~ .", awkward)
    assert model.tidy().term[1] == "`wing (mm)`"
    pd.testing.assert_frame_equal(sl.fit(model.formula, awkward).tidy(), model.tidy())


@pytest.mark.parametrize(
    ("right", "term", "needs"),
    [
        ("I(x^2) + x", "I(x^2)", {"x"}),
        ("x + I(x^2) + I(x^3)", "I(x^3)", {"x", "I(x^2)"}),
        ("log(z) + I(log(z)^2) + z", "I(log(z)^2)", {"log(z)"}),
        ("x + I((x - 3)^2)", "I((x - 3)^2)", {"x"}),
        ("(x + I(x^2)) * g", "I(x^2):g", {"x", "I(x^2)", "g", "x:g"}),
        ("z + I(1/z) + I(z^0.5)", "I(1/z)", set()),
    ],
)
def test_marginality(right, term, needs, table):
    formula = build_design(f"y ~ {right}", table).formula
    place = formula.labels.index(term)
    assert {formula.labels[parent] for parent in formula.parents[place]} == needs
    assert all(parent < place for parent in formula.parents[place])


@pytest.mark.parametrize(
    ("formula", "words", "token"),
    [
        ("y ~ x + sight", 'Did you mean "site"?', "sight"),
        ("y ~ x + __import__('os')", "Unknown function", "__import__"),
        ("y ~ np.log(z)", 'Did you mean "log"?', "np.log"),
        ("y ~ x z", "backticks", "z"),
        ("y ~ x + $z", "cannot hold", "$"),
        ("y ~ x + `z", "never closed", "`"),
        ("y ~ splines::ns(x, 3)", "needs no package", "splines::"),
        ("y ~ as.numeric(as.character(x))", r"or as.numeric", "as.character"),
        ("y ~ x * (1 | site)", "interaction", "(1 | site)"),
        ("y ~ x ~ z", "Unexpected", "~"),
        ("y ~ 2 * x", "I(…)", "2"),
        ("y ~ poly(x, z)", "constant", "z"),
        ("y ~ ns(x, dof = 2)", "ns(x, df", "dof = 2"),
        ("y ~ x:offset(z)", "interaction", "offset(z)"),
        ("y + x ~ z", "one response", "y + x"),
    ],
)
def test_an_error_points_at_its_token(formula, words, token, table):
    with pytest.raises(sl.ShortlistError) as caught:
        sl.fit(formula, table)
    message, line, carets = str(caught.value).split("\n")
    assert words in message
    assert line[carets.index("^") : len(carets)] == token


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ log(x)", r"log\(x\) is not a finite number in row 1 of the data, where x is -0.63"),
        ("y ~ I(sqrt(x) > 1)", r"sqrt\(x\) is not a finite"),
        ("y ~ log(f)", "holds labels"),
        ("y ~ poly(w, 4)", "Lower the degree"),
        ("y ~ relevel(f, 'zz')", 'level "zz"'),
        ("y ~ I(g == 'w')", 'level "w"'),
        ("y ~ exp(z * 70)", "too large"),
    ],
)
def test_values_that_cannot_be_used_are_refused(formula, words, table):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(formula, table)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ " + "x + " * 60_000 + "x",
        "y ~ " + "(" * 5000 + "x" + ")" * 5000,
        "y ~ " + "-" * 5000 + "x",
        "y ~ " + "*".join(f"I(x + {k})" for k in range(40)),
        "y ~ (" + "+".join(f"I(x + {k})" for k in range(40)) + ")^9",
        "y ~ factor(x):factor(z):factor(mass)",
        "y ~ poly(x, 1e9, raw = TRUE)",
    ],
    ids=["length", "parentheses", "signs", "products", "power", "columns", "degree"],
)
def test_input_past_a_limit_is_refused(formula, table):
    with pytest.raises(sl.ShortlistError, match=r"limit|from 1 to"):
        sl.fit(formula, table)


def test_a_column_of_identifiers_is_refused_with_the_way_out():
    rows = pd.DataFrame({"y": np.arange(3000.0), "tag": [f"bird {k}" for k in range(3000)]})
    with pytest.raises(sl.ShortlistError, match=r"y ~ \. - tag"):
        sl.fit("y ~ tag", rows)


def test_later_changes_to_the_callers_table_do_not_reach_a_result(table):
    values = table[["y", "x", "z"]].to_numpy().copy()
    model = sl.fit("y ~ x + ns(z, 2)", pd.DataFrame(values, columns=["y", "x", "z"], copy=False))
    before = sl.cross_validate(model).tidy()
    values[:] = 0
    pd.testing.assert_frame_equal(sl.cross_validate(model).tidy(), before)


SOURCE = as_source(pd.DataFrame(R["data"]).head(20))
LEAVES = st.sampled_from(
    ["x", "z", "f", "flag", ".", "0", "1", "2", "1e999", "'a'", "TRUE", "NA", "c(1, 2)"]
)
SIGNS = ["+", "-", "*", "/", ":", "^", "%in%", "==", "<", "|", "||", "&", ","]
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(SIGNS), inner),
        st.builds("{}({})".format, st.sampled_from(["", "-", "!", *FUNCTIONS]), inner),
        st.builds("{}({}, {})".format, st.sampled_from(list(FUNCTIONS)), inner, inner),
        st.builds("ifelse({}, {}, {})".format, inner, inner, inner),
    ),
    max_leaves=6,
)
FORMULAS = st.one_of(
    st.builds("y ~ {}".format, EXPRESSIONS),
    st.builds("{} ~ {}".format, EXPRESSIONS, EXPRESSIONS),
    st.builds("y ~ {}".format, st.text(max_size=8)),
)


def test_any_formula_gives_a_fit_or_a_refusal():
    fitted = set()

    @settings(max_examples=600)
    @given(FORMULAS)
    def attempt(formula):
        try:
            model = sl.fit(formula, SOURCE)
        except sl.ShortlistError:
            return
        assert np.isfinite(model.predict().select_dtypes("number")).all(axis=None)
        fitted.add(model.formula)

    attempt()
    assert len(fitted) >= 10


def _paired(template, compute, inner):
    return st.builds(lambda a, b: (template.format(a[0], b[0]), compute(a[1], b[1])), inner, inner)


ARITHMETIC = st.recursive(
    st.sampled_from([(name, SOURCE.column(name)) for name in ("x", "z", "mass")]),
    lambda inner: st.one_of(
        _paired("({} + {})", np.add, inner),
        _paired("({} - 2 * {})", lambda a, b: a - 2 * b, inner),
        _paired("(-{}^2 / (1 + abs({})))", lambda a, b: -(a**2) / (1 + abs(b)), inner),
        _paired("pmax({}, sin({}))", lambda a, b: np.maximum(a, np.sin(b)), inner),
        _paired("ifelse({} > 1, {}, pi)", lambda a, b: np.where(a > 1, b, np.pi), inner),
    ),
    max_leaves=6,
)


@given(ARITHMETIC)
def test_any_sound_arithmetic_is_accepted_and_equals_numpys(case):
    text, values = case
    np.testing.assert_allclose(build_design(f"y ~ I({text})", SOURCE).x[:, 1], values, atol=1e-12)
