import numpy as np
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.core.kind import fit_design
from shortlist.reports.subjects import variables_table
from tests.kinds.mixed.definitions import STUDY

DATA = STUDY.assign(
    row=STUDY.index, only="a", copy=STUDY.site + 100, pair=STUDY.index // 2, wet=STUDY.site % 2
)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ x + (1 | only)", {}, "only has one level"),
        ("y ~ x + (1 | row)", {}, "row has a level for each row"),
        ("event ~ x + (1 | row)", {}, "row has a level for each row"),
        ("y ~ z + (1 | x)", {}, "x holds measurements"),
        ("y ~ x + (x | pair)", {}, "160 random effects, and there are only 160 rows"),
        ("y ~ x + (1 | site) + (1 | copy)", {}, "same variation"),
        ("y ~ x + (1 | site) + (x | copy)", {}, "same variation"),
        ("y ~ x + (wet | site)", {}, "must vary within the groups"),
        ("y ~ x + (x + I(2 * x) | site)", {}, "repeats the others"),
        ("y ~ f + (1 | f)", {}, "both a term and a grouping"),
        ("soil ~ x + (1 | site)", {}, "never varies within a group of site"),
        ("I(soil + x) ~ x + (1 | site)", {}, "leaves no residual variance"),
        ("count ~ x + (1 | site)", {"family": "quasipoisson"}, 'Use "poisson"'),
        ("y ~ x + (1 | site)", {"sampling_weights": "w"}, "option cluster"),
        ("y ~ x + (1 | site)", {"cluster": "year"}, "cut across the clusters"),
        ("y ~ x + (1 | site)", {"quadrature": 5}, "exact"),
        ("event ~ x + (z | site)", {"quadrature": 5}, "one scalar random effect"),
        ("event ~ x", {"quadrature": 5}, "is for random effects"),
    ],
)
def test_what_cannot_be_estimated_is_refused_with_its_cause(formula, options, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(formula, DATA, **options).tidy()


def test_counts_may_have_an_effect_for_each_row():
    model = sl.fit("clumped ~ x + (1 | site) + (1 | row)", DATA, "poisson")
    assert model.variances().conf_low.min() > 0


def test_shrink_points_to_cluster():
    with pytest.raises(sl.ShortlistError, match="cluster"):
        sl.shrink("y ~ x + z + (1 | site)", DATA)


@pytest.mark.parametrize(
    ("bars", "name"), [("(1 | site/plot)", "site"), ("(1 | year) + (1 | site:plot)", "site:plot")]
)
def test_folds_take_whole_groups_and_say_which(bars, name):
    model = sl.fit(f"y ~ x + {bars}", DATA)
    new, known = (sl.cross_validate(model, 4, groups=groups) for groups in ("new", "known"))
    assert f"Whole groups of {name} were held out" in " ".join(new.render().split())
    assert "within known ones" in " ".join(known.render().split())
    held_out = new.predictions()
    assert held_out.fold.groupby([DATA[part] for part in name.split(":")]).nunique().max() == 1
    first = held_out.fold == held_out.fold[0]
    unnamed = sl.fit(model.formula, DATA[~first]).predict(DATA.loc[first, ["x"]])
    assert_allclose(held_out[first].iloc[:, -1], unnamed.estimate, 1e-6)


def test_a_group_drawn_twice_is_two_and_one_that_it_crosses_stays_one():
    formula = "y ~ x + (1 | site/plot) + (1 | year)"
    places = np.r_[DATA.index, DATA.index[DATA.site > 8]]
    drawn = DATA.iloc[places].assign(site=np.r_[DATA.site, DATA.copy()["copy"][DATA.site > 8]])
    redone = fit_design(sl.fit(formula, DATA).design.take(places))
    assert redone.loglik == pytest.approx(sl.fit(formula, drawn).fit.loglik)


def test_numbers_that_differ_only_by_a_trailing_zero_are_labels():
    plots = DATA.assign(plot=[f"1.{site}" for site in DATA.site])
    assert {"1.1", "1.10"} <= set(sl.fit("y ~ x + (1 | plot)", plots).random_effects().level)


def test_a_rating_with_random_effects_is_described_by_its_levels():
    rated = DATA.assign(grade=np.digitize(DATA.y, DATA.y.quantile([0.3, 0.7])))
    design = sl.fit("grade ~ x + (1 | site)", rated, "ordinal").design
    table = variables_table(design, {}, design.naming).frame
    assert list(table.level[table.variable == "grade"]) == ["0", "1", "2"]
