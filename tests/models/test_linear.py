import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.inference import sandwich
from tests.simulate import least_squares, mixed_table


@pytest.mark.parametrize("seed", range(4))
def test_a_weighted_fit_equals_statsmodels(seed):
    table = mixed_table(seed)
    model = sl.fit("y ~ f + a + b + f:a", table, weights="w")
    theirs = least_squares(["f", "a", "b", "f:a"], table, "w")
    glance, rows = model.glance().iloc[0], table.head(5)
    assert_allclose(
        glance[["loglik", "r2", "adj_r2"]], [theirs.llf, theirs.rsquared, theirs.rsquared_adj]
    )
    assert_allclose(model.residuals("response"), theirs.resid, atol=1e-10)
    frame = theirs.get_prediction(rows, weights=1.0).summary_frame(0.2)
    for interval, prefix in (("confidence", "mean"), ("prediction", "obs")):
        ours = model.predict(rows, interval, level=0.8)
        assert_allclose(ours, frame[["mean", f"{prefix}_ci_lower", f"{prefix}_ci_upper"]])


def test_a_polynomial_of_degree_ten_has_full_rank_and_its_digits():
    x = np.linspace(-9, -3, 80)
    table = pd.DataFrame({"x": x, "y": np.polynomial.Chebyshev(np.ones(11), [-9, -3])(x)})
    exact = np.polynomial.Chebyshev(np.ones(11), [-9, -3]).convert(kind=np.polynomial.Polynomial)
    assert_allclose(
        sl.fit("y ~ poly(x, 10, raw = TRUE)", table).tidy().estimate, exact.coef, rtol=1e-6
    )


@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e30])
def test_a_redundant_column_is_set_aside_in_any_units(unit, table):
    table = table.assign(total=(table.x + table.z) * unit, z=table.z / unit, same=0.1, one="only")
    model = sl.fit("y ~ same + x + z + total + one + w", table)
    assert list(model.tidy().set_index("term").estimate.isna()) == [0, 1, 0, 0, 1, 1, 0]
    assert_allclose(
        model.glance().astype(float), sl.fit("y ~ x + z + w", table).glance().astype(float)
    )
    assert "same, total and one[only] (collinear with x and z)" in model.notes[0]


def test_a_large_mean_is_no_redundancy(table):
    shifted = sl.fit("y ~ x + z", table.assign(x=table.x + 1e9)).tidy().estimate
    assert_allclose(shifted[1:], sl.fit("y ~ x + z", table).tidy().estimate[1:], rtol=1e-5)


def test_predictions_keep_the_new_tables_rows(table):
    model = sl.fit("y ~ x + f", table)
    new = pd.DataFrame({"X": [1.0, None, 1.0], "f": ["b ", "a", "B"]}, index=[7, 8, 9])
    predicted = model.predict(new, "confidence")
    assert list(predicted.index) == [7, 8, 9]
    assert predicted.loc[8].isna().all()
    assert predicted.loc[7].equals(predicted.loc[9].rename(7))
    assert model.predict(new.head(0)).empty
    with pytest.raises(sl.ShortlistError, match='no column "f"'):
        model.predict(new[["X"]])
    with pytest.raises(sl.ShortlistError, match='unseen level "z", from row 1'):
        model.predict(new.assign(f="z"))


def test_a_row_of_leverage_one_gets_a_classical_error_and_a_note(table):
    table.loc[0, "g"] = "w"
    robust, classical = (sl.fit("y ~ x + g", table, robust=flag) for flag in (True, False))
    assert list(np.isclose(robust.tidy().conf_low, classical.tidy().conf_low)) == [0, 0, 0, 1]
    assert "g[w]" in robust.notes[0]


def test_too_few_rows_are_refused(table):
    with pytest.raises(sl.ShortlistError, match=r"Too few rows.*4 coefficients"):
        sl.fit("y ~ x + z + mass", table.head(4))


@pytest.mark.parametrize(
    ("small", "change", "words"),
    [
        ("y ~ z", {}, "not nested"),
        ("y ~ x + offset(z)", {}, "not nested"),
        ("y ~ x + gap", {}, "same rows"),
        ("mass ~ x", {}, "responses differ"),
        ("y ~ x", {"weights": "w"}, "weight"),
        ("y ~ x", {"robust": True}, "robust"),
    ],
)
def test_anova_refuses_what_it_cannot_test(small, change, words, table):
    table["gap"] = table.z.where(table.index > 0)
    with pytest.raises(sl.ShortlistError, match=words):
        sl.anova(sl.fit(small, table, **change), sl.fit("y ~ poly(x, 2) + f", table))


def test_anova_sees_nesting_in_the_span_and_not_the_names(table):
    found = sl.anova(sl.fit("y ~ poly(x, 2) + z", table), sl.fit("y ~ x + offset(z)", table))
    assert found.df[1] == 2
    with pytest.raises(sl.ShortlistError, match="search chose"):
        sl.anova(sl.search("y ~ x", table).best, sl.fit("y ~ x + z", table))


def test_a_cell_without_data_gets_no_interval(table):
    empty = (table.f == "c") & (table.g == "v")
    predicted = sl.fit("y ~ f * g + x", table[~empty]).predict(table, "confidence")
    assert predicted.conf_low.isna().equals(empty.rename("conf_low"))
    assert "no such combination" in predicted.attrs["notes"][0]


def test_leaving_out_slight_rows_keeps_the_robust_degrees_of_freedom(monkeypatch):
    table = mixed_table(0, 400).assign(site=np.arange(400) % 40)
    exact = sl.fit("y ~ a + b + factor(site)", table, robust=True).uncertainty.df
    monkeypatch.setattr(sandwich, "LARGE_WORK", 0)
    quick = sl.fit("y ~ a + b + factor(site)", table, robust=True).uncertainty.df
    assert not np.array_equal(quick, exact)
    assert_allclose(quick, exact, rtol=1e-3)
