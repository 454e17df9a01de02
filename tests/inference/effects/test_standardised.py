import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.inference.effects.reference import BIRDS, INTERVAL, R, assert_interval


@pytest.mark.parametrize("case", R["standardised"], ids=lambda case: case["formula"])
def test_equals_a_refit_on_standardised_data(case):
    weights = "w" if case["weighted"] else None
    model = sl.fit(case["formula"], BIRDS, case["family"], weights, robust=False)
    assert_interval(model.standardised(), case, atol=2e-4)


def test_transforms_are_standardised_as_they_enter_and_robust_errors_carry_over():
    ours = sl.fit("log(body_mass_g) ~ log(bill_length_mm) * sex", BIRDS, cluster="year")
    refit = sl.fit(
        "scale(log(body_mass_g)) ~ scale(log(bill_length_mm)) * sex", BIRDS, cluster="year"
    )
    assert_allclose(ours.standardised()[INTERVAL], refit.tidy()[INTERVAL][1:], rtol=1e-7)


def test_a_square_is_that_of_the_standardised_variable():
    ours = sl.fit("body_mass_g ~ bill_depth_mm + I(bill_depth_mm^2)", BIRDS).standardised()
    refit = sl.fit("scale(body_mass_g) ~ scale(bill_depth_mm) + I(scale(bill_depth_mm)^2)", BIRDS)
    assert ours.estimate[1] == pytest.approx(refit.tidy().estimate[2])
    assert "slope at zero" in ours.attrs["notes"][-1]


def test_grouping_binary_rows_changes_nothing():
    birds = BIRDS.assign(male=(BIRDS.sex == "male") * 1, female=(BIRDS.sex == "female") * 1)
    grouped = birds.groupby("body_mass_g", as_index=False)[["male", "female"]].sum()
    each = sl.fit("male ~ body_mass_g", birds).standardised()
    summed = sl.fit("cbind(male, female) ~ body_mass_g", grouped, robust=False).standardised()
    assert_allclose(each[INTERVAL], summed[INTERVAL], rtol=1e-6)
