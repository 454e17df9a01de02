"""A record in a file, with a format version and a checksum."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from shortlist.errors import ShortlistError
from shortlist.runtime.destination import MODEL_FORMATS, Destination, PathLike
from shortlist.storage.records import as_plain, from_plain
from shortlist.storage.sharing import folded, unfolded
from shortlist.version import __version__

FORMAT, VERSION = "shortlist model", 1


def write_record(record: object, path: PathLike, data: PathLike | None) -> None:
    """`data` is the file that the model was fitted to, which must not be overwritten."""
    destination, plain = Destination(path, MODEL_FORMATS, [data]), folded(as_plain(record))
    head = {"format": FORMAT, "version": VERSION, "written_by": f"shortlist {__version__}"}
    content = head | {"sha256": _checksum(plain), "model": plain}
    destination.write(json.dumps(content, separators=(",", ":")).encode() + b"\n")


def read_record(path: PathLike, kind: type) -> Any:
    if not isinstance(path, str | os.PathLike):
        raise ShortlistError(f"Loading needs a path, not {type(path).__name__}.")

    def refusal(cause: str) -> ShortlistError:
        return ShortlistError(f'Cannot load "{path}". {cause}')

    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise refusal(f"{error.strerror or error}.") from None
    except (ValueError, RecursionError) as error:
        raise refusal(f"It is damaged, cut short, or no JSON file ({error}).") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise refusal("It is no model that shortlist saved. Make one with save, or --save.")
    if (version := content.get("version")) != VERSION:
        if isinstance(version, int | float) and version > VERSION:
            raise refusal(
                f"It has format version {version}, which is newer than the {VERSION} that "
                f"shortlist {__version__} reads. Upgrade shortlist."
            )
        raise refusal("It is damaged: it has no valid format version.")
    try:
        if content.get("sha256") != _checksum(content.get("model")):
            raise ValueError("it was changed after it was saved, as its checksum shows")
        if not isinstance(record := from_plain(unfolded(content["model"])), kind):
            raise ValueError("it holds no model")
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise refusal(f"It is damaged: {error}. Save the model again.") from None
    return record


def _checksum(plain: object) -> str:
    """Of the values, so that spacing, the order of keys, and 1 for 1.0 make no difference."""
    values = json.loads(
        json.dumps(plain), parse_int=float, parse_float=lambda text: float(text) + 0.0
    )
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
