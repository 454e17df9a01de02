import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from shortlist.inference.discoveries import clear_effects


@pytest.mark.parametrize("seed", range(20))
def test_the_rule_is_benjamini_and_hochbergs(seed):
    rng = np.random.default_rng(seed)
    p_values = (rng.random(rng.integers(1, 30)) ** rng.integers(1, 8)).round(3)
    expected = multipletests(p_values, 0.05, "fdr_bh")[0]
    assert (clear_effects(p_values, np.arange(len(p_values))) == expected).all()


def test_an_intercept_and_untested_effects_neither_count_nor_are_clear():
    p_values = np.array([1e-9, 0.03, np.nan, 0.9])
    assert not clear_effects(p_values, np.arange(-1, 3)).any()
    assert clear_effects(p_values[:3], np.arange(-1, 2)).tolist() == [False, True, False]


def test_a_kept_term_is_judged_alone_and_lends_the_others_nothing():
    p_values, owner = np.array([0.04, 1e-9, 0.03, 0.8]), np.arange(4)
    assert clear_effects(p_values, owner, [0, 1]).tolist() == [True, True, False, False]


def test_the_levels_of_a_kept_factor_are_judged_together():
    p_values, owner = np.array([0.04, 0.5, 0.01, 0.04]), np.array([0, 0, 0, 1])
    assert clear_effects(p_values, owner, [0]).tolist() == [False, False, True, True]
