"""The one exception that users see, and the checks of options that raise it."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real


class ShortlistError(ValueError):
    """A refusal. Its message names the cause and the way out."""


def listing(items: Iterable[object], last: str = "and", most: int = 12) -> str:
    """Items as a sentence lists them: `a, b and c`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: `1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    folded = {choice.casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(name.casefold()[:200], folded, n=1)
    if nearest:
        return f'Did you mean "{folded[nearest[0]]}"?'
    quoted = (f'"{choice}"' for choice in folded.values())
    return f"Choose from {listing(quoted, 'or')}." if folded else "There is none to choose from."


def choice(option: str, value: object, allowed: Iterable[str]) -> str:
    """The allowed word that `value` spells, in any letter case."""
    words = list(allowed)
    if isinstance(value, str) and (word := value.strip().lower()) in words:
        return word
    raise ShortlistError(f'Unknown {option} "{value}". Choose from {listing(words, "or")}.')


def several(given: object, option: str) -> list[object]:
    """The terms that an option gives: none, one, or a list."""
    if given is None:
        return []
    if isinstance(given, str):
        return [given]
    if not isinstance(given, Iterable):
        raise ShortlistError(f"{option} must be a list of terms, not {given!r}.")
    return list(given)


def whole_number(option: str, value: object, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ShortlistError(f"{option} must be a whole number of {least} or more, not {value!r}.")
    return int(value)


def number(option: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A number strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        bounds = f"between {low:g} and {high:g}" if high < math.inf else f"above {low:g}"
        raise ShortlistError(f"{option} must be a number {bounds}, not {value!r}.")
    return float(value)


def confidence_level(value: object) -> float:
    return number("level", value, 0, 1)
