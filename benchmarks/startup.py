"""Importing, a first run that compiles, later runs, and two first runs at once."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def main(folder):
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
