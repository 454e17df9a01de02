"""The example data."""

from importlib.resources import as_file, files

import pandas as pd

from shortlist.data.reading import read_table

PENGUINS_CREDIT = (
    "Data: the Palmer penguins (CC0), collected by Kristen Gorman and the Palmer Station LTER, "
    "and packaged by Allison Horst, Alison Hill and Kristen Gorman."
)


def penguins() -> pd.DataFrame:
    """Sizes of 344 penguins of three species, from the Palmer Archipelago, Antarctica."""
    with as_file(files("shortlist") / "datasets" / "penguins.csv") as path:
        table = read_table(path)
    table.attrs.pop("path", None)  # the package's own copy is nothing for a report to name
    return table
