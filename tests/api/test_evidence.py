import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import shortlist as sl
from tests.inference.effects.reference import BIRDS, FEW, R


def factors(small, large, data=FEW, response="body_mass_g", **options):
    models = (sl.fit(f"{response} ~ {terms}", data, **options) for terms in (small, large))
    return sl.bayes_factor(*models).set_index("method")


def test_the_t_test_matches_r():
    tables = [sl.bayes_factor_t("body_mass_g ~ sex", FEW, **o) for o in ({}, {"scale": 1})]
    assert_allclose([table.log_bf10[0] for table in tables], R["log_bf_t"], atol=1e-4)


def test_jzs_matches_r_in_either_order():
    small, large = "bill_depth_mm", "bill_depth_mm + flipper_length_mm + year"
    assert factors("1", small).log_bf10["jzs"] == pytest.approx(R["log_jzs"][0], abs=1e-4)
    assert factors(small, large).log_bf10["jzs"] == pytest.approx(np.diff(R["log_jzs"]), abs=1e-4)
    assert_frame_equal(factors(small, large), factors(large, small))


def test_bic_and_likelihood_follow_from_the_fits():
    small, large = (sl.fit(f"sex ~ {terms}", BIRDS) for terms in ("1", "island"))
    table, change = sl.bayes_factor(small, large), (large.glance() - small.glance()).iloc[0]
    assert_allclose(table.log_bf10, [change.loglik, -change.bic / 2])
    assert_allclose(table.bf10 * table.bf01, 1)
    assert list(table.favours) == ["larger", "smaller"]


def test_neither_a_factor_s_reference_nor_the_weights_unit_matters():
    table = factors("sex", "sex + island", weights="w")
    other = factors("sex", 'sex + relevel(island, "Dream")', FEW.assign(w=FEW.w * 50), weights="w")
    assert_allclose(table.log_bf10, other.log_bf10)


def test_overwhelming_evidence_stays_finite_in_logs():
    table = factors("1", "species", BIRDS.loc[BIRDS.index.repeat(30)])
    assert_allclose(table.log_bf10, table.log_bf10["bic"], rtol=0.01)
    assert table.log_bf10.min() > 5000
    assert sl.posterior_probability(log_bf10=table.log_bf10).probability.tolist() == [1, 1, 1]


def test_jzs_is_left_out_without_an_intercept():
    assert list(factors("0 + year", "year").index) == ["likelihood", "bic"]


def test_minimum_bayes_factors():
    table = sl.minimum_bayes_factor(p=[0.05, 0.01, 1, 1e-320])
    assert_allclose(table.bf01[:3], [0.1465, 0.03625, 1], rtol=1e-3)
    assert_allclose(table.bf01_sellke[:3], [0.4072, 0.1252, 1], rtol=1e-3)
    assert np.isfinite(table.log_bf01[3])
    assert sl.minimum_bayes_factor(z=-100).log_bf01[0] == -5000


def test_posterior_probability():
    assert_allclose(sl.posterior_probability([6, 0, np.inf], 0.5).probability, [0.75, 0, 1])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: factors("sex", "island"), "not nested"),
        (lambda: factors("sex", "sex"), "same model"),
        (lambda: factors("1", "sex", sl.penguins()), "same rows"),
        (lambda: factors("1", "sex", cluster="year"), "clusters"),
        (lambda: factors("1", "sex", family="quasipoisson"), "no likelihood"),
        (lambda: factors("1", "year", response="sex", firth=True), "firth"),
        (lambda: factors("1", "I(2 * body_mass_g)"), "perfectly"),
        (lambda: sl.bayes_factor("y ~ 1", "y ~ x"), "models from fit"),
        (lambda: sl.bayes_factor_t("body_mass_g ~ sex", FEW, scale=0), "scale"),
        (lambda: sl.minimum_bayes_factor(z=2, p=0.05), "exactly one"),
        (lambda: sl.minimum_bayes_factor(p=0), "rounded"),
        (lambda: sl.posterior_probability(-1), "bf10"),
        (lambda: sl.posterior_probability(2, 0), "prior_odds"),
        (lambda: sl.posterior_probability([1, 2], [1, 2, 3]), "as many"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(sl.ShortlistError, match=words):
        call()
