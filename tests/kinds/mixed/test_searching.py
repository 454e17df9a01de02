from itertools import compress, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import shortlist as sl
from shortlist.kinds.mixed.search import bound
from tests.kinds.mixed import definitions as full

TERMS = ("x0", "x1", "x2")


def one_by_one(table, bar, terms=TERMS, **options):
    subsets = (
        " + ".join(compress(terms, flags)) or "1" for flags in product((0, 1), repeat=len(terms))
    )
    return {own: sl.fit(f"y ~ {own} + {bar}", table, **options).fit.loglik for own in subsets}


def assert_equal_to_single_fits(table, bar, terms=TERMS, **options):
    models = sl.search(f"y ~ {' + '.join(terms)} + {bar}", table, criterion="aic", **options)
    expected = one_by_one(table, bar, terms, **options)
    assert dict(models.table()[["terms", "loglik"]].to_numpy()) == pytest.approx(expected, abs=2e-5)
    return models


@pytest.mark.parametrize("bar", full.BARS)
def test_linear_subsets_equal_single_fits_with_few_unbalanced_groups(bar):
    models = assert_equal_to_single_fits(full.study(len(bar), rows=70)[0], bar, weights="w")
    assert models.exact == (full.parameters(bar) == 1)
    assert ("is proven exact" in " ".join(models.render().split())) == models.exact


@pytest.mark.parametrize("family", ["binomial", "negbin"])
def test_generalised_subsets_equal_single_fits(family):
    table, rng = full.study(4, rows=90)
    counts = rng.poisson(np.exp(1 + table.eta) * rng.gamma(8, 1 / 8, 90))
    table["y"] = rng.random(90) < expit(table.eta) if family == "binomial" else counts
    assert not assert_equal_to_single_fits(
        table.assign(x2=table.x2 + 2000), "(1 | g)", family=family
    ).exact


def test_the_higher_of_two_peaks_is_found():
    # One large group alone wants no variance, and the small ones want much.
    rng = np.random.default_rng(0)
    seen = 0
    for _ in range(30):
        table = full.study(rng.integers(1000), rows=40, groups=5)[0]
        table["g"] = np.r_[0, 1, 2, np.resize([3, 4], 37)]
        table["y"] = rng.normal(size=40) + np.r_[rng.normal(size=3) * 2.2, np.zeros(37)]
        data, x = full.arrays(table), table[["one", "x1"]].to_numpy()
        curve = np.array(
            [full.linear_loglik(data, x, "(1 | g)", [sd]) for sd in np.arange(0, 5, 0.1)]
        )
        if (np.diff(np.sign(np.diff(curve))) > 0).any():
            seen += 1
            found = sl.search("y ~ x1 + (1 | g)", table, weights="w").table().set_index("terms")
            single = sl.fit("y ~ x1 + (1 | g)", table, weights="w").fit.loglik
            assert found.loglik["x1"] == pytest.approx(single, abs=1e-6)
            assert single > curve.max() - 1e-9
    assert seen >= 3


def test_redundant_and_nearly_collinear_columns_are_fitted_carefully():
    table = full.study(2, rows=70)[0]
    table = table.assign(x0=table.x1 + 1e-5 * table.t, x3=table.x1 - table.x2)
    assert_equal_to_single_fits(table, "(1 | g)", (*TERMS, "x3"))


def test_an_average_has_each_models_own_errors():
    table, rng = full.study(7, rows=200, groups=25)
    table = table.assign(x1=table.x1 + 50, y=rng.poisson(np.exp(table.eta)))
    alone = sl.search("y ~ x1 + (1 | g)", table, "poisson", keep="x1", criterion="aic").average()
    single = sl.fit("y ~ x1 + (1 | g)", table, "poisson", robust=False)
    assert_allclose(
        alone.tidy()[["estimate", "std_error"]], single.tidy()[["estimate", "std_error"]], 1e-4
    )
    assert_allclose(alone.predict(table), single.predict(table), 1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"max_terms": 3, "criterion": "bic"}, {"keep": "x7", "exclusive": [("x0", "x1")]}],
)
@pytest.mark.parametrize("groups", [5, 40])
def test_the_grid_bound_lists_what_enumeration_does(groups, options, monkeypatch):
    table, rng = full.study(groups, rows=120, groups=groups, columns=8)
    table = table.assign(f=rng.choice(list("abc"), 120), y=table.y + 2 * table.x0)
    formula = "y ~ " + " + ".join(table.filter(like="x")) + " + f + f:x1 + (1 | g)"
    every = sl.search(formula, table, top=2000, **options).table()[:4]
    monkeypatch.setattr(bound, "FEW_MODELS", 0)
    monkeypatch.setattr(bound, "ROOM", -6)  # so that a node's list overflows
    bounded = sl.search(formula, table, top=4, **options).candidates
    assert bounded.found.proven
    described = bounded.design.formula.describe(bounded.found.models.inside)
    assert described == every.terms.tolist()


@pytest.mark.parametrize("columns", [19, 30])
def test_a_search_needs_no_global_fit(columns):
    table = full.study(1, rows=24, groups=6, columns=columns)[0]
    formula = f"y ~ {' + '.join(table.filter(like='x'))} + (1 | g)"
    with pytest.raises(sl.ShortlistError, match="Too few rows"):
        sl.fit(formula, table)
    best = sl.search(formula, table, max_terms=1).table().iloc[0]
    assert best.loglik == pytest.approx(sl.fit(f"y ~ {best.terms} + (1 | g)", table).fit.loglik)


def test_a_narrow_peak_at_no_variance_is_found():
    table, rng = full.study(1075, rows=50, groups=4)
    table["y"] = rng.poisson(np.exp(table.eta.clip(-4, 4)))
    assert_equal_to_single_fits(table, "(1 | g)", family="poisson")
