import numpy as np
import pytest
from scipy import stats

from shortlist.inference.effects.noncentral import f_limits, t_limits


@pytest.mark.parametrize("df", [2, 7, 300, 1e6])
@pytest.mark.parametrize("t", [0, 1e-12, -0.4, 3, -15, 40])
def test_t_limits_put_the_statistic_at_each_tail(t, df):
    limits = t_limits(t, df, 0.9)
    assert stats.nct.cdf(t, df, limits) == pytest.approx([0.95, 0.05], abs=1e-6)


@pytest.mark.parametrize("t", [1e5, 1e12])
def test_a_huge_t_is_uncertain_only_through_its_standard_deviation(t):
    expected = t * np.sqrt(stats.chi2.ppf([0.025, 0.975], 20) / 20)
    assert t_limits(t, 20, 0.95) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("df_error", [3, 50, 1e7])
@pytest.mark.parametrize("f", [30, 5e3, 2.4e5, 2.6e5])
def test_f_limits_put_the_statistic_at_each_tail(f, df_error):
    limits = f_limits(f, 4, df_error, 0.95)
    assert stats.ncf.cdf(f, 4, df_error, limits) == pytest.approx([0.975, 0.025], abs=1e-5)


def test_a_small_f_has_limits_of_zero():
    assert f_limits(0.0, 3, 40, 0.95) == f_limits(1e-9, 3, 40, 0.95) == (0, 0)
    low, high = f_limits(1.0, 3, 40, 0.95)
    assert low == 0
    assert stats.ncf.cdf(1.0, 3, 40, high) == pytest.approx(0.025)
