"""Whole reports from the command, by the clock and on every core, against the demo's time."""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import duration, heading, row, simulate
from benchmarks.startup import run


def houses(rows=2930, predictors=73, factors=40):
    """Shaped like the Ames sales: uneven factors of up to 28 levels, and many weak effects."""
    rng, table = np.random.default_rng(0), simulate(rows, predictors, 0.6, "dense")
    table["y"] += table.iloc[:, 1:].to_numpy() @ rng.normal(0, 0.02, predictors)
    for name in rng.permutation(table.columns[1:])[:factors]:
        shares = rng.dirichlet([0.5] * rng.choice([2, 3, 4, 4, 5, 5, 6, 8, 10, 16, 28]))
        cuts = np.quantile(table[name], shares.cumsum()[:-1].clip(0, 1))
        table[name] = [f"level {code}" for code in np.digitize(table[name], cuts)]
    return table


def main(folder):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.pop(name, None)  # as a user has them

    def seconds(*arguments):
        command = ["-m", "shortlist", *arguments, "--out", folder / "report.html"]
        taken, compiled = run(command, folder / "cache")
        return run(command, folder / "cache")[0] if compiled else taken

    tables = {
        "2,930 × 73, 40 of them factors": houses(),
        "1,000 × 60, logistic": simulate(1000, 60, family="binomial"),
        "1,000 × 300, logistic": simulate(1000, 300, family="binomial"),
    }
    demo = seconds("demo")
    heading("report", "time", "demos")
    row("the demo", duration(demo), 1)
    for name, table in tables.items():
        table.to_csv(file := folder / "table.csv", index=False)
        taken = seconds("report", file, "y ~ .")
        row(name, duration(taken), f"{taken / demo:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
