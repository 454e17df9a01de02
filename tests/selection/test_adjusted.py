"""Rankings and effects that allow for clusters, few events and excluded terms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.simulate import mixed_table

FORMULA = "y ~ a * f + b + g"
NUMBERS = ["estimate", "conf_low", "conf_high"]


def in_sites(seed, family="gaussian"):
    table = mixed_table(seed, 180, family).assign(site=np.arange(180) // 9)
    return table.assign(b=table.b.groupby(table.site).transform("first"))


def scores(models, column="aicc"):
    return models.table().set_index("terms")[column].sort_index()


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_adjusted_ranking_depends_on_no_reference_level_or_zero_point(family):
    table = in_sites(0, family)
    recoded = table.assign(f=table.f.map({"p": "z", "q": "q", "r": "r"}), a=5 * table.a + 100)
    one, other = (sl.search(FORMULA, each, cluster="site") for each in (table, recoded))
    assert_allclose(scores(one), scores(other), rtol=1e-7)
    assert_allclose(one.average().predict(table), other.average().predict(recoded), rtol=1e-6)
    assert_allclose(scores(one, "loglik"), scores(sl.search(FORMULA, table), "loglik"))


def test_a_comparison_is_adjusted_as_the_search_is():
    table = in_sites(1)
    ranked = sl.search(FORMULA, table, cluster="site").table()
    compared = sl.compare([f"y ~ {terms}" for terms in ranked.terms], table, cluster="site").table()
    assert_allclose(compared.aicc, ranked.aicc)


def test_a_terms_adjusted_gain_has_the_tail_of_its_robust_test():
    from scipy import stats

    table = in_sites(2)
    aic = scores(sl.search("y ~ a + b", table, cluster="site", criterion="aic"), "aic")
    tested = sl.fit("y ~ a + b", table, cluster="site").tidy().p_value[2]
    assert stats.chi2.sf(aic["a"] - aic["a + b"] + 2, 1) == pytest.approx(tested, rel=0.02)


def test_a_redundant_term_can_stand_in_for_its_twin():
    table = in_sites(3).eval("twice = 2 * a + 1")
    ranked = scores(sl.search("y ~ a + twice + b", table, cluster="site"))
    assert ranked["twice"] == pytest.approx(ranked["a"]) == ranked["a + twice"]


def test_without_a_global_fit_clusters_are_cross_validated():
    table = in_sites(4).iloc[:54:6]
    models = sl.search("y ~ a * f * g + b + c", table, cluster="site", max_terms=1)
    assert models.criterion == "cv"
    assert any("cross-validation" in note for note in models.notes)


def test_few_events_get_firths_estimates_from_a_search_only():
    table, formula = mixed_table(5, 40, "binomial"), "y ~ a + b + c + f + g"
    firth, plain = (sl.fit(formula, table, firth=asked).tidy()[NUMBERS] for asked in (True, None))
    assert_allclose(sl.search(formula, table).tidy()[NUMBERS], firth)
    assert_allclose(sl.search(formula, table, firth=False).tidy()[NUMBERS], plain)
    assert abs(firth.estimate[1]) < abs(plain.estimate[1])


def test_an_effect_comes_from_a_model_without_the_terms_that_it_excludes():
    table = mixed_table(1)
    effects = sl.search("y ~ a + d * g + b", table, exclusive=[("a", "d")]).tidy().set_index("term")
    for term, right in (("a", "a + g + b"), ("d", "d * g + b"), ("b", "a + d * g + b")):
        own = sl.fit(f"y ~ {right}", table, robust=True).tidy().set_index("term")
        assert_allclose(
            effects.loc[term, NUMBERS].astype(float), own.loc[term, NUMBERS].astype(float)
        )


def test_coefficients_are_averaged_on_the_best_models_scale_alone():
    table, families = mixed_table(2, 80, "gamma"), {"line": "gaussian", "skew": "gamma"}
    one, other = (
        sl.compare(dict.fromkeys(order, "y ~ a"), table, families, link={"skew": "log"})
        for order in (["line", "skew"], ["skew", "line"])
    )
    best = one.models["skew"]
    assert list(one.models) == ["skew", "line"]
    assert_allclose(one.tidy()[NUMBERS], other.tidy()[NUMBERS])
    assert_allclose(one.tidy().averaged, best.tidy().estimate)
    each = [model.predict(table).estimate for model in one.models.values()]
    assert_allclose(one.average().predict(table).estimate, one.table().weight @ np.array(each))


def test_a_comparison_shows_each_hypothesiss_own_effects_and_not_the_unions():
    table = mixed_table(0, 200, "binomial")
    models = sl.compare({"first": "y ~ a", "second": "y ~ d"}, table)
    tables = {each.name: each.frame for each in models.summary().tables}
    assert "effects" not in tables
    own = tables["hypotheses"].set_index("model").estimate
    assert own["first"] == pytest.approx(np.exp(sl.fit("y ~ a", table).tidy().estimate[1]))
