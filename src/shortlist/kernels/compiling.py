"""How kernels are compiled, and the notice that a first run gives."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core import event

from shortlist.runtime.progress import hush

Function = TypeVar("Function", bound=Callable[..., Any])

# Infinities and NaN must survive fastmath, so it is limited to what vectorises sums.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """A loop that Python calls. It allocates nothing, so it runs without reference counts.

    Call it with one set of argument types: each further set is compiled anew, and two processes
    that cache different sets at once can overwrite each other's files.
    """
    compiled: Any = njit(cache=True, **_OPTIONS)(function)
    return compiled


def subroutine(function: Function) -> Function:
    """A loop that only kernels call. Without a wrapper for Python it compiles much faster."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    compiled: Any = njit(**options)(function)
    return compiled


class _FirstRunNotice(event.Listener):
    given = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("shortlist.")
        if ours and not self.given:
            self.given = True
            print("Compiling for this computer. Only a first run waits for this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        hush()  # a job is not long just because it had to compile


event.register("numba:compile", _FirstRunNotice())
