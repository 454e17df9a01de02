"""What people write where a value is missing."""

from shortlist.data.cells import Cell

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


def is_mark(cell: Cell) -> bool:
    """Whether a cell means "missing" in a column of any kind."""
    return isinstance(cell, str) and cell.strip() in _ANYWHERE


def is_number_mark(cell: Cell) -> bool:
    """Whether a cell means "missing" in a column of numbers or dates."""
    return isinstance(cell, str) and cell.strip().casefold() in _AMONG_NUMBERS
