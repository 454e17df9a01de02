import numpy as np
import pandas as pd
import pytest

import shortlist as sl


def folds_of(table, folds=None, formula="y ~ x", **options):
    held = sl.cross_validate(sl.fit(formula, table, **options), folds).predictions()
    return held.join(table, on="row")


def test_a_binary_response_is_stratified(table):
    held = folds_of(table, sl.KFold(7, repeats=2), "event ~ x")
    assert np.ptp(held.groupby("fold").event.sum()) <= 1
    assert np.ptp(held.groupby("fold").size()) <= 1
    assert (held.groupby("row").size() == 2).all()
    assert folds_of(table, sl.Holdout(0.5), "event ~ x").event.sum() == pytest.approx(
        table.event.sum() / 2, abs=0.5
    )


@pytest.mark.parametrize("folds", [None, 3, "loo", sl.Holdout()])
def test_a_cluster_is_never_split(folds, table):
    held = folds_of(table, folds, cluster="site")
    assert (held.groupby("site").fold.nunique() == 1).all()
    assert (
        held.site.value_counts() == table.site.value_counts()[held.site.value_counts().index]
    ).all()


def test_groups_can_come_from_any_column(table):
    assert (folds_of(table, sl.KFold(3, group="site")).groupby("site").fold.nunique() == 1).all()


def test_forward_in_time_never_trains_on_the_future(table):
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        np.random.default_rng(0).integers(0, 12, 60), "D"
    )
    held = folds_of(table, sl.Forward("day", 3), "y ~ 1")
    assert held.fold.nunique() == 3
    for _, fold in held.groupby("fold"):
        assert fold.estimate.iloc[0] == pytest.approx(table.y[table.day < fold.day.min()].mean())


def test_labels_belong_to_the_tables_rows_even_when_some_are_incomplete(table):
    table.loc[[0, 5], "x"] = np.nan
    held = folds_of(table, list(table.f))
    assert len(held) == 58
    assert (held.groupby("fold").f.nunique() == 1).all()


@pytest.mark.parametrize(
    ("formula", "folds", "options", "words"),
    [
        ("y ~ x", 61, {}, r"more folds \(61\) than rows"),
        ("y ~ x", 10, {"cluster": "site"}, r"than groups \(9\)"),
        ("y ~ x", [1, 2, 3], {}, "3 fold labels.*60 rows"),
        ("y ~ x", [1] * 60, {}, "one fold"),
        ("y ~ x", [None, *range(59)], {}, "missing in row 1"),
        ("I(z > 8.5) ~ x", 10, {}, "Too few events"),
        ("y ~ x", 1, {}, "2 or more"),
        ("y ~ x", "ten", {}, "Unknown folds"),
        ("y ~ x", sl.Forward("f"), {}, "numbers or dates"),
    ],
)
def test_impossible_folds_are_refused(formula, folds, options, words, table):
    with pytest.raises(sl.ShortlistError, match=words):
        folds_of(table, folds, formula, **options)


@pytest.mark.parametrize("scheme", [sl.KFold, sl.Holdout, sl.Forward])
def test_an_unknown_option_is_refused(scheme):
    with pytest.raises(sl.ShortlistError, match=f"{scheme.__name__} has no option shuffle"):
        scheme(shuffle=True)
