"""The cache, on a toy package that each test edits and imports anew, as a later run would."""

import errno
import importlib
import sys
from pathlib import Path

import pytest
from numba.core import caching as numba_caching
from numba.core import config

from shortlist.kernels import caching

SOURCES = {
    "__init__": "",
    "constants": "FACTOR = 2.0\n",
    "unrelated": "OTHER = 1\n",
    "inner": """
from shortlist.kernels.compiling import subroutine
from toy import (
    constants,
)

@subroutine
def scaled(x):
    return constants.FACTOR * x
""",
    "outer": """
from shortlist.kernels.compiling import kernel
from toy.inner import scaled

@kernel
def run(x):
    return scaled(x) + 1
""",
    "rows": """
from numba.extending import register_jitable
from toy.constants import FACTOR

@register_jitable
def row(x):
    return FACTOR * x
""",
    "passes": """
from numba import float64
from shortlist.kernels.compiling import c_function

def compile_pass(row):
    def over(x):
        return row(x)
    return c_function(over, float64(float64))
""",
}


class Toy:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name, source in SOURCES.items():
            self.write(name, source)

    def write(self, name, source):
        (self.folder / f"{name}.py").write_text(source)

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        for remembered in (caching._stamp, caching._read, caching._file_of):
            remembered.cache_clear()
        importlib.invalidate_caches()

    def run(self):
        """The kernel's answer, and whether it came from the cache."""
        self.forget()
        kernel = importlib.import_module("toy.outer").run
        return kernel(10.0), bool(kernel.stats.cache_hits)

    def run_pass(self):
        self.forget()
        row = importlib.import_module("toy.rows").row
        compiled = importlib.import_module("toy.passes").compile_pass(row)
        return compiled.ctypes(10.0), bool(compiled.cache_hits)


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    package = Toy(tmp_path / "toy")
    yield package
    package.forget()


def test_a_kernel_is_compiled_again_only_when_a_source_behind_it_changes(toy):
    assert toy.run() == (21, False)
    toy.write("unrelated", "OTHER = 2\n")
    assert toy.run() == (21, True)
    toy.write("constants", "FACTOR = 3.0\n")
    assert toy.run() == (31, False)
    assert toy.run() == (31, True)


def test_a_function_in_a_closure_counts_among_the_sources(toy):
    assert toy.run_pass() == (20, False)
    assert toy.run_pass() == (20, True)
    toy.write("constants", "FACTOR = 3.0\n")
    assert toy.run_pass() == (30, False)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + b"??" + b[902:]]
)
def test_a_damaged_file_is_replaced(toy, damage):
    toy.run()
    (file,) = toy.folder.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert toy.run() == (21, False)
    assert toy.run() == (21, True)


def test_a_full_disk_neither_stops_a_run_nor_leaves_old_code_in_use(toy, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    toy.run()
    toy.write("constants", "FACTOR = 3.0\n")
    monkeypatch.setattr(Path, "write_bytes", full)
    assert toy.run() == toy.run() == (31, False)


def test_a_run_goes_on_without_a_writable_folder(toy, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(numba_caching.os, "makedirs", read_only)
    assert toy.run() == toy.run() == (21, False)


def test_the_sources_of_a_real_kernel_reach_what_it_calls_and_no_other_engine():
    behind = caching.sources_behind("shortlist.kernels.glm.newton")
    assert {"shortlist.kernels.vectors", "shortlist.kernels.compiling"} <= behind
    assert not any(name.startswith("shortlist.kernels.penalised") for name in behind)
