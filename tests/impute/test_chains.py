"""The imputations themselves: on many rows, they must give back the complete data's answer."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import shortlist as sl
from shortlist.impute.draws import drift
from shortlist.kernels.matching import match, regress
from tests.kinds.cases import table


def simulated(rows=2500):
    rng = np.random.default_rng(0)
    a, b, e = rng.normal(size=(3, rows)) + np.outer([0.6, 0.6, 0], rng.normal(size=rows))
    site, f = np.arange(rows) // 20, np.array(list("pqr"))[np.digitize(a + e[::-1], [-0.7, 0.7])]
    death, censoring = rng.exponential(np.exp(-0.7 * a - 0.4 * b)), rng.exponential(2, rows)
    columns = {"a": a, "b": b, "f": f, "site": site, "plain": 0.6 * a + 0.4 * b + e}
    return pd.DataFrame(columns).assign(
        crossed=0.6 * a + 0.5 * a * b + e,
        curved=0.5 * a**2 + e,
        leveled=(f == "q") - 0.7 * (f == "r") + 0.5 * b + e,
        grouped=0.5 * a + 2 * rng.normal(size=rows)[site] + e,
        counted=rng.poisson(np.exp(1 + 0.5 * a)),
        time=np.minimum(death, censoring),
        dead=1 * (death < censoring),
        inflated=rng.poisson(np.exp(1 + 0.6 * a)) * (rng.random(rows) > expit(b - 1)),
    )


FULL = simulated()


@pytest.mark.parametrize(
    ("formula", "lacking", "family"),
    [
        ("plain ~ a + b", "a", None),
        ("crossed ~ a * b", "a", None),
        ("curved ~ a + I(a^2)", "a", None),
        ("leveled ~ f + b", "f", None),
        ("counted ~ a + b", "a", "poisson"),
        ("inflated ~ a | b", "a", "zi_poisson"),
        ("Surv(time, dead) ~ a + b", "a", None),
        ("grouped ~ a + (1 | site)", "a", None),
    ],
)
def test_gaps_that_follow_the_response_leave_no_bias(formula, lacking, family):
    response = FULL["time" if "Surv" in formula else formula.split()[0]].rank(pct=True)
    lost = np.random.default_rng(1).random(len(FULL)) < expit(4 * response - 2.7)
    gapped = FULL.assign(**{lacking: FULL[lacking].mask(lost)})
    truth = sl.fit(formula, FULL, family, robust=False).tidy().estimate
    imputed, dropped = (
        sl.fit(formula, gapped, family, robust=False, **options).tidy()
        for options in ({"imputations": 20}, {"incomplete": "drop"})
    )
    assert (abs(imputed.estimate - truth) < 2 * imputed.std_error).all()
    assert (abs(dropped.estimate - truth) > 2 * imputed.std_error).any()


@pytest.mark.parametrize(("response", "weights"), [("y", "size"), ("cbind(k, size - k)", None)])
def test_a_precise_response_says_more_of_its_gap(response, weights):
    rng, full = np.random.default_rng(2), FULL.head(800)
    size, eta = rng.choice([1, 100], len(full)), 0.6 * full.a + 0.4 * full.b
    noise = rng.normal(size=len(full)) * 3 / np.sqrt(size)
    full = full.assign(size=size, y=eta + noise, k=rng.binomial(size, expit(eta)))
    gapped = full.assign(a=full.a.mask(rng.random(len(full)) < 0.4))
    truth = sl.fit(f"{response} ~ a + b", full, weights=weights).tidy().estimate
    imputed = sl.fit(f"{response} ~ a + b", gapped, weights=weights, imputations=8).tidy()
    assert_allclose(imputed.estimate, truth, atol=0.04)


def gapped(*columns, rows=120):
    data, rng = table(rows), np.random.default_rng(2)
    return data.assign(**{name: data[name].mask(rng.random(rows) < 0.2) for name in columns})


def test_only_gaps_are_filled_and_only_with_observed_values():
    data = gapped("a", "f", "count", "rating").set_index("patient")
    data["rating"] = pd.Categorical(data.rating, ordered=True)
    tables = sl.fit("size ~ a * f + count + rating", data, imputations=3).imputations()
    for name in ("a", "f", "count"):
        known = data[name].notna()
        for filled in tables:
            assert filled[name][known].tolist() == data[name][known].tolist()
            assert filled[name].isin(data[name][known]).all()
        assert (tables[0][name] != tables[1][name]).any()
    assert tables[0].rating.notna().all()


def test_a_column_that_describes_groups_stays_the_same_within_each():
    data = table()
    data["altitude"] = data.site.str[1:].astype(float) ** 1.5
    known = data.altitude.mask(data.site.isin(["s3", "s4"]) | (data.index < 30))
    model = sl.fit(
        "size ~ a + altitude", data.assign(altitude=known), cluster="site", imputations=3
    )
    for filled in model.imputations():
        assert (filled.altitude.groupby(data.site).nunique() == 1).all()
        assert (filled.altitude == data.altitude)[~data.site.isin(["s3", "s4"])].all()


def test_no_imputed_value_leaves_the_formula_undefined():
    data = gapped("a").assign(top=table().a + table().effort - 0.9)
    model = sl.fit("size ~ log(top - a)", data, imputations=3)
    assert all((filled.top > filled.a).all() for filled in model.imputations())
    assert model.predict(data).estimate.notna().all()


def test_the_formulas_own_gaps_are_imputed_and_those_that_it_handles_are_not():
    data = gapped("b").assign(a=table().a.mask(np.arange(120) < 15, 99))
    formula = "size ~ ifelse(a > 90, NA, a) + is.na(b) + ifelse(is.na(b), 0, b)"
    model = sl.fit(formula, data, imputations=3)
    filled = model.imputations()[0]
    assert (filled.a.max() < 90, filled.b.isna().sum()) == (True, data.b.isna().sum())
    assert model.predict(data).estimate.notna().all()


def test_an_auxiliary_column_recovers_information_and_stays_out_of_the_model():
    data = gapped("a")[["size", "a", "b"]].assign(proxy=table().a + table().effort / 10)
    helped = sl.fit("size ~ .", data, auxiliary="proxy")
    plain = sl.fit("size ~ a + b", data, incomplete="impute")
    assert helped.formula == plain.formula
    assert helped.tidy().fmi[1] < plain.tidy().fmi[1] / 3
    assert helped.predict(data.drop(columns="proxy")).estimate.notna().all()


def test_counted_individuals_are_imputed_one_by_one():
    cells = gapped("a").assign(people=np.arange(120) % 3 + 1)
    rows = cells.loc[cells.index.repeat(cells.people)]
    ours = sl.fit("event ~ a", cells, counts="people", imputations=30).tidy()
    theirs = sl.fit("event ~ a", rows, imputations=30).tidy()
    assert_allclose(ours[["estimate", "std_error"]], theirs[["estimate", "std_error"]], atol=0.04)


def test_the_seed_alone_decides_the_imputations():
    def estimates(**options):
        return sl.fit("size ~ a * f", gapped("a", "f"), imputations=12, **options).tidy().estimate

    with ThreadPoolExecutor(2) as executor:
        assert estimates(jobs=1).equals(estimates(executor=executor))
    assert not estimates(seed=1).equals(estimates())


def test_drift_is_told_from_noise():
    noise = np.random.default_rng(0).normal(size=(20, 10, 3))
    assert drift(noise) == 0
    assert drift(noise + np.arange(10)[:, None] / 2) > 2


def test_the_kernels_agree_with_plain_numpy():
    rng = np.random.default_rng(0)
    lines, target = rng.normal(size=(2, 6, 50)), rng.normal(size=(2, 50))
    weights, columns = rng.random((2, 50)) * (np.arange(50) >= 10), np.array([4, 0, 2, 5])
    beta, means = regress(lines, columns, target, weights, 0.0)
    donors = match(means, weights, np.arange(10), 4, rng.random((2, 10, 200)))
    for chain in range(2):
        x, root = lines[chain, columns].T, np.sqrt(weights[chain])
        assert_allclose(beta[chain], np.linalg.lstsq(x * root[:, None], target[chain] * root)[0])
        assert_allclose(means[chain], x @ beta[chain])
        pool = 10 + np.argsort(means[chain, 10:])
        for row in range(10):
            start = np.clip(np.searchsorted(means[chain, pool], means[chain, row]) - 2, 0, 36)
            assert set(donors[chain, row]) <= set(pool[start : start + 4])


def test_tied_donors_are_drawn_by_weight_from_the_whole_tie():
    means, weights = np.repeat([[0.0, 1.0]], 30, axis=1), np.r_[0, 29.0, np.ones(58)][None]
    donors = match(means, weights, np.array([0]), 4, np.linspace(0, 0.999, 570)[None, None])
    assert set(donors.ravel()) == set(range(1, 30))
    assert (donors == 1).mean() == pytest.approx(29 / 57, abs=0.01)


def test_tied_donors_stand_in_the_order_of_their_rows_on_any_processor():
    means = np.tile([0.0, 1.0, 2.0], (1, 100))
    chances = (np.arange(100) + 0.5) / 100
    donors = match(means, np.ones((1, 300)), np.array([1]), 4, chances[None, None])
    assert donors.ravel().tolist() == list(range(1, 300, 3))
