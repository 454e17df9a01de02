"""How often 95% intervals for validated performance hold what the final model really achieves."""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

import shortlist as sl
from benchmarks.measuring import heading, row

SIMULATIONS = 200
NEW_ROWS = 5000  # on which the truth is measured
EFFECTS = np.array([0.5, -0.5, 0.3, -0.3, 0.2, 0])
LEAST = 0.9  # of any metric; the simulation's own error is about 0.015


class Case(NamedTuple):
    rows: int
    response: str = "gaussian"
    procedure: str = "search"
    folds: object = None
    repeats: int = 1
    strength: float = 1.0
    noise_columns: int = 0


CASES = {
    "a search, 50 rows": Case(50),
    "the same, on pure noise": Case(50, strength=0),
    "the same, with heavy tails": Case(50, "heavy"),
    "the same, with lognormal errors": Case(50, "skewed"),
    "the same, 3 folds": Case(50, folds=3),
    "the same, 5 folds repeated 3 times": Case(50, folds=5, repeats=3),
    "the same, leave-one-out": Case(50, folds="loo"),
    "the same, a hold-out": Case(50, folds=sl.Holdout()),
    "the same, forward in time": Case(50, folds=sl.Forward()),
    "a model average, 50 rows": Case(50, procedure="average"),
    "the lasso, 50 rows of 60 columns": Case(50, procedure="lasso", noise_columns=54),
    "a search, 12 sites of 10 rows": Case(120, "sites"),
    "a mixed model, 12 sites of 10 rows": Case(120, "sites", "mixed"),
    "a survey, 100 rows": Case(100, "survey", "fit"),
    "clumped counts, 100 rows": Case(100, "counts", "fit"),
    "a logistic search, 100 rows": Case(100, "binary"),
    "a logistic fit, leave-one-out, 40 rows": Case(40, "binary", "fit", "loo"),
    "a logistic fit, 20 events in 200 rows": Case(200, "rare", "fit"),
}


def table_of(case, rows, rng):
    columns = len(EFFECTS) + case.noise_columns
    x = 0.3**0.5 * rng.normal(size=(rows, 1)) + 0.7**0.5 * rng.normal(size=(rows, columns))
    eta, site = case.strength * x[:, : len(EFFECTS)] @ EFFECTS, np.arange(rows) // 10
    y = {
        "gaussian": lambda: eta + rng.normal(size=rows),
        "survey": lambda: eta + rng.normal(size=rows),
        "heavy": lambda: eta + rng.standard_t(5, rows),
        "skewed": lambda: eta + rng.lognormal(0, 0.8, rows),
        "sites": lambda: eta + rng.normal(size=rows)[site] + rng.normal(size=rows),
        "counts": lambda: rng.poisson(np.exp(1 + eta / 2) * rng.gamma(2, 0.5, rows)),
        "binary": lambda: 1 * (rng.logistic(size=rows) < eta),
        "rare": lambda: 1 * (rng.logistic(size=rows) < 1.5 * eta - 2.6),
    }[case.response]()
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    if case.response == "survey":
        return table.assign(w=rng.lognormal(0, 0.7, rows))
    return (
        table.assign(site=site + rows * (rows == NEW_ROWS)) if case.response == "sites" else table
    )


def results_of(case, table):
    """The procedure, and a rival with only the first two terms."""
    options = {"counts": {"family": "poisson"}, "sites": {"cluster": "site"}}
    options = (options | {"survey": {"sampling_weights": "w"}}).get(case.response, {})
    if case.procedure == "mixed":
        formulas = {"own": "y ~ . + (1 | site)", "rival": "y ~ x0 + x1 + (1 | site)"}
        return {name: sl.fit(formula, table) for name, formula in formulas.items()}
    made = {
        "fit": lambda: sl.fit("y ~ .", table, **options),
        "search": lambda: sl.search("y ~ .", table, **options),
        "average": lambda: sl.search("y ~ .", table, **options).average(),
        "lasso": lambda: sl.shrink("y ~ .", table, criterion="aicc", **options),
    }
    return {"own": made[case.procedure](), "rival": sl.fit("y ~ x0 + x1", table, **options)}


def one_simulation(case, new, rng):
    """By metric, and for two differences in the main one: whether the interval held."""
    results = results_of(case, table_of(case, case.rows, rng))
    found = sl.cross_validate(results, case.folds, repeats=case.repeats, jobs=1)
    truth = sl.cross_validate(results, test=new)

    def held(ours, true):
        known = ours.conf_low.notna() & true.estimate.notna()
        inside = true.estimate.between(ours.conf_low - 1e-12, ours.conf_high + 1e-12)
        return inside.astype(float).where(known)

    ours, true = (
        each.tidy().query("procedure == 'own'").set_index("metric") for each in (found, truth)
    )
    covered = held(ours, true)
    for against in ("rival", "null model"):
        covered[against] = held(found.differences(against), truth.differences(against))[0]
    return covered


def coverage(case, simulations, seed=0):
    rng = np.random.default_rng(seed)
    new = table_of(case, NEW_ROWS, rng)
    return pd.DataFrame([one_simulation(case, new, rng) for _ in range(simulations)]).mean()


def main(word=""):
    """Only the cases whose name holds this word."""
    heading("data", "main error", "worst metric", "against a rival", "against no terms")
    missed = False
    for name, case in CASES.items():
        if word not in name:
            continue
        shares = coverage(case, SIMULATIONS)
        metrics, differences = shares.iloc[:-2], shares.iloc[-2:]
        worst = f"{metrics.min():.0%} ({metrics.idxmin()})"
        row(name, f"{metrics.iloc[0]:.0%}", worst, *(f"{share:.0%}" for share in differences))
        missed |= bool(shares.min() < LEAST)
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
