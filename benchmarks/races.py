"""Time and answers against whichever R peers are installed, on one thread each."""

import statistics
import sys
from functools import partial
from typing import NamedTuple

from benchmarks.measuring import duration, heading, row, simulate, typical
from benchmarks.peers import (
    agree,
    average,
    bootstrap,
    cox,
    each_size,
    lasso,
    ordinal,
    run_peer,
    ten_best,
    zero_inflated,
)

USUAL = ((0.5, "sparse"),)
VARIED = ((0.0, "noise"), (0.5, "sparse"), (0.5, "dense"), (0.8, "sparse"), (0.8, "dense"))
HARD = ((0.5, "dense"), (0.95, "sparse"), (0.95, "noise"))


class Race(NamedTuple):
    title: str
    peer: str
    task: object
    rows: int
    predictors: int
    cases: tuple = USUAL
    family: str = "gaussian"


RACES = [
    Race("best of each size", "leaps", each_size, 1000, 38, VARIED),
    Race("best of each size", "lmSubsets", each_size, 1000, 50, VARIED),
    Race("ten best by AIC", "lmSubsets", ten_best, 1000, 60, VARIED),
    Race("best of each size, hard", "lmSubsets", each_size, 70, 45, HARD),
    Race("all subsets and average", "MuMIn", average, 1000, 12),
    Race("the same, logistic", "MuMIn", average, 1000, 11, family="binomial"),
    Race("the same, Cox", "MuMIn", cox, 1000, 10, family="cox"),
    Race("the same, ordinal", "MuMIn", ordinal, 1000, 9, family="ordinal"),
    Race("the same, zero-inflated", "MuMIn", zero_inflated, 1000, 4, family="zi_poisson"),
    Race("1,000 bootstrap draws", "boot", bootstrap, 1000, 10),
    Race("the same, logistic", "boot", bootstrap, 1000, 10, family="binomial"),
    Race("cross-validated lasso, tall", "glmnet", lasso, 10_000, 200),
    Race("the same, wide", "glmnet", lasso, 200, 5000),
    Race("the same, logistic", "glmnet", lasso, 10_000, 200, family="binomial"),
    # Where we expect to do worst: tiny problems, and those that are nearly singular.
    Race("best of each size, small", "leaps", each_size, 100, 10),
    Race(
        "best of each size, near-singular", "lmSubsets", each_size, 40, 35, ((0.999999, "noise"),)
    ),
    Race("logistic lasso, wide", "glmnet", lasso, 200, 5000, family="binomial"),
]


def run(race):
    """Prints its row, and says whether all the answers agreed."""
    ours, theirs, verdicts = [], [], []
    for rho, signal in race.cases:
        table = simulate(race.rows, race.predictors, rho, signal, race.family)
        seconds, answer = typical(partial(race.task, table))
        ours.append(seconds)
        if peer := run_peer(race.peer, race.task, table):
            theirs.append(peer.seconds)
            verdicts.append(peer.answer and agree(race.task, answer, peer.answer))
    start = (
        race.title,
        f"{race.rows:,} × {race.predictors:,}",
        race.peer,
        duration(statistics.median(ours)),
    )
    if not theirs:
        row(*start, "not installed", "", "", "")
        return True
    ratios = [peer / own for own, peer in zip(ours, theirs, strict=True)]
    bound, compared = "≥ " * (None in verdicts), [v for v in verdicts if v is not None]
    median, least = (
        f"{ratio:,.0f}×" if ratio > 10 else f"{ratio:.1f}×"
        for ratio in (statistics.median(ratios), min(ratios))
    )
    row(
        *start,
        bound + duration(statistics.median(theirs)),
        bound + median,
        least,
        f"{sum(compared)} of {len(compared)}",
    )
    return all(compared)


def main():
    heading("work", "rows × predictors", "peer", "ours", "theirs", "ratio", "least", "same answer")
    agreed = [run(race) for race in RACES]
    return not all(agreed)


if __name__ == "__main__":
    sys.exit(main())
