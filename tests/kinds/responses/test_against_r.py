"""Fits against ordinal, nnet and glmmTMB, as reference/responses.R records them."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.kinds.responses.written_out import DATA, R


@cache
def fitted(name):
    case = R["fits"][name]
    return sl.fit(case["formula"], DATA, **case["options"], robust=False)


@pytest.mark.parametrize("name", R["fits"])
def test_a_fit_equals_rs(name):
    case, model = R["fits"][name], fitted(name)
    tidy, glance = model.tidy().tail(len(case["estimate"])), model.glance().iloc[0]
    assert (glance.k, glance.loglik) == (case["k"], pytest.approx(case["loglik"], abs=1e-4))
    assert_allclose(tidy.estimate, case["estimate"], atol=3e-4)
    assert_allclose(tidy.std_error, case["std_error"], rtol=2e-3)
    for shape in ("theta", "precision"):
        if case.get(shape):
            assert glance[shape] == pytest.approx(case[shape], rel=1e-3)
    if case["predictions"]:
        assert_allclose(model.predict(DATA.head(4)).squeeze(), case["predictions"], rtol=1e-3)


@pytest.mark.parametrize("name", ["logit", "probit", "cloglog", "counted"])
def test_chances_intervals_and_proportional_odds_equal_clms(name):
    case, model = R["fits"][name], fitted(name)
    table = model.predict(DATA.head(4), "confidence")
    assert list(table.columns[:5]) == ["1", "2", "3", "4", "1_low"]
    assert_allclose(table.filter(like="_low"), case["low"], rtol=1e-4)
    assert_allclose(table.filter(like="_high"), case["high"], rtol=1e-4)
    tests = model.proportional_odds()
    assert tests.df.tolist() == [2, 4]
    assert_allclose(tests.statistic, case["nominal"], atol=1e-4)


def test_the_parts_multiply_to_the_mean():
    for name in ("zi_negbin", "mixed_zi"):
        count, zero, mean = (fitted(name).predict(part=p).estimate for p in ("count", "zero", None))
        assert_allclose(count * (1 - zero), mean)
    with pytest.raises(sl.ShortlistError, match="no option part"):
        fitted("beta").predict(part="zero")


@pytest.mark.parametrize("name", ["mixed_ordinal", "mixed_beta", "mixed_zi", "mixed_hurdle"])
def test_a_new_group_is_the_mean_over_groups(name):
    """Moving x stands for a group's effect, in a group whose own effect is known."""
    model, row = fitted(name), DATA.head(1)
    slope, sd = model.tidy().set_index("term").estimate["x"], model.variances().sd[0]
    own = model.random_effects().estimate[0]
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    groups = row.loc[[0] * 30].assign(x=row.x[0] + (sd * nodes - own) / slope)
    new, low, high = model.predict(row.drop(columns="site"), "confidence").to_numpy().reshape(3, -1)
    assert_allclose(new, weights @ model.predict(groups).to_numpy() / weights.sum(), rtol=1e-4)
    assert ((low < new) & (new < high)).all()
