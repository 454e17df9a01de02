import numpy as np
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.simulate import admissible, mixed_table


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_naming_every_submodel_equals_the_search(family):
    table = mixed_table(0, 90, family)
    formulas = [f"y ~ {' + '.join(terms) or 1}" for terms in admissible(["a", "f", "b", "a:f"])]
    compared, searched = sl.compare(formulas, table), sl.search("y ~ a * f + b", table)
    columns = ["k", "loglik", "aicc", "weight"]
    assert_allclose(compared.table()[columns], searched.table()[columns], rtol=1e-6)
    assert_allclose(compared.tidy().iloc[:, 1:] * 1.0, searched.tidy().iloc[:, 1:] * 1.0, rtol=1e-5)
    assert_allclose(
        compared.average().tidy().std_error, searched.average().tidy().std_error, rtol=1e-5
    )
    assert_allclose(
        *(sl.cross_validate(each, 3).tidy().estimate for each in (compared, searched)), rtol=1e-6
    )


def test_one_model_coded_two_ways_averages_to_itself(table):
    models = sl.compare({"cells": "y ~ 0 + f + x", "contrasts": "y ~ f + x"}, table)
    expected = sl.fit("y ~ f + x", table).tidy()
    assert_allclose(models.average().tidy().iloc[:, 1:], expected[["estimate", "std_error"]])


def test_poisson_against_negative_binomial(table):
    formulas = {"plain": "count ~ x + f", "clumped": "count ~ x + f"}
    families = {"plain": "poisson", "clumped": "negbin"}
    ranked = sl.compare(formulas, table, families).table()
    assert list(ranked.model) == ["clumped", "plain"]
    expected = [
        sl.fit("count ~ x + f", table, families[name]).glance().aicc[0] for name in ranked.model
    ]
    assert_allclose(ranked.aicc, expected)
    with pytest.raises(sl.ShortlistError, match="cannot be compared"):
        sl.compare(formulas, table, ["poisson", "gaussian"])


def test_hypotheses_share_rows_and_keep_their_own_offsets(table):
    table.loc[:4, "z"] = np.nan
    formulas = {"rate": "count ~ x + offset(log(z))", "raw": "count ~ x"}
    models = sl.compare(formulas, table, "poisson", "aic")
    expected = {
        name: sl.fit(f, table.dropna(), "poisson").glance().aic[0] for name, f in formulas.items()
    }
    assert models.table().set_index("model").aic.to_dict() == pytest.approx(expected)
    assert models.average().tidy().estimate.iloc[-1] == pytest.approx(
        models.table().set_index("model").weight["rate"]
    )


def test_different_responses_are_refused(table):
    with pytest.raises(sl.ShortlistError, match=r"mass and log\(z\)"):
        sl.compare(["mass ~ x", "log(z) ~ x"], table)
