"""What people write where a value is missing."""

import math

import numpy as np

from shortlist.arrays import Floats
from shortlist.data.cells import Cell
from shortlist.data.options import spelled

_SPREADSHEET_ERRORS = (
    "#N/A #NA #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! "
    "#NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOMBRE! #N/D #¡VALOR! #¡DIV/0! #N/B #WAARDE!"
)
# Case matters among labels: Na is sodium, Nan a name and Null a hypothesis.
_ANYWHERE = frozenset(
    rf"NA na N/A n/a N/a N.A. n.a. <NA> NaN nan NaT NULL null \N ? {_SPREADSHEET_ERRORS}".split()
)
_AMONG_NUMBERS = frozenset(
    {mark.casefold() for mark in _ANYWHERE}
    | {".", "..", "...", "…", "-", "--", "---", "–", "—", "−", "missing", "n.a", "-nan"}
)
_CODES = frozenset(
    sign * code
    for sign in (1, -1)
    for code in (99, 999, 9999, 99999, 999999, 99.9, 99.99, 999.9, 999.99, 9999.9, 888, 8888)
) | {-9, 998, 9998}


def is_mark(cell: Cell) -> bool:
    """Whether a cell means "missing" in a column of any kind."""
    return isinstance(cell, str) and cell.strip() in _ANYWHERE


def is_number_mark(cell: Cell) -> bool:
    """Whether a cell means "missing" in a column of numbers or dates."""
    return isinstance(cell, str) and cell.strip().casefold() in _AMONG_NUMBERS


def code_notes(values: Floats) -> list[str]:
    """Points out a value such as -999 that lies far from all the others."""
    if not len(values):
        return []
    ends = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return [
        f"{code:g} lies far from the other values and may be a code for a missing value. It was "
        f"kept as a number. If it is a code, use {spelled('missing', ['NA', f'{code:g}'])} "
        "when reading the file."
        for code in ends
        if code in _CODES and _stands_apart(code, values)
    ]


def _stands_apart(code: float, values: Floats) -> bool:
    rest = values[np.isfinite(values) & ~np.isin(values, list(_CODES))]
    if not len(rest):
        return False
    low, high = float(rest.min()), float(rest.max())
    gap = max(low - code, code - high)
    return code < 0 <= low or math.inf > gap > high - low
