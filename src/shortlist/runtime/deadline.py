"""When a job must stop: at its time limit, or because the user will wait no longer."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

_due: ContextVar[Callable[[], bool] | None] = ContextVar("due", default=None)
_accepting: ContextVar[bool] = ContextVar("accepting", default=False)
_interrupted = threading.Event()


class OutOfTime(Exception):
    """Unwinds a job whose deadline has passed."""


class Deadline(NamedTuple):
    """It can travel to another machine with a task."""

    at: float  # by time.time(), since each machine has a monotonic clock of its own

    @classmethod
    def of(cls, monotonic: float) -> "Deadline":
        return cls(monotonic - time.monotonic() + time.time())

    def passed(self) -> bool:
        return time.time() >= self.at or _interrupted.is_set()


@contextmanager
def stopping(due: Callable[[], bool] | None) -> Iterator[None]:
    """Within this, a checkpoint raises OutOfTime once `due()`. The innermost rule alone counts."""
    token = _due.set(due)
    try:
        yield
    finally:
        _due.reset(token)


def check_time() -> None:
    if (due := _due.get()) is not None and due():
        raise OutOfTime


@contextmanager
def accepting_best_so_far() -> Iterator[None]:
    """Within this, Ctrl-C during a search ends only the search, which keeps what it has found."""
    token = _accepting.set(True)
    try:
        yield
    finally:
        _accepting.reset(token)


def accepts_best_so_far() -> bool:
    return _accepting.get() and threading.current_thread() is threading.main_thread()


@contextmanager
def interrupt_ends_time() -> Iterator[Callable[[], bool]]:
    """Where that is accepted, a first Ctrl-C makes all deadlines pass. Yields whether one came."""
    if not accepts_best_so_far():
        yield lambda: False
        return

    def note(*_details: object) -> None:
        _interrupted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield _interrupted.is_set
    finally:
        signal.signal(signal.SIGINT, usual)
        _interrupted.clear()
