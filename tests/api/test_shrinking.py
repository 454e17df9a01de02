import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.shrinkage.problems import table

DATA = table(0).assign(c=1.0, count=lambda d: d.w * 2, split=lambda d: d.x0 > 0)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ x0", {"penalty": -1}, "cannot be negative"),
        ("y ~ x0", {"penalty": np.nan}, "finite number"),
        ("y ~ x0", {"penalty": [1, 2]}, "one finite number"),
        ("y ~ x0", {"alpha": 1.5}, "alpha must be a number from 0 to 1"),
        ("y ~ x0", {"alpha": -0.1}, "alpha must be a number from 0 to 1"),
        ("y ~ x0", {"gamma": 2}, "gamma must be"),
        ("y ~ x0", {"rule": "2se"}, "Unknown rule"),
        ("y ~ x0", {"criterion": "bic", "rule": "1se"}, "uses neither"),
        ("y ~ x0", {"alpha": 0, "relax": True}, "nothing to relax"),
        ("y ~ x0", {"n_penalties": 10**6}, "limit"),
        ("y ~ x0", {"keep": "x9"}, "no term of the formula"),
        ("I(2 * c) ~ x0", {}, "is constant"),
        ("y ~ 1", {}, "no term to penalise"),
        ("y ~ x0", {"keep": ["x0"]}, "no term to penalise"),
        ("y ~ c", {}, "no term to penalise"),
        ("y ~ 0 + I(c - 1)", {}, "no term to penalise"),
        ("y ~ c + x0", {"keep": "x0", "alpha": 0}, "no term to penalise"),
        ("count ~ x0", {"family": "quasipoisson", "criterion": "aicc"}, "no likelihood"),
        ("y ~ x0", {"cluster": "f", "criterion": "aicc"}, "not independent"),
        ("y ~ x0", {"sampling_weights": "t", "criterion": "bic"}, "survey"),
        ("count ~ 0 + x0", {"family": "gamma"}, "impossible means"),
        ("split ~ x0 + x1", {"keep": "x0"}, "Separation: x0"),
        ("split ~ x0 + x1", {"penalty": 0}, "separate"),
    ],
)
def test_bad_input_is_refused_with_its_cause(formula, options, cause):
    with pytest.raises(sl.ShortlistError, match=cause):
        sl.shrink(formula, DATA, **options)


def test_bic_is_refused_with_more_columns_than_rows():
    with pytest.raises(sl.ShortlistError, match="every row"):
        sl.shrink("y ~ .", table(0, 20, 30), criterion="bic")


def test_the_path_starts_at_the_least_penalty_that_keeps_nothing():
    path = sl.shrink("y ~ x0 + x1 + f", DATA, penalty=0.1).path()
    assert len(path) == 100
    assert path.penalty.is_monotonic_decreasing
    assert path.terms[0] == "1"
    assert path.cv_error.notna().all()
    assert sl.shrink("y ~ x0 + x1 + f", DATA, penalty=path.penalty[0] * 0.9999).terms


def test_the_tables_agree_with_each_other():
    result = sl.shrink("y ~ x0 + x1 + f", DATA)
    row, along = result.path().query("chosen").iloc[0], result.coefficients()
    assert_allclose(along.estimate[along.penalty == result.penalty], result.tidy().estimate)
    assert row.deviance == pytest.approx(((result.predict().estimate - DATA.y) ** 2).sum())
    for name in ("penalty", "df", "deviance", "cv_error", "n_terms"):
        assert result.glance()[name][0] == pytest.approx(row[name])
    x0 = along[along.term == "x0"]
    assert_allclose(x0.standardised, x0.estimate * DATA.x0.std(ddof=0))
    assert list(result.tidy()) == ["term", "estimate"]


def test_a_quasi_family_has_its_parents_fit():
    fits = [sl.shrink("count ~ x0 + f", DATA, family) for family in ("poisson", "quasipoisson")]
    assert fits[0].path().equals(fits[1].path())


def test_a_given_penalty_needs_no_folds():
    data = DATA.assign(rare=np.arange(120) == 0)
    result = sl.shrink("rare ~ x0 + x1", data, penalty=0.001)
    assert "was set to 0.001" in repr(result)


def test_predictions_include_the_offset_and_skip_incomplete_rows():
    result = sl.shrink("count ~ x0 + offset(log(t))", DATA, "poisson", penalty=0.01)
    new = DATA[:3].assign(x0=[0.5, 0.5, np.nan], t=[1, 2, 1])
    rate = np.exp(result.tidy().estimate @ np.array([1, 0.5]))
    assert_allclose(result.predict(new).estimate, [rate, 2 * rate, np.nan])


def test_the_summary_says_what_was_chosen():
    result = sl.shrink("y ~ x0 + x1 + x3", DATA, rule="1se")
    text = " ".join(repr(result).split())
    assert "within one standard error of the best in 10-fold cross-validation" in text
    assert f"leaves in {len(result.terms)} of 3 terms" in text
    assert len(json.loads(result.render("json"))["path"]) == 100
