"""A million rows: a search against one least-squares fit, and how all work grows with rows."""

import tracemalloc
from functools import partial

import numpy as np

import shortlist as sl
from benchmarks.measuring import duration, heading, row, simulate, timed, typical

PREDICTORS = 30
WORK = {
    "fit": lambda table: sl.fit("y ~ .", table).tidy(),
    "search": lambda table: sl.search("y ~ .", table, jobs=1).table(),
    "search, with its printed summary": lambda table: str(sl.search("y ~ .", table, jobs=1)),
    "validation": lambda table: sl.cross_validate(sl.search("y ~ .", table, jobs=1), jobs=1).tidy(),
    "report": lambda table: sl.report("y ~ .", table, jobs=1).render("html"),
}


def extra_bytes(work):
    """The peak of what the work allocates. NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    small, large = (simulate(rows, PREDICTORS) for rows in (100_000, 1_000_000))
    x, y = np.column_stack([np.ones(len(large)), large.iloc[:, 1:]]), large.y.to_numpy()
    theirs, _ = typical(partial(np.linalg.lstsq, x, y))
    ours, _ = typical(partial(WORK["search"], large))
    print(
        f"A search takes {duration(ours)}, and one `lstsq` {duration(theirs)}: "
        f"{ours / theirs:.2f} of it.\n"
    )

    heading(
        "work",
        "100,000 rows",
        "1,000,000 rows",
        "growth of time",
        "of memory",
        "extra copies of the data",
    )
    for name, work in WORK.items():
        work(small.head(2000))
        times = [timed(partial(work, table))[0] for table in (small, large)]
        peaks = [extra_bytes(partial(work, table)) for table in (small, large)]
        growth = (f"{pair[1] / pair[0]:.1f}×" for pair in (times, peaks))
        row(name, *map(duration, times), *growth, f"{peaks[1] / x.nbytes:.2f}")


if __name__ == "__main__":
    main()
