"""A file as a data frame."""

import os
import sys
from collections.abc import Iterable

import pandas as pd

from shortlist.errors import ShortlistError


def read_table(
    source: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    missing: str | Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read a table from a file, or from standard input if `source` is "-"."""
    try:
        frame = pd.read_csv(
            sys.stdin if source == "-" else source,
            sep=separator or ",",
            decimal=decimal or ".",
            encoding=encoding,
            skiprows=(header or 1) - 1,
            keep_default_na=False,
            na_values=["", "NA", *([missing] if isinstance(missing, str) else missing or ())],
        )
    except (OSError, ValueError) as error:
        raise ShortlistError(f"Cannot read {source}: {error}") from error
    frame.attrs = {"notes": [], "path": None if source == "-" else os.fspath(source)}
    return frame
