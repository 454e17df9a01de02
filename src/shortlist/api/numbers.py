"""Arguments that are a number or a list of numbers."""

from numbers import Real

import numpy as np

from shortlist.arrays import Floats
from shortlist.errors import ShortlistError, listing


def one_given(function: str, **options: object) -> tuple[str, object]:
    given = [(name, value) for name, value in options.items() if value is not None]
    if len(given) != 1:
        raise ShortlistError(f"{function} needs exactly one of {listing(options, 'and')}.")
    return given[0]


def numbers(option: str, value: object, low: float = -np.inf, high: float = np.inf) -> Floats:
    """From `low` to `high`, both included."""
    values = np.atleast_1d(np.asarray(value, dtype=object))
    for each in values.ravel() if values.size and values.ndim == 1 else [value]:
        if isinstance(each, bool) or not isinstance(each, Real) or not low <= float(each) <= high:
            bounds = f" from {low:g} to {high:g}" if low > -np.inf else ""
            raise ShortlistError(
                f"{option} must be a number{bounds}, or a list of them, not {each!r:.60}."
            )
    return values.astype(float)
