import numpy as np
import pytest
from scipy import integrate, stats

from shortlist.inference.evidence.jzs import log_jzs, log_jzs_of_t


@pytest.mark.parametrize(("t", "df"), [(0, 4), (2.5, 18), (4, 120)])
def test_the_t_test_averages_the_likelihood_over_a_cauchy_prior(t, df):
    size, scale = (df + 2) / 4, 0.7

    def weighted(shift):
        return stats.nct.pdf(t, df, shift) * stats.cauchy.pdf(shift, scale=scale * size**0.5)

    average = integrate.quad(weighted, t - 9, t + 9)[0]
    expected = np.log(average / stats.t.pdf(t, df))
    assert log_jzs_of_t(t, df, size, scale) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("unexplained", [0.5, 1e-18])
def test_a_million_rows_come_close_to_bic(unexplained):
    n, slopes = 10**6, 3
    bic = -n / 2 * np.log(unexplained) - slopes / 2 * np.log(n)
    assert log_jzs(n, slopes, unexplained, n / 8) == pytest.approx(bic, rel=1e-4)
