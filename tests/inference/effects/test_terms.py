import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.inference.effects.reference import BIRDS, R, assert_interval

ETA = ["partial_eta2", "conf_low", "conf_high"]


def deviance(formula, family=None):
    return sl.fit(formula, BIRDS, family).glance().deviance[0]


@pytest.mark.parametrize("case", R["terms"], ids=lambda case: case["formula"])
def test_partial_eta2_is_of_type_two(case):
    weights = "w" if case["weighted"] else None
    table = sl.fit(case["formula"], BIRDS, weights=weights, robust=False).effect_sizes()
    assert (list(table.term), list(table.df)) == (case["term"], case["df"])
    assert_interval(table, case, ETA)


def test_partial_r_is_signed_and_only_for_single_columns():
    formula = "I(-body_mass_g) ~ species + flipper_length_mm + bill_length_mm + island"
    table = sl.fit(formula, BIRDS).effect_sizes()
    mirrored = -table[["partial_r", "r_high", "r_low"]].iloc[1:3]
    assert_interval(mirrored, R["partial_r"], mirrored.columns, atol=1e-5)
    assert table.partial_r[[0, 3]].isna().all()


@pytest.mark.parametrize("case", R["deviances"], ids=lambda case: case["family"])
def test_a_glm_has_shares_of_deviance(case):
    table = sl.fit(case["formula"], BIRDS, case["family"]).effect_sizes()
    assert "partial_eta2" not in table
    assert_allclose(table.partial_deviance, case["share"], rtol=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "gamma"])
def test_empty_cells_leave_each_term_what_it_adds(family):
    table = sl.fit("body_mass_g ~ species * island", BIRDS, family).effect_sizes()
    both = deviance("body_mass_g ~ species + island", family)
    alone = [deviance(f"body_mass_g ~ {other}", family) for other in ("island", "species")]
    assert_allclose(table.iloc[:2, 2], 1 - both / np.array(alone), rtol=1e-6)
    assert list(table.df) == [2, 2, 0]
    assert "No effect size for species:island" in " ".join(table.attrs["notes"])


def test_a_separating_term_has_its_limiting_share():
    table = sl.fit('I(species == "Gentoo") ~ island + sex', BIRDS).effect_sizes()
    fits = [deviance(f'I(species == "Gentoo") ~ {terms}') for terms in ("island + sex", "sex")]
    assert table.partial_deviance[0] == pytest.approx(1 - fits[0] / fits[1])


def test_intervals_cover_with_clusters():
    rng, site = np.random.default_rng(3), np.repeat(np.arange(30), 10)
    x, covered = rng.normal(size=30)[site], []
    truth = 0.25 * x.var() / (0.25 * x.var() + 2)
    for _ in range(150):
        y = 0.5 * x + rng.normal(size=30)[site] + rng.normal(size=300)
        data = pd.DataFrame({"y": y, "x": x, "site": site})
        rows = [sl.fit("y ~ x", data, cluster=c).effect_sizes().iloc[0] for c in ("site", None)]
        covered.append([row.conf_low < truth < row.conf_high for row in rows])
    clustered, naive = np.mean(covered, axis=0)
    assert clustered > 0.9 > 0.75 > naive


def test_an_interval_is_withheld_where_no_robust_error_exists():
    table = sl.fit("body_mass_g ~ island + sex", BIRDS, cluster="island").effect_sizes()
    assert table.conf_low.isna().tolist() == [True, False]
    assert "No interval for island" in " ".join(table.attrs["notes"])


def test_overdispersion_widens_a_poisson_interval_as_the_quasi_family_does():
    plain, quasi = (
        sl.fit("body_mass_g ~ sex", BIRDS, family).effect_sizes()
        for family in ("poisson", "quasipoisson")
    )
    assert_allclose(plain.iloc[:, 2:], quasi.iloc[:, 2:])


def test_a_perfect_fit_explains_everything():
    data = pd.DataFrame({"x": np.arange(9.0), "y": 2 * np.arange(9.0)})
    assert sl.fit("y ~ x", data).effect_sizes().partial_eta2[0] == pytest.approx(1)
