"""Writing a file whole or not at all, and never over the data."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from shortlist.errors import ShortlistError, listing

REPORT_FORMATS = ("html", "htm", "docx")
MODEL_FORMATS = ("json",)
PLOT_FORMATS = ("png", "svg", "pdf")
STANDARD_INPUT = "-"

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Destination:
    """Making one refuses a bad path, so that this can come before any long computation."""

    given: PathLike
    formats: Collection[str]
    inputs: Iterable[PathLike | None] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.given, str | os.PathLike):
            raise ShortlistError(f"Saving needs a path, not {type(self.given).__name__}.")
        if "\0" in os.fspath(self.given):
            raise self._refusal("A path cannot hold a null character.")
        with self._explained():
            self._check()
            with self._temporary():  # the one sure test of whether the folder can be written to
                pass

    @property
    def format(self) -> str:
        return Path(self.given).suffix.lower().removeprefix(".")

    @property
    def path(self) -> Path:
        """Past any symbolic link, which then stays a link."""
        return Path(os.path.realpath(_expanded(self.given)))

    def write(self, content: bytes) -> None:
        with self._explained(), self._temporary() as file:
            if self.path.exists():  # a private file stays private
                shutil.copymode(self.path, file.name)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            file.close()
            self._check()
            Path(file.name).replace(self.path)

    def _check(self) -> None:
        path = self.path
        if path.exists() and any(_is_input(path, given) for given in self.inputs if given):
            raise self._refusal("That would overwrite the data. Choose another name.")
        if self.format not in self.formats:
            endings = listing((f".{name}" for name in self.formats), "or")
            raise self._refusal(f"The name must end in {endings}, which sets the format.")
        if not path.parent.is_dir():
            raise self._refusal(f'There is no folder "{path.parent}". Make it first.')
        if path.exists() and not path.is_file():
            raise self._refusal("It is a folder or a device. Give the name of a file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise self._refusal("The file is read-only. Choose another name.")

    @contextmanager
    def _temporary(self) -> Iterator[BinaryIO]:
        # Not from tempfile, whose files only their owner can read.
        path = self.path.with_name(f".shortlist-{secrets.token_hex(8)}.tmp")
        file = path.open("xb")
        try:
            with file:
                yield file
        finally:
            path.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._refusal(f"{error.strerror or error}. Choose another place.") from None

    def _refusal(self, reason: str) -> ShortlistError:
        return ShortlistError(f'Cannot write "{self.given}". {reason}')


def _expanded(path: PathLike) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (never raises)


def _is_input(path: Path, given: PathLike) -> bool:
    """By the file's identity, which sees through links and letter case."""
    try:
        found = os.fstat(0) if given == STANDARD_INPUT else Path(_expanded(given)).stat()
    except (OSError, ValueError):
        return False
    return os.path.samestat(path.stat(), found)
