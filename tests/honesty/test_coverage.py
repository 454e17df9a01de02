"""Quick simulations of what is claimed by default. benchmarks/coverage.py has the long ones."""

import numpy as np
import pandas as pd
from scipy.special import expit

import shortlist as sl

EFFECTS = np.array([0.3, -0.25, 0.1, 0, 0, 0])


def predictors(rng, rows):
    x = 0.55 * rng.normal(size=(rows, 1)) + 0.84 * rng.normal(size=(rows, len(EFFECTS)))
    return x, pd.DataFrame(x).add_prefix("x")


def covered(result, truth=EFFECTS):
    table = result.tidy()[1:]
    return ((table.conf_low <= truth) & (truth <= table.conf_high)).to_numpy()


def over_runs(draw, runs):
    return np.mean([draw(np.random.default_rng([11, run])) for run in range(runs)], axis=0)


def test_noise_measured_by_site_is_chosen_no_more_often_than_any_noise():
    def draw(rng):
        site = np.arange(200) // 10
        table = pd.DataFrame({"soil": rng.normal(size=20)[site], "x": rng.normal(size=200)})
        table = table.assign(site=site, y=rng.normal(size=20)[site] + rng.normal(size=200))
        options = ({"cluster": "site"}, {})
        return [sl.search("y ~ soil + x", table, **own).outcome.included[0] for own in options]

    adjusted, naive = over_runs(draw, 80)
    assert adjusted < 0.27 < 0.45 < naive


def test_a_surveys_intervals_and_ranking_hold():
    def draw(rng):
        x, table = predictors(rng, 300)
        table = table.assign(y=rng.random(300) < expit(x @ EFFECTS), w=rng.lognormal(7, 0.6, 300))
        models = sl.search("y ~ .", table, weights="w")
        return covered(models).mean(), models.outcome.included[3:].mean()

    covers, noise_chosen = over_runs(draw, 50)
    assert 0.91 < covers < 0.985
    assert noise_chosen < 0.26


def test_intervals_and_the_noise_baseline_hold_under_unequal_variance():
    def draw(rng):
        x, table = predictors(rng, 400)
        table["y"] = x @ EFFECTS + np.exp(0.7 * x[:, 5]) * rng.normal(size=400)
        models, new = sl.search("y ~ .", table[:100]), table[100:].sort_values("x5")
        noise, band = (
            models.importance().set_index("term").loc["x5"],
            models.predict(new, "prediction"),
        )
        inside = new.y.between(band.conf_low, band.conf_high).to_numpy()
        fit = covered(sl.fit("y ~ .", table[:100]))[5]
        return fit, noise.weight > noise.noise_95, inside[-30:].mean(), inside[:30].mean()

    covers, passes, noisiest, quietest = over_runs(draw, 80)
    assert covers > 0.89
    assert passes < 0.11
    assert 0.87 < noisiest < 0.985
    assert 0.9 < quietest < 0.998


def test_errors_stay_classical_where_the_variance_is_equal():
    def draw(rng):
        x, table = predictors(rng, 60)
        return sl.fit("y ~ .", table.assign(y=x @ EFFECTS + rng.normal(size=60))).uncertainty.robust

    assert over_runs(draw, 150) < 0.06


def test_intervals_hold_for_overdispersed_counts_and_small_negative_binomial_samples():
    def draw(rng):
        x, table = predictors(rng, 100)
        table["y"] = rng.poisson(np.exp(1.5 + x @ EFFECTS) * rng.gamma(2, 0.5, 100))
        small = sl.search(
            "y ~ .", table[:30], "negbin", criterion="cv", top=1, max_terms=0, folds=2
        )
        return covered(sl.fit("y ~ .", table, "poisson")).mean(), covered(small).mean()

    assert (over_runs(draw, 50) > 0.905).all()


def test_few_events_give_estimates_that_are_not_inflated():
    def draw(rng):
        x, table = predictors(rng, 40)
        models = sl.search(
            "y ~ .", table.assign(y=rng.random(40) < expit(4 * x @ EFFECTS)), max_terms=1
        )
        return covered(models, 4 * EFFECTS).mean(), models.tidy().estimate[1] / (4 * EFFECTS[0])

    covers, inflation = over_runs(draw, 50)
    assert covers > 0.92
    assert 0.8 < inflation < 1.2
