"""The public search against fitting every model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.kinds.glm.kind import Glm
from shortlist.selection.plain_fits import PlainFitter
from tests.simulate import admissible, aicc, least_squares, logistic, mixed_table

TERMS = ["a", "b", "d", "f", "g", "a:f", "b:g", "a:b"]
FORMULA = "y ~ " + " + ".join(TERMS)


def random_constraints(seed):
    rng = np.random.default_rng(seed)
    options = {"keep": ["g"], "max_terms": 4, "exclusive": [("a", "d")]}
    return {name: value for name, value in options.items() if rng.random() < 0.5}


def by_terms(table, column):
    return dict(
        zip(
            (frozenset(t.split(" + ")) - {"0", "1"} for t in table.terms),
            table[column],
            strict=True,
        )
    )


@pytest.mark.parametrize("seed", range(6))
def test_linear_search_equals_statsmodels_on_every_model(seed):
    table, options, weights = mixed_table(seed), random_constraints(seed), "w" if seed % 2 else None
    fits = {frozenset(t): least_squares(t, table, weights) for t in admissible(TERMS, **options)}
    variance = least_squares(TERMS, table, weights).scale
    scores = {
        "aic": lambda fit: fit.aic + 2,
        "aicc": lambda fit: aicc(fit.llf, len(fit.params) + 1, 60),
        "bic": lambda fit: fit.bic + np.log(60),
        "cp": lambda fit: fit.ssr / variance - 60 + 2 * len(fit.params),
        "adj_r2": lambda fit: fit.rsquared_adj,
    }
    for criterion, score in scores.items():
        expected = {terms: score(fit) for terms, fit in fits.items()}
        models = sl.search(FORMULA, table, criterion=criterion, weights=weights, **options)
        assert models.n_models == len(fits)
        assert by_terms(models.table(), criterion) == pytest.approx(expected, abs=1e-6)
        few = sl.search(FORMULA, table, criterion=criterion, weights=weights, top=3, **options)
        assert_allclose(
            few.table()[criterion], sorted(expected.values(), reverse=criterion == "adj_r2")[:3]
        )
        assert_allclose(few.table().weight, models.table().weight[:3])
    least = {}
    for fit in fits.values():
        least[len(fit.params) - 1] = min(fit.ssr, least.get(len(fit.params) - 1, np.inf))
    assert few.by_size().set_index("size").deviance.to_dict() == pytest.approx(least)


def test_logistic_search_equals_statsmodels_on_every_model():
    table = mixed_table(7, 120, "binomial")
    expected = {frozenset(terms): logistic(terms, table).aic for terms in admissible(TERMS)}
    assert by_terms(sl.search(FORMULA, table, criterion="aic").table(), "aic") == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("family", "link"),
    [
        ("gaussian", None),
        ("binomial", None),
        ("binomial", "probit"),
        ("binomial", "cloglog"),
        ("quasibinomial", None),
        ("poisson", None),
        ("quasipoisson", None),
        ("negbin", None),
        ("gamma", None),
        ("gamma", "log"),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_compiled_search_equals_the_plain_path(family, link, seed, monkeypatch):
    table = mixed_table(seed, 90, family)
    formula = FORMULA + " + offset(log(t) / 9)" * seed
    options = {"link": link, "weights": "w" if seed else None, **random_constraints(seed + 1)}
    compiled = sl.search(formula, table, family, **options)
    few = sl.search(formula, table, family, top=1, **options)
    monkeypatch.setattr(Glm, "searcher", lambda *_: None)
    plain = sl.search(formula, table, family, **options)
    assert isinstance(plain.candidates.engine.fitter, PlainFitter)

    for column in (plain.criterion, "deviance", "weight", "k"):
        expected = by_terms(plain.table(), column)
        assert by_terms(compiled.table(), column) == pytest.approx(expected, rel=1e-6, abs=1e-8)
    assert few.table().terms[0] == plain.table().terms[0]
    assert list(few.by_size().terms) == list(plain.by_size().terms)
    for kind in ("full", "conditional"):
        ours, theirs = (each.average(kind).tidy().iloc[:, 1:] for each in (compiled, plain))
        assert_allclose(ours, theirs, rtol=1e-4, atol=1e-7)
    assert_allclose(compiled.average().predict(table), plain.average().predict(table), rtol=1e-5)


@pytest.mark.parametrize("terms", [["a", "b", "f"], ["f", "g", "a"], ["a", "f", "a:f"]])
def test_models_without_an_intercept_are_coded_as_their_own_formulas(terms):
    table = mixed_table(1)
    found = by_terms(sl.search("y ~ 0 + " + " + ".join(terms), table).table(), "deviance")
    expected = {
        frozenset(t): least_squares(t, table, intercept=False).ssr for t in admissible(terms) if t
    }
    assert found == pytest.approx(expected | {frozenset(): (table.y**2).sum()})


def test_collinear_terms_and_empty_cells_count_their_rank():
    table = mixed_table(2).query("not (f == 'r' and g == 'v')")
    table = table.assign(d=table.a + table.b, nest=table.f.where(table.f == "p", "other"))
    ranked = sl.search("y ~ a + b + d + nest + f * g", table).table()
    assert len(ranked) == 80
    for row in ranked.itertuples():
        glance = sl.fit(f"y ~ {row.terms}", table).glance().iloc[0]
        assert (row.k, row.aicc) == pytest.approx((glance.k, glance.aicc))
