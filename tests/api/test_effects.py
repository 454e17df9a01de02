import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.inference.effects.reference import BIRDS, FEW, INTERVAL, R, assert_interval

TWO_BY_TWO = [sl.odds_ratio, sl.risk_ratio, sl.risk_difference]
CELLS = pd.DataFrame({"ill": ["yes", "no"] * 2, "dose": list("aabb"), "count": [4, 16, 11, 9]})


@pytest.mark.parametrize("name", ["cohens_d", "hedges_g"])
def test_differences_of_means_match_r(name):
    table = getattr(sl, name)("body_mass_g ~ sex", FEW, level=0.9)
    assert_interval(table, R[name], atol=1e-5)
    assert (table.term[0], table.reference[0], table.n[0]) == ("sex[male]", "female", len(FEW))


def test_each_level_is_set_against_the_first_alone():
    pair = sl.cohens_d("body_mass_g ~ species", BIRDS[BIRDS.species != "Chinstrap"])
    assert_allclose(sl.cohens_d("body_mass_g ~ species", BIRDS)[INTERVAL][1:], pair[INTERVAL])


def test_two_codes_are_groups_and_units_do_not_matter():
    coded = FEW.assign(code=np.where(FEW.sex == "male", 7, 2), y=FEW.body_mass_g + 1e13)
    assert_interval(sl.cohens_d("y ~ code", coded, level=0.9), R["cohens_d"], atol=1e-5)


def test_correlation_matches_r():
    assert_interval(sl.correlation("body_mass_g ~ bill_depth_mm", FEW, level=0.9), R["correlation"])


def test_a_partial_correlation_is_that_of_residuals():
    names = ("body_mass_g", "bill_depth_mm")
    r = np.corrcoef([sl.fit(f"{name} ~ species", FEW).residuals() for name in names])[0, 1]
    limits = np.tanh(np.arctanh(r) + np.array([0, -1, 1]) * 1.959964 / np.sqrt(len(FEW) - 5))
    table = sl.correlation("body_mass_g ~ bill_depth_mm + species", FEW)
    assert_allclose(table[INTERVAL], [limits], rtol=1e-6)


def test_a_perfect_correlation():
    table = sl.correlation("y ~ x", pd.DataFrame({"x": [1, 2, 3, 4], "y": [8, 6, 4, 2]}))
    assert_allclose(table[INTERVAL], -1)


def test_adjusted_odds_ratios_match_r():
    table = sl.odds_ratio("sex ~ bill_depth_mm + species", BIRDS)
    assert_interval(table, R["odds_ratio"], rtol=1e-3)
    assert "The event is sex = male." in table.attrs["notes"]


@pytest.mark.parametrize(
    ("measure", "expected"), list(zip(TWO_BY_TWO, [11 * 16 / 36, 2.75, 0.35], strict=True))
)
def test_rows_counts_and_cbind_agree(measure, expected):
    rows = measure("ill ~ dose", CELLS.loc[CELLS.index.repeat(CELLS["count"])])
    wide = pd.DataFrame({"dose": ["a", "b"], "ill": [4, 11], "well": [16, 9]})
    assert rows.estimate[0] == pytest.approx(expected)
    assert 'The reference level of dose is "a".' in rows.attrs["notes"]
    assert_interval(measure("ill ~ dose", CELLS, weights="count"), rows)
    assert_interval(measure("cbind(ill, well) ~ dose", wide), rows)


def test_the_event_can_be_chosen():
    table = sl.risk_ratio("ill ~ dose", CELLS, weights="count", event="no")
    assert table.estimate[0] == pytest.approx(9 / 16)


@pytest.mark.parametrize("measure", TWO_BY_TWO[:2])
def test_an_empty_cell_gives_a_one_sided_interval(measure):
    row = measure("ill ~ dose", CELLS.iloc[1:], weights="count").iloc[0]
    assert row.estimate == row.conf_high == np.inf
    assert 1 < row.conf_low < 20


@pytest.mark.parametrize("given", ["r", "d", "odds_ratio"])
def test_conversions_match_r(given):
    table = sl.convert_effect(**{given: R["conversions"][given]})
    assert_allclose(table, pd.DataFrame(R["conversions"]), rtol=1e-8)


def test_conversions_reach_their_limits():
    assert sl.convert_effect(odds_ratio=[0, np.inf]).r.tolist() == [-1, 1]
    assert sl.convert_effect(r=1).d[0] == np.inf


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sl.cohens_d("body_mass_g ~ year", BIRDS), r"factor\(year\)"),
        (lambda: sl.cohens_d("body_mass_g ~ sex + island", BIRDS), "2 terms"),
        (lambda: sl.cohens_d("body_mass_g ~ 1", BIRDS), "y ~ x"),
        (lambda: sl.cohens_d("island ~ sex", BIRDS), "needs numbers"),
        (lambda: sl.cohens_d("body_mass_g ~ sex", BIRDS[BIRDS.sex == "male"]), "one value"),
        (lambda: sl.hedges_g("body_mass_g ~ sex", BIRDS[:3]), "too few rows"),
        (lambda: sl.cohens_d("I(year / 7) ~ factor(year)", BIRDS), "no variation"),
        (lambda: sl.cohens_d("body_mass_g ~ sex", BIRDS, level=95), "level"),
        (lambda: sl.correlation("body_mass_g ~ species", BIRDS), "several columns"),
        (lambda: sl.correlation("body_mass_g ~ year + w", BIRDS), "determined by"),
        (lambda: sl.correlation("body_mass_g ~ year", BIRDS[:9]), "constant"),
        (lambda: sl.correlation("body_mass_g ~ bill_depth_mm", BIRDS[:3]), "Too few rows"),
        (lambda: sl.odds_ratio("sex ~ year * island", BIRDS), "no interaction"),
        (lambda: sl.odds_ratio("species ~ sex", BIRDS), "needs two"),
        (lambda: sl.risk_ratio("sex ~ island", BIRDS, weights="bill_depth_mm"), "whole number"),
        (lambda: sl.convert_effect(), "exactly one"),
        (lambda: sl.convert_effect(r=1.2), "from -1 to 1"),
        (lambda: sl.convert_effect(d="large"), "must be a number"),
        (lambda: sl.convert_effect(d=[0.2, np.nan]), "must be a number"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(sl.ShortlistError, match=words):
        call()
