"""Each plot shows the numbers of the table that it stands for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.cli import plotting
from tests.plots.reading import all_text, line, row_names
from tests.simulate import mixed_table, noise_table

FORMULA = "y ~ a + b + f"


@pytest.fixture(scope="module")
def data():
    return mixed_table(0, 80)


@pytest.fixture(scope="module")
def models(data):
    return sl.search(FORMULA, data)


def test_every_result_draws_every_kind_that_suits_it():
    models = sl.search("y ~ a + b", data := mixed_table(0, 80, "binomial"))
    model, validated = sl.fit("y ~ a + b", data), sl.cross_validate(models, 3)
    results = [models, models.average(), validated, sl.roc(model), sl.bootstrap(models, 10)]
    for result in [*results, model, model.diagnose(), sl.shrink("y ~ a + b", data, folds=3)]:
        for kind in set(result.plot_kinds) - {"observed"}:
            assert result.plot(kind).axes[0].has_data(), (type(result), kind)
    assert models.best.plot().axes[0].has_data()


def test_the_commands_offer_the_results_own_kinds(models, data):
    for offered, result in (
        (plotting.OF_FIT, models.global_model),
        (plotting.OF_SET, models),
        (plotting.OF_SHRINKAGE, sl.shrink(FORMULA, data, penalty=0.1)),
    ):
        assert set(offered) - {*plotting.OF_GAPS, *plotting.OF_CHANCES} == set(result.plot_kinds)
        assert offered[0] == result.plot_kinds[0]


def test_a_kind_that_does_not_suit_is_refused(models, data):
    with pytest.raises(sl.ShortlistError, match="Choose from models, size"):
        models.plot("pie")
    with pytest.raises(sl.ShortlistError, match="need a binary response"):
        models.plot("roc")
    with pytest.raises(sl.ShortlistError, match="no terms"):
        sl.fit("y ~ 1", data).plot()


def test_effects_are_the_global_models_whatever_the_units(models, data):
    table = models.tidy().set_index("term").loc["a"]
    for figure in (
        models.plot("effects"),
        sl.search(FORMULA, data.assign(a=data.a * 1e9)).plot("effects"),
    ):
        assert row_names(figure)[1:] == ["b, per unit", "f", "p", "q", "r"]
        assert_allclose(line(figure, "o").get_xdata()[0], table.estimate)
        assert_allclose(line(figure, "D").get_xdata()[0], table.averaged)
        ends = figure.axes[0].collections[0].get_segments()[0][:, 0]
        assert_allclose(ends, [table.conf_low, table.conf_high])


def test_infinite_and_missing_estimates_are_marked():
    data = mixed_table(1, 80, "binomial").assign(twin=lambda t: 2 * t.a)
    data.loc[data.f == "r", "y"] = 1
    figure = sl.fit("y ~ a + twin + f", data).plot()
    assert "not estimated" in all_text(figure) and "to ∞)" in all_text(figure)
    assert np.isfinite(figure.axes[0].get_xlim()).all() and len(line(figure, ">").get_xdata()) == 1


def test_importance_and_membership(models):
    figure, table = models.plot("importance"), models.importance()
    assert row_names(figure) == list(table.term)
    assert_allclose(line(figure, "o").get_xdata(), table.weight)
    assert_allclose([bar.get_width() for bar in figure.axes[0].patches], table.noise_95)
    figure = models.plot("models")
    names, cells = np.array(row_names(figure, 1)), figure.axes[1].collections[0].get_array()
    held = [set(names[column.astype(bool)]) or {"1"} for column in np.asarray(cells).T]
    assert held == [set(terms.split(" + ")) for terms in models.table().terms]


@pytest.mark.parametrize("criterion", ["aicc", "adj_r2", "cv"])
def test_the_criterion_by_size(data, criterion):
    models = sl.search("y ~ a + b + c", data, criterion=criterion, top=2)
    figure, values = models.plot("size"), models.by_size()[criterion]
    assert_allclose(line(figure, "o").get_ydata(), values - values.min() * (criterion == "aicc"))
    assert line(figure, "*").get_xdata() == len(models.best.tidy()) - 1


def test_predictions_are_the_best_models_inside_the_global_band(data):
    models = sl.search("y ~ a + c", data, max_terms=1)
    axes = models.plot("predictions").axes[0]
    x, y = axes.lines[0].get_data()
    new = pd.DataFrame({"a": x, "c": data.c.quantile(0.5, "lower")})
    expected = models.predict(new, "confidence")
    assert_allclose(y, expected.estimate)
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose([band.min(), band.max()], [expected.conf_low.min(), expected.conf_high.max()])


def test_counts_with_an_exposure_are_shown_as_rates():
    data = mixed_table(0, 80, "poisson")
    figure = sl.fit("y ~ f + offset(log(t))", data, "poisson").plot("data")
    sums = data.groupby("f")[["y", "t"]].sum()
    assert_allclose(line(figure, "D").get_ydata(), sums.y / sums.t)
    assert figure.axes[0].get_ylabel() == "y per unit of t"


def test_the_roc_curve_after_a_search_is_of_unseen_rows():
    models = sl.search("y ~ .", noise_table(0, 60, 5).assign(y=lambda t: t.y > 0), keep="x0")
    false, true = models.plot("roc").axes[0].lines[1].get_data()
    assert_allclose(np.trapezoid(true, false), sl.roc(models).glance().auc[0])


def test_shrinkage_curves(data):
    lasso = sl.shrink(FORMULA, data)
    assert_allclose(lasso.plot("tuning").axes[0].lines[0].get_ydata(), lasso.path().cv_error)
    figure, paths = lasso.plot(), lasso.coefficients()
    named, drawn = figure.legends[0].get_texts()[0].get_text(), figure.axes[0].lines[-2]
    assert_allclose(drawn.get_ydata(), paths.standardised[paths.term == named])
