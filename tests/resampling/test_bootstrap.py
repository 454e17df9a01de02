import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.cli import main
from shortlist.resampling.intervals import bca_interval, percentile_interval
from shortlist.resampling.procedure import Procedure
from shortlist.resampling.refit import Refit
from shortlist.selection.procedures import BestSubset
from tests.conftest import R
from tests.kinds import cases
from tests.simulate import least_squares, mixed_table, noise_table


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "negbin", "gamma"])
def test_the_fast_path_equals_plain_refitting(family, monkeypatch):
    table = mixed_table(0, 70, family)
    table.loc[:2, "f"] = "a rare reference"
    model = sl.fit("y ~ a + f + offset(log(t) / 9)", table, family, weights="w")
    quick = sl.bootstrap(model, 60)
    performance = quick.performance()
    monkeypatch.setattr(Refit, "run_draws", Procedure.run_draws)
    plain = sl.bootstrap(model, 60)
    assert_allclose(quick.draws(), plain.draws(), rtol=1e-4, atol=1e-6)
    assert_allclose(performance.optimism, plain.performance().optimism, rtol=1e-3, atol=1e-6)


def test_a_draw_without_the_reference_level_is_left_out_for_that_factor_alone():
    table = mixed_table(0)
    table.loc[0, "f"] = "a rare reference"
    drawn = sl.bootstrap(sl.fit("y ~ a + f", table), 300)
    left_out = drawn.tidy().set_index("term").left_out
    assert left_out["a"] == 0
    assert left_out.drop("a").nunique() == 1
    assert left_out["f[p]"] / 300 == pytest.approx(np.exp(-1), abs=0.08)
    assert f"f[p] ({left_out['f[p]']})" in drawn.notes[0]


def test_draws_that_fail_are_counted():
    table = noise_table(0, 30, 1).assign(y=[1] + [0] * 29)
    drawn = sl.bootstrap(sl.fit("y ~ x0", table), 60)
    assert 10 < drawn.failed == 60 - len(drawn.draws())
    assert f"{drawn.failed} of 60 draws failed" in drawn.notes[1]


def test_errors_approach_the_sandwich_for_rows_and_for_clusters():
    table = noise_table(0, 600, 1).assign(site=np.arange(600) // 10)
    table["y"] += np.random.default_rng(0).normal(size=60)[table.site]
    theirs = least_squares(["x0"], table)
    by_site = theirs.get_robustcov_results("cluster", groups=table.site).bse
    for cluster, expected in ((None, theirs.HC0_se), ("site", by_site)):
        assert_allclose(
            sl.bootstrap(sl.fit("y ~ x0", table, cluster=cluster)).tidy().std_error,
            expected,
            rtol=0.06,
        )


def test_intervals_equal_boots(table):
    boot = {name: np.array(value) for name, value in R["boot"].items()}
    close = {"atol": 0.01 * boot["draws"].std()}  # boot interpolates on the normal scale
    assert_allclose(percentile_interval(boot["draws"], 0.95), boot["percentile"], **close)
    assert_allclose(
        bca_interval(boot["draws"], boot["estimate"], boot["jackknifed"], 0.95),
        boot["bca"],
        **close,
    )
    drawn = sl.bootstrap(sl.fit("mass ~ x", table), 200)
    expected = bca_interval(drawn.draws().x.to_numpy(), boot["estimate"], boot["jackknifed"], 0.95)
    assert_allclose(
        drawn.tidy(interval="bca").loc[1, ["conf_low", "conf_high"]].astype(float), expected
    )


def test_a_search_is_redone_in_each_draw_and_its_optimism_removed():
    table = noise_table(1, 60, 8)
    table["y"] += 0.8 * table.x0
    models = sl.search("y ~ .", table)
    drawn = sl.bootstrap(models, 120)
    frequency = drawn.inclusion().set_index("term").frequency
    assert_allclose(frequency, (drawn.draws() != 0).mean()[frequency.index])
    assert frequency["x0"] > 0.95 > frequency.drop("x0").max() > 0
    assert drawn.models().frequency.sum() == pytest.approx(1)
    fixed = sl.bootstrap(sl.fit(models.best.formula, table), 120)
    redone, kept = (each.performance().set_index("metric").loc["r2"] for each in (drawn, fixed))
    assert redone.apparent == pytest.approx(models.best.glance().r2[0])
    assert redone.estimate < kept.estimate - 0.03 < kept.apparent


def answers(result, **workers):
    tables = (
        sl.bootstrap(result, 40, seed=2, **workers).draws(),
        sl.cross_validate(result, **workers).tidy(),
    )
    return pd.concat(tables, axis=1)


def test_results_are_identical_for_any_jobs_or_executor():
    models = sl.search("y ~ a * g + b + ns(c, 2)", mixed_table(0), criterion="cv", folds=3)
    serial = answers(models, jobs=1)
    assert serial.equals(answers(models, jobs=3))
    assert serial.equals(answers(models))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert serial.equals(answers(models, executor=processes))


@dataclass(frozen=True)
class DiesOnce(BestSubset):
    """Kills the worker that reaches the tenth draw."""

    tally: Path

    def run(self, design, rng):
        with self.tally.open("a") as file:
            file.write(".")
        if (
            self.tally.stat().st_size >= 10
            and not (done := self.tally.with_suffix(".dead")).exists()
        ):
            done.touch()
            os._exit(1)
        return super().run(design, rng)


def one_of_each_kind():
    data = cases.table()
    for name in ("binomial", "cox", "mixed", "ordinal", "hurdle_poisson"):
        case = cases.CASES[name]
        yield sl.fit(case.written(["a", "f"]), data, case.family)
    yield sl.fit("size ~ a + b", data.assign(a=data.a.mask(data.b > 1)), imputations=2)


def few(result, **workers):
    drawn, folded = sl.bootstrap(result, 2, **workers), sl.cross_validate(result, 2, **workers)
    return pd.concat([drawn.draws(), folded.tidy()], axis=1)


def test_a_dask_cluster_gives_the_same_results_after_losing_a_worker(tmp_path, capsys):
    from distributed import Client, LocalCluster

    table = mixed_table(0)
    models = sl.search("y ~ a * g + b + c", table)
    serial = answers(models, jobs=1)
    table.to_csv(file := tmp_path / "table.csv", index=False)
    command = ["validate", str(file), "y ~ a + b", "--format", "json"]
    assert main(command) == 0
    local = capsys.readouterr().out
    kinds = [(result, few(result, jobs=1)) for result in one_of_each_kind()]
    models.procedure = DiesOnce(models.procedure.plan, tmp_path / "tally")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        assert serial.equals(answers(models, executor=client))
        for result, own in kinds:
            pd.testing.assert_frame_equal(few(result, executor=client), own, check_exact=True)
        assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    assert (tmp_path / "tally.dead").exists()
    assert capsys.readouterr().out == local
