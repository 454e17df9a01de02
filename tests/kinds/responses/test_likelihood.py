"""Likelihoods, their derivatives and their limits, against the definitions."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import shortlist as sl
from tests.kinds.responses import written_out
from tests.kinds.responses.written_out import DATA

X = DATA[["x", "z"]].to_numpy()
TABLE = DATA.assign(floor=DATA.cover.clip(upper=0.99), ceiling=DATA.cover.clip(lower=0.01))
COUNTS = ["zi_poisson", "zi_negbin", "hurdle_poisson", "hurdle_negbin"]
CASES = [
    *(
        ("rating", {"family": "ordinal", "link": link}, partial(written_out.ordinal, link=link))
        for link in written_out.LATENT
    ),
    ("choice", {"family": "multinomial"}, written_out.multinomial),
    *((y, {"family": "beta"}, written_out.beta) for y in ("share", "cover", "floor", "ceiling")),
    *(("count", {"family": f}, partial(written_out.two_part, family=f)) for f in COUNTS),
]


def slopes(function, point, step=1e-5):
    moves = step * np.eye(len(point))
    return np.array([(function(point + m) - function(point - m)) / (2 * step) for m in moves])


@pytest.mark.parametrize(("response", "options", "definition"), CASES)
def test_the_likelihood_and_its_derivatives_equal_the_definition(response, options, definition):
    fit = sl.fit(f"{response} ~ x + z", TABLE, **options, counts="w").fit
    model, y = fit.model, fit.design.y
    y = y if options["family"] == "beta" else y.astype(int)
    for point in fit.point + np.random.default_rng(0).normal(0, 0.1, (3, model.size)):
        at, rows = model.at(point), partial(definition, y, X)
        assert at.loss == pytest.approx(-DATA.w @ rows(point), abs=1e-8)
        assert_allclose(model.scores(point), (slopes(rows, point) * DATA.w.to_numpy()).T, atol=1e-5)
        assert_allclose(at.hessian, slopes(lambda p: model.at(p).gradient, point), atol=1e-4)
    assert np.abs(model.at(fit.point).gradient).max() < 1e-5
    if options["family"] != "multinomial":  # random effects need the slope of the curvature
        eta, *sides = np.pad(model.predictors(point), ((0, 4 - len(model.parts)), (0, 0)))
        with np.errstate(all="ignore"):
            low, here, high = (model.rows.row(model.y, eta + h, sides) for h in (-1e-5, 0, 1e-5))
        assert_allclose(here[4], (high[2] - low[2]) / 2e-5, atol=1e-5)


@pytest.mark.parametrize("family", COUNTS)
@np.errstate(all="ignore")
def test_a_search_varies_both_parts_and_equals_brute_force(family):
    models = sl.search("count ~ x + z", DATA, family, criterion="aic")
    assert sorted(models.importance().term) == ["x", "z", "zero(x)", "zero(z)"]
    assert models.exact == (family == "hurdle_poisson")
    shape, y = [0.5] * ("negbin" in family), DATA["count"].to_numpy()
    for row in models.table().iloc[[0, 7, 15]].itertuples():
        held = [term in row.terms.split(" + ") for term in ("x", "z", "zero(x)", "zero(z)")]
        mask = np.r_[shape, 1, 1, held] > 0
        best = minimize(
            lambda p, mask=mask: -written_out.two_part(y, X, p * mask, family).sum(),
            np.r_[shape, 1, -1, 0, 0, 0, 0],
            tol=1e-4,
        )
        assert (row.k, row.loglik) == (mask.sum(), pytest.approx(-best.fun, abs=1e-5))


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
@pytest.mark.parametrize("options", [{}, {"cluster": "site"}])
def test_two_levels_give_the_logistic_model_even_under_separation(family, options):
    table = DATA.assign(y=1 * ((DATA.rating > 2) & (DATA.f != "b")), twice=2 * DATA.x + 1)
    ours, theirs = (
        sl.fit("y ~ x + f + twice", table, name, **options) for name in (family, "binomial")
    )
    own, expected = ours.tidy()[1:], theirs.tidy()[1:]
    assert_allclose(own.estimate, expected.estimate, rtol=1e-6)
    # With clusters, these take their leverages from the scores, and the binomial from its weights.
    assert_allclose(own.std_error, expected.std_error, rtol=0.1 if options else 1e-5)
    assert_allclose(own.iloc[1, -4:].astype(float), expected.iloc[1, -4:].astype(float), rtol=1e-3)
    assert "not estimated: twice" in ours.notes[0]
    assert "can be predicted perfectly from f" in " ".join(ours.notes)
    chances = ours.predict(interval="confidence")
    assert_allclose(chances["1"], theirs.predict().estimate, atol=1e-8)
    assert (chances["1_low"].isna() == (DATA.f == "b")).all()


def test_a_level_that_one_group_never_has_is_infinite_there_alone():
    table = DATA.assign(choice=DATA.choice.mask((DATA.f == "b") & (DATA.choice == "walk"), "bus"))
    model = sl.fit("choice ~ x + f", table)
    infinite = model.tidy().query("estimate == -inf")
    assert infinite[["part", "term"]].values.tolist() == [["walk", "f[b]"]]
    assert np.isfinite(infinite.conf_high).all()
    assert "some levels of choice can be ruled out from f" in model.notes[0]
    average = sl.search("choice ~ x + f", table).average().tidy()
    assert np.isfinite(average.estimate).tolist() == np.isfinite(model.tidy().estimate).tolist()


@pytest.mark.parametrize("absent", [1, 3, 4])
def test_a_level_without_rows_takes_no_threshold(absent):
    table = DATA.assign(w=1 * (DATA.rating != absent))
    for call in (sl.fit, sl.search):
        with_level = call("rating ~ x + f", table, "ordinal", counts="w")
        without = call("rating ~ x + f", table.query("w > 0"), "ordinal")
        chances = with_level.predict(DATA)
        assert (chances.pop(str(absent)) == 0).all()
        assert_allclose(chances, without.predict(DATA), atol=1e-6)
    assert_allclose(with_level.table()[["k", "aicc"]], without.table()[["k", "aicc"]])


def few_zeros():
    rng = np.random.default_rng(3)
    x = rng.normal(size=150)
    return pd.DataFrame({"x": x, "y": rng.binomial(4, 1 / (1 + np.exp(0.5 - x / 2)))})


@pytest.mark.parametrize("family", ["zi_poisson", "zi_negbin"])
def test_inflation_that_runs_to_nothing_is_stated(family):
    model, plain = sl.fit("y ~ x | 1", few_zeros(), family), sl.fit("y ~ x", few_zeros(), "poisson")
    tidy = model.tidy()
    assert model.glance().loglik[0] == pytest.approx(plain.glance().loglik[0], abs=1e-5)
    assert_allclose(tidy.estimate, np.insert(plain.tidy().estimate, 1, -np.inf), atol=1e-5)
    assert -6 < tidy.conf_high[1] < -2
    assert "zero inflation runs to nothing" in model.notes[0]
    assert ("θ is unbounded" in " ".join(model.notes)) == (family == "zi_negbin")
    advice = model.diagnose().tidy().iloc[0]
    assert (advice.formula, advice.family) == ("y ~ x", family.removeprefix("zi_"))
    assert np.isfinite(model.predict(interval="confidence").to_numpy()).all()
    models = sl.search("y ~ x", few_zeros(), family)
    assert "not proven" in models.render()
    assert (models.table().loglik >= plain.glance().loglik[0] - 1e-4).sum() >= 2


def test_zeros_that_chance_puts_at_an_edge_are_no_effect_but_a_level_of_zeros_is():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(300, 3))
    table = pd.DataFrame(x).add_prefix("x").assign(y=rng.poisson(np.exp(0.5 + x[:, 0] / 2)))
    models, model = sl.search("y ~ .", table, "zi_poisson"), sl.fit("y ~ .", table, "zi_poisson")
    assert "as chance can where there is no inflation" in " ".join(models.notes)
    assert models.tidy().query("clear").term.tolist() == ["x0"]
    assert not np.isfinite(model.tidy().estimate[-3:]).any()
    assert (model.drop1().p_value[-3:] > 0.05).all()
    barren = table.assign(g=1 * (table.index < 30), y=table.y * (table.index >= 30))
    assert sl.fit("y ~ x0 | g", barren, "zi_poisson").tidy().p_value.iloc[-1] < 1e-6


def test_counts_at_the_logarithmic_limit_keep_their_effects_and_means():
    rng = np.random.default_rng(1)
    y = np.minimum(rng.zipf(2.0, 300), 400) * (rng.random(300) < 0.7)
    table = pd.DataFrame({"y": y, "g": np.arange(300) % 2})
    model = sl.fit("y ~ g | g", table, "hurdle_negbin")
    assert "θ runs to 0" in model.notes[0]
    assert np.isfinite(model.tidy().estimate).tolist() == [False, True, True, True]
    assert_allclose(model.predict().estimate, table.groupby("g").y.transform("mean"), rtol=1e-4)


def test_a_hurdle_models_means_have_the_errors_of_plain_means():
    """They depend on θ, which is no coefficient."""
    means = sl.fit("count ~ f", DATA, "hurdle_negbin", robust=False).means("f")
    groups = DATA.groupby("f")["count"]
    assert_allclose(means.estimate, groups.mean(), rtol=1e-6)
    assert_allclose(means.std_error, groups.sem(), rtol=0.25)


@pytest.mark.parametrize(
    ("response", "family"), [("rating", "ordinal"), ("cover", "beta"), ("count", "zi_negbin")]
)
def test_units_and_counted_rows_change_nothing(response, family):
    repeated = DATA.loc[DATA.index.repeat(DATA.w)].assign(x=lambda d: 1e6 + 1e-2 * d.x)
    ours, theirs = (
        sl.search(f"{response} ~ x + f", table, family, **options)
        for table, options in ((DATA, {"counts": "w"}), (repeated, {}))
    )
    assert_allclose(ours.table().aicc, theirs.table().aicc, atol=1e-4)
    effects = ours.tidy().term != "(Intercept)"
    effects &= ~ours.tidy().term.str.contains("|", regex=False)
    assert_allclose(ours.tidy().p_value[effects], theirs.tidy().p_value[effects], rtol=1e-3)
