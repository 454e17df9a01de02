import numpy as np
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import score_test_proportions_2indep

from shortlist.inference.effects.risks import Risk, risk_difference, risk_ratio


@pytest.mark.parametrize(
    "counts", [(56, 70, 48, 80), (9, 10, 3, 10), (5, 56, 0, 29), (0, 10, 0, 20), (10, 10, 0, 20)]
)
def test_a_difference_s_limits_are_where_the_score_test_rejects(counts):
    a, m, b, n = counts
    estimate, low, high = risk_difference(Risk(a, m), Risk(b, n), 0.95)
    assert -1 <= low < estimate <= high <= 1
    for limit in {low, high} - {1}:
        risks = np.linspace(max(0, -limit), min(1, 1 - limit), 50_001)
        q = risks[(binom.pmf(a, m, np.clip(risks + limit, 0, 1)) * binom.pmf(b, n, risks)).argmax()]
        p = q + limit
        variance = (p * (1 - p) / m + q * (1 - q) / n) * (m + n) / (m + n - 1)
        assert abs(estimate - limit) / np.sqrt(variance) == pytest.approx(1.96, abs=1e-3)


@pytest.mark.parametrize(
    "counts", [(36, 40, 16, 80), (0, 9, 4, 12), (5, 56, 0, 29), (7, 7, 9, 9), (3, 10**7, 9, 10**7)]
)
def test_a_ratio_s_limits_are_where_the_score_test_rejects(counts):
    estimate, low, high = risk_ratio(Risk(*counts[:2]), Risk(*counts[2:]), 0.95)
    assert low <= estimate <= high
    assert (low == 0, high == np.inf) == (counts[0] == 0, counts[2] == 0)
    for limit in {low, high} - {0, np.inf}:
        test = score_test_proportions_2indep(*counts, value=limit, compare="ratio")
        assert test.pvalue == pytest.approx(0.05, abs=1e-6)


def test_no_events_at_all_say_nothing_of_a_ratio():
    estimate, *limits = risk_ratio(Risk(0, 5), Risk(0, 8), 0.95)
    assert np.isnan(estimate)
    assert limits == [0, np.inf]
