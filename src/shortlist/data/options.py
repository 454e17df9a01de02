"""The options of reading, checked, and spelled for messages."""

import json
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real

from shortlist.errors import ShortlistError, whole_number

SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}

Marks = str | float | Iterable[str | float]


@dataclass(frozen=True)
class Options:
    sheet: str | int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    header: int | None
    missing: tuple[str, ...] | None


def checked_options(
    sheet: str | int | None,
    separator: str | None,
    decimal: str | None,
    encoding: str | None,
    header: int | None,
    missing: Marks | Mapping[str, Marks] | None,
) -> Options:
    if decimal not in (None, ".", ","):
        raise ShortlistError(f'decimal must be "." or ",", not {decimal!r}.')
    return Options(
        sheet if sheet is None or isinstance(sheet, str) else whole_number("sheet", sheet, 1),
        None if separator is None else _separator(separator),
        decimal,
        encoding,
        None if header is None else whole_number("header", header, 1),
        None if missing is None else _marks(missing),
    )


def _separator(given: object) -> str:
    named = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {r"\t": "\t"}
    mark = named.get(str(given).lower(), str(given))
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise ShortlistError(
            f'separator must be one character, such as ";", or "tab" or "space", not {given!r}.'
        )
    return mark


def _marks(given: object) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        return tuple(f"{name}={mark}" for name, marks in given.items() for mark in _marks(marks))
    marks = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(mark, str | Real) for mark in marks):
        raise ShortlistError(f'missing must be marks such as ["NA", "-999"], not {given!r}.')
    return tuple(str(mark).strip() for mark in marks)


def spelled(option: str, value: str | int | list[str]) -> str:
    """An option as the library and the command take it: `decimal="," (--decimal ,)`."""
    words = [shlex.quote(str(item)) for item in (value if isinstance(value, list) else [value])]
    flags = (f"--{option}{'=' if word.startswith('-') else ' '}{word}" for word in words)
    return f"{option}={json.dumps(value, ensure_ascii=False)} ({' '.join(flags)})"
