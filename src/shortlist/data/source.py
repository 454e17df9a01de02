"""A user's table, whose columns are typed as a formula asks for them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from shortlist.data.columns import LOGICAL_LEVELS, Column, Labels, as_labels
from shortlist.data.levels import level_key
from shortlist.data.reading import read_table
from shortlist.errors import ShortlistError


class Source:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self.names: tuple[str, ...] = tuple(map(str, frame.columns))
        self.rows: int = len(frame)
        self.path: Path | None = Path(path) if (path := frame.attrs.get("path")) else None
        self.notes: list[str] = list(frame.attrs.get("notes", ()))
        self._places = {name: place for place, name in enumerate(self.names)}

    def find(self, name: str) -> str | None:
        if name in self._places:
            return name
        return next((known for known in self.names if level_key(known) == level_key(name)), None)

    def column(self, name: str) -> Column:
        values = self._frame.iloc[:, self._places[name]]
        if pd.api.types.is_bool_dtype(values):
            return Labels(values.to_numpy(np.int64), LOGICAL_LEVELS)
        if pd.api.types.is_numeric_dtype(values):
            return values.to_numpy(np.float64, na_value=np.nan)
        labels = pd.Categorical(values)
        return Labels(labels.codes.astype(np.int64), tuple(map(str, labels.categories)))

    def labels(self, name: str) -> Labels:
        return as_labels(self.column(name))


def as_source(data: object) -> Source:
    if isinstance(data, Source):
        return data
    if isinstance(data, str | os.PathLike):
        return Source(read_table(data))
    if isinstance(data, pd.DataFrame):
        return Source(data)
    raise ShortlistError("Data must be a pandas, polars or Arrow table, or a path.")
