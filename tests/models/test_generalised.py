import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import shortlist as sl
from tests.simulate import logistic, mixed_table


def test_pseudo_r2_odds_ratios_and_confusion():
    table = mixed_table(0, 200, "binomial")
    model, theirs = sl.fit("y ~ a + b", table), logistic(["a", "b"], table)
    assert model.glance().mcfadden_r2[0] == pytest.approx(theirs.pseudo_rsquared("mcf"))
    ceiling = 1 - np.exp(2 * theirs.llnull / 200)
    assert model.glance().nagelkerke_r2[0] == pytest.approx(theirs.pseudo_rsquared("cs") / ceiling)
    assert_allclose(model.tidy(exponentiate=True).estimate, np.exp(theirs.params))
    (tn, fp), (fn, tp) = metrics.confusion_matrix(table.y, theirs.fittedvalues >= 0.4)
    rates = [(tp + tn) / 200, tp / (tp + fn), tn / (tn + fp), fp / (tn + fp), fn / (tp + fn)]
    assert_allclose(model.confusion(0.4).iloc[0], [0.4, tp, fp, fn, tn, *rates])


@pytest.mark.parametrize("family", ["poisson", "negbin", "gamma"])
def test_prediction_intervals_cover_new_observations(family):
    link = "log" if family == "gamma" else None
    model = sl.fit("y ~ a + f + b * g", mixed_table(1, 1500, family), family, link=link)
    new = mixed_table(2, 400, family)
    bounds = model.predict(new, "prediction", level=0.8)
    assert new.y.between(bounds.conf_low, bounds.conf_high).mean() > 0.75
    assert new.y.between(bounds.conf_low, bounds.conf_high, inclusive="neither").mean() < 0.85


def test_counts_that_vary_no_more_than_poisson_give_the_poisson_fit(table):
    table["count"] = np.resize([3, 4, 5], 60)
    negbin, poisson = (sl.fit("count ~ x", table, family) for family in ("negbin", "poisson"))
    assert negbin.glance().loglik[0] == pytest.approx(poisson.glance().loglik[0])
    assert negbin.glance().k[0] == 3
    assert "θ is unbounded" in negbin.notes[0]


def test_a_poisson_fit_warns_of_overdispersion_only_where_there_is_some(table):
    assert "overdispersed" in sl.fit("count ~ x", table, "poisson").notes[0]
    assert not sl.fit("y ~ a + f + b * g", mixed_table(3, 200, "poisson"), "poisson").notes


def test_a_negative_binomial_fit_finds_the_higher_of_two_peaks():
    table = pd.DataFrame(
        {
            "x": [-1.4, 0.9, -0.4, 0.2, -0.8, -0.2, -0.1, 0, 1.9, 0.6],
            "z": [1.6, 1, 0.2, 1.1, -0.1, 0.1, -0.2, 0.1, -0.2, -0.3],
            "y": [0, 13, 0, 0, 0, 1, 2, 9, 70, 1],
        }
    )
    glance = sl.fit("y ~ x + z", table, "negbin").glance()
    assert_allclose(glance[["loglik", "theta"]].iloc[0], [-21.51, 1.032], atol=0.005)  # glm.nb's


def test_an_impossible_gamma_mean_is_withheld_with_the_way_out(table):
    model = sl.fit("mass ~ x", table, "gamma")
    predicted = model.predict(pd.DataFrame({"x": [-1000, 0, 1000]}), "confidence")
    assert predicted.estimate.isna().sum() == 1
    assert (predicted.dropna() > 0).all(axis=None)
    assert 'link="log"' in predicted.attrs["notes"][-1]
