import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import shortlist as sl
from tests.shrinkage.problems import table
from tests.simulate import noise_table


def by_definition(data, new, folds, penalty, level):
    """CV+ around scikit-learn's lasso."""
    x, lows, highs = data.drop(columns="y"), [], []
    for fold in np.unique(folds):
        lasso, out = make_pipeline(StandardScaler(), Lasso(penalty, tol=1e-12)), folds == fold
        lasso.fit(x[~out], data.y[~out])
        errors = np.abs(data.y[out] - lasso.predict(x[out])).to_numpy()[:, None]
        lows.append(lasso.predict(new[x.columns]) - errors)
        highs.append(lasso.predict(new[x.columns]) + errors)
    rank = int(np.ceil(level * (len(data) + 1)))
    return np.sort(np.vstack(lows), 0)[-rank], np.sort(np.vstack(highs), 0)[rank - 1]


@pytest.mark.parametrize(
    ("rows", "level", "tolerance"), [(47, 0.95, 1e-7), (200, 0.8, 1e-7), (6000, 0.95, 0.04)]
)
def test_intervals_are_those_of_the_definition(rows, level, tolerance):
    data, new = noise_table(0, rows, 6).assign(y=lambda t: t.y + t.x0), noise_table(1, 5, 6)
    folds = np.arange(rows) % 5
    found = sl.shrink("y ~ .", data, penalty=0.1, folds=folds).predict(new, "prediction", level)
    expected = by_definition(data, new, folds, 0.1, level)
    assert_allclose([found.conf_low, found.conf_high], expected, atol=tolerance)


@pytest.mark.parametrize("family", ["gaussian", "negbin", "gamma"])
def test_new_observations_are_covered_and_the_bounds_are_possible(family):
    shares = []
    for seed in range(6):
        data = table(seed, 400, 70, family).drop(columns=["w", "t"])
        link = "log" if family == "gamma" else None
        fit = sl.shrink("y ~ .", data[:60], family, link=link, n_penalties=12, jobs=1)
        band = fit.predict(data[60:], "prediction", 0.9)
        shares.append(data.y[60:].between(band.conf_low, band.conf_high).mean())
        assert family == "gaussian" or (band.conf_low >= 0).all()
        assert (band.conf_high % 1 == 0).all() == (family == "negbin")
    assert 0.87 < np.mean(shares) < 0.97


def test_a_wide_search_is_redone_in_each_fold():
    """Its own residuals, on pure noise, would cover far too rarely."""
    shares = []
    for seed in range(6):
        data = noise_table(seed, 330, 60)
        models = sl.search("y ~ .", data[:30], method="forward", max_terms=6, jobs=1)
        band = models.predict(data[30:], "prediction", 0.9)
        shares.append(data.y[30:].between(band.conf_low, band.conf_high).mean())
    assert 0.87 < np.mean(shares) < 0.99
    assert "the search was redone" in band.attrs["notes"][-1]
    with pytest.raises(sl.ShortlistError, match='interval="prediction"'):
        models.best.predict(data, "confidence")


def test_a_saved_fit_gives_the_same_intervals_and_does_not_grow_with_the_rows(tmp_path):
    file, new, sizes = tmp_path / "model.json", noise_table(1, 5, 3), []
    for rows in (2000, 8000):
        fit = sl.shrink("y ~ .", noise_table(0, rows, 3), alpha=0, penalty=1, folds="loo")
        fit.save(file)
        assert_allclose(sl.load(file).predict(new, "prediction"), fit.predict(new, "prediction"))
        sizes.append(file.stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_intervals_follow_the_units_and_skip_incomplete_rows():
    data = noise_table(0, 50, 3).assign(y=lambda t: t.y + 2 * t.x0)
    new = pd.DataFrame({"x0": [1, None], "x1": 0, "x2": 0})
    plain, tiny = (
        sl.shrink("y ~ .", data.assign(y=data.y * unit)).predict(new, "prediction")
        for unit in (1, 1e-9)
    )
    assert_allclose(tiny * 1e9, plain, rtol=1e-6)
    assert plain.isna().sum(axis=1).tolist() == [0, 3]


@pytest.mark.parametrize(
    ("formula", "rows", "interval", "cause"),
    [
        ("y ~ .", 15, "prediction", "needs 19 held-out rows, and there are 15"),
        ("y ~ .", 40, "confidence", "No confidence interval"),
        ("I(y > 0) ~ x0 + x1", 40, "prediction", "binary outcome"),
    ],
)
def test_an_interval_that_cannot_hold_is_refused(formula, rows, interval, cause):
    with pytest.raises(sl.ShortlistError, match=cause):
        sl.shrink(formula, noise_table(0, rows, 2)).predict(interval=interval)
