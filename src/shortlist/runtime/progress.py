"""Progress on standard error, for jobs that turn out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TYPE_CHECKING

from shortlist.runtime.deadline import check_time

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.5  # shorter jobs show nothing
BAR_SECONDS = 0.1  # between updates of a bar
LOG_SECONDS = 15.0  # between lines, where standard error is a file

# Set inside a worker's task: the event by which its caller abandons it.
abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_inside_job: ContextVar[bool] = ContextVar("inside_job", default=False)

Advance = Callable[[float], None]


class Abandoned(BaseException):
    """Unwinds a worker's task after its caller was interrupted."""


def checkpoint(_steps: float = 0) -> None:
    """Stop here if this is a task whose caller no longer waits for it, or if time is up."""
    event = abandoned.get()
    if event is not None and event.is_set():
        raise Abandoned
    check_time()


def is_outermost() -> bool:
    """Whether a job that starts now is the one that the user is waiting for."""
    return not _inside_job.get() and abandoned.get() is None


def hushed_until() -> float:
    """Shortly after the last wait that was no job's own, by time.monotonic()."""
    return _Display.hushed_until


def hush() -> None:
    """Start the quiet period again."""
    _Display.hushed_until = time.monotonic() + QUIET_SECONDS


class _Display:
    hushed_until = 0.0

    def __init__(self, label: str, total: float | None, unit: str) -> None:
        self.label, self.total, self.unit, self.done = label, total, unit, 0.0
        self.due = time.monotonic() + QUIET_SECONDS
        self.bar: Progress | None = None
        self.lock = threading.Lock()  # tasks on several threads may report to one display

    def advance(self, steps: float) -> None:
        checkpoint()
        with self.lock:
            self.done += steps
            if time.monotonic() >= max(self.due, self.hushed_until):
                self._show()

    def _show(self) -> None:
        if self.total:
            amount = f"{min(100 * self.done // self.total, 100):.0f}%"
        else:
            amount = f"{self.done:,.0f} {self.unit}".rstrip()
        self.bar = self.bar or self._new_bar()
        if self.bar:
            self.bar.update(self.bar.task_ids[0], completed=self.done, amount=amount)
            self.bar.start()  # only once it is stored, so that Ctrl-C restores the cursor
        else:
            print(f"{self.label}: {amount}", file=sys.stderr, flush=True)
        self.due = time.monotonic() + (BAR_SECONDS if self.bar else LOG_SECONDS)

    def _new_bar(self) -> "Progress | None":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        console = Console(stderr=True)
        if not (find_spec("ipywidgets") if console.is_jupyter else console.is_interactive):
            return None
        label = TextColumn("{task.description}", markup=False)
        columns = (label, BarColumn(), "{task.fields[amount]}", TimeElapsedColumn())
        # Left to itself, rich would send what is printed meanwhile to standard error.
        bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        bar.add_task(self.label, total=self.total, amount="")
        return bar


@contextmanager
def progress(label: str, total: float | None = None, unit: str = "") -> Iterator[Advance]:
    """Yields a function to call with each amount of work done. Only the outermost job shows."""
    if not is_outermost():
        yield checkpoint
        return
    display, token = _Display(label, total, unit), _inside_job.set(True)
    try:
        yield display.advance
    finally:
        _inside_job.reset(token)
        if display.bar:
            display.bar.stop()
