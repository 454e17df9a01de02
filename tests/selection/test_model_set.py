import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import shortlist as sl
from tests.conftest import R
from tests.simulate import least_squares, mixed_table, noise_table


def test_overdispersed_counts_are_ranked_by_mumins_qaicc_and_get_wider_intervals(table):
    formula, expected = "count ~ x + z + f + g", R["qaicc"]
    models = sl.search(formula, table, "poisson")
    assert_allclose(models.table().qaicc, expected["scores"])
    assert_allclose(models.table().weight, expected["weights"], rtol=1e-6)
    as_t = 2 * stats.norm.cdf(stats.t.ppf(0.975, 54)) - 1
    quasi = sl.fit(formula, table, "quasipoisson").tidy(as_t)
    columns = ["estimate", "std_error", "conf_low", "conf_high"]
    assert_allclose(models.tidy()[columns], quasi[columns], rtol=1e-6)
    assert f"overdispersed (ĉ = {expected['c_hat']:.2f}" in models.notes[0]
    named = sl.search(formula, table, "poisson", "aic")
    assert "aic" in named.table()
    assert_allclose(named.tidy()[columns], quasi[columns], rtol=1e-6)


def test_intervals_widen_further_where_overdispersion_grows_with_the_counts():
    rng, table = np.random.default_rng(0), noise_table(0, 4000, 1)
    table["y"] = rng.poisson(np.exp(1.5 + 0.7 * table.x0) * rng.gamma(2, 0.5, 4000))
    found = sl.search("y ~ x0", table, "poisson").tidy().std_error[1]
    robust = sl.fit("y ~ x0", table, "poisson", robust=True).tidy().std_error[1]
    assert found == pytest.approx(robust, rel=0.2)
    assert found > 1.3 * sl.fit("y ~ x0", table, "quasipoisson", robust=False).tidy().std_error[1]


def test_averaged_predictions_equal_mumins(table, new_rows):
    averaged = sl.search("event ~ x + z + f", table).average()
    assert_allclose(averaged.predict(new_rows).estimate, R["averaged_predictions"], rtol=1e-6)


def test_intervals_are_the_global_models_and_the_best_has_none(table):
    models, whole = sl.search("y ~ x + z + f", table), sl.fit("y ~ x + z + f", table, robust=True)
    assert_allclose(models.tidy(0.8).conf_low, whole.tidy(0.8).conf_low)
    assert_allclose(
        models.predict(table, "confidence").conf_high, whole.predict(table, "confidence").conf_high
    )
    assert list(models.best.tidy()) == ["term", "estimate"]
    assert list(models.average().tidy()) == ["term", "estimate", "std_error"]
    assert_allclose(models.best.tidy().estimate, sl.fit(models.best.formula, table).tidy().estimate)


@pytest.mark.parametrize("right", ["a * f", "a * b", "a * b * g", "poly(a, 2) * g"])
def test_effects_do_not_change_when_a_partner_is_shifted(right):
    table = mixed_table(0)
    shifted = table.assign(a=table.a + 50, b=table.b - 9)
    before, after = (sl.search(f"y ~ {right}", each).tidy() for each in (table, shifted))
    assert_allclose(before.iloc[1:, 1:] * 1.0, after.iloc[1:, 1:] * 1.0, rtol=1e-6, atol=1e-9)
    centred = table.assign(a=table.a - table.a.mean(), b=table.b - table.b.mean())
    assert_allclose(before.estimate[1:], sl.fit(f"y ~ {right}", centred).tidy().estimate[1:])


def test_mcmc_agrees_with_enumeration_and_says_what_it_is(monkeypatch):
    table = (
        mixed_table(3, 80).join(noise_table(3, 80, 5).drop(columns="y")).drop(columns=["w", "t"])
    )
    exact = sl.search("y ~ . + a:f", table, top=20)
    exact.importance()
    monkeypatch.setattr("shortlist.kernels.gaussian.engine.MOST_ENUMERATED", 10)
    sampled = sl.search("y ~ . + a:f", table, top=20)
    ours, theirs = (each.importance().set_index("term").sort_index() for each in (sampled, exact))
    assert (abs(ours.weight - theirs.weight) <= 4 * ours.mc_error + 1e-6).all()
    assert ours.mc_error.max() < 0.02
    ours, theirs = sampled.average().tidy(), exact.average().tidy()
    assert (abs(ours.estimate - theirs.estimate) <= 4 * ours.mc_error).all()
    assert sampled.table().weight.sum() == pytest.approx(1)
    assert exact.table().weight.sum() < 0.9
    assert any("relative to the models listed" in note for note in sampled.notes)


def test_the_confidence_set_does_not_depend_on_top():
    table = noise_table(0, 50, 6)
    whole, cut = (sl.search("y ~ .", table, top=top) for top in (1000, 2))
    found = cut.confidence_set(0.9)
    assert found.cumulative.iloc[-2] < 0.9 <= found.cumulative.iloc[-1]
    assert list(found.terms) == list(whole.table().terms[: len(found)])
    assert_allclose(found.evidence_ratio, found.weight[0] / found.weight)


def test_the_summary_places_the_null_and_global_models_that_the_table_lacks():
    table = mixed_table(0)
    deltas = sl.search("y ~ a + b + c + f", table).table().set_index("terms").delta
    models = sl.search("y ~ a + b + c + f", table, top=1)
    assert len(models.table()) == 1
    assert_allclose(models.standing().delta, deltas[["1", "a + b + c + f"]])
    assert f"{deltas['1']:.2f}" in str(models)


def test_a_term_that_adds_nothing_is_flagged(table):
    leftover = sl.fit("w ~ x + mass", table).residuals().to_numpy()
    notes = sl.search(
        "mass ~ x + idle", table.assign(idle=leftover), criterion="aic", keep="x"
    ).notes
    assert notes[0].startswith("Uninformative: idle.")
    assert not sl.search(
        "count ~ x + twin", table.assign(twin=table.x + leftover / 99), max_terms=1
    ).notes


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ("a + b + noise", {}),
        ("a + b + c + f + noise", {"max_terms": 3}),
        ("b + a * noise", {"criterion": "aic"}),
    ],
)
def test_the_noise_baseline_is_what_real_noise_earns(right, options):
    table, rng = mixed_table(5, 100), np.random.default_rng(0)
    tables = (table.assign(noise=rng.normal(size=100)) for _ in range(120))
    rows = pd.concat(sl.search(f"y ~ {right}", each, **options).importance() for each in tables)
    rows = rows[rows.term == "noise"]
    assert rows.noise.mean() == pytest.approx(rows.weight.mean(), abs=0.04)
    assert (rows.weight > rows.noise_95).mean() < 0.12


def test_the_noise_baseline_stands_when_every_term_is_strong():
    table = noise_table(0, 200, 3)
    table["y"] += table.x0 + table.x1 + table.x2
    assert_allclose(sl.search("y ~ .", table).importance().noise, 0.36, atol=0.02)


def test_site_level_noise_earns_no_more_than_any_other():
    rng, site = np.random.default_rng(0), np.repeat(np.arange(15), 12)
    table = noise_table(1, 180, 1).assign(site=site, soil=rng.normal(size=15)[site])
    table["y"] += 2 * rng.normal(size=15)[site]
    noise = sl.search("y ~ x0 + soil", table, cluster="site").importance().set_index("term").noise
    assert noise["soil"] == pytest.approx(noise["x0"])


def test_stepwise_equals_rs_step_and_is_not_called_exact(table):
    models = sl.search("y ~ x + z + w + f + g + flag + mass", table, criterion="aic", method="both")
    assert models.table().terms[0] == " + ".join(R["step"])
    assert not models.exact
    assert models.standing()["rank"].isna().all()
    assert "not proven exact" in str(models)


@pytest.mark.parametrize("method", ["forward", "backward"])
def test_a_stepwise_path_is_the_greedy_one(method):
    table, terms = mixed_table(4), {"a", "b", "c", "d", "t"}
    held, path = set() if method == "forward" else set(terms), []
    for _ in range(5):
        moves = terms - held if method == "forward" else held
        held = min((held ^ {term} for term in moves), key=lambda t: least_squares(t, table).ssr)
        path.append(held)
    by_size = sl.search("y ~ a + b + c + d + t", table, method=method).by_size().set_index("size")
    assert [set(by_size.terms[len(held)].split(" + ")) - {"1"} for held in path] == path


@pytest.mark.parametrize("method", ["forward", "backward", "both"])
def test_stepwise_lists_only_admissible_models(method):
    options = {"keep": "g", "max_terms": 4, "exclusive": [("a", "d")]}
    formula, table = "y ~ a * f + d + b * g + c", mixed_table(0)
    found, every = (
        sl.search(formula, table, method=m, **options).table() for m in (method, "exact")
    )
    assert len(found) > 3
    assert_allclose(found.weight, every.set_index("terms").weight[found.terms])


def test_more_columns_than_rows_need_a_limit():
    table = noise_table(0, 25, 40)
    table["y"] += 3 * table.x7 - 3 * table.x30
    with pytest.raises(sl.ShortlistError, match="max_terms"):
        sl.search("y ~ .", table)
    with pytest.raises(sl.ShortlistError, match="backward"):
        sl.search("y ~ .", table, method="backward")
    with pytest.raises(sl.ShortlistError, match="global model"):
        sl.search("y ~ .", table, criterion="cp", max_terms=2)
    models = sl.search("y ~ .", table, max_terms=2)
    assert models.table().terms[0] == "x7 + x30"
    effects = models.tidy().set_index("term")
    assert list(effects.index[effects.clear]) == ["x7", "x30"]
    assert effects.frequency["x7"] > 0.9 > 0.1 > effects.frequency["x8"]
    assert "intervals are approximate" in models.notes[0]
    assert sl.search("y ~ .", table, method="forward").by_size()["size"].max() == 12


def test_models_with_an_undefined_aicc_are_left_out_with_a_note():
    models = sl.search("y ~ .", noise_table(0, 6, 4))
    assert models.table().k.max() == 4
    assert models.table().weight.sum() == pytest.approx(1)
    assert "no defined AICc" in models.notes[0]
    for method in ("exact", "forward", "backward", "both"):
        with pytest.raises(sl.ShortlistError, match="undefined for every model"):
            sl.search("y ~ .", noise_table(0, 3, 1), method=method)


def test_a_time_limit_gives_the_best_so_far_and_a_true_gap():
    table = noise_table(0, 70, 50)
    stopped, exact = (sl.search("y ~ .", table, top=3, time_limit=limit) for limit in (1e-9, None))
    assert (stopped.exact, exact.exact) == (False, True)
    assert 0 <= stopped.table().aicc[0] - exact.table().aicc[0] + 1e-9 <= stopped.gap + 2e-9
    assert "not proven" in stopped.notes[0]


def test_weights_need_an_information_criterion(table):
    models = sl.search("y ~ x + z", table, criterion="cp")
    for method in (models.importance, models.average, models.confidence_set):
        with pytest.raises(sl.ShortlistError, match="information criterion"):
            method()
    assert "Mallows" in str(models)


def test_a_conditional_average_skips_models_in_which_the_column_is_redundant(table):
    models = sl.search("count ~ x + z + twice", table.assign(twice=2 * table.x), top=1)
    found = models.average("conditional").tidy().set_index("term")
    assert_allclose(found.loc["twice"], found.loc["x"] / 2)


def test_a_constant_column_makes_no_rival(table):
    table = table.assign(y=table.y + 9 * table.x, same=1)
    assert "do not choose" not in str(sl.search("y ~ x + same", table))


@pytest.mark.parametrize("response", ["y", "I(y > 0)"])
def test_a_stopped_search_by_size_bounds_each_deviance(response):
    table = noise_table(0, 120, 60 if response == "y" else 18)
    stopped = sl.search(f"{response} ~ .", table, top=1, time_limit=1e-9).by_size()
    exact = sl.search(f"{response} ~ .", table, top=1, max_terms=3).by_size().set_index("size")
    both = stopped.join(exact.deviance.rename("least"), on="size").dropna(subset="least")
    assert len(both)
    assert (both.deviance_bound <= both.least + 1e-6).all()
    assert (both.least <= both.deviance + 1e-6).all()
    assert stopped.attrs["notes"]


def test_a_summary_states_kept_terms_first_and_names_only_clear_effects():
    table = noise_table(11, 100, 15).assign(y=lambda t: t.y + t.x0)
    effects = sl.search("y ~ .", table).tidy().set_index("term")
    lucky = effects.index[(effects.p_value < 0.05) & ~effects.clear][-1]
    assert "15 variables has a clear effect: x0." in sl.search("y ~ .", table).summary().blocks[-1]
    named = sl.search("y ~ .", table, keep=lucky)
    assert named.tidy().set_index("term").clear[lucky]
    assert named.summary().blocks[0].startswith(f"{lucky} was kept in every model, and has a clear")


def test_means_and_tests_leave_out_the_exclusive_terms():
    birds, twins = sl.penguins().dropna(), ("flipper_length_mm", "species")
    formula = "body_mass_g ~ flipper_length_mm + species + sex"
    models = sl.search(formula, birds, exclusive=[twins], robust=False, jobs=1)
    tests = models.anova().set_index("term")
    for term in twins:
        own = sl.fit(f"body_mass_g ~ {term} + sex", birds, robust=False)
        pd.testing.assert_frame_equal(models.means(term), own.means(term))
        assert tests.statistic[term] == pytest.approx(own.anova().statistic[0])
    pd.testing.assert_frame_equal(models.means("sex"), models.global_model.means("sex"))


@pytest.mark.parametrize("incomplete", ["drop", "impute"])
def test_a_label_that_never_varies_leaves_the_summary_standing(incomplete):
    formula, subset = "body_mass_g ~ sex + species", 'species == "Gentoo"'
    models = sl.search(formula, sl.penguins(), subset=subset, incomplete=incomplete, jobs=1)
    text = " ".join(str(models).split())
    assert "sex has a clear effect" in text and "stands alone" in text


def test_hypotheses_with_the_same_terms_are_told_apart():
    rng = np.random.default_rng(0)
    site, x = np.arange(120) // 10, rng.normal(size=120)
    y = 10 + x + rng.normal(size=12)[site] + rng.normal(size=120)
    rows = pd.DataFrame({"x": x, "s": site, "y": y})
    models = sl.compare({"a": "y ~ x + (1 | s)", "b": "y ~ x + (x | s)", "c": "y ~ x"}, rows)
    table = models.table()
    assert list(table.terms) == ["x + (1 | s)", "x + (x | s)", "x"] and "family" not in table
    assert models.standing()["rank"][1] == 2
    assert models.global_model.formula == "y ~ x + (x | s)"
    scales = sl.compare({"a": "y ~ x", "b": "log(y) ~ x"}, rows).table()
    assert set(scales.terms) == {"y ~ x", "log(y) ~ x"}
