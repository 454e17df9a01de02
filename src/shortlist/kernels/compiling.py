"""How kernels are compiled, and the notice that a first run gives."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core import event
from numba.core.ccallback import CFunc

from shortlist.kernels.caching import cache_for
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

    Call it with one set of argument types: each further set is compiled anew.
    """
    compiled: Any = njit(**_OPTIONS)(function)
    compiled._cache = cache_for(function)
    return compiled


def subroutine(function: Function) -> Function:
    """A loop that only kernels call. Without a wrapper for Python it compiles much faster."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    compiled: Any = njit(**options)(function)
    return compiled


def c_function(function: Callable[..., Any], signature: Any, **options: Any) -> Any:
    """A function that kernels call by its `address`. It is compiled or loaded at once."""
    compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, options)
    compiled._cache = cache_for(function)
    compiled.compile()
    return compiled


class _FirstRunNotice(event.Listener):
    given = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("shortlist.") and not self.given:
            self.given = True
            outlook = "Only a first run waits for this."
            if cache_for(dispatcher.py_func).cache_path is None:
                outlook = "To keep the result, set NUMBA_CACHE_DIR to a folder that can be written."
            print(f"Compiling for this computer. {outlook}", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        hush()  # a job is not long just because it had to compile


event.register("numba:compile", _FirstRunNotice())
