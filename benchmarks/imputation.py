"""Multiple imputation against mice, and the time of a whole report with it."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import shortlist as sl
from benchmarks.measuring import duration, heading, row, simulate, timed, typical
from benchmarks.peers import run_peer

MOST_SECONDS, RUNS = 60, 40
ALIKE = 0.5  # of a standard error: both sets of imputations are random


def with_gaps(table, share):
    gaps = np.random.default_rng(0).random(table.shape) < share
    return table.mask(gaps).assign(y=table.y)


def pooled(table):
    return sl.fit("y ~ .", table, incomplete="impute", imputations=20, jobs=1).tidy()


def reported(table):
    with tempfile.TemporaryDirectory() as folder:
        sl.report("y ~ .", table, incomplete="impute", jobs=1).save(Path(folder, "report.html"))


def predicted(seed):
    """The share of new rows inside their 95% prediction intervals: complete ones, and the rest."""
    table = with_gaps(simulate(700, 6, seed=seed), 0.15)
    model, new = sl.fit("y ~ .", table[:200], incomplete="impute", jobs=1), table[200:]
    bounds, lacking = model.predict(new, "prediction"), new.isna().any(axis=1)
    inside = new.y.between(bounds.conf_low, bounds.conf_high)
    return inside[~lacking].mean(), inside[lacking].mean()


def main():
    heading("work", "ours", "mice", "ratio", "largest difference")
    table = with_gaps(simulate(1000, 10), 0.1)
    (seconds, ours), peer = typical(lambda: pooled(table)), run_peer("mice", pooled, table)
    title, apart = "20 imputations of 1,000 rows × 10 predictors, a tenth missing, pooled", 0.0
    if peer and peer.answer:
        apart = (abs(ours.estimate - peer.answer) / ours.std_error).max()
        ratio = f"{peer.seconds / seconds:.0f}×"
        row(title, duration(seconds), duration(peer.seconds), ratio, f"{apart:.2f} SE")
    else:
        row(title, duration(seconds), "too slow" if peer else "not installed", "", "")

    table = simulate(1000, 15)
    levels = {"x1": pd.qcut(table.x1, 3, list("abc")), "x2": pd.qcut(table.x2, 2, ["no", "yes"])}
    table = with_gaps(table.assign(**levels, x3=np.exp(table.x3)), 0.07)
    sl.report("y ~ .", table.iloc[:100, :5], incomplete="impute", replicates=2, folds=2)  # compiles
    seconds, _ = timed(lambda: reported(table))
    row("a report on 1,000 rows × 15 mixed predictors, 7% missing", duration(seconds), "", "", "")

    whole, lacking = np.mean([predicted(seed) for seed in range(RUNS)], axis=0)
    print(f"\n95% prediction intervals hold {whole:.1%} of complete new rows,", end=" ")
    print(f"and {lacking:.1%} of those with gaps ({RUNS} models of 200 rows).")
    return bool(apart > ALIKE or seconds > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
