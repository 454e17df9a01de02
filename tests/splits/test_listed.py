import numpy as np
import pytest
from sklearn import model_selection as sk
from sklearn.linear_model import LinearRegression

import shortlist as sl

SPLITTERS = [
    sk.KFold(4, shuffle=True, random_state=0),
    sk.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    sk.ShuffleSplit(3, train_size=30, test_size=10, random_state=0),
    sk.TimeSeriesSplit(3, gap=2),
]


@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda splitter: type(splitter).__name__)
@pytest.mark.parametrize("given", [list, iter])
def test_listed_splits_predict_as_scikit_learn_does(splitter, given, table):
    table.loc[[3, 50], "x"] = np.nan
    splits, expected = list(splitter.split(table)), []
    for train, test in splits:
        train, test = table.iloc[train].dropna(), table.iloc[np.sort(test)].dropna()
        expected += list(LinearRegression().fit(train[["x"]], train.y).predict(test[["x"]]))
    held = sl.cross_validate(sl.fit("y ~ x", table), given(splits)).predictions()
    np.testing.assert_allclose(held.sort_values(["fold", "row"]).estimate, expected)


def test_splits_serve_a_search_and_its_validation(table):
    splitter, formula = sk.KFold(5), "y ~ x + z + g"
    listed = sl.search(formula, table, criterion="cv", folds=splitter.split(table))
    labelled = sl.search(formula, table, criterion="cv", folds=np.arange(60) // 12)
    np.testing.assert_allclose(listed.table().cv, labelled.table().cv)
    np.testing.assert_allclose(
        *(sl.cross_validate(m, 3).tidy().estimate for m in (listed, labelled))
    )


@pytest.mark.parametrize(
    ("folds", "words"),
    [
        (sk.KFold(3), r"list\(splitter.split"),
        (iter([]), "serves once"),
        ([(range(40), range(39, 60))], "position 39 twice"),
        ([(range(40), range(40, 61))], "position 60, and the data have 60"),
        ([(range(40), [])], "No split has usable rows"),
        ([[0, 1, 2], [3, 4, 5]], "no pair of positions"),
    ],
)
def test_splits_that_cannot_be_meant_are_refused(folds, words, table):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.cross_validate(sl.fit("y ~ x", table), folds)
