import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.shrinkage.problems import random_problem, table


def recoded(data):
    """Other reference levels, units and origins."""
    f, g = pd.Categorical(data.f, list("cdab")), pd.Categorical(data.g, list("wuv"))
    return data.assign(f=f, g=g, x0=1000 * data.x0 + 5e4, x1=7 - data.x1 / 100)


def assert_same_fit(formula, data, new, **options):
    folds = np.arange(len(data)) % 4
    first, second = (
        sl.shrink(formula, each, folds=folds, n_penalties=15, jobs=1, **options)
        for each in (data, recoded(data))
    )
    assert list(first.path().terms) == list(second.path().terms)
    for name in ("penalty", "df", "cv_error"):
        assert_allclose(first.path()[name], second.path()[name], rtol=1e-3, atol=1e-6)
    assert_allclose(first.predict(new), second.predict(recoded(new)), atol=1e-6)


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ x0 + f + ns(x1, 3)", "gaussian"),
        ("y ~ x0 * f + f * g + x0 * x1", "gaussian"),
        ("y ~ (x0 + I(x0^2)) * g + f", "poisson"),
        ("y ~ x0 * f + g / x1", "binomial"),
    ],
)
def test_the_fit_ignores_reference_levels_units_and_origins(formula, family, alpha):
    data = table(0, 200, family=family)
    assert_same_fit(formula, data, data, family=family, alpha=alpha, weights="w")


@pytest.mark.parametrize("relax", [False, True])
@pytest.mark.parametrize("rare", ["a", "c", "d"])
def test_rare_levels_and_empty_cells_keep_that_so(rare, relax):
    every = table(1, 160)
    common = every[(every.f != rare) & ((every.f != "b") | (every.g != "u"))]
    data = pd.concat([common, every[every.f == rare][:1]])
    assert_same_fit("y ~ f * g + f * x0", data, every, relax=relax)


def test_without_an_intercept_the_reference_level_does_not_matter():
    data = table(2)
    assert_same_fit("y ~ 0 + f + g + x2", data, data)


def test_terms_enter_whole_and_after_their_margins():
    result = sl.shrink("y ~ x0 * f + ns(x1, 3) + g", table(3))
    estimates = result.coefficients().estimate.to_numpy().reshape(100, -1) != 0
    owner = result.design.owner
    for term in range(5):
        assert (estimates[:, owner == term].all(1) == estimates[:, owner == term].any(1)).all()
    for terms in result.path().terms.str.split(" + ", regex=False):
        assert "x0:f" not in terms or {"x0", "f"} <= set(terms)


def test_kept_terms_and_their_margins_are_not_penalised():
    data = table(4)
    result = sl.shrink("y ~ x0 * f + x1", data, keep="f:x0", penalty=100)
    expected = sl.fit("y ~ x0 * f", data).tidy().set_index("term").estimate
    estimates = result.tidy().set_index("term").estimate
    assert_allclose(estimates[expected.index], expected, atol=1e-8)
    assert estimates["x1"] == 0
    assert list(result.path().terms[:2]) == ["x0 + f + x0:f", "x0 + f + x1 + x0:f"]


@pytest.mark.parametrize("value", [0.0, 0.1, 1e9 + 0.3])
@pytest.mark.parametrize("alpha", [0, 1])
def test_a_constant_column_gets_a_zero_and_a_note(value, alpha):
    data = table(5).assign(c=value)
    result = sl.shrink("y ~ x0 + c + x1", data, alpha=alpha, weights="w")
    without = sl.shrink("y ~ x0 + x1", data, alpha=alpha, weights="w")
    assert_allclose(result.tidy().estimate, np.insert(without.tidy().estimate, 2, 0))
    assert any("constant" in note and note.endswith(": c.") for note in result.notes)


def test_counts_are_fitted_as_their_trials_would_be():
    rows = table(6, 400, family="binomial")
    counts = rows.groupby(["f", "g"]).y.agg(yes="sum", trials="size").reset_index()
    grouped = sl.shrink("cbind(yes, trials - yes) ~ f + g", counts, penalty=0.01)
    assert_allclose(
        grouped.tidy().estimate, sl.shrink("y ~ f + g", rows, penalty=0.01).tidy().estimate
    )


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_lasso_follows_the_responses_units(scale):
    data = table(7)
    plain = sl.shrink("y ~ x0 + x1 + f", data)
    scaled = sl.shrink("y ~ x0 + x1 + f", data.assign(y=(data.y + 1e5) * scale))
    assert_allclose(scaled.tidy().estimate[1:] / scale, plain.tidy().estimate[1:], atol=1e-8)


def test_a_draw_without_a_level_has_no_estimate_for_it():
    result = sl.shrink("y ~ x0 + f", table(8), penalty=0.001)
    levels = table(8).f
    for level, blank in (("c", ["f[c]"]), ("a", ["(Intercept)", "f[b]", "f[c]", "f[d]"])):
        draw = result.design.take(np.flatnonzero(levels != level))
        outcome = result.procedure.run(draw, np.random.default_rng(0))
        assert list(np.array(draw.columns)[outcome.entangled]) == blank
        assert np.isfinite(outcome.predictor.predict(result.design.data)).all()


@pytest.mark.parametrize("seed", range(0, 72, 9))
def test_predictions_need_only_the_terms_that_are_left_in(seed):
    formula, data, options = random_problem(seed)
    result = sl.shrink(formula, data, **options | {"alpha": 1, "penalty": 0.1})
    unused = [x for x in data.filter(regex=r"^x\d") if not any(x in term for term in result.terms)]
    assert unused
    expected = result.design.x @ result.tidy().estimate + result.design.offset
    assert_allclose(result.predict(data.drop(columns=unused)).estimate, expected, atol=1e-9)
