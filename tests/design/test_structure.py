import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.data.source import as_source
from shortlist.design.encoding import learn
from shortlist.design.functions import survival_arguments
from shortlist.design.inputs import complete_rows, read_columns
from shortlist.design.reading import read_formulas
from shortlist.design.structure import groups_of


def read(text, table):
    return read_formulas([text], as_source(table))[0]


def rows_of(formula, table):
    columns = read_columns(formula.nodes, as_source(table))
    return complete_rows(columns, len(table), formula.nodes)[0]


def encoded(text, table):
    formula = read(text, table)
    return learn(formula, rows_of(formula, table))


@pytest.mark.parametrize(
    ("response", "parts"),
    [
        ("Surv(z, flag)", [None, "z", "flag"]),
        ("Surv(z, event = w == 2)", [None, "z", "w == 2"]),
        ("Surv(x, z, flag)", ["x", "z", "flag"]),
        ("Surv(event = flag, time2 = z, x)", ["x", "z", "flag"]),
    ],
)
def test_a_survival_response_comes_apart(response, parts, table):
    formula = read(f"{response} ~ g", table)
    assert [node and node.label for node in survival_arguments(formula.response)] == parts


@pytest.mark.parametrize(
    ("bar", "blocks"),
    [
        ("(1 | g)", [("g", True, [])]),
        ("(x | g)", [("g", True, ["x"])]),
        ("(0 + x | g)", [("g", False, ["x"])]),
        ("(x - 1 || g)", [("g", False, ["x"])]),
        ("(x + z || g)", [("g", True, []), ("g", False, ["x"]), ("g", False, ["z"])]),
        ("(1 | g/f/site)", [("g", True, []), ("g:f", True, []), ("g:f:site", True, [])]),
        ("(x * z | g:f)", [("g:f", True, ["x", "z", "x:z"])]),
    ],
)
def test_bars_expand_as_in_lme4_and_survive_printing(bar, blocks, table):
    formula = read(f"y ~ {bar} + mass + w", table)
    found = [(b.group.label, b.intercept, [t.label for t in b.terms]) for b in formula.random]
    assert found == blocks
    assert formula.intercept
    assert str(formula.select([False, True])) == f"y ~ w + {bar}"
    assert str(formula.select([False, False])) == f"y ~ {bar}"


def test_dot_leaves_out_groups_and_strata_but_not_slopes(table):
    formula = read("y ~ . + (x | site) + strata(g, f)", table[["y", "x", "z", "g", "f", "site"]])
    assert formula.labels == ("x", "z")
    assert [node.label for node in formula.strata] == ["g", "f"]
    assert formula.predictors == ["x", "z", "site", "g", "f"]
    assert formula.optional == ["site"]


def test_groups_cost_rows_and_cross_only_as_they_occur():
    table = pd.DataFrame({"y": range(5), "a": [10, 2, 2, None, 10], "b": list("uuvvu")})
    formula = read("y ~ (1 | a/b)", table)
    groups = groups_of(formula.random[1].group.variables, rows_of(formula, table))
    assert groups.levels == ("2:u", "2:v", "10:u")
    assert groups.codes.tolist() == [2, 0, 1, 2]


def test_each_part_has_its_own_margins_and_prints_with_the_bar(table):
    formula = read("y ~ x * g + offset(z) + (1 | site) | x:g + g", table)
    assert formula.labels == ("x", "g", "x:g", "zero(g)", "zero(x:g)")
    assert formula.parents == [(), (), (0, 1), (), (3,)]
    assert formula.place("zero(g : x)", "keep") == 4
    assert formula.place("g:x", "keep") == 2
    assert str(formula.select([1, 0, 0, 1, 0])) == "y ~ x + offset(z) + (1 | site) | g"
    assert str(formula.select([0] * 5)) == "y ~ offset(z) + (1 | site) | 1"
    assert str(read("y ~ x * g", table).in_both_parts()) == "y ~ x + g + x:g | x + g + x:g"
    assert read("y ~ x | 1", table).in_both_parts().labels == ("x",)


@pytest.mark.parametrize(
    ("first", "second"), [("x * g", "x:g"), ("0 + g", "g + f"), ("0 + x", "f * g"), ("f", "f/g")]
)
def test_each_part_is_coded_as_its_own_formula(first, second, table):
    both, x = encoded(f"y ~ {first} | {second}", table)
    (one, x1), (two, x2) = encoded(f"y ~ {first}", table), encoded(f"y ~ {second}", table)
    np.testing.assert_array_equal(x, np.column_stack([x1, x2[:, 1:]]))
    zero = (f"zero({name})" for name in two.layout.columns[1:])
    assert both.layout.columns == (*one.layout.columns, *zero)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("Surv(z) ~ x", "Surv(time, status)"),
        ("y ~ Surv(z, flag)", "the whole response"),
        ("y ~ x:strata(g)", "interaction"),
        ("y ~ log(strata(g))", "a term of its own"),
        ("y ~ (0 | g)", "Nothing varies"),
        ("y ~ (x | 1)", "column of groups"),
        ("y ~ (. | g)", "inside a random effect"),
        ("y ~ ((1 | f) | g)", "inside another"),
        ("y ~ (1 | f | g)", "one bar"),
        ("y ~ (1 | g) + (x | g)", "The intercept varies by g twice"),
        ("y ~ x || g", "in parentheses"),
        ("y ~ x | z | g", "two parts at most"),
        ("y ~ x | offset(z)", "before the bar"),
        ("y ~ x | (1 | g)", "before the bar"),
        ("y ~ x | 0 + g", "always has an intercept"),
    ],
)
def test_a_misplaced_piece_is_refused(formula, words, table):
    with pytest.raises(sl.ShortlistError) as caught:
        read(formula, table)
    assert words in str(caught.value)


@pytest.mark.parametrize("formula", ["Surv(z, flag) ~ x", "y ~ x + strata(g)", "y ~ x | z"])
def test_a_gaussian_model_never_ignores_what_it_cannot_fit(formula, table):
    with pytest.raises(sl.ShortlistError, match=r"Surv|strata|part|bar"):
        sl.fit(formula, table, family="gaussian")
