"""A file's bytes, unpacked within the size limit."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from shortlist import limits
from shortlist.errors import ShortlistError, suggestion

_PACKINGS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)
_CHUNK = 1 << 20


def file_bytes(path: Path | None) -> bytes:
    """Of a file, or of standard input if there is no path."""
    try:
        if path is None:
            if sys.stdin is None:
                raise ShortlistError("It is closed. Name a file, or pipe a table in.")
            data = _bounded(sys.stdin.buffer)
        else:
            check_size(path.stat().st_size)
            with path.open("rb") as stream:
                data = stream.read() if path.is_file() else _bounded(stream)
    except FileNotFoundError:
        raise ShortlistError(f"There is no such file. {_nearest(path)}".strip()) from None
    except ShortlistError:
        raise
    except (OSError, ValueError) as error:
        raise ShortlistError(f"{getattr(error, 'strerror', None) or error}.") from error
    return _unpacked(data)


def _nearest(path: Path | None) -> str:
    names = [file.name for file in path.parent.glob("*")] if path else []
    offer = suggestion(path.name, names) if path else ""
    return offer if offer.startswith("Did") else "Check its name and folder."


def _bounded(stream: Any) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        check_size(data.tell() + data.write(chunk))
    return data.getvalue()


def _unpacked(data: bytes) -> bytes:
    unpack = next((opener for magic, opener in _PACKINGS.items() if re.match(magic, data)), None)
    if unpack is None:
        return data
    try:
        packed = io.BytesIO(data)
        for size in _sizes(unpack(packed)):
            # No real table packs a hundredfold for long, so such a start tells the whole size.
            if size > max(limits.FILE_BYTES // 16, 100 * packed.tell()):
                check_size(size * len(data) // packed.tell())
        return unpack(io.BytesIO(data)).read()
    except ShortlistError:
        raise
    except _DAMAGE as error:
        raise _damaged(error) from error


def archive_sizes(data: bytes) -> dict[str, int]:
    """The unpacked size of each member of a zip archive, such as xlsx or ods."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            sizes, total = {}, 0
            for member in archive.infolist():
                member.file_size = sys.maxsize  # a stated size can be false
                sizes[member.filename] = max(_sizes(archive.open(member)), default=0)
                total += sizes[member.filename]
                check_size(total)
            return sizes
    except ShortlistError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise _damaged(error) from error


def _sizes(stream: Any) -> Iterator[int]:
    """The size so far. Nothing is kept, so a file past the limit is refused in little memory."""
    size = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        check_size(size)
        yield size


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise ShortlistError(
            f"It holds more than the limit of {limits.FILE_BYTES / 1024**3:g} GiB, once unpacked. "
            "Save only the rows and columns that you need."
        )


def check_extent(rows: int, columns: int) -> None:
    if rows * columns > limits.TABLE_CELLS:
        raise ShortlistError(
            f"Its {rows:,} rows of {columns:,} columns pass the limit of {limits.TABLE_CELLS:,} "
            "cells. Save only the rows and columns that you need."
        )


def _damaged(error: Exception) -> ShortlistError:
    return ShortlistError(f"It is damaged or cut short ({error}). Save or download it again.")
