import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import shortlist as sl
from shortlist import sklearn as ours
from tests.shrinkage.problems import table


def arrays(family="gaussian"):
    data = table(0, 200, family=family).filter(regex="x|y")
    return data, data.drop(columns="y"), data.y


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("name", ours.__all__)
def test_scikit_learns_checks_pass(name):
    results = check_estimator(getattr(ours, name)(), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize(
    ("estimator", "function"),
    [(ours.ShrinkageRegressor, sl.shrink), (ours.BestSubsetRegressor, sl.search)],
)
def test_a_regressor_gives_the_librarys_fit(estimator, function):
    data, x, y = arrays("poisson")
    fitted = estimator(family="poisson", keep=[4]).fit(x, y)
    expected = function("y ~ .", data, "poisson", keep="x4")
    assert_allclose(fitted.predict(x), expected.predict(data).estimate)
    assert list(fitted.support_) == list(fitted.coef_ != 0)
    assert fitted.support_[4]


@pytest.mark.parametrize(
    ("estimator", "function"),
    [(ours.ShrinkageClassifier, sl.shrink), (ours.BestSubsetClassifier, sl.search)],
)
def test_a_classifiers_event_is_its_second_class(estimator, function):
    data, x, y = arrays("binomial")
    fitted = estimator().fit(x, np.where(y == 1, "control", "case"))
    assert_allclose(fitted.predict_proba(x)[:, 1], function("y ~ .", data).predict(data).estimate)


def test_they_work_in_a_pipeline_and_a_grid_search():
    _, x, y = arrays()
    selecting = make_pipeline(ours.BestSubsetSelector("bic"), LinearRegression())
    grid = GridSearchCV(selecting, {"bestsubsetselector__max_terms": [1, 2]}, cv=3).fit(x, y)
    assert list(grid.best_estimator_[0].get_feature_names_out()) == ["x0", "x1"]
    shrinking = make_pipeline(StandardScaler(), ours.ShrinkageRegressor())
    grid = GridSearchCV(shrinking, {"shrinkageregressor__penalty": [9, 0.01]}, cv=3).fit(x, y)
    assert grid.best_estimator_[-1].penalty_ == 0.01


def test_features_may_have_any_names():
    _, x, y = arrays()
    named = x.set_axis(["y", "wing (mm)", "a:b", "Y", "log(y)"], axis=1)
    fitted = ours.ShrinkageRegressor(penalty=9, keep="a:b").fit(named, y)
    assert list(fitted.support_) == [False, False, True, False, False]


def test_keep_must_name_a_feature():
    with pytest.raises(sl.ShortlistError, match="from 0 to 4"):
        ours.ShrinkageRegressor(keep=[5]).fit(*arrays()[1:])


def test_features_that_look_like_identifiers_or_codes_are_still_features():
    _, X, y = arrays()
    X = X.iloc[:, :2].assign(id=np.arange(200.0), pain=[1, 2, 3, 4, 99] * 40)
    fitted = ours.BestSubsetRegressor(keep=list(X)).fit(X, y)
    assert_allclose(fitted.coef_, LinearRegression().fit(X, y).coef_)
