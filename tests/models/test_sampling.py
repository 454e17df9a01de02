"""Counts, surveys, and the meaning that plain weights are given."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import shortlist as sl
from tests.simulate import mixed_table

SURVEY = json.loads((Path(__file__).parents[1] / "reference" / "survey.json").read_text())
NUMBERS = ["estimate", "std_error", "conf_low", "conf_high"]


@pytest.mark.parametrize("case", SURVEY["cases"], ids=lambda case: case["formula"])
def test_a_stratified_survey_equals_svyglm(case):
    options = {name: case[name] for name in ("family", "cluster", "subset")}
    table = pd.DataFrame(SURVEY["data"])
    model = sl.fit(
        case["formula"], table, sampling_weights="w", sampling_strata="stratum", **options
    )
    tidy = model.tidy()
    assert_allclose(tidy.estimate, case["estimate"], rtol=1e-6)
    assert_allclose(tidy.std_error, case["std_error"], rtol=1e-6)
    assert_allclose(tidy.conf_high - tidy.estimate, stats.t.ppf(0.975, case["df"]) * tidy.std_error)


@pytest.mark.parametrize("robust", [None, True])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "negbin", "gamma"])
def test_counts_equal_the_repeated_rows(family, robust):
    table = mixed_table(1, 50, "negbin" if family == "poisson" else family)
    repeated = table.loc[table.index.repeat(table.w)]
    counted, plain = (
        sl.fit("y ~ a + f", rows, family, robust=robust, **options)
        for rows, options in ((table, {"counts": "w"}), (repeated, {}))
    )
    assert_allclose(counted.tidy()[NUMBERS], plain.tidy()[NUMBERS], rtol=1e-5)
    assert_allclose(counted.glance().drop(columns="n"), plain.glance().drop(columns="n"), rtol=1e-6)
    assert counted.glance().n[0] == len(counted.residuals()) == len(counted.predict()) == 50


def test_every_layout_of_binary_data_gives_the_same_evidence():
    groups = pd.DataFrame({"dose": [1, 2, 3], "dead": [100, 200, 300], "alive": [400, 300, 200]})
    cells = groups.melt("dose", var_name="fate", value_name="n").eval("y = fate == 'dead'")
    layouts = [
        ("y", cells.loc[cells.index.repeat(cells.n)], {}),
        ("y", cells, {"weights": "n"}),
        ("cbind(dead, alive)", groups, {}),
        ("I(dead / 500)", groups.assign(n=500), {"weights": "n", "family": "binomial"}),
    ]
    found = []
    for response, table, options in layouts:
        small, large = (
            sl.fit(f"{response} ~ {right}", table, **options) for right in ("1", "dose")
        )
        models = sl.search(f"{response} ~ dose", table, **options).table()
        shares = large.glance().loc[0, ["individuals", "pseudo_r2", "mcfadden_r2", "nagelkerke_r2"]]
        found.append([*models.delta, *shares, *sl.bayes_factor(small, large).log_bf10])
        assert models.terms[0] == "dose"
    assert_allclose(found, [found[0]] * 4, rtol=1e-7)


def test_overdispersed_groups_are_what_qaicc_counts():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=12), "dead": rng.binomial(200, rng.beta(3, 3, 12))})
    models = sl.search("cbind(dead, 200 - dead) ~ x", table)
    best, c_hat = models.table().iloc[0], models.global_model.fit.pearson_dispersion
    assert best.qaicc == pytest.approx(
        -2 * best.loglik / c_hat + 2 * (best.k + 1) * 12 / (10 - best.k)
    )


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_plain_weights_are_a_surveys_or_counts_or_refused(family):
    table = mixed_table(2, 80, family).eval("large = 100 * w").eval("fractional = large * t")
    for column, meant in (("w", "counts"), ("fractional", "sampling_weights")):
        ours, theirs = (
            sl.fit("y ~ a", table, family, **{name: column}) for name in ("weights", meant)
        )
        assert_allclose(ours.tidy()[NUMBERS], theirs.tidy()[NUMBERS])
        assert column in ours.notes[0]
    with pytest.raises(sl.ShortlistError, match=r"counts=.*sampling_weights="):
        sl.fit("y ~ a", table, family, weights="large")
    with pytest.raises(sl.ShortlistError, match="whole numbers"):
        sl.fit("y ~ a", table, family, counts="t")


def test_a_table_of_cells_keeps_its_counts_when_a_factor_is_left_out():
    cells = pd.DataFrame({"y": [0, 1] * 4, "f": list("aabb") * 2, "g": list("uuuuvvvv")})
    model = sl.fit("y ~ f", cells.assign(n=[300, 40, 0, 90, 500, 60, 70, 80]), weights="n")
    assert model.glance().individuals[0] == 1140


def test_the_scale_of_a_surveys_weights_changes_nothing():
    table = mixed_table(3, 120, "binomial").eval("large = 1e4 * t")
    one, other = (sl.search("y ~ a + b + f", table, sampling_weights=w) for w in ("t", "large"))
    assert_allclose(one.table().delta, other.table().delta, atol=1e-8)
    assert_allclose(one.tidy()[NUMBERS], other.tidy()[NUMBERS])
    assert "adjusted for the survey's design" in " ".join(str(one).split())


def test_a_cluster_that_is_drawn_twice_is_two_clusters():
    design = sl.fit("y ~ a", mixed_table(0), cluster="f").design
    first = np.flatnonzero(design.clusters.codes == 0)
    drawn = design.take(np.r_[np.arange(design.n), first])
    assert np.bincount(drawn.clusters.codes).tolist() == [20] * 4


def test_weights_that_are_no_precisions_get_robust_errors():
    rng = np.random.default_rng(0)
    x, noise, w = rng.normal(size=300), rng.normal(size=300), rng.lognormal(3, 1, 300)
    rows = pd.DataFrame({"x": x, "w": w, "even": x + noise, "precise": x + noise / np.sqrt(w)})
    for response, robust in (("even", True), ("precise", False)):
        own, asked = (
            sl.fit(f"{response} ~ x", rows, weights="w", robust=r) for r in (None, robust)
        )
        assert_allclose(own.tidy().std_error, asked.tidy().std_error)
        new = own.predict(rows.head(1), interval="prediction")
        assert 3 < (new.conf_high - new.conf_low).item() < 6
