"""What a saved model could give away of single rows."""

import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.kinds.cox import pooling

FORMULA = "Surv(time, dead) ~ a + b"


@pytest.fixture
def cohort():
    """In order of time. All have the event, so one row leaves at each."""
    a, b, gaps = np.random.default_rng(0).normal(size=(3, 40))
    return pd.DataFrame({"time": np.arange(1, 41), "dead": 1, "a": a, "b": b, "gaps": gaps > 1})


def reloaded(result, folder):
    result.save(folder / "model.json")
    return sl.load(folder / "model.json")


def rises(values):
    return np.diff(values, axis=0, prepend=0)


def leaving(sums):
    return -np.diff(sums, axis=0, append=0)


def log_ratios(log_hazard):
    """Of the row that leaves at each time, as an exact baseline gives them."""
    return np.log(np.abs(leaving(1 / rises(np.exp(log_hazard)))))


def found(guessed, true):
    return np.isclose(guessed, true, rtol=0, atol=1e-6).reshape(len(true), -1).all(axis=1).sum()


@pytest.mark.parametrize(("pool", "rows"), [(1, 40), (pooling.LEAST_POOL, 0)])
def test_the_predictors_cannot_be_worked_out(cohort, pool, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(pooling, "LEAST_POOL", pool)
    predictor = reloaded(sl.fit(FORMULA, cohort), tmp_path).predictor
    hazard = np.exp(predictor.log_hazard.values)
    totals, means = 1 / rises(hazard), rises(hazard * predictor.drift.values) / rises(hazard)
    guessed = leaving(totals * means) / leaving(totals) + predictor.centre
    assert found(guessed, cohort[["a", "b"]]) == rows


@pytest.mark.parametrize("pool", [1, pooling.LEAST_POOL])
def test_other_fits_add_no_baselines_of_their_own(cohort, pool, tmp_path, monkeypatch):
    monkeypatch.setattr(pooling, "LEAST_POOL", pool)
    average = reloaded(sl.search(FORMULA, cohort).average(), tmp_path).predictor
    x, logs = cohort[["a", "b"]] - average.whole.centre, average.whole.log_hazard.values
    counts = [found(log_ratios(logs + average.shifts.values), x @ average.solutions.T)]
    model = sl.fit(FORMULA, cohort.assign(a=cohort.a.mask(cohort.gaps)), imputations=2)
    bands = reloaded(model, tmp_path).bands
    for own, filled in zip(bands.predictors, model.imputations(), strict=True):
        true = (filled[["a", "b"]] - own.centre) @ own.solution
        counts.append(found(log_ratios(own.log_hazard.values)[:, 0], true))
    assert counts == [40 if pool == 1 else 0] * 3


def test_a_stratum_of_one_row_does_not_hold_it(cohort):
    model = sl.fit(f"{FORMULA} + strata(ward)", cohort.assign(ward=1 * (cohort.time == 7)))
    assert not model.predictor.drift.at(np.array([1]), 10).any()
