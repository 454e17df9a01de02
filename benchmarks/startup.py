"""Importing, a first run that compiles, later runs, and two first runs at once."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import duration, heading, row, simulate, timed

COMPILING = "Compiling"


def start(arguments, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **pipes)


def finish(process):
    """Whether it compiled."""
    said = process.communicate()[1]
    if process.returncode:
        raise SystemExit(said)
    return COMPILING in said


def run(arguments, cache):
    return timed(lambda: finish(start(arguments, cache)), time.perf_counter)


def of_every_kind():
    """Six predictors, and a response for each kind of model."""
    table, rng = simulate(500, 6), np.random.default_rng(0)
    score, site = table.pop("y"), np.arange(500) % 20
    score += rng.normal(0, 0.5, 20)[site]
    return table.assign(
        y=score,
        site=site,
        dead=1 * (score > 0),
        time=rng.exponential(np.exp(-score / 2)),
        rating=np.digitize(score, [-1, 0, 1]),
        count=rng.poisson(np.exp(1 + score / 3)) * (rng.random(500) < 0.7),
        patchy=table.x0.mask(rng.random(500) < 0.2),
    )


def main(folder):
    of_every_kind().to_csv(kinds := folder / "kinds.csv", index=False)

    def of_kind(response, rest="", *more):
        formula = f"{response} ~ x1 + x2 + x3 + x4 {rest}"
        return ["-m", "shortlist", "report", kinds, formula, *more, "--replicates", 20, *report]

    def command(name, predictors, family="gaussian", *more):
        simulate(500, predictors, family=family).to_csv(
            file := folder / f"{family}{predictors}.csv", index=False
        )
        return ["-m", "shortlist", name, file, "y ~ .", *more]

    report = "--out", folder / "report.html"
    commands = {
        "`import shortlist`": ["-c", "import shortlist"],
        "`search`, 8 predictors": command("search", 8),
        "`search`, 40 predictors": command("search", 40),
        "`search`, 8 predictors, logistic": command("search", 8, "binomial"),
        "`search`, 20 predictors, logistic": command("search", 20, "binomial"),
        "`demo`, with its report": ["-m", "shortlist", "demo", *report],
        "`report`, 8 predictors, logistic": command("report", 8, "binomial", *report),
        "`report`, 20 predictors": command("report", 20, "gaussian", *report),
        "`report`, 30 predictors": command("report", 30, "gaussian", *report),
        "`report`, 30 predictors, logistic": command("report", 30, "binomial", *report),
        "`search`, 40 predictors, logistic": command("search", 40, "binomial", "--top", 10),
        "`report`, Cox": of_kind("Surv(time, dead)"),
        "`report`, mixed": of_kind("y", "+ (1 | site)"),
        "`report`, mixed logistic": of_kind("dead", "+ (1 | site)"),
        "`report`, ordinal": of_kind("rating", "", "--family", "ordinal"),
        "`report`, zero-inflated, mixed": of_kind(
            "count", "+ (1 | site) | 1", "--family", "zi_negbin"
        ),
        "`report`, logistic, imputed": of_kind("dead", "+ patchy", "--incomplete", "impute"),
    }
    heading("command", "first run", "later run", "spent compiling", "compiles again")
    for number, (name, arguments) in enumerate(commands.items()):
        (first, compiled), (later, again) = (
            run(arguments, folder / f"cache{number}") for _ in range(2)
        )
        row(
            name,
            duration(first),
            duration(later),
            duration(first - later) if compiled else "",
            "yes" if again else "no",
        )

    search, shared = commands["`search`, 40 predictors"], folder / "shared"
    compiled = [finish(process) for process in [start(search, shared), start(search, shared)]]
    again = "compiles again" if run(search, shared)[1] else "compiles nothing"
    print(f"\nTwo first runs at once both succeed ({sum(compiled)} compile), and a third {again}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
