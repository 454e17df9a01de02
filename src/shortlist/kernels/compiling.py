"""How kernels are compiled, and the notice that a first run gives."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, Popen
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


@contextmanager
def compiling_ahead(program: str) -> Iterator[None]:
    """If this work has to compile, another process meanwhile runs `program`, to fill the cache.

    numba compiles on one thread, so a long job would otherwise wait for each kernel in turn.
    """
    with ExitStack() as running:

        def start() -> None:
            command = [sys.executable, "-P", "-c", program]  # -P: no imports from the user's folder
            with suppress(OSError):
                process = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
                running.enter_context(process)
                running.callback(process.terminate)

        _notice.ahead = start
        try:
            yield
        finally:
            _notice.ahead = None


class _FirstRunNotice(event.Listener):
    given = False
    ahead: Callable[[], None] | None = None

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("shortlist.") and not self.given:
            self.given = True
            outlook = "Only a first run waits for this."
            if cache_for(dispatcher.py_func).cache_path is None:
                outlook = "To keep the result, set NUMBA_CACHE_DIR to a folder that can be written."
            elif self.ahead:
                self.ahead()
            print(f"Compiling for this computer. {outlook}", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        hush()  # a job is not long just because it had to compile


_notice = _FirstRunNotice()
event.register("numba:compile", _notice)
