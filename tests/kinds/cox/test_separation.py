from itertools import combinations

import numpy as np
import pytest

import shortlist as sl


@pytest.fixture
def spared(patients):
    """No row with g = 1 has the event."""
    return patients.assign(g=1 * ((patients.dead == 0) & (patients.index % 3 == 0)))


def test_an_infinite_coefficient_has_a_one_sided_interval(spared):
    model = sl.fit("Surv(time, dead) ~ g + x", spared)
    infinite, finite = model.tidy().iloc[0], model.tidy().iloc[1]
    rest = sl.fit("Surv(time, dead) ~ x", spared[spared.g == 0]).tidy().iloc[0]
    assert infinite.estimate == infinite.conf_low == -np.inf
    assert (finite.estimate, finite.std_error) == pytest.approx((rest.estimate, rest.std_error))
    held = sl.fit(
        "Surv(time, dead) ~ x + offset(b)", spared.assign(b=infinite.conf_high * spared.g)
    )
    assert 2 * (model.fit.loglik - held.fit.loglik) == pytest.approx(3.841459, rel=1e-4)
    assert any(f"{spared.g.sum()} rows can be predicted perfectly from g" in n for n in model.notes)
    risks = model.predict(interval="confidence", horizon=12)
    assert (risks.estimate[spared.g == 1] < 1e-12).all()
    assert (risks.conf_high.isna() == (spared.g == 1)).all()


@pytest.mark.parametrize("formula", ["Surv(entry, time, dead) ~ {}", "dead ~ {} + strata(pair)"])
def test_a_search_ranks_by_the_limit_and_reports_firths_estimates(spared, formula):
    terms = ("g", "x", "f")
    models = sl.search(formula.format(" + ".join(terms)), spared)
    subsets = (" + ".join(chosen) or "1" for k in range(4) for chosen in combinations(terms, k))
    alone = sorted(sl.fit(formula.format(right), spared).glance().aicc[0] for right in subsets)
    assert models.table().aicc.to_numpy() == pytest.approx(alone, abs=1e-6)
    penalised = sl.fit(formula.format(" + ".join(terms)), spared, firth=True)
    assert np.isfinite(models.tidy().conf_low).all()
    assert models.tidy().estimate.to_numpy() == pytest.approx(penalised.tidy().estimate)
    assert penalised.drop1().p_value[0] == pytest.approx(penalised.tidy().p_value[0], rel=1e-4)


def test_what_the_strata_fix_is_redundant(patients):
    table = sl.fit("Surv(time, dead) ~ x + region + strata(site)", patients).tidy()
    assert table.estimate.isna().tolist() == [False, True]


def test_a_factor_of_many_levels_is_not_profiled(patients):
    named = patients.assign(name=np.arange(len(patients)) % 60)
    model = sl.fit("Surv(time, dead) ~ x + factor(name)", named, firth=True)
    table = model.tidy()
    is_wald = np.isclose(table.statistic, table.estimate / table.std_error)
    assert is_wald.tolist() == [False] + [True] * 59
    assert any("factor(name) has 59 coefficients, too many" in note for note in model.notes)
