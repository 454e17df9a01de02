"""Compiled code on disk, which is used only while every source behind it is unchanged.

numba's own cache looks at a function's own file alone, though what the function calls and the
constants that it reads are compiled into it. numba has no public way to change that, so this
builds on its private cache, and pyproject.toml bounds its version.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

# Parsing every module in full would add a noticeable time to each start. ruff keeps imports in
# these forms: absolute, and one to a line.
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
_SEAL_BYTES = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    """What numba loads and saves this function through. Without a folder, it keeps nothing."""
    try:
        return _Cache(function)
    except (OSError, RuntimeError):  # RuntimeError is numba's word for no writable folder
        return NullCache()


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        enclosed = (cell.cell_contents for cell in function.__closure__ or ())
        modules = {part.__module__ for part in (function, *enclosed) if callable(part)}
        stamp = numba.__version__.encode() + b"".join(map(_stamp, sorted(modules)))
        self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(sig, data)


class _Files:
    """One file for each compiled form, sealed with a hash of its content and of its sources.

    So a stale, cut or half-written file is never loaded, and needs no index or lock.
    """

    def __init__(self, folder: Path, stem: str, stamp: bytes) -> None:
        self._folder, self._stem, self._stamp = folder, stem, stamp

    def load(self, key: object) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, content = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        if seal != self._seal(content):
            return None
        stored_key, compiled = pickle.loads(content)
        return compiled if stored_key == key else None  # two types can have one name

    def save(self, key: object, compiled: object) -> None:
        content = dumps((key, compiled))
        self._path(key).write_bytes(self._seal(content) + content)

    def _path(self, key: object) -> Path:
        form = hashlib.sha256(repr(key).encode()).hexdigest()[:12]
        return self._folder / f"{self._stem}.{form}.nbc"

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(self._stamp + content).digest()


@cache
def _stamp(module: str) -> bytes:
    return b"".join(_read(name)[0] for name in sorted(sources_behind(module)))


def sources_behind(module: str) -> set[str]:
    """A module, and those of its package that it imports, directly or through others."""
    found, waiting = set(), {module}
    while waiting:
        name = waiting.pop()
        found.add(name)
        waiting |= _read(name)[1] - found
    return found


@cache
def _read(module: str) -> tuple[bytes, frozenset[str]]:
    """The hash of a module's source, and the modules of the same package that it imports."""
    path = _file_of(module) or Path(getattr(sys.modules[module], "__file__", None) or "")
    source, named = path.read_bytes(), set()
    for parent, members, whole in _IMPORT.findall(source.decode()):
        named |= {whole, parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", members))}
    package = module.partition(".")[0] + "."
    imported = (name for name in named if name.startswith(package) and _file_of(name))
    return hashlib.sha256(source).digest(), frozenset(imported)


@cache
def _file_of(module: str) -> Path | None:
    """Found without importing it. None for a name that is no module inside a package."""
    package, *inner = module.split(".")
    for root in getattr(sys.modules[package], "__path__", ()):
        stem = Path(root, *inner)
        for path in (stem / "__init__.py", stem.with_suffix(".py")):
            if path.is_file():
                return path
    return None
