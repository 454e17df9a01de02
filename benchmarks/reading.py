"""Time to read and type a clean CSV of a million rows, as a ratio to pandas.read_csv."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from shortlist.data.reading import read_table
from shortlist.data.source import as_source

ROWS = 1_000_000
REPEATS = 5


def clean_table() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "mass": rng.normal(15, 2, ROWS).round(2),
            "cover": np.where(rng.random(ROWS) < 0.02, np.nan, rng.random(ROWS)),
            "elevation": rng.integers(0, 2500, ROWS),
            "count": rng.poisson(4, ROWS),
            "habitat": rng.choice(["bog", "forest", "prairie"], ROWS),
            "site": rng.choice([f"site {number}" for number in range(200)], ROWS),
        }
    )


def read_for_model(path: Path) -> None:
    source = as_source(read_table(path))
    for name in source.names:
        source.column(name)


def seconds(read: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clean.csv"
        clean_table().to_csv(path, index=False)
        readers = (pd.read_csv, read_table, read_for_model)
        turns = [[seconds(read, path) for read in readers] for _ in range(REPEATS)]
    peer, typed, ready = np.min(turns, axis=0)
    print(f"A clean CSV of {ROWS:,} rows, which pandas.read_csv reads in {peer:.2f} s:")
    print(f"  read_table, which types the columns: {typed / peer:.2f}× (target: 2×)")
    print(f"  and then every column as a model takes it: {ready / peer:.2f}×")


if __name__ == "__main__":
    main()
