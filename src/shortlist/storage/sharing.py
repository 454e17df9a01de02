"""Writing once what a model holds many times, such as the formula of each of its folds."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from shortlist.storage.records import TAG

SHARED = "shared"  # the key of the list of such records, and the tag of a reference to one
LEAST_CHARACTERS = 200
MOST_GROWTH = 1000  # references within references could otherwise stand for any amount


def _with_parts(plain: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(plain, dict):
        return {name: change(part) for name, part in plain.items()}
    return list(map(change, plain)) if isinstance(plain, list) else plain


def folded(plain: dict[str, Any]) -> dict[str, Any]:
    """Each long record that recurs moves to a list, in which it refers only to earlier ones."""
    counts, places, shared = Counter[str](), dict[str, int](), list[Any]()

    def count(part: Any) -> None:
        if isinstance(part, dict):
            counts[text := json.dumps(part)] += 1
            if counts[text] > 1:
                return
        _with_parts(part, count)

    def fold(part: Any) -> Any:
        text = json.dumps(part) if isinstance(part, dict) else ""
        if len(text) < LEAST_CHARACTERS or counts[text] < 2:
            return _with_parts(part, fold)
        if text not in places:
            shared.append(_with_parts(part, fold))
            places[text] = len(shared) - 1
        return {TAG: SHARED, "place": places[text]}

    count(plain)
    return {**_with_parts(plain, fold), SHARED: shared}


def unfolded(plain: dict[str, Any]) -> Any:
    """It raises ValueError, TypeError or a LookupError for what `folded` never gives."""
    shared, sizes, size, room = list[Any](), list[int](), 0, MOST_GROWTH * len(json.dumps(plain))

    def unfold(part: Any) -> Any:
        nonlocal size
        refers = isinstance(part, dict) and part.get(TAG) == SHARED
        size += sizes[part["place"]] if refers else 1
        if size > room:
            raise ValueError("it repeats its records without end")
        return shared[part["place"]] if refers else _with_parts(part, unfold)

    for record in plain[SHARED]:
        before = size
        shared.append(unfold(record))
        sizes.append(size - before)
    return unfold({name: part for name, part in plain.items() if name != SHARED})
