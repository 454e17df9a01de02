import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlist.tables.rounding import rounded, times, with_interval


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((20.61, 8.848, 32.38), "21 (9 to 32)"),
        ((10.467, 7.207, 13.728), "10.5 (7.2 to 13.7)"),
        ((21345.6, 12301.2, 30390.0), "21,000 (12,000 to 30,000)"),
        ((1.000312, 1.000104, 1.00052), "1.00031 (1.00010 to 1.00052)"),
        ((2.87, 1.004, 8.2), "2.9 (1.004 to 8.2)"),
        ((16.0, 0.3, 31.7), "16 (0.3 to 32)"),
        ((0.3, 0.0012, 90.12), "0.30 (0.001 to 90)"),
        ((1.0, 0.8123, 1.0), "1.00 (0.81 to 1.00)"),
        ((3.2e-7, 1.14e-7, 5.26e-7), "3.2e-7 (1.1e-7 to 5.3e-7)"),
        ((4.123, 1.2, math.inf), "4.1 (1.2 to ∞)"),
        ((2.0, 2.0, 2.0), "2.00 (2.00 to 2.00)"),
        ((2.3456, math.nan, math.nan), "2.35"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_supports(values, expected):
    assert with_interval(*values) == expected


@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.floats(1e-3, 1e3), st.integers(-12, 12))
def test_rounding_keeps_the_ends_apart_and_moves_little(centre, below, above, power):
    values = [value * 10.0**power for value in (centre, centre - below, centre + above)]
    estimate, low, high = (float(text.replace(",", "")) for text in rounded(*values))
    assert low < estimate < high
    assert abs(estimate - values[0]) <= 0.11 * min(below, above) * 10.0**power


def test_evidence_ratios_have_two_digits_and_are_never_infinite():
    assert list(map(times, (5.798, 1.0, 2345.0, math.inf))) == ["5.8", "1.0", "2,300", ">1,000,000"]
