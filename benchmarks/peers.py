"""The same tasks for shortlist and for its peers in R."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import shortlist as sl

PATIENCE = 30  # seconds for a peer, after which its time is only a lower bound
START_UP = 5  # more seconds, for R to start and read the table
NOT_INSTALLED = 3


def each_size(table):
    return sl.search("y ~ .", table, top=1, jobs=1).by_size().deviance[1:]


def ten_best(table):
    return sl.search("y ~ .", table, criterion="aic", top=10, jobs=1).table().deviance


def average(table):
    return sl.search("y ~ .", table, jobs=1).average().tidy().estimate[1:]


def _best_aic(formula, table, family=None):
    models = sl.search(formula, table, family, criterion="aic", jobs=1)
    models.average().tidy()
    return models.table().aic[0]


def cox(table):
    return _best_aic("Surv(time, y) ~ .", table)


def ordinal(table):
    return _best_aic("y ~ .", table, "ordinal")


def zero_inflated(table):
    return _best_aic("y ~ .", table, "zi_poisson")


def bootstrap(table):
    return sl.bootstrap(sl.fit("y ~ .", table), 1000, jobs=1).tidy().std_error


def lasso(table):
    path = sl.shrink("y ~ .", table, folds=np.arange(len(table)) % 10, jobs=1).path()
    return [path.penalty[0], path.cv_error.min()]


# By task: how closely answers must agree. Draws are random, and glmnet stops short of the optimum.
TOLERANCES = {each_size: 1e-6, ten_best: 1e-6, average: 1e-4, bootstrap: 0.15, lasso: 0.01}
TOLERANCES |= dict.fromkeys((cox, ordinal, zero_inflated), 1e-6)


class PeerRun(NamedTuple):
    seconds: float
    answer: list[float] | None  # None if it ran out of time


def run_peer(package, task, table):
    """None if R or the package is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "table.csv"), index=False)
        command = [
            "Rscript",
            Path(__file__).with_name("peers.R"),
            f"{package}:{task.__name__}",
            file,
        ]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=PATIENCE + START_UP
            )
        except subprocess.TimeoutExpired:
            return PeerRun(PATIENCE, None)
    if done.returncode == NOT_INSTALLED:
        return None
    if done.returncode:
        raise SystemExit(f"{package} failed: {done.stderr}")
    seconds, *answer = map(float, done.stdout.split())
    return PeerRun(seconds, answer)


def agree(task, ours, theirs):
    return np.allclose(ours, theirs, rtol=TOLERANCES[task], atol=1e-9)
