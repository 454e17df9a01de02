"""Strict JSON: every row and column, at full precision."""

import json
import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from shortlist.tables.cells import is_missing
from shortlist.tables.document import Document, Table


def render(document: Document) -> str:
    content: dict[str, object] = {table.name: _rows(table) for table in document.tables}
    content["summary"] = [block for block in document.blocks if isinstance(block, str)]
    content["notes"] = list(document.notes)
    if len(content) != len(document.tables) + 2:
        raise ValueError('Each table needs a name of its own, other than "summary" and "notes".')
    return json.dumps(content, indent=2, allow_nan=False)


def _rows(table: Table) -> list[dict[str, object]]:
    names = [str(name) for name in table.frame.columns]
    rows = table.frame.itertuples(index=False, name=None)
    return [dict(zip(names, map(_value, row), strict=True)) for row in rows]


def _value(value: Any) -> object:
    if is_missing(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        number = float(value)
        return number if math.isfinite(number) else "Infinity" if number > 0 else "-Infinity"
    if isinstance(value, list | tuple | np.ndarray):
        return [_value(item) for item in value]
    return str(value)
