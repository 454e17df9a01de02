"""Progress on standard error, for jobs that turn out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.5  # shorter jobs show nothing
LOG_SECONDS = 15.0  # between lines, where standard error is a file

# Set inside a worker's task: the event by which its caller abandons it.
abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_inside_job: ContextVar[bool] = ContextVar("inside_job", default=False)

Advance = Callable[[float], None]


class Abandoned(BaseException):
    """Unwinds a worker's task after its caller was interrupted."""


def checkpoint(_steps: float = 0) -> None:
    """Stop here if this is a task whose caller no longer waits for it."""
    event = abandoned.get()
    if event is not None and event.is_set():
        raise Abandoned


class _Display:
    def __init__(self, label: str, total: float | None, unit: str) -> None:
        self.label, self.total, self.unit, self.done = label, total, unit, 0.0
        self.due = time.monotonic() + QUIET_SECONDS
        self.bar: Progress | None = None

    def advance(self, steps: float) -> None:
        self.done += steps
        if time.monotonic() < self.due:
            return
        amount = f"{self.done / self.total:.0%}" if self.total else f"{self.done:,.0f} {self.unit}"
        self.bar = self.bar or self._open_bar()
        if self.bar:
            self.bar.update(self.bar.task_ids[0], completed=self.done, amount=amount)
        else:
            print(f"{self.label}: {amount}", file=sys.stderr, flush=True)
            self.due = time.monotonic() + LOG_SECONDS

    def _open_bar(self) -> "Progress | None":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        console = Console(stderr=True)
        if not (console.is_terminal or console.is_jupyter):
            return None
        columns = (self.label, BarColumn(), "{task.fields[amount]}", TimeElapsedColumn())
        bar = Progress(*columns, console=console, transient=True)
        bar.add_task("", total=self.total, amount="")
        bar.start()
        return bar


@contextmanager
def progress(label: str, total: float | None = None, unit: str = "") -> Iterator[Advance]:
    """Yields a function to call with each amount of work done. Only the outermost job shows."""
    if _inside_job.get() or abandoned.get() is not None:
        yield checkpoint
        return
    display, token = _Display(label, total, unit), _inside_job.set(True)
    try:
        yield display.advance
    finally:
        _inside_job.reset(token)
        if display.bar:
            display.bar.stop()
