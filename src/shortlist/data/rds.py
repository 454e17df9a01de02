"""A data frame that R saved.

rdata parses the file. Its converter drops the attributes that give a column its meaning, and joins
columns of one name, so it is given only plain vectors.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shortlist.data.cells import as_cell, quoted
from shortlist.data.columns import LOGICAL_LEVELS, MISSING, Labels
from shortlist.data.frames import categorical, stored
from shortlist.data.variables import Reading, Stored, Variable, elapsed
from shortlist.errors import ShortlistError

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_TIMES = {  # by class: the seconds in one unit, and the date that they count from
    "Date": (86_400, "1970-01-01"),
    "dates": (86_400, "1970-01-01"),
    "POSIXct": (1, "1970-01-01"),
    "times": (86_400, None),
    "ITime": (1, None),
    "Duration": (1, None),
    "Interval": (1, None),
}


class _Vector:
    def __init__(self, rdata: Any, file: Any, node: Any) -> None:
        self._rdata, self._file, self._node = rdata, file, node
        self.kind: str = node.info.type.name
        self.attributes: dict[str, _Vector] = {}
        pair = node.attributes
        while pair is not None and pair.info.type.name == "LIST":
            self.attributes[self._converted(pair.tag)] = _Vector(rdata, file, pair.value[0])
            pair = pair.value[1]

    def _converted(self, node: Any) -> Any:
        return self._rdata.conversion.convert(
            replace(self._file, object=node), default_encoding=self._file.extra.encoding or "utf_8"
        )

    def parts(self) -> list["_Vector"]:
        return [_Vector(self._rdata, self._file, node) for node in self._node.value]

    def array(self) -> NDArray[Any]:
        """Text with None, or numbers with NaN, where R has NA."""
        if self.kind == "STR":
            return self._converted(replace(self._node, attributes=None)).astype(object)
        values = self._node.value
        return np.ma.filled(values * 1.0, np.nan) if np.ma.isMaskedArray(values) else values

    def __getitem__(self, attribute: str) -> list[Any]:
        found = self.attributes.get(attribute)
        return found.array().tolist() if found and found.kind in ("STR", "INT", "REAL") else []


def read_rds(rdata: Any, data: bytes) -> Reading:
    file = rdata.parser.parse_data(data, extension=".rds")
    frame = _Vector(rdata, file, file.object)
    if "data.frame" not in frame["class"]:
        raise ShortlistError("It holds no data frame. In R, use saveRDS(as.data.frame(x), file).")
    variables: list[Variable] = []
    notes = []
    for name, column in zip(frame["names"], frame.parts(), strict=True):
        # A lubridate period holds only its seconds as numbers.
        is_plain = column.kind in ("LGL", "INT", "REAL", "STR") and "Period" not in column["class"]
        if is_plain and len(column["dim"]) <= 2:
            variables += _variables(str(name), column)
        else:
            notes.append(f"Left out column {quoted(str(name))}, which is no vector or matrix.")
    return variables, notes


def _variables(name: str, column: _Vector) -> Iterator[Variable]:
    """A matrix of several columns gives the names that write.csv would."""
    title = next(iter(column["label"]), None) or ""
    labels = {}
    if (codes := column.attributes.get("labels")) and codes["names"]:
        labels = dict(zip(map(as_cell, column["labels"]), codes["names"], strict=True))
    width = column["dim"][1] if len(column["dim"]) == 2 else 1
    headings: Any = range(1, width + 1)
    if width > 1 and (sides := column.attributes.get("dimnames")):
        headings = side.array() if (side := sides.parts()[1]).kind == "STR" else headings
    for heading, values in zip(headings, np.split(column.array(), width), strict=True):
        whole = f"{name}.{heading}" if width > 1 else name
        yield Variable(whole, _meaning(values, column), str(title), labels)


def _meaning(values: NDArray[Any], column: _Vector) -> Stored:
    classes = column["class"]
    if column.kind == "LGL":
        return Labels(np.nan_to_num(values * 1, nan=MISSING).astype(np.int64), LOGICAL_LEVELS)
    if "factor" in classes:
        levels = ["NA" if level is None else level for level in column["levels"]]  # from addNA()
        return categorical(np.nan_to_num(values).astype(np.int64) - 1, levels, "ordered" in classes)
    if "integer64" in classes:  # the bits of each double are those of an integer
        whole = values.astype(np.float64).view(np.int64)
        absent = whole == np.iinfo(np.int64).min
        return stored(pd.arrays.IntegerArray(whole, absent) if absent.any() else whole)
    if "difftime" in classes:
        return elapsed(values, _SECONDS[column["units"][0]])
    if known := next((name for name in classes if name in _TIMES), None):
        return stored(elapsed(values, *_TIMES[known]))
    unknown = np.isin(values, column["na_values"])  # as haven keeps SPSS's missing values
    if (ends := column["na_range"]) and column.kind != "STR":
        unknown |= (ends[0] <= values) & (values <= ends[1])
    return stored(np.where(unknown, np.nan, values) if unknown.any() else values)
