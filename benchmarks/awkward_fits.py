"""Fits that are hard for their size, each against its plain counterpart on the same data."""

import numpy as np

import shortlist as sl
from benchmarks.measuring import duration, heading, row, simulate, typical


def with_sites(rows, levels, separated):
    table = simulate(rows, 8, family="binomial")
    site = np.arange(rows) % levels
    return table.assign(site=[f"s{k:03}" for k in site], y=table.y * (site >= separated))


def main():
    sites, wide = with_sites(2000, 200, 3), simulate(200, 5000)
    rare = simulate(300, 12)
    rare["y"] = 1 * (rare.y > rare.y.quantile(0.9))
    pairs = {
        "a search with 200 levels, three of them separated; one fit of its global model": (
            lambda: sl.search("y ~ .", sites, jobs=1).table(),
            lambda: sl.fit("y ~ .", sites).glance(),
        ),
        "Firth's intervals, 30 events and 12 predictors; the plain ones": (
            lambda: sl.fit("y ~ .", rare, firth=True).tidy(),
            lambda: sl.fit("y ~ .", rare).tidy(),
        ),
        "an elastic net with alpha 0.01, 200 × 5,000; the lasso": (
            lambda: sl.shrink("y ~ .", wide, alpha=0.01, jobs=1),
            lambda: sl.shrink("y ~ .", wide, jobs=1),
        ),
    }
    heading("work, and its counterpart", "time", "its time", "ratio")
    for name, pair in pairs.items():
        hard, plain = (typical(work)[0] for work in pair)
        row(name, duration(hard), duration(plain), f"{hard / plain:.1f}×")


if __name__ == "__main__":
    main()
