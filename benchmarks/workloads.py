"""Large single jobs: enumeration, resampled selection, and two cores against one."""

import resource
import sys
import time

import numpy as np

import shortlist as sl
from benchmarks.measuring import duration, heading, row, simulate, timed, typical


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def main():
    heading("work", "result")
    table = simulate(1000, 24)
    seconds, _ = typical(lambda: sl.search("y ~ .", table, jobs=1).average().tidy())
    x = np.column_stack([np.ones(1000), table.iloc[:, 1:13]])
    one_fit, _ = timed(lambda: [np.linalg.lstsq(x, table.y.to_numpy()) for _ in range(1000)])
    each = seconds / 2**24
    row(
        "2²⁴ linear models, ranked and averaged",
        f"{duration(seconds)}: {1e9 * each:.1f} ns a model, {one_fit / 1000 / each:,.0f}× "
        "faster than "
        f"`lstsq` on each; the whole process peaks at {peak_megabytes():.0f} MB",
    )

    models = sl.search("y ~ .", simulate(1000, 40), top=1, jobs=1)
    seconds, _ = timed(lambda: sl.bootstrap(models, 1000, jobs=1).inclusion())
    row("1,000 bootstrap draws of an exact 40-term selection", duration(seconds))

    table = simulate(1000, 130, 0.8, "dense")
    (one, first), (two, second) = (
        timed(lambda jobs=jobs: sl.search("y ~ .", table, top=10, jobs=jobs), time.perf_counter)
        for jobs in (1, 2)
    )
    if list(first.table().terms) != list(second.table().terms):
        raise SystemExit("Two threads give another answer than one.")
    row(
        "one search of 130 predictors, on one core and on two",
        f"{duration(one)} and {duration(two)}: {one / two:.2f}×",
    )


if __name__ == "__main__":
    main()
