"""The encoding and the separator of a text file."""

import codecs
import re

from shortlist.data.options import SEPARATOR_NAMES, spelled
from shortlist.errors import ShortlistError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # a file that is valid in several is in the first
_SAMPLE_BYTES = 20_000
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -/:-@\[-`{-~\t])"?[,;\t]*\r?\n', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"')


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Text as the parser needs it: UTF-8, with no byte-order mark, NUL or old Mac line end."""
    notes = []
    if encoding is not None:
        data = _recoded(data, encoding)
    elif not data.isascii() and (found := _encoding_of(data)) != "utf_8":
        data = _recoded(data, found or "UTF-8")
        notes.append(f"Read the text as {'UTF-16' if found == 'utf_16' else found}.")
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"").removesuffix(b"\x1a")
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, notes


def _recoded(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except (LookupError, TypeError):
        raise ShortlistError(f'Unknown encoding "{encoding}". Try utf-8 or cp1252.') from None
    except ValueError as error:
        raise ShortlistError(
            f"It is not {encoding} text ({error}). Name its encoding, as in "
            f"{spelled('encoding', 'cp1250')}, or save it as CSV UTF-8."
        ) from error


def _encoding_of(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # No threshold: codes and symbols in a table look like noise to a measure made for prose.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    valid = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in valid), None)


def split_separator(data: bytes, given: str | None) -> tuple[bytes, str, list[str]]:
    """The text without any `sep=` line, which Excel does not count as a row, and its separator."""
    if line := _SEPARATOR_LINE.match(data):
        return data[line.end() :], given or line[1].decode(), ["Left out the sep= line."]
    separator = given or _separator_of(data)
    if given or separator in ",\t\x1f":
        return data, separator, []
    return data, separator, [f"Read the {SEPARATOR_NAMES[separator]} as the separator."]


def _separator_of(data: bytes) -> str:
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    lines = [line for line in re.split("\r?\n", _QUOTED.sub('"x"', sample)) if line.strip()]
    if len(data) > _SAMPLE_BYTES and len(lines) > 1:
        lines.pop()  # it is cut short
    lines = [line for line in lines if not line.startswith(("# ", "```"))] or lines
    if not lines:
        return ","
    choices = [mark for mark in "\t;,|" if 3 * sum(mark in line for line in lines) > len(lines)]
    # Commas that stand only between digits, and never among the names, are part of numbers.
    if "," not in lines[0] and not re.search(r"(?<!\d),|,(?!\d)", "\n".join(lines)):
        choices = [mark for mark in choices if mark != ","]
    if not choices:
        spaced = 2 * sum(" " in line.strip() for line in lines) > len(lines)
        return " " if spaced and not _is_one_column(lines) else "\x1f"  # which no table holds
    # Names and numbers often hold commas, but hardly ever a tab or semicolon in every row.
    counts = {line.count(choices[0]) for line in lines}
    if len(choices) == 1 or (choices[0] in "\t;" and len(counts) == 1):
        return choices[0]
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=choices)
    return dialect.delimiter if dialect and dialect.delimiter else choices[0]


def _is_one_column(lines: list[str]) -> bool:
    """One name over values with spaces, and not a title over names."""
    if len(lines) < 2 or not re.fullmatch(r"[\w.]+", lines[0]):
        return False
    return bool(re.search(r"\d", lines[1])) or len({len(line.split()) for line in lines[1:]}) > 1
