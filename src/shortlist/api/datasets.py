"""The example data."""

from importlib.resources import as_file, files
from pathlib import Path

import pandas as pd

from shortlist.data.reading import read_table
from shortlist.signatures import public

_PENGUINS = files("shortlist") / "datasets" / "penguins.csv"
PENGUINS_CREDIT = (
    "Data: the Palmer penguins (CC0), collected by Kristen Gorman and the Palmer Station LTER, "
    "and packaged by Allison Horst, Alison Hill and Kristen Gorman."
)


@public()
def penguins() -> pd.DataFrame:
    """Sizes of 344 penguins of three species, from the Palmer Archipelago, Antarctica."""
    with as_file(_PENGUINS) as path:
        return read_table(path)


def is_penguins(path: Path | None) -> bool:
    return path is not None and str(path) == str(_PENGUINS)
